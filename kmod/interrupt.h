/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Charging interrupts to their buckets. While one is open, the CPU's pending tally
 * is live, and each fold flushes it. The fast path is for an interrupt that hits a
 * task itself, and adds straight to the tallies that a flush would.
 */
#ifndef TASKPMU_INTERRUPT_H
#define TASKPMU_INTERRUPT_H

#include "fold.h"

static __always_inline void taskpmu_interrupt_push(struct taskpmu_cpu *cpu,
						   struct taskpmu_bucket *bucket, u8 depth)
{
	bucket->outer = cpu->top;
	cpu->top = bucket;
	cpu->live = &cpu->pending;
	cpu->state.interrupted = true;
	cpu->state.depth = depth;
}

static __always_inline void taskpmu_interrupt_pop(struct taskpmu_cpu *cpu,
						  struct taskpmu_bucket *bucket, u8 depth,
						  struct taskpmu_record *record)
{
	cpu->top = bucket->outer;
	cpu->live = depth ? &cpu->pending : taskpmu_usage_own(&record->usage);
	cpu->state.interrupted = true;
	cpu->state.depth = depth;
}

static __always_inline bool
taskpmu_interrupt_enter_fast(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket,
			     unsigned long key)
{
	/* Or GCC multiplies the index out again for every use: a dozen instructions. */
	OPTIMIZER_HIDE_VAR(bucket);
	if (unlikely(!taskpmu_cpu_plain_at(cpu, 0) || bucket->fast_key != key) ||
	    !taskpmu_fold_fast(cpu, cpu->kernel, 0, TASKPMU_TO(cpu->live)))
		return false;
	taskpmu_interrupt_push(cpu, bucket, 1);
	cpu->pending.calls = 1;
	return true;
}

/* The low half of a key tells the source. */
static __always_inline bool taskpmu_interrupt_leave_fast(struct taskpmu_cpu *cpu, u32 key)
{
	struct taskpmu_bucket *bucket = cpu->top;
	struct taskpmu_record *record = cpu->record;
	/* A new watch has cleared cpu->watches before it sets its bit. Pairs with tag(). */
	unsigned long watches = smp_load_acquire(&record->watches);
	struct taskpmu_tally *hit, *watched = &cpu->discard;

	if (unlikely(!taskpmu_cpu_plain_at(cpu, 1) || (u32)bucket->fast_key != key))
		return false;
	if (watches) {
		if (unlikely(watches != READ_ONCE(cpu->watches)))
			return false;
		if (cpu->watch_tallies)
			watched = cpu->watch_tallies + bucket->watch_offset;
	}
	hit = (void *)record + bucket->hit_offset;
	if (!taskpmu_fold_fast(cpu, cpu->kernel, cpu->pending.calls,
			       TASKPMU_TO(&bucket->total, hit, watched)))
		return false;
	cpu->pending.calls = 0;
	taskpmu_interrupt_pop(cpu, bucket, 0, record);
	return true;
}

/* @key is what the fast path will look for, or 0 to stay off it. */
void taskpmu_interrupt_enter(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket,
			     unsigned long key, bool is_call);
void taskpmu_interrupt_leave(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket);
/* Right after a fold. */
void taskpmu_interrupt_close_all(struct taskpmu_cpu *cpu);

/* The CPU's task has been folded, and is about to leave. */
void taskpmu_interrupt_switch_out(struct taskpmu_cpu *cpu);
/* PREEMPT_RT: the CPU's task was preempted in a softirq, and is back. */
void taskpmu_interrupt_resume_softirq(struct taskpmu_cpu *cpu);

#endif
