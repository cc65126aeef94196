// SPDX-License-Identifier: GPL-2.0-only
/* Runs that share their events and their input, each of one session or of several passes. */
#include <stdlib.h>

#include "count/child.h"
#include "count/input.h"
#include "count/session.h"
#include "count/signals.h"

bool count_never_ran(const struct table *table)
{
	return !table->nr_rows && table->meta.exit_status > 0;
}

void series_open(struct series *series, const struct count_options *options, size_t wanted)
{
	*series = (struct series){ .options = options, .wanted = wanted };
	count_options_check(options);
	setup_open(&series->setup, options, 0);
	if (options_have_command(options) && (wanted + options->warmups > 1 || series->setup.plan))
		inputs_keep(options->command);
}

void series_close(struct series *series)
{
	inputs_free();
	setup_close(&series->setup);
}

/* Takes @handle, which may be NULL. */
static struct count *begin(struct series *series, const struct count_options *options,
			   const struct selection *selection, struct taskpmu *handle)
{
	if (handle && child_run_hook(options, "--pre", options->pre))
		return session_begin(options, selection, handle);
	taskpmu_free(handle);
	series->refused = true;
	return NULL;
}

static void run_post(struct series *series)
{
	if (!child_run_hook(series->options, "--post", series->options->post))
		series->refused = true;
}

static struct table *finish(struct series *series, struct count *count, uint64_t limit_ns,
			    bool *ended)
{
	struct table *table = session_run(count, limit_ns, ended);

	run_post(series);
	return table;
}

/* Until the last run, one handle holds the counters, so that no other can take them. */
static struct count *begin_whole(struct series *series, bool last)
{
	struct setup *setup = &series->setup;
	const struct taskpmu_info *set = taskpmu_joined(setup->handle);

	return begin(series, series->options, setup->selection,
		     last ? g_steal_pointer(&setup->handle) :
			    handle_join(set->events, set->nr_events, series->options));
}

static struct count *begin_pass(struct series *series, const struct count_options *options,
				size_t index)
{
	const struct plan *plan = series->setup.plan;
	const struct plan_group *group = &plan->groups[index];

	return begin(series, options, plan->selection,
		     handle_join(group->events, group->nr_events, options));
}

int series_warm_up(struct series *series)
{
	const struct count_options *options = series->options;
	uint64_t began = count_now();

	for (size_t i = 0; i < options->warmups; i++) {
		g_autoptr(table_t) run = NULL;
		struct count *count;
		bool ended;

		count_progress("warm-up", i, options->warmups, began);
		count = series->setup.plan ? begin_pass(series, options, 0) :
					     begin_whole(series, false);
		if (count)
			run = finish(series, count, COUNT_FOREVER, &ended);
		if (count_interrupted())
			return STATUS_SIGNAL + signals_received();
		if (run && run->meta.exit_status > 0) {
			if (!count_never_ran(run))
				diag_error("warm-up %zu of '%s' ended with status %d", i + 1,
					   options->command[0], run->meta.exit_status);
			return run->meta.exit_status;
		}
		if (series->refused)
			return diag_failure_status();
	}
	return 0;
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
	struct count_options each = *series->options, *options = &each;
	const struct plan *plan = series->setup.plan;
	struct table *passes[PACKING_MAX], *table;
	uint64_t began = count_now();
	bool go_on = true, ended;
	size_t count = 0;

	/* It is their length, and not the end of them all. */
	if (!options_have_command(options))
		each.timeout_ns = 0;
	while (go_on && count < plan->nr_groups) {
		struct count *pass;

		count_progress("pass", count, plan->nr_groups, began);
		pass = begin_pass(series, options, count);
		if (!pass)
			break;
		table = session_run(pass, options_window(series->options), &ended);
		passes[count++] = table;
		label_events(table, count, count_now() - began);
		run_post(series);
		go_on = !count_interrupted() && !series->refused &&
			(options_have_command(options) ? table->nr_rows : !ended);
		/* Running tasks start only once. */
		if (!options_have_command(options))
			each.delay_ns = 0;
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
	struct count *count;
	struct table *table;
	bool ended;

	series->begun++;
	if (setup->plan)
		return run_passes(series);
	count = begin_whole(series, series->begun == series->wanted);
	if (!count)
		return NULL;
	table = finish(series, count, options->passes ? options_window(options) : COUNT_FOREVER,
		       &ended);
	selection_apply(setup->selection, table);
	return table;
}

struct count *series_begin(struct series *series)
{
	return begin_whole(series, true);
}

int series_end(struct series *series, struct count *count)
{
	int status = count_end(count);

	run_post(series);
	return !status && series->refused ? diag_failure_status() : status;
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
