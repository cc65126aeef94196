// SPDX-License-Identifier: GPL-2.0-only
/*
 * The last switch of a task holds the runqueue lock, so it only queues the
 * record. A worker reaps them in batches, and a dump reaps all that wait.
 */
#include "exit.h"

#include <linux/cred.h>
#include <linux/irq_work.h>
#include <linux/workqueue.h>

#define MAX_BATCH 256U
#define MAX_DELAY HZ

struct taskpmu_history taskpmu_history = {
	.kept = LIST_HEAD_INIT(taskpmu_history.kept),
};

static LLIST_HEAD(dead);
static atomic_t nr_dead;
static unsigned int batch;

static void reap_work_fn(struct work_struct *work)
{
	mutex_lock(&taskpmu_mutex);
	taskpmu_exit_reap(taskpmu_exit_take());
	mutex_unlock(&taskpmu_mutex);
}

static DECLARE_DELAYED_WORK(reap_work, reap_work_fn);

static void reap_later_fn(struct irq_work *work)
{
	if (!llist_empty(&dead))
		queue_delayed_work(taskpmu_wq, &reap_work, MAX_DELAY);
}

static void reap_now_fn(struct irq_work *work)
{
	mod_delayed_work(taskpmu_wq, &reap_work, 0);
}

/* The lazy one waits for the tick, and so adds no interrupt of its own. */
static struct irq_work reap_later = IRQ_WORK_INIT_LAZY(reap_later_fn);
static struct irq_work reap_now = IRQ_WORK_INIT_HARD(reap_now_fn);

void taskpmu_exit_queue(struct taskpmu_record *record)
{
	if (llist_add(&record->dead, &dead))
		irq_work_queue(&reap_later);
	if (atomic_inc_return(&nr_dead) == batch)
		irq_work_queue(&reap_now);
}

struct llist_node *taskpmu_exit_take(void)
{
	/* It would preempt some task for nothing. The next to find the list empty queues it. */
	cancel_delayed_work(&reap_work);
	atomic_set(&nr_dead, 0);
	return llist_reverse_order(llist_del_all(&dead));
}

static void drop(struct taskpmu_record *record)
{
	taskpmu_sheet_add(&taskpmu_history.dropped.sheet, &record->sheet);
	taskpmu_history.dropped.nr++;
	taskpmu_record_free(record);
}

static void reap(struct taskpmu_record *record)
{
	struct taskpmu_history *history = &taskpmu_history;
	struct taskpmu_record_access *access = taskpmu_record_access(record);
	kuid_t uid = task_uid(record->task);
	unsigned int max = history->max_kept;

	if (max && !taskpmu_access_reserve(record->task))
		max = taskpmu_user_share(max);
	if (uid_valid(access->owner.uid)) {
		uid = access->owner.uid;
		access->domain = taskpmu_access_domain(record->task);
		if (!taskpmu_owner_eq(access->owner, taskpmu_access_owner(record->task)))
			record->flags |= TASKPMU_RECORD_AWAY;
	}
	taskpmu_record_remove(record);
	taskpmu_watch_deliver(record, uid);

	/* The oldest stay, so that nobody can push out another's record. */
	if (history->nr_kept >= max || !taskpmu_ids_freeze(&record->ids)) {
		drop(record);
		return;
	}
	list_add_tail(&record->link, &history->kept);
	history->nr_kept++;
}

void taskpmu_exit_reap(struct llist_node *list)
{
	struct taskpmu_record *record, *next;
	unsigned int nr = 0;

	llist_for_each_entry_safe(record, next, list, dead) {
		reap(record);
		if (!(++nr % 64))
			cond_resched();
	}
	taskpmu_record_recycle();
}

void taskpmu_exit_keep(unsigned int max)
{
	struct taskpmu_history *history = &taskpmu_history;
	struct taskpmu_record *record, *next;

	history->max_kept = max;
	if (max)
		return;
	list_for_each_entry_safe(record, next, &history->kept, link) {
		drop(record);
		cond_resched();
	}
	INIT_LIST_HEAD(&history->kept);
	history->nr_kept = 0;
	taskpmu_record_recycle();
}

void taskpmu_exit_start(unsigned int max_exited)
{
	/* A batch must be small beside the records, and beside the shortest queue. */
	batch = clamp(min(taskpmu_records.max / 16, max_exited / 32), 1U, MAX_BATCH);
	memset(&taskpmu_history.dropped, 0, sizeof(taskpmu_history.dropped));
}

/* No hook runs any more. The dead are still in the list of records. */
void taskpmu_exit_stop(void)
{
	taskpmu_exit_take();
	taskpmu_exit_keep(0);
}

void taskpmu_exit_sync(void)
{
	irq_work_sync(&reap_later);
	irq_work_sync(&reap_now);
	cancel_delayed_work_sync(&reap_work);
}
