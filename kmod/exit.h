/* SPDX-License-Identifier: GPL-2.0-only */
/* Exited tasks: from their last switch to their final rows. */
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

/* Every task that has exited since the start of the set is in here. */
struct taskpmu_history {
	struct list_head records;
	unsigned int nr, max;
	struct taskpmu_dropped dropped;
};

/* From the last switch of the record's task, under the runqueue lock. */
void taskpmu_exit_queue(struct taskpmu_set *set, struct taskpmu_record *record);

/* Take the records that wait for the reaper, linked by ->dead, oldest first. */
struct llist_node *taskpmu_exit_take(struct taskpmu_set *set);
void taskpmu_exit_reap(struct taskpmu_set *set, struct llist_node *list);

static inline void taskpmu_exit_reap_all(struct taskpmu_set *set)
{
	taskpmu_exit_reap(set, taskpmu_exit_take(set));
}

/* Retain up to @max exited tasks. With 0, those in the history are dropped. */
void taskpmu_exit_retain(struct taskpmu_set *set, unsigned int max);

void taskpmu_exit_start(struct taskpmu_set *set, unsigned int max_tasks);
/* No hook runs any more. */
void taskpmu_exit_stop(struct taskpmu_set *set);
/* After that, and without the set's mutex, for which the worker may be waiting. */
void taskpmu_exit_sync(struct taskpmu_set *set);

#endif
