/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoint probes. Attached only while a set runs. */
#ifndef TASKPMU_HOOKS_H
#define TASKPMU_HOOKS_H

int taskpmu_hooks_attach(void);
/* No probe runs any more when this returns. */
void taskpmu_hooks_detach(void);

#endif
