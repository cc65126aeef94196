// SPDX-License-Identifier: GPL-2.0-only
/* Whole counts, made of sessions: one run, repeats and intervals. */
#include <inttypes.h>
#include <stdlib.h>

#include "count/input.h"
#include "count/session.h"
#include "count/signals.h"
#include "table/group.h"

bool count_never_ran(const struct table *table)
{
	return !table->nr_rows && table->meta.exit_status > 0;
}

/* Where the readings fell on the grid of intervals. */
struct ticks {
	uint64_t reached, skipped;
};

static void note_skips(struct ticks *ticks, uint64_t tick, struct table *table, bool last)
{
	if (tick > ticks->reached + 1) {
		ticks->skipped += tick - ticks->reached - 1;
		table_note(
			table,
			"a reading came late, so its rows span several intervals, up to their %s; raise -I",
			INTERVAL_COLUMN);
	}
	ticks->reached = tick;
	if (last && ticks->skipped)
		table_note(table,
			   "%" PRIu64 " of %" PRIu64
			   " intervals were skipped; the next reading has their counts",
			   ticks->skipped, tick);
}

int count_intervals(const struct count_options *options, uint64_t interval_ns,
		    count_consumer consume, void *context)
{
	uint64_t began, elapsed = 0;
	struct ticks ticks = {};
	bool abandoned = false;
	enum count_wake wake;
	struct count *count;
	int status;

	if (options->by == BY_REGION || options->by == BY_FUNCTION)
		die_usage("--by %s cannot be used with -I", grouping_names[options->by]);
	count = count_begin(options);
	signals_catch_pipe();
	began = session_read_ns(count);
	do {
		/* Deadlines keep to the grid. Those that a slow consumer has missed are skipped. */
		uint64_t due = (count_now() - began) / interval_ns + 1;
		struct table *table;
		int column;

		wake = count_wait(count, abandoned ? COUNT_FOREVER : began + due * interval_ns, -1);
		table = count_read(count);
		elapsed += table->meta.wall_ns;
		column = table_add_interval_column(table);
		for (size_t row = 0; row < table->nr_rows; row++)
			table_set(table, row, column, elapsed);
		if (!abandoned)
			note_skips(&ticks, elapsed / interval_ns, table, wake == COUNT_ENDED);
		if (!count_never_ran(table))
			consume(context, table);
		table_free(table);
		if (signals_pipe_broke() && !abandoned) {
			abandoned = true;
			session_abandon(count);
		}
	} while (wake != COUNT_ENDED);
	status = count_end(count);
	return abandoned && !status ? STATUS_SIGNAL + SIGPIPE : status;
}

/* Runs that share their events. One handle holds the set, so that no other can take its place. */
struct series {
	const struct count_options *options;
	struct setup setup;
	size_t wanted, begun;
	bool refused; /* a run or a pass did not get its counters */
};

static void series_open(struct series *series, const struct count_options *options, size_t wanted)
{
	*series = (struct series){ .options = options, .wanted = wanted };
	count_options_check(options);
	if (wanted > 1 && !options_have_command(options))
		die_usage("-r needs a command to repeat");
	setup_open(&series->setup, options, 0);
	if (options_have_command(options) && (wanted > 1 || series->setup.plan))
		inputs_keep(options->command);
}

static void series_close(struct series *series)
{
	inputs_free();
	setup_close(&series->setup);
}

/* Returns NULL if the run could not begin. */
static struct table *series_next(struct series *series)
{
	const struct count_options *options = series->options;
	struct setup *setup = &series->setup;
	struct taskpmu *handle = setup->handle;
	bool waits = series->begun++, ended;
	struct table *table;

	if (setup->plan)
		return passes_run(options, setup->plan, waits, &series->refused);
	if (series->begun == series->wanted)
		setup->handle = NULL;
	else
		handle = session_join(taskpmu_joined(handle)->events,
				      taskpmu_joined(handle)->nr_events, options, waits);
	if (!handle) {
		series->refused = true;
		return NULL;
	}
	table = session_run(session_begin(options, setup->selection, handle),
			    options->passes ? options_window(options) : COUNT_FOREVER, &ended);
	selection_apply(setup->selection, table);
	return table;
}

struct table *count_run(const struct count_options *options)
{
	struct series series;
	struct table *table;

	series_open(&series, options, 1);
	table = series_next(&series);
	series_close(&series);
	if (!table)
		exit(diag_failure_status());
	return table;
}

int count_repeats(const struct count_options *options, struct count_repeats *repeats)
{
	uint64_t began = count_now();
	struct series series;
	bool go_on = true;
	int status = 0;

	series_open(&series, options, repeats->wanted);
	while (go_on && series.begun < repeats->wanted) {
		struct table *run;
		bool cut_short;

		count_progress("run", series.begun, repeats->wanted, began);
		run = series_next(&series);
		if (!run)
			break;
		if (!status && run->meta.exit_status > 0)
			status = run->meta.exit_status;
		cut_short = series.refused || count_interrupted();
		go_on = !cut_short && !count_never_ran(run);
		if (repeats->store && !repeats->store(repeats->context, run)) {
			series.refused = true;
			go_on = false;
		}
		/* A run that was cut short would spoil the minimum of the whole ones. */
		if (!repeats->runs || count_never_ran(run) || (repeats->count && cut_short))
			table_free(run);
		else
			repeats->runs[repeats->count++] = run;
	}
	series_close(&series);
	if (repeats->runs && repeats->count && repeats->count < repeats->wanted)
		table_note(repeats->runs[0], "stopped after %zu of %zu runs", repeats->count,
			   repeats->wanted);
	return !status && series.refused ? diag_failure_status() : status;
}
