// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "count/regions.h"
#include "count/symbols.h"
#include "events/selection.h"
#include "table/index.h"

/* A count that its error may change by more than a tenth is NA. */
#define ERROR_RATIO 10

/* The columns of time and of each event. */
struct columns {
	int time;
	int events[TASKPMU_MAX_EVENTS];
};

struct regions {
	enum grouping by;
	const struct taskpmu_info *set;
	struct taskpmu_regions *markers;

	/* While the rows are added. */
	struct table *table;
	struct symbols *symbols; /* NULL for regions */
	struct columns exclusive, inclusive;
	int calls;
	uint32_t partial_events; /* those that a row must have had on every CPU */
	size_t first_row;
	uint64_t open_calls;
	struct table *errors;	/* the same columns; a row for each of ours */
	const char *incomplete; /* the first name that leaves out other tasks */
};

static const char *const fault_notes[] = {
	[TASKPMU_REGION_NO_MEMORY] = "calls that found no memory and have no row",
	[TASKPMU_REGION_NO_READ] =
		"failed reads of /dev/taskpmu, which the program must be able to "
		"open and must not close",
	[TASKPMU_REGION_NO_BEGIN] = "ends without a beginning, which were ignored",
	[TASKPMU_REGION_NO_END] =
		"regions without an end, which were counted until their thread exited",
	[TASKPMU_REGION_IN_MARKER] = "calls that are missing because their signal handler "
				     "interrupted a marker",
	[TASKPMU_REGION_SKIPPED] = "calls left by longjmp() or, in clang's code, by an exception, "
				   "which were counted until an outer function returned",
};

struct regions *regions_open(enum grouping by, const struct taskpmu_info *set)
{
	struct regions regions = { by, set };
	int error;

	if (by != BY_REGION && by != BY_FUNCTION)
		return NULL;
	error = taskpmu_regions_open(&regions.markers, set,
				     by == BY_FUNCTION ? TASKPMU_REGIONS_FUNCTIONS : 0);
	if (error)
		die("raise the limits on file size, memory and open files; see ulimit -a",
		    "cannot make the memory for --by %s: %s", grouping_names[by], strerror(-error));
	return g_memdup2(&regions, sizeof(regions));
}

void regions_close(struct regions *regions)
{
	taskpmu_regions_close(regions->markers);
	g_free(regions);
}

void regions_export(const struct regions *regions)
{
	int error = taskpmu_regions_export(regions->markers);

	/* Otherwise the dynamic linker would find the exit hook inside the first function. */
	if (!error && regions->by == BY_FUNCTION && setenv("LD_BIND_NOW", "1", 0))
		error = -errno;
	if (error)
		diag_warn("cannot pass --by %s on to the command: %s", grouping_names[regions->by],
			  strerror(-error));
}

static int add_inclusive_column(struct table *table, const char *name)
{
	g_autofree char *inclusive = g_strconcat(name, "_INCL", NULL);

	return table_add_column(table, inclusive, COLUMN_COUNT, MERGE_SUM);
}

static void add_columns(struct regions *regions)
{
	struct table *table = regions->table;

	regions->calls = table_add_column(table, "CALLS", COLUMN_COUNT, MERGE_SUM);
	regions->exclusive.time = COL_TIME_NS;
	regions->inclusive.time = add_inclusive_column(table, schema_columns[COL_TIME_NS].name);
	for (uint32_t i = 0; i < regions->set->nr_events; i++) {
		const char *name = regions->set->events[i].column;

		regions->exclusive.events[i] = table_find_column(table, name);
		regions->inclusive.events[i] = add_inclusive_column(table, name);
	}
}

static void set_sample(const struct regions *regions, struct table *table, size_t row,
		       const struct columns *columns, const struct taskpmu_sample *sample)
{
	table_set(table, row, columns->time, sample->time_ns);
	for (uint32_t i = 0; i < regions->set->nr_events; i++) {
		if (sample->count[i] == TASKPMU_NONE)
			table->rows[row].flags |= FLAG_PARTIAL;
		else if (columns->events[i] != NO_COLUMN)
			table_set(table, row, columns->events[i], sample->count[i]);
	}
}

static int add_row(const struct taskpmu_region *region, void *arg)
{
	const struct taskpmu_sample *own = &region->exclusive;
	struct regions *regions = arg;
	struct table *table = regions->table;
	size_t row;

	if (regions->symbols)
		row = table_add_row(table, ROW_FUNCTION, symbols_name(regions->symbols, region));
	else
		row = table_add_row(table, ROW_REGION, region->name);
	table->rows[row].pid = region->pid;
	table->rows[row].tid = region->tid;
	if (own->gap || region->open_calls)
		table->rows[row].flags |= FLAG_GAP;
	if ((own->partial & regions->partial_events) || regions->set->nr_cpus)
		table->rows[row].flags |= FLAG_PARTIAL;
	if (region->left_out || region->had_company) {
		table->rows[row].flags |= FLAG_PARTIAL;
		if (!regions->incomplete)
			regions->incomplete = table->rows[row].name;
	}
	table_set(table, row, COL_SWITCHES, own->switches);
	table_set(table, row, COL_INTERRUPTS, own->interrupts);
	if (!regions->set->nr_cpus)
		table_set(table, row, COL_FAULTS, own->faults);
	table_set(table, row, regions->calls, region->calls);
	set_sample(regions, table, row, &regions->exclusive, own);
	set_sample(regions, table, row, &regions->inclusive, &region->inclusive);
	row = table_add_row_like(regions->errors, &table->rows[row]);
	set_sample(regions, regions->errors, row, &regions->exclusive, &region->exclusive_error);
	set_sample(regions, regions->errors, row, &regions->inclusive, &region->inclusive_error);
	regions->open_calls += region->open_calls;
	return 0;
}

/* Threads' rows are judged by their sum, which is what is shown. */
static void drop_if_noise(const struct regions *regions, int column)
{
	struct table *table = regions->table;
	size_t count = column == NO_COLUMN ? 0 : regions->errors->nr_rows;
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree double *margins = g_new0(double, count);

	for (size_t i = 0, row = regions->first_row; i < count; i++, row++) {
		double *margin = g_hash_table_lookup(by_name, table->rows[row].name);

		if (!margin) {
			margin = &margins[i];
			g_hash_table_insert(by_name, (char *)table->rows[row].name, margin);
		}
		*margin += table_get_ratio(table, row, column) -
			   ERROR_RATIO * table_get_ratio(regions->errors, i, column);
	}
	for (size_t row = regions->first_row; row < regions->first_row + count; row++) {
		if (*(double *)g_hash_table_lookup(by_name, table->rows[row].name) < 0) {
			table_set(table, row, column, COUNT_NA);
			table_note(table, "times and kernel-mode counts are NA where they are too "
					  "small to tell from the markers' own");
		}
	}
}

/* A marker's system calls take far longer than a small function, and not always as long. */
static void drop_noise(const struct regions *regions, const struct columns *columns)
{
	drop_if_noise(regions, columns->time);
	for (uint32_t i = 0; i < regions->set->nr_events; i++)
		if (regions->set->events[i].modes & TASKPMU_COUNT_KERNEL)
			drop_if_noise(regions, columns->events[i]);
}

/* Markers cannot see all workers, such as processes that were forked beforehand. */
static void note_unmarked(const struct regions *regions)
{
	struct table *table = regions->table;
	g_autoptr(GHashTable) marked = index_new();
	g_autoptr(GHashTable) below = index_new();
	uint64_t time_ns = 0;
	size_t count = 0, i;

	for (i = regions->first_row; i < table->nr_rows; i++)
		index_put(marked, table->rows[i].tid, i);
	/* A task's row comes after that of the task that started it. */
	for (i = 0; i < regions->first_row; i++) {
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
			   "threads and child processes without markers, whose %.3f ms are in "
			   "no row (see --by thread): %zu",
			   (double)time_ns / NS_PER_MS, count);
}

static void add_notes(const struct regions *regions)
{
	struct table *table = regions->table;

	for (size_t i = 0; i < ARRAY_SIZE(fault_notes); i++) {
		uint64_t count = taskpmu_regions_faults(regions->markers, i);

		if (count)
			table_note(table, "%s: %" PRIu64, fault_notes[i], count);
	}
	if (regions->open_calls)
		table_note(table,
			   "calls cut short by a signal, _exit(), exec or the run's end: %" PRIu64,
			   regions->open_calls);
	if (regions->incomplete)
		table_note(
			table,
			"a row counts only its own thread: those that started threads or "
			"processes, or ran beside their threads, are flagged partial, as '%s' is",
			regions->incomplete);
	note_unmarked(regions);
	if (table->nr_rows > regions->first_row)
		return;
	if (regions->symbols)
		table_note(table, "no function was counted: compile with -finstrument-functions "
				  "and link with -ltaskpmu");
	else
		table_note(table, "no region was counted: see taskpmu-region(3)");
}

void regions_add_rows(struct regions *regions, struct table *table)
{
	struct selection *selection = selection_new(NULL, NULL, NULL);
	const char *noun = grouping_names[regions->by];
	int error;

	regions->table = table;
	regions->first_row = table->nr_rows;
	regions->partial_events = selection_partial_events(selection, regions->set);
	selection_free(selection);
	if (regions->by == BY_FUNCTION)
		regions->symbols = symbols_new(table);
	add_columns(regions);
	regions->errors = table_new_like(table);
	error = taskpmu_regions_read(regions->markers, add_row, regions);
	if (error == -EBADMSG)
		die("look for a stray write in it, for example with -fsanitize=address",
		    "the command wrote over the counts of its %ss", noun);
	if (error)
		die(NULL, "cannot read the %ss: %s", noun, strerror(-error));
	drop_noise(regions, &regions->exclusive);
	drop_noise(regions, &regions->inclusive);
	add_notes(regions);
	table_free(regions->errors);
	g_clear_pointer(&regions->symbols, symbols_free);
}
