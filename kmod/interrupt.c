// SPDX-License-Identifier: GPL-2.0-only
/* The stack of open buckets. */
#include "interrupt.h"

#include "flush.h"
#include "lease.h"

/* More open buckets than any chain of interrupt controllers leads to. */
#define MAX_OPEN 16

#define for_each_open(bucket, cpu) for (bucket = (cpu)->top; bucket->used; bucket = bucket->outer)

void taskpmu_interrupt_close_all(struct taskpmu_cpu *cpu)
{
	struct taskpmu_buckets *buckets = &cpu->tallies->buckets;

	buckets->at[TASKPMU_BUCKET_OTHER].recursion = 0;
	cpu->top = &buckets->at[TASKPMU_BUCKET_NONE];
	cpu->state.depth = 0;
	taskpmu_cpu_restore(cpu, cpu->record);
}

/* An exit hook did not run, so a bucket was charged for what came after it. */
static noinline void close_unended(struct taskpmu_cpu *cpu)
{
	u32 all = taskpmu_cpu_all_bits(cpu);
	struct taskpmu_bucket *bucket;

	for_each_open(bucket, cpu) {
		taskpmu_cpu_flag_gap(cpu, &cpu->pending, all);
		taskpmu_flush(cpu, bucket, &cpu->pending);
	}
	taskpmu_interrupt_close_all(cpu);
	taskpmu_cpu_flag_gap(cpu, cpu->live, all);
}

static bool is_open(struct taskpmu_cpu *cpu, const struct taskpmu_bucket *bucket)
{
	const struct taskpmu_bucket *open;

	for_each_open(open, cpu)
		if (open == bucket)
			return true;
	return false;
}

static void push(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket)
{
	taskpmu_flush_prepare(cpu, bucket);
	taskpmu_interrupt_push(cpu, bucket, cpu->state.depth + 1);
}

static void pop(struct taskpmu_cpu *cpu)
{
	taskpmu_interrupt_pop(cpu, cpu->top, cpu->state.depth - 1, cpu->record);
}

void taskpmu_interrupt_enter(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket,
			     unsigned long key, bool is_call)
{
	bool open = is_open(cpu, bucket);

	taskpmu_fold_kernel(cpu);
	taskpmu_lease_end();
	cpu->state.leased = false;

	/* Two of the "other lines" can nest. No source nests in itself. */
	if (unlikely(open && bucket->index == TASKPMU_BUCKET_OTHER)) {
		bucket->recursion++;
		bucket->fast_key = 0;
		cpu->pending.calls = is_call;
		taskpmu_flush(cpu, bucket, &cpu->pending);
		return;
	}
	if (unlikely(open || cpu->state.depth == MAX_OPEN))
		close_unended(cpu);
	push(cpu, bucket);
	cpu->pending.calls = is_call;
	bucket->fast_key = key;
}

void taskpmu_interrupt_leave(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket)
{
	if (unlikely(bucket->recursion)) {
		bucket->recursion--;
		return;
	}
	/* It may have been entered before this CPU began to count. */
	if (!is_open(cpu, bucket))
		return;
	taskpmu_fold_kernel(cpu);
	if (likely(cpu->top == bucket))
		pop(cpu);
	else
		close_unended(cpu);
}

void taskpmu_interrupt_switch_out(struct taskpmu_cpu *cpu)
{
	struct taskpmu_record *prev = cpu->record;

	if (IS_ENABLED(CONFIG_PREEMPT_RT) && cpu->top->kind == TASKPMU_KIND_SOFTIRQ) {
		/* Many tasks share the untracked record, so it cannot remember. */
		if (prev->task)
			prev->softirq = 1 + cpu->top->id;
		pop(cpu);
	}
	if (unlikely(cpu->state.depth))
		close_unended(cpu);
	cpu->state.interrupted = false;
}

void taskpmu_interrupt_resume_softirq(struct taskpmu_cpu *cpu)
{
	push(cpu, taskpmu_bucket_softirq(&cpu->tallies->buckets, cpu->record->softirq - 1));
	cpu->record->softirq = 0;
}
