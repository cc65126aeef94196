// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>

#include "count/driver.h"
#include "count/session.h"
#include "count/signals.h"
#include "output/format.h"
#include "table/machine.h"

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

/* The output that has intervals and is not yet closed. */
static struct output *unfinished;

/* A failure in a later interval must not lose the earlier ones. */
static void close_unfinished(void)
{
	if (unfinished)
		output_close(unfinished);
}

static void write_interval(struct output *output, const struct table *interval)
{
	output_write(output, interval);
	/* Registered last, so that it runs before the wait for the command. */
	if (!unfinished)
		atexit(close_unfinished);
	unfinished = output;
}

/* Appends the rows of @interval to @run, which is NULL at first, and returns that. */
static struct table *add_interval(struct table *run, const struct table *interval)
{
	uint64_t earlier_ns;

	if (!run)
		return table_copy(interval);
	earlier_ns = run->meta.wall_ns;
	table_absorb(run, interval);
	table_copy_meta(run, interval);
	run->meta.wall_ns += earlier_ns;
	for (size_t row = 0; row < interval->nr_rows; row++)
		table_copy_row(run, interval, row);
	return run;
}

/* Frees @run, which is NULL if the command could not be executed. */
static int store_intervals(const struct count_options *options, const struct count_store *store,
			   struct table *run, int status)
{
	if (!run) {
		run = table_new();
		table_describe_machine(run);
	}
	if (options_have_command(options))
		run->meta.exit_status = status;
	if (!store->add(store->context, run) && !status)
		status = diag_failure_status();
	table_free(run);
	return status;
}

/* Deadlines keep to the grid. Those that a slow output has missed are skipped. */
static uint64_t next_tick(uint64_t origin, uint64_t step)
{
	uint64_t now = count_now();

	return origin + ((MAX(now, origin) - origin) / step + 1) * step;
}

static int run_intervals(struct series *series, struct output *output,
			 const struct count_store *store)
{
	const struct count_options *options = series->options;
	struct count *count = series_begin(series);
	bool abandoned = false, ended = false;
	uint64_t step = options->interval_ns;
	struct table *run = NULL;
	struct ticks ticks = {};
	int status;

	if (!count)
		return diag_failure_status();
	signals_catch_pipe();
	for (size_t number = 1; !ended; number++) {
		uint64_t due = next_tick(session_origin_ns(count), step), elapsed;
		struct table *table;
		int column;

		ended = count_wait(count, abandoned ? COUNT_FOREVER : due, -1) == COUNT_ENDED;
		if (!ended && number == options->max_intervals) {
			session_stop(count);
			ended = count_wait(count, COUNT_FOREVER, -1) == COUNT_ENDED;
		}
		table = count_read(count);
		selection_apply(series->setup.selection, table);
		elapsed = session_elapsed_ns(count);
		table->meta.end_ns = elapsed;
		column = table_add_interval_column(table);
		for (size_t row = 0; row < table->nr_rows; row++)
			table_set(table, row, column, elapsed);
		if (!abandoned)
			note_skips(&ticks, elapsed / step, table, ended);
		if (output && !count_never_ran(table))
			write_interval(output, table);
		if (store && !count_never_ran(table))
			run = add_interval(run, table);
		table_free(table);
		if (signals_pipe_broke() && !abandoned) {
			abandoned = true;
			session_abandon(count);
		}
	}
	status = series_end(series, count);
	unfinished = NULL;
	if (abandoned && !status)
		status = STATUS_SIGNAL + SIGPIPE;
	return store ? store_intervals(options, store, run, status) : status;
}

/* Returns the first status that is not 0. */
static int run_repeats(struct series *series, struct output *output,
		       const struct count_store *store)
{
	size_t wanted = series->wanted, count = 0;
	g_autofree struct table **runs = g_new(struct table *, wanted);
	uint64_t began = count_now();
	bool go_on = true;
	int status = 0;

	while (go_on && series->begun < wanted) {
		struct table *run;
		bool incomplete;

		count_progress("run", series->begun, wanted, began);
		run = series_next(series);
		if (!run)
			break;
		if (!status && run->meta.exit_status > 0)
			status = run->meta.exit_status;
		incomplete = count_interrupted() ||
			     (series->setup.plan &&
			      run->meta.passes < series->setup.plan->nr_groups);
		/* Each run is stored as it ends, so that nothing later can lose it. */
		if (store && !store->add(store->context, run))
			series->refused = true;
		go_on = !incomplete && !series->refused && !count_never_ran(run);
		/* An incomplete run would spoil the minimum of the whole ones. */
		if (!output || count_never_ran(run) || (count && incomplete))
			table_free(run);
		else
			runs[count++] = run;
	}
	if (count && count < wanted)
		table_note(runs[0], "stopped after %zu of %zu runs", count, wanted);
	if (output)
		output_write_repeats(output, runs, count);
	while (count)
		table_free(runs[--count]);
	return !status && series->refused ? diag_failure_status() : status;
}

int count_stat(struct count_options *options, struct output *output,
	       const struct count_store *store)
{
	struct series series;
	int status;

	count_options_check(options);
	if (output) {
		output->has_command = options_have_command(options);
		output->intervals = options->interval_ns;
		output_open(output);
		options->stdout_to_stderr = output_takes_stdout(output);
		/* A format may imply a grouping, which is not that of a stored run. */
		if (!store)
			options->by = output->by;
	}
	if (store)
		store->prepare(store->context);
	series_open(&series, options, MAX(options->repeats, 1));
	status = series_warm_up(&series);
	if (!status)
		status = (options->interval_ns ? run_intervals : run_repeats)(&series, output,
									      store);
	series_close(&series);
	return output && output_close(output) && !status ? diag_failure_status() : status;
}

int count_dump(struct count_options *options, struct output *output)
{
	struct table *table;

	options->monotonic = output->format && output->format->monotonic;
	if (options->monotonic && !output->by_given)
		output->by = BY_CGROUP;
	options->by = output->by;
	if (options->monotonic)
		monotonic_check(options, output->format->name);
	if (grouping_is_by_code(output->by))
		die_usage("--by %s needs a command; use 'taskpmu stat'",
			  grouping_names[output->by]);
	options_check_places(options);
	output_open(output);
	options->by = output->by;
	table = session_totals(options);
	output_write(output, table);
	table_free(table);
	return output_close(output) ? diag_failure_status() : EXIT_SUCCESS;
}
