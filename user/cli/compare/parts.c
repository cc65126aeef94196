// SPDX-License-Identifier: GPL-2.0-only
/* The processes, regions or functions of two versions of a workload, each over all its runs. */
#include "compare/comparison.h"
#include "table/index.h"
#include "table/repeat.h"

struct parts {
	struct comparison *comparison;
	const char *workload;
	struct row_match match;
	struct pairer *pairer;
	size_t nr_rows[NR_SIDES]; /* before any were added */
	GHashTable *labels;	  /* how often each has been given */
};

static struct table *rows_of(const GPtrArray *runs, enum grouping by)
{
	struct table **tables = (struct table **)runs->pdata;

	for (size_t i = 0; runs->len > 1 && i < runs->len; i++) {
		/* An export does not say that its tasks are a command's, and so have a tree. */
		if (tables[i]->meta.scope == SCOPE_TASKS)
			tables[i]->meta.scope = SCOPE_COMMAND;
		if (by == BY_THREAD)
			fold_intervals(tables[i]);
	}
	return runs->len > 1 ? table_summarize_by(tables, runs->len, by) :
			       table_group(tables[0], by);
}

static bool is_part(const struct parts *parts, const struct row *row)
{
	enum grouping by = parts->comparison->output->by;

	return row_kind_is_work(row->kind) && row->kind != ROW_TOTAL &&
	       row_kind_is_code(row->kind) == grouping_is_by_code(by);
}

/* Gives each of @side's rows without a partner one that counted nothing. */
static void add_zeroes(struct parts *parts, enum side side)
{
	const struct table *own = parts->match.tables[side];
	struct table *other = parts->match.tables[!side];
	g_autoptr(GArray) counted = g_array_new(false, false, sizeof(int));
	/* It may have run after all, among the tasks that have no row. */
	unsigned int flags = table_flags(other) & (FLAG_PARTIAL | FLAG_OVERFLOW);

	for (int i = 0; i < other->nr_columns; i++) {
		const struct column *column = &other->columns[i];

		if (column->type == COLUMN_COUNT && column->merge == MERGE_SUM &&
		    (column->event || table_column_has_values(other, i)))
			g_array_append_val(counted, i);
	}
	for (size_t row = 0; row < parts->nr_rows[side]; row++) {
		size_t *partner = &parts->match.partners[side][row];

		if (*partner != NO_ROW || !is_part(parts, &own->rows[row]))
			continue;
		*partner = table_add_row(other, own->rows[row].kind, own->rows[row].name);
		other->rows[*partner].flags = row_kind_is_code(own->rows[row].kind) ? 0 : flags;
		for (size_t i = 0; i < counted->len; i++)
			table_set(other, *partner, g_array_index(counted, int, i), 0);
	}
}

/* Pids differ in every run, so rows of one name are numbered instead. To be freed. */
static char *label_of(struct parts *parts, const struct row *old, const struct row *new)
{
	bool has_pid = row_kind_is_task(old->kind) || row_kind_is_code(old->kind);
	char *label = has_pid && old->name ? g_strdup(old->name) : row_label(old);
	size_t earlier;

	if (row_kind_is_task(old->kind) && new->name && g_strcmp0(old->name, new->name))
		list_append(&label, " -> ", "%s", new->name);
	earlier = index_get(parts->labels, hash_text(0, label)) + 1;
	index_put(parts->labels, hash_text(0, label), earlier);
	if (earlier)
		list_append(&label, " ", "(%zu)", earlier + 1);
	return label;
}

static char *note_of(const struct parts *parts, const size_t rows[NR_SIDES])
{
	char *note = NULL;

	for (enum side side = 0; side < NR_SIDES; side++) {
		const struct table *table = parts->match.tables[side];
		uint64_t runs = table_get(table, rows[side], table_find_column(table, RUNS_COLUMN));

		if (rows[!side] >= parts->nr_rows[!side])
			list_append(&note, "; ", "only in %s", parts->comparison->sides[side]);
		if (runs < table->meta.repeats)
			list_append(&note, "; ", "in %u of %s's %u runs", (unsigned int)runs,
				    parts->comparison->sides[side], table->meta.repeats);
	}
	return note;
}

/* A total of regions or functions would only fall if the work had moved out of one. */
static void tell_alone(const struct parts *parts, const struct scope *scope)
{
	bool is_gone = scope->rows[SIDE_NEW] >= parts->nr_rows[SIDE_NEW];
	struct comparison *comparison = parts->comparison;

	if (comparison->rules->gates_parts || (is_gone && row_kind_is_code(scope->kind)))
		comparison_warn(comparison, "%s is %s, and so has no limit of its own",
				scope->label, scope->note);
	comparison->has_gap |= is_gone && scope->kind == ROW_REGION;
}

/* A function that is inlined, or no longer used, keeps its symbol and gets a row of zeroes. */
static bool is_uncalled(const struct parts *parts, enum side side, size_t row)
{
	const struct table *table = parts->match.tables[side];
	int calls = table_find_column(table, "CALLS");

	return table->rows[row].kind == ROW_FUNCTION && calls != NO_COLUMN &&
	       !table_get(table, row, calls);
}

static void add_part(struct parts *parts, size_t old, size_t new)
{
	struct comparison *comparison = parts->comparison;
	const struct row *row = &parts->match.tables[SIDE_OLD]->rows[old];
	g_autofree char *label = label_of(parts, row, &parts->match.tables[SIDE_NEW]->rows[new]);
	struct scope scope = { parts->pairer, label, { old, new }, .kind = row->kind };
	g_autofree char *note = note_of(parts, scope.rows);
	bool is_alone = old >= parts->nr_rows[SIDE_OLD] || new >= parts->nr_rows[SIDE_NEW];

	scope.workload = parts->workload;
	scope.note = note;
	/* From 0, any work is too large a rise. The total tells whether it matters. */
	scope.is_free = is_alone || !comparison->rules->gates_parts;
	if (is_alone && comparison->rules->tolerances)
		tell_alone(parts, &scope);
	else if (comparison->rules->tolerances && is_uncalled(parts, SIDE_NEW, new) &&
		 !is_uncalled(parts, SIDE_OLD, old))
		warn_of_gap(comparison, "NEW never called %s, so its fall proves nothing", label);
	if (!comparison_add(comparison, scope) && !scope.is_free && comparison->rules->tolerances)
		warn_of_gap(comparison, "%s has no count on one side", label);
}

struct pairer *parts_pair(struct comparison *comparison, const char *workload,
			  GPtrArray *const runs[NR_SIDES])
{
	g_autoptr(GHashTable) labels = index_new();
	struct parts parts = { comparison, workload, .labels = labels };
	enum grouping by = comparison->output->by;
	struct row_match *match = &parts.match;

	for (enum side side = 0; side < NR_SIDES; side++)
		match->tables[side] = rows_of(runs[side], by);
	match->of_versions = true;
	match_rows(match, by == BY_THREAD || by == BY_PROCESS);
	for (enum side side = 0; side < NR_SIDES; side++)
		parts.nr_rows[side] = match->tables[side]->nr_rows;
	add_zeroes(&parts, SIDE_OLD);
	add_zeroes(&parts, SIDE_NEW);
	parts.pairer = pairer_new(comparison, match->tables);
	for (enum side side = 0; side < NR_SIDES; side++) {
		for (size_t row = 0; row < parts.nr_rows[side]; row++) {
			size_t partner = match->partners[side][row];

			if (!is_part(&parts, &match->tables[side]->rows[row]))
				continue;
			if (side == SIDE_OLD)
				add_part(&parts, row, partner);
			else if (partner >= parts.nr_rows[SIDE_OLD])
				add_part(&parts, partner, row);
		}
		g_free(match->partners[side]);
	}
	return parts.pairer;
}
