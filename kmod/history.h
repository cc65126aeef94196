/* SPDX-License-Identifier: GPL-2.0-only */
/* The newest exited tasks and ended parts, which a kept set retains. */
#ifndef TASKPMU_HISTORY_H
#define TASKPMU_HISTORY_H

#include "watch.h"

/* Under the set's mutex. Every task that has exited is retained or dropped. */
struct taskpmu_history {
	struct list_head quotas; /* that have records here */
	unsigned int nr_quotas;
	unsigned int nr, max;
	struct taskpmu_dropped dropped;
	u64 nr_dropped_parts;	/* of tasks that had several */
	bool evicted;		/* a task that it had retained is among the dropped */
};

/* Takes a reaped record. Call taskpmu_pool_recycle() after a batch of these. */
void taskpmu_history_add(struct taskpmu_set *set, struct taskpmu_record *record);
/* Drop all records, and retain up to @max from now on. */
void taskpmu_history_restart(struct taskpmu_set *set, unsigned int max);

#endif
