// SPDX-License-Identifier: GPL-2.0-only
/* The stack of open buckets, and the flush. */
#include "interrupt.h"

#include "lease.h"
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
	u32 all = taskpmu_cpu_all_bits(cpu);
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

/* Only the slots that this CPU counts, since others may be being cleared. */
static void add_pending(struct taskpmu_cpu *cpu, struct taskpmu_tally *to,
			const struct taskpmu_tally *pending)
{
	const struct taskpmu_cpu_counter *counter;

	taskpmu_tally_add_head(to, pending);
	taskpmu_for_each_counter(counter, cpu->kernel)
		*taskpmu_count_of(to, counter) += *taskpmu_count_of(pending, counter);
}

static void flush_bucket(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket)
{
	struct taskpmu_tally *pending = &bucket->pending, *hit;
	unsigned long watches = READ_ONCE(cpu->record->watches);
	const struct taskpmu_cpu_counter *counter;
	struct taskpmu_set *set = cpu->set;
	struct taskpmu_watch *watch;
	u64 count;

	if (watches) {
		/* The bit was set after the watch. Pairs with tag(). */
		smp_rmb();
		taskpmu_for_each_watch(watch, set, watches & READ_ONCE(set->watches.with_interrupts))
			add_pending(cpu, taskpmu_watch_interrupt(&set->layout, watch, cpu->id,
								 bucket->index), pending);
	}

	hit = taskpmu_usage_tally(&set->layout, &cpu->record->usage, bucket->class);
	taskpmu_tally_add_head(&bucket->total, pending);
	taskpmu_tally_add_head(hit, pending);
	memset(pending, 0, offsetof(struct taskpmu_tally, count));
	taskpmu_for_each_counter(counter, cpu->kernel) {
		count = *taskpmu_count_of(pending, counter);
		*taskpmu_count_of(&bucket->total, counter) += count;
		*taskpmu_count_of(hit, counter) += count;
		*taskpmu_count_of(pending, counter) = 0;
	}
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
	cpu->state.dirty = false;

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
	taskpmu_fold_kernel(cpu);
	taskpmu_lease_end();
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
	bucket->fast_key = cpu->state.slow_fold ? 0 : key;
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
