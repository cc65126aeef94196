/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting NMIs apart. These run in the NMI. */
#ifndef TASKPMU_NMI_H
#define TASKPMU_NMI_H

#include "cpu.h"

void taskpmu_nmi_enter(struct taskpmu_cpu *cpu);
/* An NMI may be left several times: each charges it up to then. */
void taskpmu_nmi_leave(struct taskpmu_cpu *cpu);

#endif
