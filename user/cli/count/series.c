// SPDX-License-Identifier: GPL-2.0-only
/* Runs that share their events and their input, each of one session or of several passes. */
#include <stdlib.h>

#include "count/input.h"
#include "count/session.h"

bool count_never_ran(const struct table *table)
{
	return !table->nr_rows && table->meta.exit_status > 0;
}

void series_open(struct series *series, const struct count_options *options, size_t wanted)
{
	*series = (struct series){ .options = options, .wanted = wanted };
	count_options_check(options);
	setup_open(&series->setup, options, 0);
	if (options_have_command(options) && (wanted > 1 || series->setup.plan))
		inputs_keep(options->command);
}

void series_close(struct series *series)
{
	inputs_free();
	setup_close(&series->setup);
}

static void label_events(struct table *pass, unsigned int number, uint64_t end_ns)
{
	for (struct column *column = pass->columns; column < pass->columns + pass->nr_columns;
	     column++) {
		if (!column->event)
			continue;
		column->pass = number;
		if (pass->meta.scope == SCOPE_COMMAND)
			continue;
		column->window_start_ns = end_ns - pass->meta.wall_ns;
		column->window_end_ns = end_ns;
	}
}

static struct table *run_passes(struct series *series)
{
	const struct count_options *options = series->options;
	const struct plan *plan = series->setup.plan;
	struct table *passes[PACKING_MAX], *table;
	uint64_t began = count_now();
	bool go_on = true, ended;
	size_t count = 0;

	while (go_on && count < plan->nr_groups) {
		const struct plan_group *group = &plan->groups[count];
		struct taskpmu *handle = handle_join(group->events, group->nr_events, options);

		if (!handle) {
			series->refused = true;
			break;
		}
		count_progress("pass", count, plan->nr_groups, began);
		table = session_run(session_begin(options, plan->selection, handle),
				    options_window(options), &ended);
		passes[count++] = table;
		label_events(table, count, count_now() - began);
		go_on = !count_interrupted() &&
			(options_have_command(options) ? table->nr_rows : !ended);
	}
	table = count ? passes_join(plan, passes, count, options->by) : NULL;
	while (count)
		table_free(passes[--count]);
	return table;
}

struct table *series_next(struct series *series)
{
	const struct count_options *options = series->options;
	struct setup *setup = &series->setup;
	struct taskpmu *handle = setup->handle;
	struct table *table;
	bool ended;

	series->begun++;
	if (setup->plan)
		return run_passes(series);
	/* Until the last run, one handle holds the counters, so that no other can take them. */
	if (series->begun == series->wanted)
		setup->handle = NULL;
	else
		handle = handle_join(taskpmu_joined(handle)->events,
				     taskpmu_joined(handle)->nr_events, options);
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
