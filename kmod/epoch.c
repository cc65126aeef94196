// SPDX-License-Identifier: GPL-2.0-only
/* Copying CPUs and records into the snapshot that is under way. */
#include "epoch.h"

#include "fold.h"
#include "set.h"

void taskpmu_epoch_begin(struct taskpmu_snapshot *snapshot)
{
	struct taskpmu_records *records = &snapshot->set->records;

	lockdep_assert_held(&records->lock);
	snapshot->set->snapshot = snapshot;
	snapshot->serial = records->serial;
	/* Pairs with taskpmu_epoch_catch_up(). */
	smp_store_release(&records->epoch, records->epoch + 1);
}

void taskpmu_epoch_copy_record(struct taskpmu_set *set, struct taskpmu_record *record)
{
	struct taskpmu_snapshot *snapshot;
	struct taskpmu_row *row = NULL;
	unsigned long flags;

	raw_spin_lock_irqsave(&set->records.lock, flags);
	if (record->epoch != set->records.epoch) {
		snapshot = set->snapshot;
		if (taskpmu_watch_covers(snapshot->watch, record))
			row = taskpmu_row_take(&snapshot->rows, &snapshot->spare);
		if (row) {
			row->record = record;
			taskpmu_row_place(set, row);
			taskpmu_watch_read(snapshot->watch, snapshot->reader, record, &row->usage);
		}
		/* A switch that sees this charges the record, so copy first. */
		smp_store_release(&record->epoch, set->records.epoch);
	}
	raw_spin_unlock_irqrestore(&set->records.lock, flags);
}

static void copy_bucket(const struct taskpmu_watch *watch, const struct taskpmu_cpu *cpu,
			struct taskpmu_bucket *bucket)
{
	const struct taskpmu_layout *layout = &cpu->set->layout;
	const struct taskpmu_tally *tally = &bucket->total;

	if (watch && watch->interrupts)
		tally = taskpmu_watch_interrupt(layout, watch, cpu->id, bucket->index);
	taskpmu_tally_copy(layout, &bucket->snapshot, tally);
}

void taskpmu_epoch_copy_cpu(const struct taskpmu_snapshot *snapshot, struct taskpmu_cpu *cpu)
{
	const struct taskpmu_layout *layout = &cpu->set->layout;
	struct taskpmu_cpu_tallies *tallies = cpu->tallies;
	struct taskpmu_tally *total = &tallies->snapshot.total;
	struct taskpmu_tally *lost = &tallies->snapshot.lost;
	const struct taskpmu_tally *rest = taskpmu_usage_own(&tallies->rest.usage);
	const struct taskpmu_cpu_counter *counter;
	struct taskpmu_bucket *bucket;
	unsigned int i;

	taskpmu_for_each_bucket(bucket, &tallies->buckets)
		copy_bucket(snapshot->watch, cpu, bucket);
	taskpmu_usage_copy(layout, &tallies->snapshot.idle, &tallies->idle.usage);
	taskpmu_usage_copy(layout, &tallies->snapshot.untracked, &tallies->untracked.usage);
	taskpmu_tally_copy(layout, lost, &tallies->lost);

	memset(total, 0, layout->tally_size);
	total->time = READ_ONCE(cpu->clock);
	taskpmu_for_each_counter(counter, cpu->counter)
		total->count[counter->slot] = READ_ONCE(counter->last);
	taskpmu_tally_sub(layout, total, &tallies->origin);
	total->time -= rest->time;
	for (i = 0; i < layout->nr_events; i++)
		total->count[i] -= rest->count[i];
	taskpmu_tally_flag_gap(total, lost->gap, lost->nr_gaps);
	taskpmu_tally_flag_partial(total, lost->partial, lost->nr_partials);
}

void taskpmu_epoch_catch_up(struct taskpmu_cpu *cpu)
{
	struct taskpmu_set *set = cpu->set;
	/* Pairs with taskpmu_epoch_begin(). */
	u16 epoch = smp_load_acquire(&set->records.epoch);

	if (cpu->state.epoch == epoch)
		return;
	/* The audit makes the totals perf's own. */
	taskpmu_fold(cpu, true);
	cpu->state.interrupted = false;
	taskpmu_epoch_copy_cpu(set->snapshot, cpu);
	if (cpu->record->task)
		taskpmu_epoch_copy_record(set, cpu->record);

	cpu->state.epoch = epoch;
	cpu->tallies->idle.epoch = epoch;
	cpu->tallies->untracked.epoch = epoch;
}

void taskpmu_epoch_switch(struct taskpmu_cpu *cpu, struct taskpmu_record *next)
{
	/* A new epoch in @next was stored after the set's. */
	smp_rmb();
	taskpmu_epoch_catch_up(cpu);
	taskpmu_epoch_copy_record(cpu->set, next);
}
