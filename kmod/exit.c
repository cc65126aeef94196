// SPDX-License-Identifier: GPL-2.0-only
/*
 * The last switch of a task holds the runqueue lock, so it only queues the
 * record. A worker reaps them in batches, and a dump reaps all that wait.
 */
#include "set.h"

#include <linux/cred.h>

#define MAX_BATCH	256U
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

	if (!llist_empty(&set->reaper.dead))
		queue_delayed_work(set->wq, &set->reaper.work, MAX_DELAY);
}

static void reap_now(struct irq_work *work)
{
	struct taskpmu_set *set = container_of(work, struct taskpmu_set, reaper.now);

	mod_delayed_work(set->wq, &set->reaper.work, 0);
}

void taskpmu_exit_queue(struct taskpmu_set *set, struct taskpmu_record *record)
{
	struct taskpmu_reaper *reaper = &set->reaper;

	if (llist_add(&record->dead, &reaper->dead))
		irq_work_queue(&reaper->later);
	if (atomic_inc_return(&reaper->nr_dead) == reaper->batch)
		irq_work_queue(&reaper->now);
}

struct llist_node *taskpmu_exit_take(struct taskpmu_set *set)
{
	lockdep_assert_held(set->mutex);
	/* It would preempt some task for nothing. The next to find the list empty queues it. */
	cancel_delayed_work(&set->reaper.work);
	atomic_set(&set->reaper.nr_dead, 0);
	return llist_reverse_order(llist_del_all(&set->reaper.dead));
}

static void drop(struct taskpmu_set *set, struct taskpmu_record *record)
{
	taskpmu_usage_add(&set->layout, &set->history.dropped.usage, &record->usage);
	set->history.dropped.nr++;
	taskpmu_record_free(set, record);
}

static void reap(struct taskpmu_set *set, struct taskpmu_record *record)
{
	struct taskpmu_record_access *access = taskpmu_record_access(&set->layout, record);
	struct taskpmu_history *history = &set->history;
	kuid_t uid = task_uid(record->task);
	unsigned int max = history->max;

	if (max && !taskpmu_access_reserve(record->task))
		max = taskpmu_user_share(max);
	if (uid_valid(access->owner.uid)) {
		uid = access->owner.uid;
		access->domain = taskpmu_access_domain(record->task);
		if (!taskpmu_owner_eq(access->owner, taskpmu_access_owner(record->task)))
			record->flags |= TASKPMU_RECORD_HIDDEN;
	}
	taskpmu_record_remove(set, record);
	taskpmu_watch_deliver(set, record, uid);

	/* The oldest stay, so that nobody can push out another's record. */
	if (history->nr >= max || !taskpmu_ids_freeze(&record->ids)) {
		drop(set, record);
		return;
	}
	list_add_tail(&record->link, &history->records);
	history->nr++;
}

void taskpmu_exit_reap(struct taskpmu_set *set, struct llist_node *list)
{
	struct taskpmu_record *record, *next;
	unsigned int nr = 0;

	lockdep_assert_held(set->mutex);
	llist_for_each_entry_safe(record, next, list, dead) {
		reap(set, record);
		if (!(++nr % 64))
			cond_resched();
	}
	taskpmu_pool_recycle(&set->pool);
}

void taskpmu_exit_retain(struct taskpmu_set *set, unsigned int max)
{
	struct taskpmu_history *history = &set->history;
	struct taskpmu_record *record, *next;

	lockdep_assert_held(set->mutex);
	history->max = max;
	if (max)
		return;
	list_for_each_entry_safe(record, next, &history->records, link) {
		drop(set, record);
		cond_resched();
	}
	INIT_LIST_HEAD(&history->records);
	history->nr = 0;
	taskpmu_pool_recycle(&set->pool);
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
	INIT_LIST_HEAD(&set->history.records);
}

void taskpmu_exit_stop(struct taskpmu_set *set)
{
	/* The dead are still in the list of records, and go with it. */
	taskpmu_exit_take(set);
	taskpmu_exit_retain(set, 0);
}

void taskpmu_exit_sync(struct taskpmu_set *set)
{
	irq_work_sync(&set->reaper.later);
	irq_work_sync(&set->reaper.now);
	cancel_delayed_work_sync(&set->reaper.work);
}
