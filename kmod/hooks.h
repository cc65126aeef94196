/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoint probes. Attached only while a set runs. */
#ifndef TASKPMU_HOOKS_H
#define TASKPMU_HOOKS_H

struct taskpmu_set;

int taskpmu_hooks_attach(struct taskpmu_set *set);
/* No probe runs any more when this returns. */
void taskpmu_hooks_detach(struct taskpmu_set *set);

#endif
