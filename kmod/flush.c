// SPDX-License-Identifier: GPL-2.0-only
/* The general way to charge an interrupt. It prepares the fast one. */
#include "flush.h"

#include "set.h"

/* Only the slots that this CPU counts, since others may be being cleared. */
static void add(struct taskpmu_cpu *cpu, struct taskpmu_tally *to,
		const struct taskpmu_tally *pending)
{
	const struct taskpmu_cpu_counter *counter;

	taskpmu_tally_add_head(to, pending);
	taskpmu_for_each_counter(counter, cpu->kernel)
		*taskpmu_count_of(to, counter) += *taskpmu_count_of(pending, counter);
}

static void add_to_watches(struct taskpmu_cpu *cpu, const struct taskpmu_bucket *bucket,
			   const struct taskpmu_tally *pending)
{
	unsigned long watches = READ_ONCE(cpu->record->watches), mask;
	struct taskpmu_set *set = cpu->set;
	struct taskpmu_watch *watch;
	void *tallies = NULL;

	if (!watches)
		return;
	/* The bit was set after the watch. Pairs with tag(). */
	smp_rmb();
	mask = watches & READ_ONCE(set->watches.with_interrupts);
	taskpmu_for_each_watch(watch, set, mask) {
		tallies = taskpmu_watch_interrupt(&set->layout, watch, cpu->id, 0);
		add(cpu, tallies + bucket->watch_offset, pending);
	}
	if (mask & (mask - 1))
		return;
	cpu->watch_tallies = tallies;
	WRITE_ONCE(cpu->watches, watches);
}

void taskpmu_flush_prepare(const struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket)
{
	size_t size = cpu->set->layout.tally_size;

	bucket->hit_offset = offsetof(struct taskpmu_record, usage.tallies) + bucket->class * size;
	bucket->watch_offset = bucket->index * size;
}

void taskpmu_flush(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket,
		   struct taskpmu_tally *pending)
{
	lockdep_assert_irqs_disabled();
	add(cpu, &bucket->total, pending);
	add(cpu, (void *)cpu->record + bucket->hit_offset, pending);
	add_to_watches(cpu, bucket, pending);
	memset(pending, 0, cpu->set->layout.tally_size);
	cpu->state.interrupted = true;
}
