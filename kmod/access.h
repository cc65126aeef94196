/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose task is it? */
#ifndef TASKPMU_ACCESS_H
#define TASKPMU_ACCESS_H

#include <linux/uidgid.h>

struct task_struct;

/*
 * The one unprivileged user who may see @task as it is now, or INVALID_UID.
 * The first form is for current and for a task that has not run yet, and may be
 * called from a tracepoint.
 */
kuid_t taskpmu_access_owner_stable(struct task_struct *task);
kuid_t taskpmu_access_owner(struct task_struct *task);

#endif
