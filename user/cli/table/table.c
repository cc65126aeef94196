// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <string.h>

#include "table/index.h"
#include "table/table.h"

#define TEXT_BLOCK 512

const char *table_intern(struct table *table, const char *text)
{
	return text ? g_string_chunk_insert_const(*table->texts, text) : NULL;
}

static void free_texts(void *texts)
{
	g_string_chunk_free(*(GStringChunk **)texts);
}

static struct table *new_empty(GStringChunk **texts)
{
	struct table *table = g_new0(struct table, 1);

	table->row_array = g_array_new(false, false, sizeof(*table->rows));
	table->column_array = g_array_new(false, false, sizeof(*table->columns));
	table->note_array = g_array_new(false, false, sizeof(*table->notes));
	table->balance_array = g_array_new(false, false, sizeof(*table->balances));
	table->column_index = g_hash_table_new(g_str_hash, g_str_equal);
	table->texts = texts;
	return table;
}

/* Makes @item the last of @array, after the first @count. Returns where the items now are. */
static void *append(GArray *array, size_t count, const void *item)
{
	return g_array_append_vals(g_array_set_size(array, count), item, 1)->data;
}

static double ipc(const struct table *table, size_t row, const void *arg)
{
	return ratio_of(table_get_ratio(table, row, COL_INSTR),
			table_get_ratio(table, row, COL_CYCLES));
}

static double per_trial(const struct table *table, size_t row, int column)
{
	if (!table->meta.trials)
		return NAN;
	return table_get_ratio(table, row, column) / (double)table->meta.trials;
}

static double misses_per_trial(const struct table *table, size_t row, const void *arg)
{
	return per_trial(table, row, COL_CACHE_MISS);
}

static double cycles_per_trial(const struct table *table, size_t row, const void *arg)
{
	return per_trial(table, row, COL_CYCLES);
}

struct table *table_new(void)
{
	struct table *table = new_empty(g_rc_box_new(GStringChunk *));

	*table->texts = g_string_chunk_new(TEXT_BLOCK);
	table->meta.exit_status = ID_NA;
	for (const struct schema_key *key = schema_columns;
	     key < schema_columns + NR_SCHEMA_COLUMNS; key++)
		table_add_column(table, key->name, key->derived ? COLUMN_RATIO : COLUMN_COUNT,
				 key->derived ? MERGE_SAME : MERGE_SUM);
	table->columns[COL_IPC].formula = ipc;
	table->columns[COL_MISS_PER_TRIAL].formula = misses_per_trial;
	table->columns[COL_CYCLES_PER_TRIAL].formula = cycles_per_trial;
	return table;
}

void table_copy_meta(struct table *table, const struct table *from)
{
	struct table_meta *meta = &table->meta;
	const char **texts[] = { &meta->source,	  &meta->cpu_model, &meta->microcode,
				 &meta->arch,	  &meta->kernel,    &meta->governor,
				 &meta->smt,	  &meta->command,   &meta->target,
				 &meta->workload, &meta->run_id,    &meta->cpu_family };

	*meta = from->meta;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = table_intern(table, *texts[i]);
}

void table_absorb(struct table *table, const struct table *from)
{
	g_autoptr(GHashTable) known = index_new();

	for (int i = 0; i < from->nr_columns; i++)
		table_adopt_column(table, from, i);
	for (size_t i = 0; i < from->nr_notes; i++)
		table_note(table, "%s", from->notes[i]);
	for (size_t i = 0; i < table->nr_balances; i++)
		index_put(known, hash_u64(table->balances[i].column, table->balances[i].cpu), i);
	for (size_t i = 0; i < from->nr_balances; i++) {
		const struct balance *other = &from->balances[i];
		int column = table_find_column(table, from->columns[other->column].name);
		size_t own = index_get(known, hash_u64(column, other->cpu));

		if (own == NO_ROW) {
			table_add_balance(table, column, other->cpu, other->counter,
					  other->buckets);
		} else {
			table->balances[own].counter += other->counter;
			table->balances[own].buckets += other->buckets;
		}
	}
}

struct table *table_new_like(const struct table *model)
{
	struct table *table = new_empty(g_rc_box_acquire(model->texts));

	table_copy_meta(table, model);
	table_absorb(table, model);
	return table;
}

struct table *table_copy(const struct table *table)
{
	struct table *copy = table_new_like(table);

	table_expect_rows(copy, table->nr_rows);
	for (size_t row = 0; row < table->nr_rows; row++)
		table_copy_row(copy, table, row);
	return copy;
}

void table_clear(struct table *table)
{
	for (int i = 0; i < table->nr_columns; i++)
		table->columns[i].nr_cells = 0;
	table->nr_rows = 0;
	table->nr_balances = 0;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	for (int i = 0; i < table->nr_columns; i++) {
		g_free(table->columns[i].cells);
		g_free(table->columns[i].encodings);
	}
	g_array_unref(table->row_array);
	g_array_unref(table->column_array);
	g_array_unref(table->note_array);
	g_array_unref(table->balance_array);
	g_hash_table_unref(table->column_index);
	g_rc_box_release_full(table->texts, free_texts);
	g_free(table);
}

int table_find_column(const struct table *table, const char *name)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(table->column_index, name)) - 1;
}

int table_add_column(struct table *table, const char *name, enum column_type type,
		     enum column_merge merge)
{
	int known = table_find_column(table, name);
	struct column column = { .type = type, .merge = merge };

	if (known != NO_COLUMN)
		return known;
	column.name = table_intern(table, name);
	table->columns = append(table->column_array, table->nr_columns++, &column);
	g_hash_table_insert(table->column_index, (char *)column.name,
			    GINT_TO_POINTER(table->nr_columns));
	return table->nr_columns - 1;
}

int table_add_event(struct table *table, const char *name, const char *event, enum event_mode mode)
{
	int column = table_add_column(table, name, COLUMN_COUNT, MERGE_SUM);

	table->columns[column].event = table_intern(table, event);
	table->columns[column].mode = mode;
	return column;
}

int table_add_derived(struct table *table, const char *name, table_formula formula, const void *arg)
{
	int column = table_add_column(table, name, COLUMN_RATIO, MERGE_SAME);

	table->columns[column].formula = formula;
	table->columns[column].formula_arg = arg;
	return column;
}

int table_adopt_column(struct table *table, const struct table *from, int column)
{
	const struct column model = from->columns[column];
	int known = table->nr_columns;
	int adopted = table_add_column(table, model.name, model.type, model.merge);
	struct column *own = &table->columns[adopted], old = *own;

	/* A schema column is always there, but describes an event only once it is counted. */
	if (adopted < known && (own->event || !model.event || own->type != model.type))
		return adopted;
	*own = model;
	own->name = old.name;
	own->event = table_intern(table, model.event);
	own->cells = old.cells;
	own->nr_cells = old.nr_cells;
	own->max_cells = old.max_cells;
	own->encodings = old.encodings;
	own->nr_encodings = 0;
	for (size_t i = 0; i < model.nr_encodings; i++)
		table_add_encoding(table, adopted, &model.encodings[i]);
	return adopted;
}

void table_reset_column(struct table *table, int column, enum column_type type)
{
	g_clear_pointer(&table->columns[column].cells, g_free);
	table->columns[column].nr_cells = 0;
	table->columns[column].max_cells = 0;
	table->columns[column].type = type;
}

void table_add_encoding(struct table *table, int column, const struct event_encoding *encoding)
{
	struct column *own = &table->columns[column];

	own->encodings = g_renew(struct event_encoding, own->encodings, own->nr_encodings + 1);
	own->encodings[own->nr_encodings] = *encoding;
	own->encodings[own->nr_encodings++].pmu = table_intern(table, encoding->pmu);
}

int table_add_interval_column(struct table *table)
{
	return table_add_column(table, INTERVAL_COLUMN, COLUMN_COUNT, MERGE_KEY);
}

void table_add_scratch_columns(struct table *table, int end)
{
	char name[NUMBER_SIZE];

	while (table->nr_columns < end)
		table_add_column(table, number_grouped(name, table->nr_columns), COLUMN_COUNT,
				 MERGE_SUM);
}

static union cell na_cell(enum column_type type)
{
	if (type == COLUMN_COUNT)
		return (union cell){ .count = COUNT_NA };
	if (type == COLUMN_RATIO)
		return (union cell){ .ratio = NAN };
	return (union cell){ .text = NULL };
}

static void make_room(struct table *table, size_t nr_rows)
{
	if (nr_rows > table->row_array->len)
		table->rows = (struct row *)g_array_set_size(table->row_array, nr_rows)->data;
}

size_t table_add_row_like(struct table *table, const struct row *model)
{
	const char *last = table->nr_rows ? table->rows[table->nr_rows - 1].name : NULL;
	struct row row = *model;

	/* Neighbours often share a name. */
	row.name = row.name && last && !strcmp(row.name, last) ? last :
								 table_intern(table, row.name);
	make_room(table, table->nr_rows + 1);
	table->rows[table->nr_rows] = row;
	return table->nr_rows++;
}

size_t table_add_row(struct table *table, enum row_kind kind, const char *name)
{
	struct row row = row_of(kind, name);

	return table_add_row_like(table, &row);
}

void table_expect_rows(struct table *table, size_t count)
{
	table->expected_rows = count;
	make_room(table, count);
}

static void extend_column(struct table *table, int column, size_t count)
{
	struct column *own = &table->columns[column];
	union cell na = na_cell(own->type);

	if (count > own->max_cells) {
		own->max_cells = MAX(MAX(count, 2 * own->max_cells), table->expected_rows);
		own->cells = g_renew(union cell, own->cells, own->max_cells);
	}
	while (own->nr_cells < count)
		own->cells[own->nr_cells++] = na;
}

static union cell *writable_cell(struct table *table, size_t row, int column, enum column_type type)
{
	assert(column >= 0 && column < table->nr_columns && row < table->nr_rows);
	assert(table->columns[column].type == type);
	if (row >= table->columns[column].nr_cells)
		extend_column(table, column, row + 1);
	return &table->columns[column].cells[row];
}

static inline union cell stored_cell(const struct table *table, size_t row, int column,
				     enum column_type type)
{
	const union cell *cell = table_stored_cell(table, row, column, type);

	return cell ? *cell : na_cell(type);
}

void table_copy_cell(struct table *table, size_t row, int column, const struct table *from,
		     size_t from_row, int from_column)
{
	enum column_type type = table->columns[column].type;
	union cell cell = stored_cell(from, from_row, from_column, type);

	if (type == COLUMN_COUNT)
		table_set(table, row, column, cell.count);
	else if (type == COLUMN_RATIO)
		table_set_ratio(table, row, column, cell.ratio);
	else
		table_set_text(table, row, column, cell.text);
}

size_t table_copy_row(struct table *table, const struct table *from, size_t row)
{
	size_t copy = table_add_row_like(table, &from->rows[row]);

	for (int column = 0; column < from->nr_columns; column++) {
		if (from->columns[column].cells)
			table_copy_cell(table, copy, column, from, row, column);
	}
	return copy;
}

void table_flag_rows(struct table *table, unsigned int flags)
{
	for (size_t row = 0; row < table->nr_rows; row++)
		table->rows[row].flags |= flags;
}

unsigned int table_flags(const struct table *table)
{
	unsigned int flags = 0;

	for (size_t row = 0; row < table->nr_rows; row++)
		flags |= table->rows[row].flags;
	return flags;
}

/* Item n becomes what item @order[n] was, for each n from @first to @count. */
static inline void select_items(void *items, size_t size, const size_t *order, size_t first,
				size_t count)
{
	g_autofree char *chosen = g_malloc_n(count - first, size);

	for (size_t i = first; i < count; i++)
		memcpy(chosen + (i - first) * size, (char *)items + order[i] * size, size);
	memcpy((char *)items + first * size, chosen, (count - first) * size);
}

void table_select(struct table *table, const size_t *order, size_t count)
{
	size_t first = 0;

	assert(count <= table->nr_rows);
	while (first < count && order[first] == first)
		first++;
	for (int i = 0; i < table->nr_columns; i++) {
		struct column *column = &table->columns[i];

		if (column->cells && first < count) {
			extend_column(table, i, table->nr_rows);
			select_items(column->cells, sizeof(union cell), order, first, count);
		}
		column->nr_cells = MIN(column->nr_cells, count);
	}
	if (first < count)
		select_items(table->rows, sizeof(struct row), order, first, count);
	table->nr_rows = count;
}

double table_get_ratio(const struct table *table, size_t row, int column)
{
	uint64_t count = table_get(table, row, column);
	double ratio;

	if (count != COUNT_NA)
		return (double)count;
	ratio = stored_cell(table, row, column, COLUMN_RATIO).ratio;
	if (isnan(ratio) && column != NO_COLUMN && table->columns[column].formula)
		ratio = table->columns[column].formula(table, row,
						       table->columns[column].formula_arg);
	return isfinite(ratio) ? ratio : NAN;
}

long double table_get_exact(const struct table *table, size_t row, int column)
{
	uint64_t count = table_get(table, row, column);

	return count == COUNT_NA ? table_get_ratio(table, row, column) : (long double)count;
}

const char *table_get_text(const struct table *table, size_t row, int column)
{
	return stored_cell(table, row, column, COLUMN_TEXT).text;
}

bool table_is_na(const struct table *table, size_t row, int column)
{
	return isnan(table_get_ratio(table, row, column)) && !table_get_text(table, row, column);
}

bool table_column_has_values(const struct table *table, int column)
{
	if (column == NO_COLUMN ||
	    !(table->columns[column].cells || table->columns[column].formula))
		return false;
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (!table_is_na(table, row, column))
			return true;
	}
	return false;
}

void table_store_count(struct table *table, size_t row, int column, uint64_t value)
{
	if (value != COUNT_NA || table->columns[column].cells)
		writable_cell(table, row, column, COLUMN_COUNT)->count = value;
}

void table_add(struct table *table, size_t row, int column, uint64_t value)
{
	uint64_t sum = table_get(table, row, column);

	if (value == COUNT_NA)
		return;
	if (sum == COUNT_NA) {
		sum = value;
	} else if (__builtin_add_overflow(sum, value, &sum) || sum == COUNT_NA) {
		sum = COUNT_NA - 1;
		table->rows[row].flags |= FLAG_PARTIAL;
	}
	table_set(table, row, column, sum);
}

void table_set_ratio(struct table *table, size_t row, int column, double value)
{
	if (!isnan(value) || table->columns[column].cells)
		writable_cell(table, row, column, COLUMN_RATIO)->ratio = value;
}

void table_set_text(struct table *table, size_t row, int column, const char *text)
{
	if (text || table->columns[column].cells)
		writable_cell(table, row, column, COLUMN_TEXT)->text = table_intern(table, text);
}

void table_note(struct table *table, const char *fmt, ...)
{
	g_autofree char *text = NULL;
	const char *note;
	va_list args;

	va_start(args, fmt);
	text = g_strdup_vprintf(fmt, args);
	va_end(args);
	note = table_intern(table, text);
	for (size_t i = 0; i < table->nr_notes; i++) {
		if (table->notes[i] == note)
			return;
	}
	table->notes = append(table->note_array, table->nr_notes++, &note);
}

void table_add_balance(struct table *table, int column, int cpu, uint64_t counter, uint64_t buckets)
{
	struct balance balance = { column, cpu, counter, buckets };

	table->balances = append(table->balance_array, table->nr_balances++, &balance);
}
