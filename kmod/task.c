// SPDX-License-Identifier: GPL-2.0-only
/* Fork, exec, and the tasks that were there before the set. */
#include "account.h"

#include "lease.h"
#include "owner.h"
#include "set.h"
#include "skip.h"
#include "task.h"

static u16 quota_of(struct taskpmu_set *set, struct task_struct *task)
{
	u16 quota;

	rcu_read_lock();
	quota = taskpmu_quota_find(&set->quotas, __task_cred(task));
	rcu_read_unlock();
	return quota;
}

static struct taskpmu_record *add_child(struct taskpmu_set *set, struct task_struct *task,
					const struct taskpmu_record *parent,
					struct taskpmu_owner owner)
{
	bool reserve = taskpmu_access_reserve(current) || taskpmu_watch_privileged(set, parent);
	u16 quota = quota_of(set, task);
	struct taskpmu_record *record = taskpmu_record_alloc(set, quota, reserve);

	if (unlikely(!record)) {
		taskpmu_record_untracked(set, 1, quota, reserve);
		return NULL;
	}
	taskpmu_record_add(set, record, task, parent, owner);
	if (set->parts.tracked)
		taskpmu_part_born(record);
	return record;
}

void taskpmu_task_born(struct taskpmu_set *set, struct task_struct *task)
{
	struct taskpmu_owner owner = taskpmu_access_owner_stable(task);
	struct taskpmu_record *parent, *record;
	unsigned long flags;

	taskpmu_pool_stock(&set->pool, 1);

	raw_spin_lock_irqsave(&set->records.lock, flags);
	taskpmu_lease_end();
	parent = taskpmu_record_find(set, current);
	if (parent)
		parent->forks++;
	/* It is on the task list already, so it may have been adopted. */
	record = taskpmu_record_find(set, task);
	if (likely(!record))
		record = add_child(set, task, parent, owner);
	else if (set->parts.tracked)
		taskpmu_part_first(set, record);
	if (parent && parent->watches)
		taskpmu_watch_inherit(set, parent, record);
	raw_spin_unlock_irqrestore(&set->records.lock, flags);
}

static void change_owner(struct taskpmu_set *set, struct taskpmu_record *record,
			 struct taskpmu_owner owner)
{
	enum taskpmu_handover handover;

	if (!uid_valid(owner.uid)) {
		taskpmu_owner_hide(set, record);
		return;
	}
	handover = taskpmu_owner_give(set, record, owner);
	if (handover != TASKPMU_HANDOVER_NONE)
		taskpmu_watch_give(set, record, handover == TASKPMU_HANDOVER_RESUMED);
}

void taskpmu_task_exec(struct taskpmu_set *set, bool became_leader)
{
	struct taskpmu_owner owner = taskpmu_access_owner_stable(current);
	struct taskpmu_record *record;
	unsigned long flags;

	taskpmu_pool_stock(&set->pool, 1);

	local_irq_save(flags);
	taskpmu_account_update(this_cpu_ptr(set->cpu));
	raw_spin_lock(&set->records.lock);
	record = taskpmu_record_find(set, current);
	if (record) {
		if (became_leader)
			record->flags |= TASKPMU_RECORD_LEADER;
		if (READ_ONCE(set->creds_unseen))
			taskpmu_part_catch_up(set, record, true);
		change_owner(set, record, owner);
		taskpmu_watch_exec(set, record);
	}
	raw_spin_unlock(&set->records.lock);
	taskpmu_skip_wake(this_cpu_ptr(set->cpu));
	local_irq_restore(flags);
}

static bool is_dead(struct task_struct *task)
{
	return READ_ONCE(task->__state) & TASK_DEAD;
}

/* False if @task is left without a record. */
static bool adopt(struct taskpmu_set *set, struct task_struct *task)
{
	struct taskpmu_record *record = NULL, *parent = NULL;
	struct taskpmu_owner owner;
	bool found;

	if (is_dead(task) || taskpmu_record_find(set, task))
		return true;
	owner = taskpmu_access_owner(task);
	if (pid_alive(task) && thread_group_leader(task))
		parent = taskpmu_record_find(set, rcu_dereference(task->real_parent));
	else if (pid_alive(task))
		parent = taskpmu_record_find(set, task->group_leader);

	raw_spin_lock_irq(&set->records.lock);
	found = taskpmu_record_find(set, task);
	if (!found)
		record = taskpmu_record_alloc(set, quota_of(set, task), true);
	if (record)
		taskpmu_record_add(set, record, task, parent, owner);
	raw_spin_unlock_irq(&set->records.lock);
	if (!record)
		return found;

	/*
	 * Either the task's last switch finds the record, or we find it dead.
	 * Pairs with smp_mb__after_spinlock() in __schedule().
	 */
	smp_mb();
	if (is_dead(task) && taskpmu_record_mark_dead(set, record))
		taskpmu_exit_queue(set, record);
	return true;
}

/*
 * A pass can run out of records, or miss threads that an exec rearranges, so
 * there are always at least two.
 */
int taskpmu_task_adopt_all(struct taskpmu_set *set)
{
	struct taskpmu_records *records = &set->records;
	struct task_struct *process, *task;
	unsigned int pass, left;

	lockdep_assert_held(set->mutex);
	for (pass = 0;; pass++) {
		left = 0;
		rcu_read_lock();
		for_each_process(process)
			taskpmu_for_each_thread(process, task)
				left += !adopt(set, task);
		rcu_read_unlock();

		if (taskpmu_pool_fill(&set->pool, min(left, records->max - READ_ONCE(records->nr))))
			return -ENOMEM;
		if (pass >= 4 || (pass && !left))
			break;
	}

	raw_spin_lock_irq(&records->lock);
	if (left)
		taskpmu_record_untracked(set, left, 0, true);
	raw_spin_unlock_irq(&records->lock);
	return 0;
}
