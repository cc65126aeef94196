// SPDX-License-Identifier: GPL-2.0-only
/*
 * A record holds a reference to its task. So the key cannot be reused under
 * it, and the last switch need only queue it: the reaper does the rest.
 */
#include "set.h"

#include <linux/sched/task.h>
#include <linux/slab.h>

static bool within_quota(const struct taskpmu_set *set, u16 quota)
{
	return taskpmu_quota_allows(set->quotas.at[quota].nr_records, set->records.nr,
				    taskpmu_user_share(set->records.max));
}

struct taskpmu_record *taskpmu_record_alloc(struct taskpmu_set *set, u16 quota, bool reserve)
{
	struct taskpmu_records *records = &set->records;
	struct taskpmu_record *record;

	lockdep_assert_held(&records->lock);
	if (reserve ? records->nr >= records->max : !within_quota(set, quota))
		return NULL;
	record = taskpmu_pool_take(&set->pool);
	if (!record)
		return NULL;
	record->quota = quota;
	set->quotas.at[quota].nr_records++;
	WRITE_ONCE(records->nr, records->nr + 1);
	return record;
}

static void uncharge(struct taskpmu_set *set, const struct taskpmu_record *record)
{
	set->quotas.at[record->quota].nr_records--;
	WRITE_ONCE(set->records.nr, set->records.nr - 1);
}

void taskpmu_record_untracked(struct taskpmu_set *set, unsigned int nr, u16 quota, bool reserve)
{
	struct taskpmu_records *records = &set->records;

	lockdep_assert_held(&records->lock);
	records->nr_untracked += nr;
	if (records->nr >= records->max)
		records->shortage = TASKPMU_SHORTAGE_LIMIT;
	else if (!reserve && !within_quota(set, quota))
		records->shortage = TASKPMU_SHORTAGE_QUOTA;
	else if (IS_ENABLED(CONFIG_PREEMPT_RT))
		records->shortage = TASKPMU_SHORTAGE_POOL;
	else
		records->shortage = TASKPMU_SHORTAGE_MEMORY;
}

void taskpmu_record_add(struct taskpmu_set *set, struct taskpmu_record *record,
			struct task_struct *task, const struct taskpmu_record *parent,
			struct taskpmu_owner owner)
{
	struct taskpmu_records *records = &set->records;

	lockdep_assert_held(&records->lock);
	record->task = get_task_struct(task);
	record->epoch = records->epoch;
	record->owner = owner;
	record->serial = ++records->serial;
	record->parent = parent ? parent->serial : 0;
	record->usage.faults = -(u64)(task->min_flt + task->maj_flt);
	record->usage.migrations = -READ_ONCE(task->se.nr_migrations);
	if (task->flags & PF_KTHREAD)
		record->flags = TASKPMU_RECORD_KTHREAD;
	if (parent)
		record->flags |= parent->flags & TASKPMU_RECORD_WANTED;
	taskpmu_record_decide(records, record);

	rcu_read_lock();
	taskpmu_ids_get(&record->ids, task);
	rcu_read_unlock();

	hlist_add_head_rcu(&record->hash, taskpmu_table_head(&records->table, task));
	list_add_tail_rcu(&record->link, &records->list);
}

bool taskpmu_record_mark_dead(struct taskpmu_set *set, struct taskpmu_record *record)
{
	unsigned long flags;
	bool first;

	raw_spin_lock_irqsave(&set->records.lock, flags);
	first = !(record->flags & TASKPMU_RECORD_DEAD);
	record->flags |= TASKPMU_RECORD_DEAD;
	raw_spin_unlock_irqrestore(&set->records.lock, flags);
	return first;
}

void taskpmu_record_remove(struct taskpmu_set *set, struct taskpmu_record *record)
{
	struct taskpmu_records *records = &set->records;
	struct task_struct *task = record->task;

	lockdep_assert_held(set->mutex);
	taskpmu_usage_add_task(&record->usage, task);

	raw_spin_lock_irq(&records->lock);
	hlist_del_rcu(&record->hash);
	list_del(&record->link);
	WRITE_ONCE(record->task, NULL);
	uncharge(set, record);
	if (record->base && !(record->base->flags & TASKPMU_RECORD_UNCHARGED))
		uncharge(set, record->base);
	raw_spin_unlock_irq(&records->lock);

	put_task_struct(task);
}

void taskpmu_record_name_cgroup(struct taskpmu_set *set, struct taskpmu_record *record)
{
	struct cgroup *cgroup = record->place.cgroup;

	lockdep_assert_held(set->mutex);
	if (!cgroup)
		return;
	record->place.path = taskpmu_path_of(&set->paths, cgroup);
	taskpmu_cgroup_put(cgroup);
}

void taskpmu_record_free(struct taskpmu_set *set, struct taskpmu_record *record)
{
	struct taskpmu_record *base, *next;

	lockdep_assert_held(set->mutex);
	taskpmu_ids_put(&record->ids);
	if (record->place.path)
		taskpmu_path_put(record->place.path);
	for (base = record->base; base; base = next) {
		next = base->base;
		kmem_cache_free(set->pool.cache, base);
	}
	if (record->flags & (TASKPMU_RECORD_END | TASKPMU_RECORD_BEGIN))
		taskpmu_pool_put(&set->pool, record);
	else
		taskpmu_pool_retire(&set->pool, record);
}

int taskpmu_record_start(struct taskpmu_set *set, unsigned int max_tasks)
{
	unsigned int bits = max(order_base_2(max_tasks), 9) - 1;
	struct taskpmu_records *records = &set->records;
	size_t size = offsetof(struct taskpmu_record, usage) + taskpmu_usage_size(&set->layout);
	int err;

	raw_spin_lock_init(&records->lock);
	INIT_LIST_HEAD(&records->list);
	records->max = max_tasks;
	records->table.mask = BIT(bits) - 1;
	records->table.heads = kvcalloc(1UL << bits, sizeof(*records->table.heads), GFP_KERNEL);
	if (!records->table.heads)
		return -ENOMEM;

	err = taskpmu_pool_start(&set->pool, set->number, size, &records->lock, set->wq);
	if (err)
		kvfree(records->table.heads);
	return err;
}

void taskpmu_record_stop(struct taskpmu_set *set)
{
	struct taskpmu_record *record, *next;

	list_for_each_entry_safe(record, next, &set->records.list, link) {
		taskpmu_record_remove(set, record);
		taskpmu_cgroup_put(record->place.cgroup);
		record->place.path = NULL;
		taskpmu_record_free(set, record);
		cond_resched();
	}
	taskpmu_pool_stop(&set->pool);
	kvfree(set->records.table.heads);
}
