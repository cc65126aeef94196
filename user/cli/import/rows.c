// SPDX-License-Identifier: GPL-2.0-only
/* The rows and columns that a reader fills, within their limits. */
#include "import/format.h"

#define FIX_TOO_LARGE "add rows up while reading, with --by total, name or cpu, or split the file"

/* What tells one row from the others. A row may be given another name later. */
struct row_key {
	const char *name;
	uint64_t key;
	int pid, tid, cpu;
	unsigned char kind, state;
};

bool import_reduce(const struct importer *importer, struct row *fields)
{
	enum grouping by = importer->options.by;
	struct row reduced = row_of(fields->kind, NULL);

	if (by == BY_THREAD || grouping_is_counted(by) || grouping_is_by_code_and_thread(by))
		return false;
	if (by == BY_CPU)
		reduced.cpu = fields->cpu;
	if (by == BY_NAME || by == BY_PROCESS) {
		if (by == BY_PROCESS || fields->kind != ROW_TASK)
			return false;
		reduced.name = fields->name;
		reduced.state = fields->state;
	}
	if ((by == BY_REGION && fields->kind == ROW_REGION) ||
	    (by == BY_FUNCTION && fields->kind == ROW_FUNCTION))
		reduced.name = fields->name;
	reduced.flags = fields->flags;
	*fields = reduced;
	return true;
}

static void check_cells(struct importer *importer)
{
	if (importer->table->nr_rows * importer->table->nr_columns > IMPORT_MAX_CELLS)
		import_fail(importer, FIX_TOO_LARGE, "the result is past the limit of %d cells",
			    IMPORT_MAX_CELLS);
}

size_t import_new_row(struct importer *importer, const struct row *fields)
{
	struct table *table = importer->table;
	size_t row = table_add_row_like(table, fields);

	importer->name_bytes += strlen(fields->name ?: "");
	if (table->nr_rows > IMPORT_MAX_ROWS)
		import_fail(importer, FIX_TOO_LARGE, "the result is past the limit of %d rows",
			    IMPORT_MAX_ROWS);
	if (importer->name_bytes > IMPORT_MAX_NAME_BYTES)
		import_fail(importer, FIX_TOO_LARGE, "the names are past the limit of %d MiB",
			    IMPORT_MAX_NAME_BYTES >> 20);
	check_cells(importer);
	return row;
}

/* Kinds and states are few, and left to the comparison. */
static guint hash_key(const void *data)
{
	const struct row_key *key = data;
	guint hash = g_str_hash(key->name ?: "") ^ g_int64_hash(&key->key);

	return ((hash * 8191 + key->pid) * 8191 + key->tid) * 8191 + key->cpu;
}

static gboolean same_key(const void *left, const void *right)
{
	const struct row_key *a = left, *b = right;

	return a->key == b->key && a->pid == b->pid && a->tid == b->tid && a->cpu == b->cpu &&
	       a->kind == b->kind && a->state == b->state && !g_strcmp0(a->name, b->name);
}

size_t import_row(struct importer *importer, struct row fields, uint64_t key)
{
	struct row_key wanted;
	void *found;
	size_t row;

	import_reduce(importer, &fields);
	wanted = (struct row_key){ fields.name, key,	     fields.pid,  fields.tid,
				   fields.cpu,	fields.kind, fields.state };
	if (!importer->row_index)
		importer->row_index = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
	if (g_hash_table_lookup_extended(importer->row_index, &wanted, NULL, &found)) {
		row = GPOINTER_TO_SIZE(found);
		importer->table->rows[row].flags |= fields.flags;
		return row;
	}
	row = import_new_row(importer, &fields);
	wanted.name = importer->table->rows[row].name;
	g_hash_table_insert(importer->row_index, g_memdup2(&wanted, sizeof(wanted)),
			    GSIZE_TO_POINTER(row));
	return row;
}

size_t import_cpu_row(struct importer *importer, int cpu)
{
	struct row fields = row_of(ROW_CPU, cpu == ID_NA ? "shared" : NULL);

	fields.cpu = cpu;
	return import_row(importer, fields, 0);
}

int import_column(struct importer *importer, const char *name, enum column_type type,
		  enum column_merge merge)
{
	struct table *table = importer->table;
	int column = table_add_column(table, name, type, merge);

	if (table->nr_columns > IMPORT_MAX_COLUMNS)
		import_fail(importer, NULL, "the result is past the limit of %d columns",
			    IMPORT_MAX_COLUMNS);
	if (table->columns[column].type != type || table->columns[column].merge != merge)
		import_fail(importer, NULL, "the name '%.60s' belongs to another column", name);
	check_cells(importer);
	return column;
}

void import_add(struct importer *importer, size_t row, int column, uint64_t value)
{
	struct table *table = importer->table;

	if (!import_failed(importer) && value != COUNT_NA)
		table_set(table, row, column,
			  import_sum(importer, table_get(table, row, column), value,
				     table->columns[column].name));
}

void import_add_named(struct importer *importer, size_t row, const char *name, uint64_t value)
{
	if (value != COUNT_NA)
		import_add(importer, row, import_column(importer, name, COLUMN_COUNT, MERGE_SUM),
			   value);
}

bool import_next_dump(struct importer *importer)
{
	uint64_t wanted = importer->options.dump;

	importer->nr_dumps++;
	if (wanted == IMPORT_LAST_DUMP) {
		table_clear(importer->table);
		g_clear_pointer(&importer->row_index, g_hash_table_unref);
		return true;
	}
	return !wanted || wanted == importer->nr_dumps;
}

bool import_next_run(struct importer *importer)
{
	if (importer->nr_dumps && !importer->options.dump)
		import_fail(importer, "choose one with --dump N, counted from 1, or --dump last",
			    "the file holds more than one run");
	return import_next_dump(importer);
}
