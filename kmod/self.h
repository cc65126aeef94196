/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/taskpmu: a thread reads its own totals. */
#ifndef TASKPMU_SELF_H
#define TASKPMU_SELF_H

int taskpmu_self_init(void);
void taskpmu_self_exit(void);

#endif
