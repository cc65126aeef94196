// SPDX-License-Identifier: GPL-2.0-only
/* The summary of repeated runs. */
#include <stdlib.h>

#include "table/group.h"
#include "table/match.h"
#include "table/repeat.h"

/* Which row of each run belongs to each row of the summary. */
struct lineup {
	struct table *const *runs;
	struct table *const *threads; /* what @runs were grouped from by process, or NULL */
	size_t nr_runs;
	size_t *rows; /* [summary row * nr_runs + run], or NO_ROW */
	size_t capacity;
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
	size_t line = table_add_row(summary, run->rows[row].kind, NULL);

	summary->rows[line] = run->rows[row];
	summary->rows[line].name = table_intern(summary, run->rows[row].name);
	for (int column = 0; column < run->nr_columns; column++)
		table_copy_cell(summary, line,
				table_find_column(summary, run->columns[column].name), run, row,
				column);
	lineup->rows = xgrow(lineup->rows, &lineup->capacity, line,
			     lineup->nr_runs * sizeof(*lineup->rows));
	for (size_t i = 0; i < lineup->nr_runs; i++)
		lineup->rows[line * lineup->nr_runs + i] = NO_ROW;
	return line;
}

/*
 * The children of a process have no order if several of its threads fork. Those of a thread
 * do, so a process takes the place of its first thread.
 */
static void place_by_threads(uint64_t *prints, const struct table *run, const struct table *threads)
{
	uint64_t *places = table_fingerprints(threads);
	struct map by_serial = {};

	for (size_t row = 0; row < threads->nr_rows; row++) {
		if (threads->rows[row].kind == ROW_TASK && threads->rows[row].id != COUNT_NA)
			map_put(&by_serial, threads->rows[row].id, row);
	}
	for (size_t row = 0; row < run->nr_rows; row++) {
		size_t first = map_get(&by_serial, run->rows[row].id);

		if (run->rows[row].kind == ROW_PROCESS && first != MAP_NONE)
			prints[row] = table_hash_keys(run, row, places[first]);
	}
	map_free(&by_serial);
	free(places);
}

static void line_up(struct lineup *lineup, struct table *summary)
{
	int appearances = table_add_column(summary, RUNS_COLUMN, COLUMN_COUNT, MERGE_MIN);
	struct map lines = {};

	for (size_t i = 0; i < lineup->nr_runs; i++) {
		const struct table *run = lineup->runs[i];
		uint64_t *prints = table_fingerprints(run);

		if (lineup->threads)
			place_by_threads(prints, run, lineup->threads[i]);
		for (size_t row = 0; row < run->nr_rows; row++) {
			size_t line = map_get(&lines, prints[row]);

			if (line == MAP_NONE) {
				line = add_line(lineup, summary, run, row);
				map_put(&lines, prints[row], line);
			}
			lineup->rows[line * lineup->nr_runs + i] = row;
			summary->rows[line].flags |= run->rows[row].flags;
			table_add(summary, line, appearances, 1);
		}
		free(prints);
	}
	map_free(&lines);
}

static char *bound_name(const struct table *table, int column, enum column_merge bound)
{
	return g_strdup_printf("%s_%s", table->columns[column].name,
			       bound == MERGE_MIN ? "MIN" : "MAX");
}

int table_find_bound_column(const struct table *table, int column, enum column_merge bound)
{
	char *name = bound_name(table, column, bound);
	int found = table_find_column(table, name);

	free(name);
	return found;
}

static int add_bound_column(struct table *table, int column, enum column_merge bound)
{
	char *name;
	int added;

	if (table->columns[column].detail || !table_column_has_values(table, column))
		return NO_COLUMN;
	name = bound_name(table, column, bound);
	added = table_add_column(table, name, COLUMN_COUNT, bound);
	free(name);
	return added;
}

static void summarize_column(const struct lineup *lineup, struct table *summary, int column)
{
	int min = add_bound_column(summary, column, MERGE_MIN);
	int max = add_bound_column(summary, column, MERGE_MAX);
	uint64_t *values = xcalloc(lineup->nr_runs, sizeof(*values));
	int *columns = xcalloc(lineup->nr_runs, sizeof(*columns));

	for (size_t i = 0; i < lineup->nr_runs; i++)
		columns[i] = table_find_column(lineup->runs[i], summary->columns[column].name);
	for (size_t line = 0; line < summary->nr_rows; line++) {
		const size_t *rows = &lineup->rows[line * lineup->nr_runs];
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
	free(columns);
	free(values);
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
	struct lineup lineup = { .runs = runs, .threads = threads, .nr_runs = count };
	struct table *summary = table_new_like(runs[0]);
	uint64_t *walls = xcalloc(count, sizeof(*walls));
	int nr_columns;

	for (size_t i = 0; i < count; i++) {
		walls[i] = runs[i]->meta.wall_ns;
		if (i)
			table_absorb(summary, runs[i]);
	}
	summary->meta.wall_ns = sort_for_median(walls, count);
	summary->meta.repeats = count;
	nr_columns = summary->nr_columns;
	lineup.rows = xgrow(NULL, &lineup.capacity, 0, count * sizeof(*lineup.rows));
	line_up(&lineup, summary);
	for (int column = 0; column < nr_columns; column++) {
		if (summary->columns[column].type == COLUMN_COUNT &&
		    summary->columns[column].merge == MERGE_SUM)
			summarize_column(&lineup, summary, column);
	}
	flag_misplaced(summary);
	flag_failures(summary, runs, count);
	free(lineup.rows);
	free(walls);
	return summary;
}

struct table *table_summarize(struct table *const *runs, size_t count)
{
	return summarize(runs, NULL, count);
}

struct table *table_summarize_by(struct table *const *runs, size_t count, enum grouping by)
{
	struct table **grouped = xcalloc(count, sizeof(struct table *));
	struct table *summary;

	for (size_t i = 0; i < count; i++)
		grouped[i] = by == BY_TOTAL ? table_total(runs[i]) : table_group(runs[i], by);
	summary = summarize(grouped, by == BY_PROCESS ? runs : NULL, count);
	for (size_t i = 0; i < count; i++)
		table_free(grouped[i]);
	free(grouped);
	return summary;
}

bool table_is_steady(const struct table *summary, size_t row, int column)
{
	uint64_t min = table_get(summary, row, table_find_bound_column(summary, column, MERGE_MIN));
	uint64_t max = table_get(summary, row, table_find_bound_column(summary, column, MERGE_MAX));

	return min != COUNT_NA && min == max;
}
