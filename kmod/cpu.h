/* SPDX-License-Identifier: GPL-2.0-only */
/* Each CPU's state and counters. The functions need taskpmu_mutex. */
#ifndef TASKPMU_CPU_H
#define TASKPMU_CPU_H

#include "account.h"

int taskpmu_cpu_alloc(void);
void taskpmu_cpu_free(void);

/*
 * Count @events on @cpus, now and whenever one comes online. Both must outlive
 * the counting. If an event is at fault, *@bad receives its index.
 */
int taskpmu_cpu_start(const struct taskpmu_event *events, const struct cpumask *cpus, int *bad);
/* Tasks that run between a stop and a resume get a gap. */
void taskpmu_cpu_stop(void);
void taskpmu_cpu_resume(void);

bool taskpmu_cpu_all_direct(void);
unsigned int taskpmu_cpu_nr_missing(unsigned int event);

#endif
