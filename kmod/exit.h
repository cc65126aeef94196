/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Exited tasks: from their last switch to their final rows. Unless a comment
 * says otherwise, the functions need taskpmu_mutex.
 */
#ifndef TASKPMU_EXIT_H
#define TASKPMU_EXIT_H

#include "watch.h"

/* Every task that has exited since the start of the set is in here. */
struct taskpmu_history {
	struct list_head kept;
	unsigned int nr_kept, max_kept;
	struct taskpmu_dropped dropped;
};

extern struct taskpmu_history taskpmu_history;

/* From the last switch of the record's task, under the runqueue lock. */
void taskpmu_exit_queue(struct taskpmu_record *record);

/* Take the records that wait for the reaper, linked by ->dead, oldest first. */
struct llist_node *taskpmu_exit_take(void);
void taskpmu_exit_reap(struct llist_node *list);

/* Keep up to @max exited tasks. With 0, those that are kept are dropped. */
void taskpmu_exit_keep(unsigned int max);

void taskpmu_exit_start(unsigned int max_exited);
void taskpmu_exit_stop(void);
/* When the module goes; without the mutex. */
void taskpmu_exit_sync(void);

#endif
