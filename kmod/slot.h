/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A *slot* is one event of the set, and its place in every tally. Slots come and
 * go with their users. A free slot is 0 in every tally.
 */
#ifndef TASKPMU_SLOT_H
#define TASKPMU_SLOT_H

#include "request.h"

struct taskpmu_set;

/* Changes under the set's mutex, and the first two masks under the hotplug lock too. */
struct taskpmu_slots {
	u32 used;
	u32 user_only; /* of those, the ones that count user mode alone */
	u32 kept;
	u8 order[TASKPMU_MAX_EVENTS]; /* the used ones, as they were asked for */
	struct taskpmu_event event[TASKPMU_MAX_EVENTS];
};

/* Only kernel code can ask for @wanted by its name alone. */
bool taskpmu_event_is(const struct taskpmu_event *wanted, const struct taskpmu_event *event);

/* Find the request's events in @set, which may be NULL. The second adds the rest. */
void taskpmu_slot_match(const struct taskpmu_set *set, struct taskpmu_request *request);
int taskpmu_slot_add(struct taskpmu_set *set, struct taskpmu_request *request);
void taskpmu_slot_release(struct taskpmu_set *set, u32 slots);

#endif
