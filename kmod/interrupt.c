// SPDX-License-Identifier: GPL-2.0-only
/* The stack of open buckets, and the flush. */
#include "interrupt.h"

#include "set.h"

/* More open buckets than any chain of interrupt controllers leads to. */
#define MAX_OPEN 16

void taskpmu_interrupt_close_all(struct taskpmu_cpu *cpu)
{
	struct taskpmu_buckets *buckets = &cpu->tallies->buckets;

	buckets->at[TASKPMU_BUCKET_OTHER].recursion = 0;
	cpu->top = &buckets->at[TASKPMU_BUCKET_NONE];
	taskpmu_cpu_restore(cpu, cpu->record);
}

/* An exit hook did not run, so a bucket was charged for what came after it. */
static noinline void close_unended(struct taskpmu_cpu *cpu)
{
	u32 all = taskpmu_tally_bits(cpu->set->layout.nr_events);
	struct taskpmu_bucket *bucket;

	for (bucket = cpu->dirty; bucket; bucket = bucket->next_dirty)
		taskpmu_cpu_flag_gap(cpu, &bucket->pending, all);
	taskpmu_interrupt_close_all(cpu);
	taskpmu_cpu_flag_gap(cpu, cpu->live, all);
}

/*
 * Call before any walk of the open buckets. The fast path trusts that a bucket
 * was closed, and if it was not, makes a ring of them.
 */
static void check_open(struct taskpmu_cpu *cpu)
{
	const struct taskpmu_bucket *open;
	unsigned int depth = 0;

	for (open = cpu->top; open->used; open = open->outer) {
		if (unlikely(++depth > MAX_OPEN)) {
			close_unended(cpu);
			return;
		}
	}
}

static void flush_bucket(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket)
{
	const struct taskpmu_layout *layout = &cpu->set->layout;
	struct taskpmu_tally *pending = &bucket->pending;
	struct taskpmu_record *record = cpu->record;
	unsigned long watches = READ_ONCE(record->watches);
	unsigned int i;

	if (watches)
		taskpmu_watch_add_interrupt(cpu->set, watches, cpu->id, bucket->index, pending);
	taskpmu_tally_add_kernel(layout, &bucket->total, pending);
	taskpmu_tally_add_kernel(layout, taskpmu_usage_tally(layout, &record->usage, bucket->class),
				 pending);

	pending->time = 0;
	pending->calls = 0;
	pending->gap = 0;
	pending->partial = 0;
	for (i = cpu->first_kernel; i < layout->nr_events; i++)
		WRITE_ONCE(pending->count[i], 0);
	bucket->dirty = false;
	bucket->fast_key = 0;
}

void taskpmu_interrupt_flush(struct taskpmu_cpu *cpu)
{
	struct taskpmu_bucket *bucket = cpu->dirty;

	lockdep_assert_irqs_disabled();
	if (!bucket)
		return;
	check_open(cpu);
	raw_write_seqcount_begin(&cpu->flush_seq);
	for (; bucket; bucket = bucket->next_dirty)
		flush_bucket(cpu, bucket);
	raw_write_seqcount_end(&cpu->flush_seq);
	cpu->dirty = NULL;
	cpu->slow.flush = false;

	/* The open ones have more to come. */
	for (bucket = cpu->top; bucket->used; bucket = bucket->outer)
		taskpmu_cpu_mark_dirty(cpu, bucket);
}

static bool is_open(struct taskpmu_cpu *cpu, const struct taskpmu_bucket *bucket)
{
	const struct taskpmu_bucket *open;

	check_open(cpu);
	for (open = cpu->top; open->used; open = open->outer)
		if (open == bucket)
			return true;
	return false;
}

void taskpmu_interrupt_enter(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket,
			     unsigned long key, bool is_call)
{
	taskpmu_fold_from(cpu, cpu->first_kernel);
	taskpmu_cpu_mark_dirty(cpu, bucket);
	bucket->pending.calls += is_call;

	if (unlikely(is_open(cpu, bucket))) {
		/* Two of the "other lines" can nest. No source nests in itself. */
		if (bucket->index == TASKPMU_BUCKET_OTHER) {
			bucket->recursion++;
			bucket->fast_key = 0;
			return;
		}
		close_unended(cpu);
	}
	taskpmu_interrupt_push(cpu, bucket);
	bucket->fast_key = cpu->slow.fold ? 0 : key;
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
	taskpmu_fold_from(cpu, cpu->first_kernel);
	if (likely(cpu->top == bucket))
		taskpmu_interrupt_pop(cpu, bucket);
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
		taskpmu_interrupt_pop(cpu, cpu->top);
	}
	if (unlikely(cpu->top->used))
		close_unended(cpu);
	taskpmu_interrupt_flush(cpu);
}

void taskpmu_interrupt_resume_softirq(struct taskpmu_cpu *cpu)
{
	struct taskpmu_bucket *bucket;

	bucket = taskpmu_bucket_softirq(&cpu->tallies->buckets, cpu->record->softirq - 1);
	cpu->record->softirq = 0;
	taskpmu_cpu_mark_dirty(cpu, bucket);
	taskpmu_interrupt_push(cpu, bucket);
}
