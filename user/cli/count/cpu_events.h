/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each CPU's switches, migrations and faults. The module has these only for tasks, so they come
 * from perf's software counters, which are exact and never multiplexed.
 */
#ifndef CLI_COUNT_CPU_EVENTS_H
#define CLI_COUNT_CPU_EVENTS_H

#include <taskpmu/taskpmu.h>

#include "table/software.h"

struct cpu_events {
	unsigned int counted; /* a set of enum software */
	int error;	      /* why that is not all that was wanted */
	GArray *counters;
};

/* Starts those of the set @wanted that are no clock, on the online CPUs of @set. */
void cpu_events_open(struct cpu_events *events, unsigned int wanted,
		     const struct taskpmu_info *set);
/* Puts the totals into the CPU_TASKS rows of @snapshot, which was just taken. */
void cpu_events_read(struct cpu_events *events, struct taskpmu_snapshot *snapshot);
void cpu_events_close(struct cpu_events *events);

#endif
