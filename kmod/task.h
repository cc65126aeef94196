/* SPDX-License-Identifier: GPL-2.0-only */
/* What fork and exec do to records. Both run in a tracepoint. */
#ifndef TASKPMU_TASK_H
#define TASKPMU_TASK_H

#include <linux/types.h>

struct task_struct;

/* current has created @task, which has not run yet. */
void taskpmu_task_born(struct task_struct *task);
/* current is about to start its new program. */
void taskpmu_task_exec(bool became_leader);

#endif
