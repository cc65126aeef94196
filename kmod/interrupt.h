/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Charging interrupts to their buckets.
 *
 * An interrupt is charged to its bucket's pending tally alone. To *flush* is to
 * pass the pending tallies on to the buckets' totals, to the task that was hit,
 * and to its watches. That waits for the next switch or read.
 */
#ifndef TASKPMU_INTERRUPT_H
#define TASKPMU_INTERRUPT_H

#include "fold.h"

static __always_inline void taskpmu_interrupt_push(struct taskpmu_cpu *cpu,
						   struct taskpmu_bucket *bucket)
{
	struct taskpmu_bucket *top = cpu->top;
	struct taskpmu_tally *live = cpu->live;

	bucket->outer = top;
	bucket->outer_tally = live;
	cpu->top = bucket;
	cpu->live = &bucket->pending;
}

static __always_inline void taskpmu_interrupt_pop(struct taskpmu_cpu *cpu,
						  struct taskpmu_bucket *bucket)
{
	struct taskpmu_bucket *top = bucket->outer;
	struct taskpmu_tally *live = bucket->outer_tally;

	cpu->top = top;
	cpu->live = live;
}

static __always_inline bool
taskpmu_interrupt_enter_fast(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket,
			     unsigned long key)
{
	/* Or GCC multiplies the index out again for every use: a dozen instructions. */
	OPTIMIZER_HIDE_VAR(bucket);
	if (unlikely(bucket->fast_key != key) || !taskpmu_fold_fast_kernel(cpu, cpu->live))
		return false;
	taskpmu_interrupt_push(cpu, bucket);
	bucket->pending.calls++;
	return true;
}

static __always_inline bool taskpmu_interrupt_leave_fast(struct taskpmu_cpu *cpu,
							 unsigned long key)
{
	struct taskpmu_bucket *bucket = cpu->top;

	if (unlikely(bucket->fast_key != key) || !taskpmu_fold_fast_kernel(cpu, &bucket->pending))
		return false;
	taskpmu_interrupt_pop(cpu, bucket);
	return true;
}

/* @key is what the fast path will look for, or 0 to stay off it. */
void taskpmu_interrupt_enter(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket,
			     unsigned long key, bool is_call);
void taskpmu_interrupt_leave(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket);
void taskpmu_interrupt_close_all(struct taskpmu_cpu *cpu);
void taskpmu_interrupt_flush(struct taskpmu_cpu *cpu);

/* The CPU's task has been folded, and is about to leave. */
void taskpmu_interrupt_switch_out(struct taskpmu_cpu *cpu);
/* PREEMPT_RT: the CPU's task was preempted in a softirq, and is back. */
void taskpmu_interrupt_resume_softirq(struct taskpmu_cpu *cpu);

#endif
