/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening and closing each CPU's counters, as CPUs come and go. */
#ifndef TASKPMU_HOTPLUG_H
#define TASKPMU_HOTPLUG_H

#include <linux/init.h>
#include <linux/types.h>

struct taskpmu_set;

/* Changes under the set's mutex and the hotplug lock. */
struct taskpmu_hotplug {
	struct hlist_node node;
	bool open; /* CPUs that are online count */
};

int taskpmu_hotplug_init(void);
void taskpmu_hotplug_exit(void);

int taskpmu_hotplug_start(struct taskpmu_set *set);
void taskpmu_hotplug_stop(struct taskpmu_set *set);

/*
 * Count these slots too on the set's CPUs, now and whenever one comes online. The
 * first call begins the counting. If a slot is at fault, *@bad receives it.
 */
int taskpmu_hotplug_add(struct taskpmu_set *set, u32 slots, u32 user_only, int *bad);
void taskpmu_hotplug_remove(struct taskpmu_set *set, u32 slots);

/* Tasks that run between these two get a gap. */
void taskpmu_hotplug_pause(struct taskpmu_set *set);
void taskpmu_hotplug_resume(struct taskpmu_set *set);

/* End the rest of every CPU whose task is no longer skipped. */
void taskpmu_hotplug_wake(struct taskpmu_set *set);

#endif
