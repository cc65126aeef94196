// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the events, and starting or joining the counter set that counts them. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "count/processes.h"
#include "count/session.h"

static void check_cpus(const struct count_options *options)
{
	for (size_t i = 0; i < options->nr_cpus; i++) {
		g_autofree char *path = g_strdup_printf(SYS_CPUS "/cpu%u", options->cpus[i]);

		if (access(path, F_OK) && !access(SYS_CPUS, F_OK))
			die("'lscpu -e' lists the CPUs", "there is no CPU %u", options->cpus[i]);
	}
}

static int start(struct taskpmu *handle, const struct taskpmu_event *events, size_t count,
		 const struct count_options *options, unsigned int flags)
{
	return taskpmu_start(handle, events, count, options->cpus, options->nr_cpus, flags);
}

/* The default set, less what this machine cannot count. */
static void select_default(struct selection *selection)
{
	struct taskpmu_event events[TASKPMU_MAX_EVENTS];
	char why[TASKPMU_EVENT_ERROR_SIZE];
	g_autofree char *missing = NULL;
	size_t count = 0;

	if (taskpmu_events_default(selection->machine, events, ARRAY_SIZE(events), &count, why,
				   sizeof(why)))
		selection_add_note(selection, "%s", why);
	for (size_t i = 0; i < count; i++) {
		if (machine_has(selection->machine, &events[i]))
			selection_add_event(selection, &events[i]);
		else
			list_append(&missing, ", ", "%s", events[i].column);
	}
	if (missing)
		selection_add_note(selection, "NA in %s: this CPU has no such event", missing);
}

/* Starts as much of the default set as fits. With --passes, all of it is counted in turn. */
static int start_shrinking(struct setup *setup, const struct count_options *options,
			   unsigned int flags)
{
	struct selection *selection = setup->selection;
	size_t wanted = selection->nr_events;
	g_autofree char *started = NULL;
	int err;

	do
		err = start(setup->handle, selection->events, selection->nr_events, options, flags);
	while (err == -ENOSPC && !options->passes &&
	       taskpmu_events_shrink(selection->events, &selection->nr_events));
	if (err || selection->nr_events == wanted)
		return err;
	for (size_t i = 0; i < selection->nr_events; i++)
		list_append(&started, ", ", "%s", selection->events[i].column);
	selection_add_note(
		selection,
		"too few counters are free for the %zu default events, so the set has only %s; choose others with -e%s",
		wanted, started, flags ? "" : ", or count all with --passes");
	return 0;
}

/* Named one by one, so that the request means the same if the set ends meanwhile. */
static int join_running(struct taskpmu *handle, const struct taskpmu_info *set,
			const struct count_options *options, unsigned int flags)
{
	struct taskpmu_event events[TASKPMU_MAX_EVENTS];
	size_t count = 0;

	for (uint32_t i = 0; i < set->nr_events; i++) {
		if (set->privileged || set->events[i].modes == TASKPMU_COUNT_USER)
			events[count++] = set->events[i];
	}
	return start(handle, events, count, options, flags);
}

/* A kept set is the machine's default. Another's passing set is only better than a refusal. */
static int start_default(struct setup *setup, const struct count_options *options,
			 unsigned int flags)
{
	struct selection *selection = setup->selection;
	const struct taskpmu_info *set;
	int err = taskpmu_status(setup->handle, &set);

	if (err)
		return err;
	select_default(selection);
	if (!set->kept) {
		err = start_shrinking(setup, options, flags);
		if (err != -EBUSY || !set->set_id || flags)
			return err;
	}
	if (selection->nr_events) {
		selection_free(selection);
		selection = setup->selection = selection_new(NULL, NULL, NULL);
	}
	err = join_running(setup->handle, set, options, flags);
	if (err)
		return err;
	if (!set->kept)
		selection_add_note(
			selection,
			"these are the events of a counter set that was already running");
	else if (!taskpmu_joined(setup->handle)->nr_events && !selection->nr_notes)
		selection_add_note(selection, "the running counter set has no events%s",
				   set->privileged ? "" : " that count user mode alone");
	return 0;
}

static __noreturn void refuse_with_plan(struct setup *setup, unsigned int flags)
{
	const char *watchdog = nmi_watchdog_on() ?
				       "; 'sudo sysctl kernel.nmi_watchdog=0' frees a counter" :
				       "";
	g_autofree char *holders = processes_with_perf_events();
	struct plan *plan;

	diag_error("%s%s%s", taskpmu_error(setup->handle),
		   holders ? "\nThese processes have perf events open: " : "",
		   holders ? holders : "");
	plan = plan_new(setup->selection, NULL);
	if (plan->nr_groups < 2) {
		diag_fix("%s", taskpmu_error_fix(setup->handle));
		exit(diag_failure_status());
	}
	fputc('\n', stderr);
	plan_explain(plan);
	fputc('\n', stderr);
	if (flags)
		diag_fix("choose one of these groups with -e%s", watchdog);
	else
		diag_fix(
			"add --passes to count the %zu groups one after another, or choose one with -e%s",
			plan->nr_groups, watchdog);
	exit(diag_failure_status());
}

void setup_open(struct setup *setup, const struct count_options *options, unsigned int flags)
{
	int err;

	check_cpus(options);
	*setup = (struct setup){
		.selection =
			selection_new_on(options->events, options->metrics,
					 (struct cpu_choice){ options->cpus, options->nr_cpus }),
		.handle = count_connect(),
	};
	if (options->events || options->metrics)
		err = start(setup->handle, setup->selection->events, setup->selection->nr_events,
			    options, flags);
	else
		err = start_default(setup, options, flags);
	if (!err)
		return;
	if (err != -ENOSPC && err != -E2BIG)
		count_die(setup->handle);
	if (!options->passes)
		refuse_with_plan(setup, flags);
	taskpmu_free(setup->handle);
	setup->handle = NULL;
	setup->plan = plan_new(setup->selection, NULL);
}

void setup_close(struct setup *setup)
{
	taskpmu_free(setup->handle);
	plan_free(setup->plan);
	selection_free(setup->selection);
}
