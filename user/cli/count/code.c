// SPDX-License-Identifier: GPL-2.0-only
#include "count/code.h"
#include "events/selection.h"
#include "table/index.h"

/* A count that its error may change by more than a tenth is NA. */
#define ERROR_RATIO 10

/* The columns of time and of each event. */
struct columns {
	int time;
	int events[TASKPMU_MAX_EVENTS];
};

struct code {
	struct table *table;
	const struct taskpmu_info *set;
	const char *means;
	bool per_thread;
	struct columns exclusive, inclusive;
	int calls, thread;
	uint32_t partial_events; /* those that a row must have had on every CPU */
	size_t first_row;
	GHashTable *by_tid; /* the tasks' rows */
	size_t *numbers;    /* of each of those */
	uint64_t open_calls;
	struct table *errors;	/* the same columns; a row for each of ours */
	const char *incomplete; /* the first name that leaves out other tasks */
};

static int add_inclusive_column(struct table *table, const char *name)
{
	g_autofree char *inclusive = g_strconcat(name, INCLUSIVE_SUFFIX, NULL);

	return table_add_column(table, inclusive, COLUMN_COUNT, MERGE_SUM);
}

static void add_columns(struct code *code)
{
	struct table *table = code->table;

	code->calls = table_add_column(table, "CALLS", COLUMN_COUNT, MERGE_SUM);
	code->exclusive.time = COL_TIME_NS;
	code->inclusive.time = add_inclusive_column(table, schema_columns[COL_TIME_NS].name);
	for (uint32_t i = 0; i < code->set->nr_events; i++) {
		const char *name = code->set->events[i].column;

		code->exclusive.events[i] = table_find_column(table, name);
		code->inclusive.events[i] = add_inclusive_column(table, name);
	}
	if (code->per_thread)
		code->thread = table_add_column(table, "THREAD", COLUMN_TEXT, MERGE_SAME);
}

static void set_sample(const struct code *code, struct table *table, size_t row,
		       const struct columns *columns, const struct taskpmu_sample *sample)
{
	table_set(table, row, columns->time, sample->time_ns);
	for (uint32_t i = 0; i < code->set->nr_events; i++) {
		if (sample->count[i] == TASKPMU_NONE)
			table->rows[row].flags |= FLAG_PARTIAL;
		else if (columns->events[i] != NO_COLUMN)
			table_set(table, row, columns->events[i], sample->count[i]);
	}
}

/*
 * Numbers the threads in the order of the fork tree, which is the same in every run whichever
 * thread was born first. A task's row comes after that of the task that started it.
 */
static void number_threads(struct code *code)
{
	const struct table *table = code->table;
	g_autoptr(GHashTable) by_serial = table_index_threads(table);
	g_autofree size_t *sizes = g_new0(size_t, table->nr_rows);
	g_autofree size_t *next = g_new0(size_t, table->nr_rows);
	size_t roots = 1;

	for (size_t row = table->nr_rows; row--;) {
		size_t parent = index_get(by_serial, table->rows[row].parent);

		sizes[row] += table->rows[row].kind == ROW_TASK;
		if (parent < row)
			sizes[parent] += sizes[row];
	}
	for (size_t row = 0; row < table->nr_rows; row++) {
		size_t parent = index_get(by_serial, table->rows[row].parent);
		size_t *free_number = parent < row ? &next[parent] : &roots;

		if (table->rows[row].kind != ROW_TASK)
			continue;
		code->numbers[row] = *free_number;
		next[row] = *free_number + 1;
		*free_number += sizes[row];
		index_put(code->by_tid, table->rows[row].tid, row);
	}
}

struct code *code_begin(struct table *table, const struct taskpmu_info *set, enum grouping by,
			const char *means)
{
	struct selection *selection = selection_new(NULL, NULL, NULL);
	struct code *code = g_new(struct code, 1);

	*code = (struct code){ table, set, means, .first_row = table->nr_rows };
	code->per_thread = grouping_is_by_code_and_thread(by);
	code->partial_events = selection_partial_events(selection, set);
	selection_free(selection);
	add_columns(code);
	code->errors = table_new_like(table);
	code->by_tid = index_new();
	code->numbers = g_new(size_t, table->nr_rows);
	number_threads(code);
	return code;
}

static void set_thread(const struct code *code, size_t row, const struct taskpmu_region *region)
{
	struct table *table = code->table;
	size_t task = index_get(code->by_tid, region->tid);

	table->rows[row].pid = region->pid ?: ID_NA;
	table->rows[row].tid = region->tid ?: ID_NA;
	if (!code->per_thread || task == NO_ROW)
		return;
	table->rows[row].id = code->numbers[task];
	table_set_text(table, row, code->thread, table->rows[task].name);
}

size_t code_add(struct code *code, enum row_kind kind, const char *name,
		const struct taskpmu_region *region)
{
	const struct taskpmu_sample *own = &region->exclusive;
	struct table *table = code->table;
	size_t error, row = table_add_row(table, kind, name);

	set_thread(code, row, region);
	if (own->gap || region->open_calls)
		table->rows[row].flags |= FLAG_GAP;
	if ((own->partial & code->partial_events) || code->set->nr_cpus)
		table->rows[row].flags |= FLAG_PARTIAL;
	if (region->left_out || region->had_company) {
		table->rows[row].flags |= FLAG_PARTIAL;
		if (!code->incomplete)
			code->incomplete = table->rows[row].name;
	}
	table_set(table, row, COL_SWITCHES, own->switches);
	table_set(table, row, COL_INTERRUPTS, own->interrupts);
	if (!code->set->nr_cpus)
		table_set(table, row, COL_FAULTS, own->faults);
	table_set(table, row, code->calls, region->calls);
	set_sample(code, table, row, &code->exclusive, own);
	set_sample(code, table, row, &code->inclusive, &region->inclusive);
	error = table_add_row_like(code->errors, &table->rows[row]);
	set_sample(code, code->errors, error, &code->exclusive, &region->exclusive_error);
	set_sample(code, code->errors, error, &code->inclusive, &region->inclusive_error);
	code->open_calls += region->open_calls;
	return row;
}

/* The rows that will be shown as one. Each other row stands alone. */
static uint64_t shown_key(const struct row *row)
{
	if (!row_kind_is_code(row->kind))
		return (uintptr_t)row;
	return hash_text(hash_u64(row->kind, row->id), row->name);
}

static void drop_if_noise(const struct code *code, int column)
{
	struct table *table = code->table;

	for (size_t i = 0; column != NO_COLUMN && i < code->errors->nr_rows; i++) {
		if (table_get_ratio(table, code->first_row + i, column) <
		    ERROR_RATIO * table_get_ratio(code->errors, i, column)) {
			table_set(table, code->first_row + i, column, COUNT_NA);
			table_note(
				table,
				"times and kernel-mode counts are NA where they are too small to tell from the %s' own",
				code->means);
		}
	}
}

/* Markers and probes take far longer than a small function, and not always as long. */
static void drop_noise(const struct code *code, const struct columns *columns)
{
	drop_if_noise(code, columns->time);
	for (uint32_t i = 0; i < code->set->nr_events; i++)
		if (code->set->events[i].modes & TASKPMU_COUNT_KERNEL)
			drop_if_noise(code, columns->events[i]);
}

/* They cannot see all workers, such as processes that were forked beforehand. */
static void note_unmarked(const struct code *code)
{
	struct table *table = code->table;
	g_autoptr(GHashTable) marked = index_new();
	g_autoptr(GHashTable) below = index_new();
	uint64_t time_ns = 0;
	size_t count = 0, i;

	for (i = code->first_row; i < table->nr_rows; i++)
		index_put(marked, table->rows[i].tid, i);
	/* A task's row comes after that of the task that started it. */
	for (i = 0; i < code->first_row; i++) {
		const struct row *row = &table->rows[i];

		if (row->kind != ROW_TASK)
			continue;
		if (index_get(marked, row->tid) == NO_ROW) {
			if (index_get(below, row->parent) == NO_ROW)
				continue;
			time_ns += table_get(table, i, COL_TIME_NS);
			count++;
		}
		index_put(below, row->id, i);
	}
	if (count)
		table_note(table,
			   "threads and child processes without markers or probed calls, "
			   "whose %.3f ms are in no row: %zu",
			   (double)time_ns / NS_PER_MS, count);
}

uint64_t code_end(struct code *code)
{
	uint64_t open_calls = code->open_calls;
	struct table *table = code->table;

	if (code->incomplete)
		table_note(
			table,
			"a row counts only its own thread: those that started threads or "
			"processes, or ran beside their threads, are flagged partial, as '%s' is",
			code->incomplete);
	note_unmarked(code);
	/* Noise, and drift between passes, are judged by what is shown. */
	table_fold(table, shown_key);
	table_fold(code->errors, shown_key);
	drop_noise(code, &code->exclusive);
	drop_noise(code, &code->inclusive);
	table_free(code->errors);
	g_hash_table_unref(code->by_tid);
	g_free(code->numbers);
	g_free(code);
	return open_calls;
}
