// SPDX-License-Identifier: GPL-2.0-only
/* What fork and exec do to records. */
#include "account.h"

#include <linux/cred.h>

#include "access.h"
#include "task.h"
#include "watch.h"

void taskpmu_task_born(struct task_struct *task)
{
	kuid_t owner = taskpmu_access_owner_stable(task);
	bool root = uid_eq(current_uid(), GLOBAL_ROOT_UID);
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
		record = taskpmu_record_alloc(root || taskpmu_watch_privileged(parent));
		if (likely(record))
			taskpmu_record_add(record, task, parent, owner);
		else
			taskpmu_records.nr_untracked++;
	}
	if (parent && parent->watches)
		taskpmu_watch_inherit(parent, record);
	raw_spin_unlock_irqrestore(&taskpmu_records.lock, flags);
}

/* What a task did before it had this owner is none of the owner's business. */
static void change_owner(struct taskpmu_record *record, kuid_t owner)
{
	record->owner = INVALID_UID;
	if (!uid_valid(owner))
		return;
	if (!record->base)
		record->base = taskpmu_record_alloc(false);
	if (!record->base)
		return;

	taskpmu_record_read(record, &record->base->sheet);
	record->owner = owner;
	taskpmu_records.changes++;
}

void taskpmu_task_exec(bool became_leader)
{
	kuid_t owner = taskpmu_access_owner_stable(current);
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
		if (!uid_eq(owner, record->owner))
			change_owner(record, owner);
		taskpmu_watch_exec(record);
	}
	raw_spin_unlock(&taskpmu_records.lock);
	local_irq_restore(flags);
}
