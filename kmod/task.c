// SPDX-License-Identifier: GPL-2.0-only
/* What fork and exec do to records. */
#include "account.h"

#include "task.h"
#include "watch.h"

void taskpmu_task_born(struct task_struct *task)
{
	struct taskpmu_owner owner = taskpmu_access_owner_stable(task);
	bool reserve = taskpmu_access_reserve(current);
	struct taskpmu_record *parent, *record;
	unsigned long flags;

	taskpmu_record_stock();

	raw_spin_lock_irqsave(&taskpmu_records.lock, flags);
	parent = taskpmu_record_find(current);
	if (parent)
		parent->forks++;
	/* It is on the task list already, so it may have been adopted. */
	record = taskpmu_record_find(task);
	if (likely(!record)) {
		reserve = reserve || taskpmu_watch_privileged(parent);
		record = taskpmu_record_alloc(reserve);
		if (likely(record))
			taskpmu_record_add(record, task, parent, owner);
		else
			taskpmu_record_untracked(1, reserve);
	}
	if (parent && parent->watches)
		taskpmu_watch_inherit(parent, record);
	raw_spin_unlock_irqrestore(&taskpmu_records.lock, flags);
}

/* Of the sheet, the base holds one part. Make it hold the other. */
static noinline void flip_base(struct taskpmu_record *record)
{
	struct taskpmu_sheet rest;

	taskpmu_record_read(record, &rest);
	taskpmu_sheet_sub(&rest, &record->base->sheet);
	taskpmu_sheet_copy(&record->base->sheet, &rest);
}

/* The owner's counts stand still from here on. Without a base, they are lost. */
static void take_away(struct taskpmu_record *record)
{
	if (record->flags & TASKPMU_RECORD_AWAY ||
	    !uid_valid(taskpmu_record_access(record)->owner.uid))
		return;
	record->flags |= TASKPMU_RECORD_AWAY;
	if (!record->base)
		record->base = taskpmu_record_alloc(false);
	if (record->base)
		flip_base(record);
}

/* What a task did while it was not this owner's is none of their business. */
static void give(struct taskpmu_record *record, struct taskpmu_owner owner)
{
	struct taskpmu_record_access *access = taskpmu_record_access(record);
	bool same = taskpmu_owner_eq(access->owner, owner);
	bool resume = same && record->base;

	if (same && !(record->flags & TASKPMU_RECORD_AWAY))
		return;
	if (!record->base)
		record->base = taskpmu_record_alloc(false);
	if (!record->base) {
		record->flags |= TASKPMU_RECORD_AWAY;
		return;
	}

	if (resume) {
		flip_base(record);
	} else {
		taskpmu_record_read(record, &record->base->sheet);
		if (record->base->base)
			memset(&record->base->base->sheet, 0, taskpmu_sheet_size());
	}
	if (uid_valid(access->owner.uid))
		record->base->flags |= TASKPMU_RECORD_RETURNED;
	taskpmu_watch_give(record, resume);
	record->flags &= ~TASKPMU_RECORD_AWAY;
	access->owner = owner;
}

void taskpmu_task_exec(bool became_leader)
{
	struct taskpmu_owner owner = taskpmu_access_owner_stable(current);
	struct taskpmu_record *record;
	unsigned long flags;

	taskpmu_record_stock();

	local_irq_save(flags);
	taskpmu_account_update(this_cpu_ptr(taskpmu_cpus));
	raw_spin_lock(&taskpmu_records.lock);
	record = taskpmu_record_find(current);
	if (record) {
		if (became_leader)
			record->flags |= TASKPMU_RECORD_LEADER;
		if (uid_valid(owner.uid))
			give(record, owner);
		else
			take_away(record);
		taskpmu_watch_exec(record);
	}
	raw_spin_unlock(&taskpmu_records.lock);
	local_irq_restore(flags);
}
