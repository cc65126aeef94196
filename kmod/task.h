/* SPDX-License-Identifier: GPL-2.0-only */
/* How tasks come by their records, and what an exec does to them. */
#ifndef TASKPMU_TASK_H
#define TASKPMU_TASK_H

#include <linux/types.h>

struct task_struct;
struct taskpmu_set;

/* Give a record to every task that is older than the hooks. No CPU counts yet. */
int taskpmu_task_adopt_all(struct taskpmu_set *set);

/* In a tracepoint: current has created @task, which has not run yet. */
void taskpmu_task_born(struct taskpmu_set *set, struct task_struct *task);
/* In a tracepoint: current is about to start its new program. */
void taskpmu_task_exec(struct taskpmu_set *set, bool became_leader);

#endif
