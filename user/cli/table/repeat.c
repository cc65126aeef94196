// SPDX-License-Identifier: GPL-2.0-only
/* The summary of repeated runs. */
#include <stdlib.h>

#include "table/index.h"
#include "table/match.h"
#include "table/repeat.h"

/* Which row of each run belongs to each row of the summary. */
struct lineup {
	struct table *const *runs;
	struct table *const *threads; /* what @runs were grouped from by process, or NULL */
	size_t nr_runs;
	GArray *rows; /* size_t at [summary row * nr_runs + run], or NO_ROW */
};

static int compare_counts(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Of two middle values the lower, so that the median is a count that really occurred. */
static uint64_t sort_for_median(uint64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_counts);
	return values[(count - 1) / 2];
}

/* Adds a row that is described by its first appearance. */
static size_t add_line(struct lineup *lineup, struct table *summary, const struct table *run,
		       size_t row)
{
	size_t line = table_add_row_like(summary, &run->rows[row]), none = NO_ROW;

	for (int column = 0; column < run->nr_columns; column++)
		table_copy_cell(summary, line,
				table_find_column(summary, run->columns[column].name), run, row,
				column);
	for (size_t i = 0; i < lineup->nr_runs; i++)
		g_array_append_val(lineup->rows, none);
	return line;
}

/*
 * The children of a process have no order if several of its threads fork. Those of a thread
 * do, so a process takes the place of its first thread.
 */
static void place_by_threads(uint64_t *prints, const struct table *run, const struct table *threads)
{
	g_autofree uint64_t *places = table_fingerprints(threads);
	g_autoptr(GHashTable) by_serial = table_index_threads(threads);

	for (size_t row = 0; row < run->nr_rows; row++) {
		size_t first = index_get(by_serial, run->rows[row].id);

		if (run->rows[row].kind == ROW_PROCESS && first != NO_ROW)
			prints[row] = table_hash_keys(run, row, places[first]);
	}
}

static void line_up(struct lineup *lineup, struct table *summary)
{
	int appearances = table_add_column(summary, RUNS_COLUMN, COLUMN_COUNT, MERGE_MIN);
	g_autoptr(GHashTable) lines = index_new();

	for (size_t i = 0; i < lineup->nr_runs; i++) {
		const struct table *run = lineup->runs[i];
		g_autofree uint64_t *prints = table_fingerprints(run);

		if (lineup->threads)
			place_by_threads(prints, run, lineup->threads[i]);
		for (size_t row = 0; row < run->nr_rows; row++) {
			size_t line = index_get(lines, prints[row]);

			if (line == NO_ROW) {
				line = add_line(lineup, summary, run, row);
				index_put(lines, prints[row], line);
			}
			g_array_index(lineup->rows, size_t, line * lineup->nr_runs + i) = row;
			summary->rows[line].flags |= run->rows[row].flags;
			table_add(summary, line, appearances, 1);
		}
	}
}

static char *bound_name(const struct table *table, int column, enum column_merge bound)
{
	return g_strdup_printf("%s_%s", table->columns[column].name,
			       bound == MERGE_MIN ? "MIN" : "MAX");
}

int table_find_bound_column(const struct table *table, int column, enum column_merge bound)
{
	g_autofree char *name = bound_name(table, column, bound);

	return table_find_column(table, name);
}

static int add_bound_column(struct table *table, int column, enum column_merge bound)
{
	g_autofree char *name = bound_name(table, column, bound);

	if (table->columns[column].detail || !table_column_has_values(table, column))
		return NO_COLUMN;
	return table_add_column(table, name, COLUMN_COUNT, bound);
}

static void summarize_column(const struct lineup *lineup, struct table *summary, int column)
{
	int min = add_bound_column(summary, column, MERGE_MIN);
	int max = add_bound_column(summary, column, MERGE_MAX);
	g_autofree uint64_t *values = g_new(uint64_t, lineup->nr_runs);
	g_autofree int *columns = g_new(int, lineup->nr_runs);

	for (size_t i = 0; i < lineup->nr_runs; i++)
		columns[i] = table_find_column(lineup->runs[i], summary->columns[column].name);
	for (size_t line = 0; line < summary->nr_rows; line++) {
		const size_t *rows = &g_array_index(lineup->rows, size_t, line * lineup->nr_runs);
		size_t count = 0;

		for (size_t i = 0; i < lineup->nr_runs; i++) {
			if (rows[i] != NO_ROW && !table_is_na(lineup->runs[i], rows[i], columns[i]))
				values[count++] = table_get(lineup->runs[i], rows[i], columns[i]);
		}
		if (!count)
			continue;
		table_set(summary, line, column, sort_for_median(values, count));
		if (min != NO_COLUMN) {
			table_set(summary, line, min, values[0]);
			table_set(summary, line, max, values[count - 1]);
		}
	}
}

/* A task that lost its row moves its younger siblings to other places in the tree. */
static void flag_misplaced(struct table *summary)
{
	bool lost = false;

	for (size_t row = 0; row < summary->nr_rows; row++)
		lost |= summary->rows[row].kind == ROW_OVERFLOW;
	if (!lost || summary->meta.scope != SCOPE_COMMAND)
		return;
	for (size_t row = 0; row < summary->nr_rows; row++) {
		if (!row_kind_is_interrupt(summary->rows[row].kind))
			summary->rows[row].flags |= FLAG_PARTIAL;
	}
	table_note(summary, "some tasks have no row, so a median may be of different tasks");
}

/* A row that only the good runs had is still a median of some runs alone. */
static void flag_failures(struct table *summary, struct table *const *runs, size_t count)
{
	size_t failed = 0, first = 0;

	for (size_t i = 0; i < count; i++) {
		if (runs[i]->meta.exit_status > 0 && !failed++)
			first = i;
	}
	if (!failed)
		return;
	summary->meta.exit_status = runs[first]->meta.exit_status;
	table_flag_rows(summary, FLAG_FAILED);
	table_note(summary,
		   "%zu of %zu runs failed, first run %zu with status %d; the medians include them",
		   failed, count, first + 1, summary->meta.exit_status);
}

static struct table *summarize(struct table *const *runs, struct table *const *threads,
			       size_t count)
{
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(size_t));
	struct lineup lineup = { runs, threads, count, rows };
	struct table *summary = table_new_like(runs[0]);
	g_autofree uint64_t *walls = g_new(uint64_t, count);
	int nr_columns;

	for (size_t i = 0; i < count; i++) {
		walls[i] = runs[i]->meta.wall_ns;
		if (i)
			table_absorb(summary, runs[i]);
	}
	summary->meta.wall_ns = sort_for_median(walls, count);
	summary->meta.repeats = count;
	nr_columns = summary->nr_columns;
	line_up(&lineup, summary);
	for (int column = 0; column < nr_columns; column++) {
		if (summary->columns[column].type == COLUMN_COUNT &&
		    summary->columns[column].merge == MERGE_SUM)
			summarize_column(&lineup, summary, column);
	}
	flag_misplaced(summary);
	flag_failures(summary, runs, count);
	return summary;
}

struct table *table_summarize(struct table *const *runs, size_t count)
{
	return summarize(runs, NULL, count);
}

struct table *table_summarize_by(struct table *const *runs, size_t count, enum grouping by)
{
	g_autoptr(GPtrArray) grouped = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);

	for (size_t i = 0; i < count; i++)
		g_ptr_array_add(grouped,
				by == BY_TOTAL ? table_total(runs[i]) : table_group(runs[i], by));
	return summarize((struct table **)grouped->pdata, by == BY_PROCESS ? runs : NULL, count);
}

bool table_is_steady(const struct table *summary, size_t row, int column)
{
	uint64_t min = table_get(summary, row, table_find_bound_column(summary, column, MERGE_MIN));
	uint64_t max = table_get(summary, row, table_find_bound_column(summary, column, MERGE_MAX));

	return min != COUNT_NA && min == max;
}
