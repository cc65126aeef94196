/* SPDX-License-Identifier: GPL-2.0-only */
/* The reaper: from a task's last switch, or the end of a part, to rows and totals. */
#ifndef TASKPMU_EXIT_H
#define TASKPMU_EXIT_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "watch.h"

struct taskpmu_reaper {
	struct llist_head dead;
	atomic_t nr_dead;
	unsigned int batch;
	struct irq_work later, now;
	struct delayed_work work;
};

/* From the last switch of the record's task, under the runqueue lock. */
void taskpmu_exit_queue(struct taskpmu_set *set, struct taskpmu_record *record);

/* Something has been queued: reap it with a full batch, or if @soon within a second. */
void taskpmu_exit_wake(struct taskpmu_set *set, bool soon);

/* Take the records that wait for the reaper, linked by ->dead, oldest first. */
struct llist_node *taskpmu_exit_take(struct taskpmu_set *set);
/* Reap those, and all parts. */
void taskpmu_exit_reap(struct taskpmu_set *set, struct llist_node *list);
/* Reap those, and the parts from before the latest snapshot, whose youngest task is @serial. */
void taskpmu_exit_reap_before(struct taskpmu_set *set, struct llist_node *list, u64 serial);

static inline void taskpmu_exit_reap_all(struct taskpmu_set *set)
{
	taskpmu_exit_reap(set, taskpmu_exit_take(set));
}

void taskpmu_exit_start(struct taskpmu_set *set, unsigned int max_tasks);
/* No hook runs any more. */
void taskpmu_exit_stop(struct taskpmu_set *set);
/* After that, and without the set's mutex, for which the worker may be waiting. */
void taskpmu_exit_sync(struct taskpmu_set *set);

#endif
