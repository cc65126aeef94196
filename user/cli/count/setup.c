// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the events, and getting counters for them: at once, in turn, or in passes. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "count/session.h"
#include "count/signals.h"

/* How often to plan again, after waiting for an event that fitted in no pass. */
#define MAX_PLANS 8

static void check_cpus(const struct count_options *options)
{
	for (size_t i = 0; i < options->nr_cpus; i++) {
		g_autofree char *path = g_strdup_printf(SYS_CPUS "/cpu%u", options->cpus[i]);

		if (access(path, F_OK) && !access(SYS_CPUS, F_OK))
			die("'lscpu -e' lists the CPUs", "there is no CPU %u", options->cpus[i]);
	}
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

/* Named one by one, so that the request means the same on other CPUs, or if the set ends. */
static void select_running(struct setup *setup, const struct taskpmu_info *set)
{
	struct cpu_choice cpus = setup->selection->cpus;

	/* Without any events, its notes say why. */
	if (setup->selection->nr_events || set->kept_events) {
		selection_free(setup->selection);
		setup->selection = selection_new_on(NULL, NULL, cpus);
	}
	for (uint32_t i = 0; i < set->nr_events; i++) {
		if ((!set->kept || set_keeps(set, i)) &&
		    (set->privileged || set->events[i].modes == TASKPMU_COUNT_USER))
			selection_add_event(setup->selection, &set->events[i]);
	}
	if (!setup->selection->nr_events && !setup->selection->nr_notes)
		selection_add_note(setup->selection, "the running counter set has no events%s",
				   set->privileged ? "" : " that count user mode alone");
}

static bool may_fit(const struct selection *selection, const struct taskpmu_event *events,
		    size_t count)
{
	struct held *held = held_read(NULL);
	bool fits = held_may_fit(held, selection->machine, &selection->cpus, events, count);

	held_free(held);
	return fits;
}

/* Who is willing to wait takes a place in the queue at once, and overtakes nobody. */
static int ask(struct setup *setup, const struct taskpmu_event *events, size_t count,
	       const struct count_options *options, unsigned int flags)
{
	return handle_start(setup->handle, events, count, options,
			    flags | (options->wait_ns ? TASKPMU_START_WAIT : 0));
}

static bool lacks_room(int err)
{
	return err == -ENOSPC || err == -E2BIG;
}

/* After asking for @events gave @err: waits if that is wanted and can help, or else dies. */
static void insist(struct setup *setup, const struct taskpmu_event *events, size_t count,
		   const struct count_options *options, unsigned int flags, int err)
{
	bool fits = !lacks_room(err) || may_fit(setup->selection, events, count);

	if (options->wait_ns && fits && handle_may_pass(err))
		err = handle_wait(setup->handle, events, count, options, flags);
	if (err == -EINTR)
		exit(STATUS_SIGNAL + signals_received());
	if (err == -ETIMEDOUT)
		exit(diag_failure_status());
	if (lacks_room(err))
		refusal_die(setup, options, fits);
	if (err)
		count_die(setup->handle);
}

/* Asks for as much of the default set as fits now, or with --wait as ever could. */
static int ask_shrinking(struct setup *setup, const struct count_options *options,
			 unsigned int flags)
{
	struct selection *selection = setup->selection;
	size_t wanted = selection->nr_events;
	g_autofree char *left = NULL;
	int err;

	do
		err = ask(setup, selection->events, selection->nr_events, options, flags);
	while (err == -ENOSPC && !options->passes &&
	       !(options->wait_ns && may_fit(selection, selection->events, selection->nr_events)) &&
	       taskpmu_events_shrink(selection->events, &selection->nr_events));
	if (selection->nr_events == wanted)
		return err;
	for (size_t i = 0; i < selection->nr_events; i++)
		list_append(&left, ", ", "%s", selection->events[i].column);
	selection_add_note(
		selection,
		"too few counters are free for the %zu default events, so the set has only %s; choose others with -e%s",
		wanted, left, options->has_passes_flag ? ", or count all with --passes" : "");
	return err;
}

/* A kept set is the machine's default. Others' passing events are only better than a refusal. */
static int ask_default(struct setup *setup, const struct count_options *options, unsigned int flags)
{
	const struct taskpmu_info *set;
	int err = taskpmu_status(setup->handle, &set);

	if (err)
		return err;
	select_default(setup->selection);
	if (!set->kept) {
		err = ask_shrinking(setup, options, flags);
		if (err != -ENOSPC || flags || options->wait_ns || options->passes ||
		    !set->nr_events || set->nr_cpus != options->nr_cpus)
			return err;
	}
	select_running(setup, set);
	err = ask(setup, setup->selection->events, setup->selection->nr_events, options, flags);
	if (!err && !taskpmu_joined(setup->handle)->kept)
		selection_add_note(setup->selection, "these are the events of %s",
				   set->kept ? "'taskpmu start'; choose others with -e" :
					       "a counter set that was already running");
	return err;
}

static void replace_handle(struct setup *setup, struct taskpmu *handle)
{
	if (!handle)
		exit(diag_failure_status());
	taskpmu_free(setup->handle);
	setup->handle = handle;
}

/* Reserves the free counters, once there are enough for @least. */
static void reserve(struct setup *setup, const struct plan_group *least,
		    const struct count_options *options)
{
	int err = ask(setup, least->events, least->nr_events, options, TASKPMU_START_RESERVE);
	struct taskpmu *bare;

	/* An older module cannot. */
	if (err == -EPROTO)
		return;
	insist(setup, least->events, least->nr_events, options, TASKPMU_START_RESERVE, err);
	if (!least->nr_events)
		return;
	bare = count_connect();
	if (handle_start(bare, NULL, 0, options, TASKPMU_START_RESERVE))
		count_die(bare);
	replace_handle(setup, bare);
}

static void plan_passes(struct setup *setup, const struct count_options *options)
{
	struct plan_group least = {};
	struct plan *plan;

	for (int plans = 1;; plans++) {
		reserve(setup, &least, options);
		plan = (plans < MAX_PLANS ? plan_attempt : plan_new)(setup->selection, NULL);
		if (plan->nr_groups)
			break;
		least = plan->misfit;
		plan_free(plan);
		replace_handle(setup, count_connect());
	}
	/* Others have left meanwhile. */
	if (plan->nr_groups == 1) {
		replace_handle(setup, handle_join(setup->selection->events,
						  setup->selection->nr_events, options));
		plan_free(plan);
		return;
	}
	setup->plan = plan;
	/* What only the module can refuse must be known before the command's first run. */
	for (size_t i = 0; !plan->confirmed && i < plan->nr_groups; i++) {
		const struct plan_group *group = &plan->groups[i];
		struct taskpmu *handle = handle_join(group->events, group->nr_events, options);

		if (!handle)
			exit(diag_failure_status());
		taskpmu_free(handle);
	}
}

static void allow(struct taskpmu *handle, const char *list, struct cpu_choice cpus)
{
	struct selection *allowed = selection_new_on(list, NULL, cpus);

	if (taskpmu_allow(handle, allowed->events, allowed->nr_events))
		count_die(handle);
	selection_free(allowed);
}

void setup_open(struct setup *setup, const struct count_options *options, unsigned int flags)
{
	struct cpu_choice cpus = { options->cpus, options->nr_cpus };
	int err;

	check_cpus(options);
	*setup = (struct setup){
		.selection = selection_new_on(options->events, options->metrics, cpus),
		.handle = count_connect(),
	};
	if (options->allowed)
		allow(setup->handle, options->allowed, cpus);
	if (options->events || options->metrics)
		err = ask(setup, setup->selection->events, setup->selection->nr_events, options,
			  flags);
	else
		err = ask_default(setup, options, flags);
	if (options->passes && lacks_room(err))
		plan_passes(setup, options);
	else
		insist(setup, setup->selection->events, setup->selection->nr_events, options, flags,
		       err);
}

void setup_close(struct setup *setup)
{
	taskpmu_free(setup->handle);
	plan_free(setup->plan);
	selection_free(setup->selection);
}
