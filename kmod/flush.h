/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What an interrupt consumes belongs in several tallies: its bucket's, that of the
 * task that it hit, and one in each of the task's watches. To *flush* is to add a
 * pending tally to them all, and empty it.
 */
#ifndef TASKPMU_FLUSH_H
#define TASKPMU_FLUSH_H

#include "cpu.h"

/* Say where those tallies are. Call it before a bucket is first charged. */
void taskpmu_flush_prepare(const struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket);
void taskpmu_flush(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket,
		   struct taskpmu_tally *pending);

#endif
