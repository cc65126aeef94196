// SPDX-License-Identifier: GPL-2.0-only
/* Changing which tasks are skipped. A CPU begins to rest only at a switch. */
#include "skip.h"

#include "account.h"
#include "epoch.h"
#include "set.h"

void taskpmu_skip_set_whole(struct taskpmu_set *set, bool whole)
{
	struct taskpmu_records *records = &set->records;
	struct taskpmu_record *record;
	u64 youngest;
	int id;

	lockdep_assert_held(set->mutex);
	if (records->whole == whole)
		return;
	raw_spin_lock_irq(&records->lock);
	records->whole = whole;
	records->must_wake |= whole;
	youngest = records->serial;
	raw_spin_unlock_irq(&records->lock);

	for_each_cpu(id, &set->cpus)
		WRITE_ONCE(per_cpu_ptr(set->cpu, id)->tallies->idle.skipped, !whole);
	taskpmu_for_each_record_until(record, set, youngest) {
		raw_spin_lock_irq(&records->lock);
		taskpmu_record_decide(records, record);
		raw_spin_unlock_irq(&records->lock);
		cond_resched();
	}
}

void taskpmu_skip_want(struct taskpmu_set *set, struct taskpmu_record *record)
{
	unsigned long flags;

	if (likely(READ_ONCE(record->flags) & TASKPMU_RECORD_WANTED))
		return;
	raw_spin_lock_irqsave(&set->records.lock, flags);
	record->flags |= TASKPMU_RECORD_WANTED;
	set->records.must_wake |= taskpmu_record_decide(&set->records, record);
	raw_spin_unlock_irqrestore(&set->records.lock, flags);
}

bool taskpmu_skip_overslept(struct taskpmu_cpu *cpu)
{
	return cpu->state.resting && !READ_ONCE(taskpmu_cpu_record_of(cpu, current)->skipped);
}

void taskpmu_skip_wake(struct taskpmu_cpu *cpu)
{
	struct taskpmu_record *record;

	lockdep_assert_irqs_disabled();
	if (!taskpmu_skip_overslept(cpu))
		return;
	record = taskpmu_cpu_record_of(cpu, current);
	taskpmu_account_switch_out(cpu);
	if (READ_ONCE(record->epoch) != cpu->state.epoch)
		taskpmu_epoch_switch(cpu, record);
	taskpmu_cpu_restore(cpu, record);
}
