// SPDX-License-Identifier: GPL-2.0-only
#include "count/driver.h"
#include "count/session.h"

void kept_start(const struct count_options *options, bool share)
{
	const struct taskpmu_info *set;
	g_autofree char *events = NULL, *cpus = NULL, *allowed = NULL;
	uint64_t asked_ns = count_now();
	struct setup setup;

	setup_open(&setup, options, TASKPMU_START_KEEP | (share ? TASKPMU_START_SHARE : 0));
	if (taskpmu_status(setup.handle, &set))
		count_die(setup.handle);
	for (uint32_t i = 0; i < set->nr_events; i++) {
		if (set_keeps(set, i))
			list_append(&events, ",", "%s", set->events[i].name);
	}
	allowed = set_allowed_text(set);
	cpus = set_cpus_text(set);
	diag_error("counting %s on %s until 'taskpmu stop'%s", events ?: "time alone", cpus,
		   set->shared ? ", shared with all users" : "");
	if (allowed)
		diag_error("they may add %s", allowed);
	if (set->keep_ns && set->keep_ns < asked_ns)
		diag_error(
			"the totals go on from an earlier 'taskpmu start'; to count from zero, run 'taskpmu stop' first");
	for (size_t i = 0; i < setup.selection->nr_notes; i++)
		diag_error("%s", setup.selection->notes[i]);
	setup_close(&setup);
}

void kept_stop(void)
{
	struct taskpmu *handle = count_connect();
	const struct taskpmu_info *set;

	if (taskpmu_stop(handle))
		count_die(handle);
	if (!taskpmu_status(handle, &set) && set->set_id)
		diag_error(
			"others go on counting with their own events; 'taskpmu status' names them");
	taskpmu_free(handle);
}
