/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening and closing each CPU's counters, as CPUs come and go. */
#ifndef TASKPMU_HOTPLUG_H
#define TASKPMU_HOTPLUG_H

#include <linux/types.h>
#include <uapi/linux/taskpmu.h>

struct taskpmu_set;

/* Changes under the set's mutex and the hotplug lock, or in a hotplug callback. */
struct taskpmu_hotplug {
	struct hlist_node node;
	int state;
	bool open; /* CPUs that are online count */

	/* What opening found. */
	u32 opened;
	int errors[TASKPMU_MAX_EVENTS];
};

/*
 * Count the set's events on its CPUs, now and whenever one comes online. If an
 * event is at fault, *@bad receives its index.
 */
int taskpmu_hotplug_start(struct taskpmu_set *set, int *bad);
void taskpmu_hotplug_stop(struct taskpmu_set *set);

/* Tasks that run between these two get a gap. */
void taskpmu_hotplug_pause(struct taskpmu_set *set);
void taskpmu_hotplug_resume(struct taskpmu_set *set);

#endif
