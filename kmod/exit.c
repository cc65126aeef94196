// SPDX-License-Identifier: GPL-2.0-only
/*
 * The last switch of a task holds the runqueue lock, so it only queues the
 * record. A worker reaps them in batches, and a dump reaps all that wait.
 */
#include "set.h"

#include <linux/cred.h>
#include <linux/sched/task.h>

#include "group.h"

/* Under a storm of forks, more would hold tasks for longer than the kernel does anyway. */
#define MAX_BATCH	128U
#define MAX_DELAY	HZ

static void reap_work(struct work_struct *work)
{
	struct taskpmu_set *set = container_of(work, struct taskpmu_set, reaper.work.work);

	mutex_lock(set->mutex);
	taskpmu_exit_reap_all(set);
	mutex_unlock(set->mutex);
}

static void reap_later(struct irq_work *work)
{
	struct taskpmu_set *set = container_of(work, struct taskpmu_set, reaper.later);

	if (!llist_empty(&set->reaper.dead) || READ_ONCE(set->parts.moves_queued))
		queue_delayed_work(set->wq, &set->reaper.work, MAX_DELAY);
}

static void reap_now(struct irq_work *work)
{
	struct taskpmu_set *set = container_of(work, struct taskpmu_set, reaper.now);

	mod_delayed_work(set->wq, &set->reaper.work, 0);
}

void taskpmu_exit_wake(struct taskpmu_set *set, bool soon)
{
	struct taskpmu_reaper *reaper = &set->reaper;

	if (soon)
		irq_work_queue(&reaper->later);
	if (atomic_inc_return(&reaper->nr_dead) == reaper->batch)
		irq_work_queue(&reaper->now);
}

void taskpmu_exit_queue(struct taskpmu_set *set, struct taskpmu_record *record)
{
	taskpmu_exit_wake(set, llist_add(&record->dead, &set->reaper.dead));
}

struct llist_node *taskpmu_exit_take(struct taskpmu_set *set)
{
	lockdep_assert_held(set->mutex);
	/* It would preempt some task for nothing. The next to find the list empty queues it. */
	cancel_delayed_work(&set->reaper.work);
	atomic_set(&set->reaper.nr_dead, 0);
	return llist_reverse_order(llist_del_all(&set->reaper.dead));
}

/* From here on, who may see the record no longer depends on its task. */
static void freeze_access(struct taskpmu_record *record, struct task_struct *task)
{
	if (!uid_valid(record->owner.uid))
		return;
	record->domain = taskpmu_access_domain(task);
	if (!taskpmu_owner_eq(record->owner, taskpmu_access_owner(task)))
		record->flags |= TASKPMU_RECORD_HIDDEN;
}

/* A change of place that nothing has made up for. */
static void check_place(struct taskpmu_set *set, const struct taskpmu_record *record, kuid_t uid)
{
	if (!(record->flags & TASKPMU_RECORD_LATE_MOVE) && uid_eq(uid, record->place.uid))
		return;
	raw_spin_lock_irq(&set->records.lock);
	set->parts.nr_late_moves++;
	raw_spin_unlock_irq(&set->records.lock);
}

static void reap_task(struct taskpmu_set *set, struct taskpmu_record *record)
{
	struct task_struct *task = record->task;
	kuid_t uid = task_uid(task);
	char name[TASK_COMM_LEN];

	memcpy(name, task->comm, sizeof(name));
	name[sizeof(name) - 1] = '\0';
	freeze_access(record, task);
	taskpmu_record_remove(set, record);

	if (record->flags & TASKPMU_RECORD_PLACED) {
		check_place(set, record, uid);
		taskpmu_record_name_cgroup(set, record);
	}
	if (set->groups) {
		taskpmu_group_add_part(set, record);
		taskpmu_copy_name(record->place.name, name);
		taskpmu_group_add_task(set, record);
	} else {
		memcpy(record->place.name, name, sizeof(name));
	}
	taskpmu_watch_deliver(set, record, uid_valid(record->owner.uid) ? record->owner.uid : uid);
	taskpmu_history_add(set, record);
}

static void reap_part(struct taskpmu_set *set, struct taskpmu_record *record)
{
	struct task_struct *task = record->task;

	record->task = NULL;
	taskpmu_record_name_cgroup(set, record);
	if (set->groups)
		taskpmu_group_add_part(set, record);
	/* Only the end of a move is anybody's row. */
	if (!task) {
		taskpmu_record_free(set, record);
		return;
	}
	freeze_access(record, task);
	put_task_struct(task);
	taskpmu_watch_deliver_part(set, record);
	taskpmu_history_add(set, record);
}

/* With a @serial, leave the parts that came after the latest snapshot; its dump reaps them. */
static void reap_parts(struct taskpmu_set *set, const u64 *serial)
{
	struct taskpmu_parts *parts = &set->parts;
	struct taskpmu_record *record, *next;
	unsigned int nr = 0;
	LIST_HEAD(list);

	raw_spin_lock_irq(&set->records.lock);
	list_splice_init(&parts->queue, &list);
	WRITE_ONCE(parts->moves_queued, false);
	raw_spin_unlock_irq(&set->records.lock);
	if (list_empty(&list))
		return;

	list_for_each_entry_safe(record, next, &list, link) {
		if (serial && (record->serial > *serial || record->stamp == parts->stamp))
			continue;
		list_del(&record->link);
		reap_part(set, record);
		nr++;
		cond_resched();
	}

	raw_spin_lock_irq(&set->records.lock);
	list_splice(&list, &parts->queue);
	parts->nr_queued -= nr;
	raw_spin_unlock_irq(&set->records.lock);
}

/* A task's parts have been queued before it, and must be reaped with it. */
static void reap(struct taskpmu_set *set, struct llist_node *list, const u64 *serial)
{
	struct taskpmu_record *record, *next;
	unsigned int nr = 0;

	lockdep_assert_held(set->mutex);
	reap_parts(set, serial);
	llist_for_each_entry_safe(record, next, list, dead) {
		reap_task(set, record);
		if (!(++nr % 64))
			cond_resched();
	}
	taskpmu_pool_recycle(&set->pool);
}

void taskpmu_exit_reap(struct taskpmu_set *set, struct llist_node *list)
{
	reap(set, list, NULL);
}

void taskpmu_exit_reap_before(struct taskpmu_set *set, struct llist_node *list, u64 serial)
{
	reap(set, list, &serial);
}

void taskpmu_exit_start(struct taskpmu_set *set, unsigned int max_tasks)
{
	struct taskpmu_reaper *reaper = &set->reaper;

	/* A batch must be small beside the records, and beside the shortest queue. */
	reaper->batch = clamp(min(max_tasks / 16, set->max_exited / 32), 1U, MAX_BATCH);
	/* The lazy one waits for the tick, and so adds no interrupt of its own. */
	reaper->later = IRQ_WORK_INIT_LAZY(reap_later);
	reaper->now = IRQ_WORK_INIT_HARD(reap_now);
	INIT_DELAYED_WORK(&reaper->work, reap_work);
	INIT_LIST_HEAD(&set->history.quotas);
	INIT_LIST_HEAD(&set->parts.queue);
}

void taskpmu_exit_stop(struct taskpmu_set *set)
{
	/* The dead are still in the list of records, and go with it. */
	taskpmu_exit_take(set);
	reap_parts(set, NULL);
}

void taskpmu_exit_sync(struct taskpmu_set *set)
{
	irq_work_sync(&set->reaper.later);
	irq_work_sync(&set->reaper.now);
	cancel_delayed_work_sync(&set->reaper.work);
}
