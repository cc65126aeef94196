// SPDX-License-Identifier: GPL-2.0-only
/* Tagging tasks, and queueing their final rows. */
#include "watch.h"

#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "bucket.h"

/* Ask for a drain early enough that a busy client has time to answer. */
#define NOTIFY_ROWS 512U

/* Both change under taskpmu_mutex and taskpmu_records.lock. */
static struct taskpmu_watch *watches[TASKPMU_MAX_WATCHES];
/* Sets of slots. */
static struct {
	unsigned long used, all, inherited, mirrored;
	unsigned long waiting; /* for an exec, which clears the bit */
} slots;

/* A CPU that has seen a slot's old bit must not add to the slot's next mirror. */
static unsigned long bits_cleared;
static bool must_wait;

/* Take the first watch out of a set of slots. */
static struct taskpmu_watch *take(unsigned long *set)
{
	unsigned long left = *set;

	*set = left & (left - 1);
	return left ? READ_ONCE(watches[__ffs(left)]) : NULL;
}

#define for_each_watch(watch, set) for (unsigned long __left = (set); (watch = take(&__left));)

static size_t mirror_size(void)
{
	return ALIGN(TASKPMU_NR_BUCKETS * taskpmu_tally_size(), L1_CACHE_BYTES);
}

struct taskpmu_tally *taskpmu_watch_mirror(const struct taskpmu_watch *watch, unsigned int cpu,
					   unsigned int bucket)
{
	return taskpmu_tally_at(watch->mirror + cpu * mirror_size(), bucket);
}

void taskpmu_watch_settle(unsigned long set, unsigned int cpu, unsigned int bucket,
			  const struct taskpmu_tally *pending)
{
	struct taskpmu_watch *watch;

	/* The bit was set after the watch. Pairs with tag(). */
	smp_rmb();
	for_each_watch(watch, set & READ_ONCE(slots.mirrored))
		taskpmu_tally_add_from(taskpmu_watch_mirror(watch, cpu, bucket), pending,
				       taskpmu_nr_user_events);
}

struct taskpmu_watch *taskpmu_watch_create(const struct taskpmu_view *view,
					   enum taskpmu_scope scope, unsigned int max_queued)
{
	struct taskpmu_watch *watch;
	unsigned long bit;

	if (!~slots.used)
		return NULL;
	watch = kzalloc(sizeof(*watch), GFP_KERNEL);
	if (!watch)
		return NULL;
	watch->view = view;
	watch->scope = scope;
	watch->slot = ffz(slots.used);
	watch->max_queued = max_queued;
	INIT_LIST_HEAD(&watch->queue);

	if (view->privileged && scope != TASKPMU_SCOPE_ALL) {
		watch->mirror = kvcalloc(nr_cpu_ids, mirror_size(), GFP_KERNEL);
		if (!watch->mirror) {
			kfree(watch);
			return NULL;
		}
		if (must_wait)
			cond_synchronize_rcu(bits_cleared);
		must_wait = false;
	}

	bit = BIT(watch->slot);
	raw_spin_lock_irq(&taskpmu_records.lock);
	WRITE_ONCE(watches[watch->slot], watch);
	slots.used |= bit;
	if (scope == TASKPMU_SCOPE_ALL)
		slots.all |= bit;
	else if (scope != TASKPMU_SCOPE_THREAD)
		slots.inherited |= bit;
	if (watch->mirror)
		WRITE_ONCE(slots.mirrored, slots.mirrored | bit);
	raw_spin_unlock_irq(&taskpmu_records.lock);
	return watch;
}

void taskpmu_watch_destroy(struct taskpmu_watch *watch)
{
	unsigned long others = ~BIT(watch->slot);
	struct taskpmu_record *record;

	raw_spin_lock_irq(&taskpmu_records.lock);
	slots.used &= others;
	slots.all &= others;
	slots.inherited &= others;
	slots.waiting &= others;
	WRITE_ONCE(slots.mirrored, slots.mirrored & others);
	raw_spin_unlock_irq(&taskpmu_records.lock);

	taskpmu_for_each_record(record) {
		if (READ_ONCE(record->watches) & ~others || READ_ONCE(record->base)) {
			raw_spin_lock_irq(&taskpmu_records.lock);
			WRITE_ONCE(record->watches, record->watches & others);
			if (record->base)
				record->base->watches &= others;
			raw_spin_unlock_irq(&taskpmu_records.lock);
		}
		cond_resched();
	}

	/* Only the privileged have a mirror, and may hold the mutex this long. */
	if (watch->mirror)
		synchronize_rcu();
	bits_cleared = get_state_synchronize_rcu();
	must_wait |= !watch->mirror && watch->scope != TASKPMU_SCOPE_ALL;
	taskpmu_row_free_all(&watch->queue);
	kvfree(watch->mirror);
	kfree(watch);
}

static void tag(struct taskpmu_record *record, unsigned long set)
{
	lockdep_assert_held(&taskpmu_records.lock);
	/* Pairs with taskpmu_watch_settle(). */
	smp_store_release(&record->watches, record->watches | set);
}

/*
 * A thread that is created meanwhile follows its creator in the list. So it is
 * either tagged here, or born to a thread that is.
 */
static int add_process(struct taskpmu_watch *watch, struct task_struct *task)
{
	unsigned int found = 0, missing = 0;
	struct taskpmu_record *record;
	struct task_struct *thread;

	rcu_read_lock();
	taskpmu_for_each_thread(task, thread) {
		raw_spin_lock_irq(&taskpmu_records.lock);
		record = taskpmu_record_find(thread);
		if (record) {
			tag(record, BIT(watch->slot));
			found++;
		} else if (!(READ_ONCE(thread->__state) & (TASK_NEW | TASK_DEAD))) {
			missing++;
		}
		raw_spin_unlock_irq(&taskpmu_records.lock);
	}
	rcu_read_unlock();
	if (!found)
		return missing ? -ENOBUFS : -ESRCH;

	raw_spin_lock_irq(&taskpmu_records.lock);
	watch->nr_untracked += missing;
	if (missing)
		watch->shortage = taskpmu_records.shortage;
	raw_spin_unlock_irq(&taskpmu_records.lock);
	return 0;
}

int taskpmu_watch_add(struct taskpmu_watch *watch, struct task_struct *task)
{
	struct taskpmu_record *record;

	if (watch->scope == TASKPMU_SCOPE_PROCESS)
		return add_process(watch, task);

	raw_spin_lock_irq(&taskpmu_records.lock);
	record = taskpmu_record_find(task);
	if (record && watch->scope == TASKPMU_SCOPE_COMMAND) {
		watch->root = record->serial;
		slots.waiting |= BIT(watch->slot);
	} else if (record) {
		tag(record, BIT(watch->slot));
	}
	raw_spin_unlock_irq(&taskpmu_records.lock);
	return record ? 0 : taskpmu_record_why_none(task);
}

bool taskpmu_watch_privileged(const struct taskpmu_record *record)
{
	return record && record->watches & slots.mirrored & slots.inherited;
}

void taskpmu_watch_inherit(const struct taskpmu_record *parent, struct taskpmu_record *child)
{
	unsigned long set = parent->watches & slots.inherited;
	struct taskpmu_watch *watch;

	if (child) {
		tag(child, set);
		return;
	}
	for_each_watch(watch, set) {
		watch->nr_untracked++;
		watch->shortage = taskpmu_records.shortage;
	}
}

void taskpmu_watch_give(struct taskpmu_record *record, bool resumes)
{
	unsigned long set = record->watches & slots.used;
	struct taskpmu_watch *watch;

	for_each_watch(watch, set)
		if (!resumes && !watch->view->privileged && watch->root == record->serial)
			watch->root = 0;
	if (record->base->flags & TASKPMU_RECORD_RETURNED)
		set |= slots.all;
	record->base->watches |= set;
}

void taskpmu_watch_exec(struct taskpmu_record *record)
{
	struct taskpmu_watch *watch;

	for_each_watch(watch, slots.waiting) {
		if (watch->root != record->serial)
			continue;
		taskpmu_view_read(watch->view, record, &watch->root_base);
		tag(record, BIT(watch->slot));
		slots.waiting &= ~BIT(watch->slot);
	}
}

void taskpmu_watch_read(const struct taskpmu_watch *watch, const struct taskpmu_view *view,
			const struct taskpmu_record *record, struct taskpmu_sheet *sheet)
{
	const struct taskpmu_record *base = record->base;

	taskpmu_view_read(view, record, sheet);
	if (watch && watch->root == record->serial)
		taskpmu_sheet_sub(sheet, &watch->root_base);
	if (!view->privileged && base &&
	    (watch ? base->watches & BIT(watch->slot) : base->flags & TASKPMU_RECORD_RETURNED))
		taskpmu_sheet_own(sheet)->partial |= TASKPMU_GAP_ALL;
}

bool taskpmu_watch_misses(const struct taskpmu_watch *watch, kuid_t uid)
{
	return watch->scope != TASKPMU_SCOPE_ALL || uid_eq(uid, watch->view->owner.uid);
}

static noinline void drop(struct taskpmu_watch *watch, const struct taskpmu_record *record)
{
	struct taskpmu_sheet sheet;

	taskpmu_watch_read(watch, watch->view, record, &sheet);
	taskpmu_sheet_add(&watch->dropped.sheet, &sheet);
	watch->dropped.nr++;
}

static void enqueue(struct taskpmu_watch *watch, const struct taskpmu_record *record)
{
	struct taskpmu_row *row = NULL;

	if (watch->nr_queued < watch->max_queued)
		row = taskpmu_row_add(&watch->queue, TASKPMU_KIND_TASK,
				      GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
	if (!row) {
		drop(watch, record);
		return;
	}
	taskpmu_watch_read(watch, watch->view, record, &row->sheet);
	taskpmu_row_identify(row, record, watch->view);

	if (++watch->nr_queued >= min(watch->max_queued / 4, NOTIFY_ROWS) && !watch->notified)
		watch->notified = watch->notify(watch->data);
}

void taskpmu_watch_deliver(const struct taskpmu_record *record, kuid_t uid)
{
	struct taskpmu_watch *watch;

	for_each_watch(watch, record->watches | slots.all) {
		if (taskpmu_view_sees(watch->view, record, !taskpmu_watch_is_all(watch)))
			enqueue(watch, record);
		else
			watch->nr_withheld += taskpmu_watch_misses(watch, uid);
	}
}

void taskpmu_watch_drain(struct taskpmu_watch *watch, struct list_head *rows)
{
	list_splice_tail_init(&watch->queue, rows);
	watch->nr_queued = 0;
	watch->notified = false;
}
