// SPDX-License-Identifier: GPL-2.0-only
/* Tagging tasks, and queueing their final rows. */
#include "set.h"

#include <linux/sched/signal.h>
#include <linux/slab.h>

/* Ask for a drain early enough that a busy client has time to answer. */
#define NOTIFY_ROWS 512U

struct taskpmu_watch *taskpmu_watch_create(const struct taskpmu_reader *reader,
					   enum taskpmu_scope scope, unsigned int max_queued)
{
	struct taskpmu_set *set = reader->set;
	struct taskpmu_watches *watches = &set->watches;
	struct taskpmu_watch *watch;
	unsigned long bit;
	int id;

	lockdep_assert_held(set->mutex);
	if (!~watches->used)
		return NULL;
	watch = kzalloc(sizeof(*watch), GFP_KERNEL);
	if (!watch)
		return NULL;
	watch->reader = reader;
	watch->scope = scope;
	watch->bit = ffz(watches->used);
	watch->max_queued = max_queued;
	INIT_LIST_HEAD(&watch->queue);

	if (reader->privileged && scope != TASKPMU_SCOPE_ALL) {
		watch->interrupts_size = L1_CACHE_ALIGN(TASKPMU_NR_BUCKETS * set->layout.tally_size);
		watch->interrupts = kvcalloc(nr_cpu_ids, watch->interrupts_size, GFP_KERNEL);
		if (!watch->interrupts) {
			kfree(watch);
			return NULL;
		}
		if (watches->must_wait)
			cond_synchronize_rcu(watches->bits_cleared);
		watches->must_wait = false;
	}

	/* They may remember an earlier watch by this bit. */
	for_each_cpu(id, &set->cpus)
		WRITE_ONCE(per_cpu_ptr(set->cpu, id)->watches, 0);

	bit = BIT(watch->bit);
	raw_spin_lock_irq(&set->records.lock);
	WRITE_ONCE(watches->at[watch->bit], watch);
	watches->used |= bit;
	if (scope == TASKPMU_SCOPE_ALL)
		watches->all |= bit;
	else if (scope != TASKPMU_SCOPE_THREAD)
		watches->inherited |= bit;
	if (watch->interrupts)
		WRITE_ONCE(watches->with_interrupts, watches->with_interrupts | bit);
	raw_spin_unlock_irq(&set->records.lock);
	return watch;
}

void taskpmu_watch_destroy(struct taskpmu_watch *watch)
{
	struct taskpmu_set *set = watch->reader->set;
	struct taskpmu_watches *watches = &set->watches;
	unsigned long others = ~BIT(watch->bit);
	struct taskpmu_record *record;

	lockdep_assert_held(set->mutex);
	raw_spin_lock_irq(&set->records.lock);
	watches->used &= others;
	watches->all &= others;
	watches->inherited &= others;
	watches->waiting &= others;
	WRITE_ONCE(watches->with_interrupts, watches->with_interrupts & others);
	raw_spin_unlock_irq(&set->records.lock);

	taskpmu_for_each_record(record, set) {
		if (READ_ONCE(record->watches) & ~others || READ_ONCE(record->base)) {
			raw_spin_lock_irq(&set->records.lock);
			WRITE_ONCE(record->watches, record->watches & others);
			taskpmu_record_decide(&set->records, record);
			if (record->base)
				record->base->watches &= others;
			raw_spin_unlock_irq(&set->records.lock);
		}
		cond_resched();
	}

	/* Only the privileged get interrupts, and may hold the mutex this long. */
	if (watch->interrupts)
		synchronize_rcu();
	watches->bits_cleared = get_state_synchronize_rcu();
	watches->must_wait |= !watch->interrupts && watch->scope != TASKPMU_SCOPE_ALL;
	taskpmu_row_free_all(&watch->queue);
	kvfree(watch->interrupts);
	kfree(watch);
}

static void tag(struct taskpmu_set *set, struct taskpmu_record *record, unsigned long mask)
{
	lockdep_assert_held(&set->records.lock);
	/* Pairs with add_to_watches() and taskpmu_interrupt_leave_fast(). */
	smp_store_release(&record->watches, record->watches | mask);
	set->records.must_wake |= taskpmu_record_decide(&set->records, record);
}

/*
 * A thread that is created meanwhile follows its creator in the list. So it is
 * either tagged here, or born to a thread that is.
 */
static int add_process(struct taskpmu_watch *watch, struct task_struct *task)
{
	struct taskpmu_set *set = watch->reader->set;
	unsigned int found = 0, missing = 0;
	struct taskpmu_record *record;
	struct task_struct *thread;

	rcu_read_lock();
	taskpmu_for_each_thread(task, thread) {
		raw_spin_lock_irq(&set->records.lock);
		record = taskpmu_record_find(set, thread);
		if (record) {
			tag(set, record, BIT(watch->bit));
			found++;
		} else if (!(READ_ONCE(thread->__state) & (TASK_NEW | TASK_DEAD))) {
			missing++;
		}
		raw_spin_unlock_irq(&set->records.lock);
	}
	rcu_read_unlock();
	if (!found)
		return missing ? -ENOBUFS : -ESRCH;

	raw_spin_lock_irq(&set->records.lock);
	watch->nr_untracked += missing;
	if (missing)
		watch->shortage = set->records.shortage;
	raw_spin_unlock_irq(&set->records.lock);
	return 0;
}

int taskpmu_watch_add(struct taskpmu_watch *watch, struct task_struct *task)
{
	struct taskpmu_set *set = watch->reader->set;
	struct taskpmu_record *record;

	lockdep_assert_held(set->mutex);
	if (watch->scope == TASKPMU_SCOPE_PROCESS)
		return add_process(watch, task);

	raw_spin_lock_irq(&set->records.lock);
	record = taskpmu_record_find(set, task);
	if (record && watch->scope == TASKPMU_SCOPE_COMMAND) {
		watch->root = record->serial;
		set->watches.waiting |= BIT(watch->bit);
	} else if (record) {
		tag(set, record, BIT(watch->bit));
	}
	raw_spin_unlock_irq(&set->records.lock);
	return record ? 0 : taskpmu_record_why_none(task);
}

bool taskpmu_watch_privileged(struct taskpmu_set *set, const struct taskpmu_record *record)
{
	lockdep_assert_held(&set->records.lock);
	return record && record->watches & set->watches.with_interrupts & set->watches.inherited;
}

void taskpmu_watch_inherit(struct taskpmu_set *set, const struct taskpmu_record *parent,
			   struct taskpmu_record *child)
{
	unsigned long mask = parent->watches & set->watches.inherited;
	struct taskpmu_watch *watch;

	lockdep_assert_held(&set->records.lock);
	if (child) {
		tag(set, child, mask);
		return;
	}
	taskpmu_for_each_watch(watch, set, mask) {
		watch->nr_untracked++;
		watch->shortage = set->records.shortage;
	}
}

void taskpmu_watch_give(struct taskpmu_set *set, struct taskpmu_record *record, bool resumes)
{
	unsigned long mask = record->watches & set->watches.used;
	struct taskpmu_watch *watch;

	lockdep_assert_held(&set->records.lock);
	taskpmu_for_each_watch(watch, set, mask)
		if (!resumes && !watch->reader->privileged && watch->root == record->serial)
			watch->root = 0;
	if (record->base->flags & TASKPMU_RECORD_RETURNED)
		mask |= set->watches.all;
	record->base->watches |= mask;
}

void taskpmu_watch_exec(struct taskpmu_set *set, struct taskpmu_record *record)
{
	struct taskpmu_watch *watch;

	lockdep_assert_held(&set->records.lock);
	taskpmu_for_each_watch(watch, set, set->watches.waiting) {
		if (watch->root != record->serial)
			continue;
		taskpmu_reader_read(watch->reader, record, &watch->root_base);
		tag(set, record, BIT(watch->bit));
		set->watches.waiting &= ~BIT(watch->bit);
	}
}

void taskpmu_watch_read(const struct taskpmu_watch *watch, const struct taskpmu_reader *reader,
			const struct taskpmu_record *record, struct taskpmu_usage *usage)
{
	const struct taskpmu_layout *layout = &reader->set->layout;
	const struct taskpmu_record *base = record->base;

	taskpmu_reader_read(reader, record, usage);
	if (watch && watch->root == record->serial)
		taskpmu_usage_sub(layout, usage, &watch->root_base);
	if (!reader->privileged && base &&
	    (watch ? base->watches & BIT(watch->bit) : base->flags & TASKPMU_RECORD_RETURNED))
		taskpmu_tally_flag_partial(taskpmu_usage_own(usage), TASKPMU_ALL_BITS,
					   base->nr_returns);
}

bool taskpmu_watch_misses(const struct taskpmu_watch *watch, kuid_t uid)
{
	return watch->scope != TASKPMU_SCOPE_ALL || uid_eq(uid, watch->reader->owner.uid);
}

static noinline void drop(struct taskpmu_watch *watch, const struct taskpmu_record *record)
{
	struct taskpmu_usage usage;

	if (record->flags & TASKPMU_RECORD_END) {
		watch->nr_lost_parts++;
		return;
	}
	taskpmu_watch_read(watch, watch->reader, record, &usage);
	taskpmu_usage_add(&watch->reader->set->layout, &watch->dropped.usage, &usage);
	watch->dropped.nr++;
}

static void enqueue(struct taskpmu_watch *watch, const struct taskpmu_record *record)
{
	struct taskpmu_row *row = NULL;

	if (watch->nr_queued < watch->max_queued)
		row = taskpmu_row_add(&watch->reader->set->layout, &watch->queue, TASKPMU_KIND_TASK,
				      GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
	if (!row) {
		drop(watch, record);
		return;
	}
	taskpmu_watch_read(watch, watch->reader, record, &row->usage);
	taskpmu_row_identify(row, record, watch->reader);

	if (++watch->nr_queued >= min(watch->max_queued / 4, NOTIFY_ROWS) && !watch->notified)
		watch->notified = watch->notify(watch->data);
}

void taskpmu_watch_deliver(struct taskpmu_set *set, const struct taskpmu_record *record,
			   kuid_t uid)
{
	struct taskpmu_watch *watch;

	lockdep_assert_held(set->mutex);
	taskpmu_for_each_watch(watch, set, record->watches | set->watches.all) {
		if (taskpmu_reader_sees(watch->reader, record, !taskpmu_watch_is_all(watch)))
			enqueue(watch, record);
		else
			watch->nr_withheld += taskpmu_watch_misses(watch, uid);
	}
}

void taskpmu_watch_deliver_part(struct taskpmu_set *set, const struct taskpmu_record *end)
{
	struct taskpmu_watch *watch;

	lockdep_assert_held(set->mutex);
	taskpmu_for_each_watch(watch, set, (end->watches & set->watches.used) | set->watches.all) {
		if (!watch->reader->split)
			continue;
		if (taskpmu_reader_sees(watch->reader, end, !taskpmu_watch_is_all(watch)))
			enqueue(watch, end);
		else
			watch->nr_lost_parts += taskpmu_reader_knows(watch->reader, end);
	}
}

static void clear_interrupts(struct taskpmu_set *set, struct taskpmu_watch *watch, u32 slots)
{
	const struct taskpmu_bucket *bucket;
	unsigned int id;

	for_each_cpu(id, &set->cpus) {
		taskpmu_for_each_bucket(bucket, &per_cpu_ptr(set->cpu, id)->tallies->buckets)
			taskpmu_tally_clear(taskpmu_watch_interrupt(&set->layout, watch, id,
								    bucket->index), slots);
		cond_resched();
	}
}

void taskpmu_watch_clear_all(struct taskpmu_set *set, u32 slots)
{
	struct taskpmu_watch *watch;

	lockdep_assert_held(set->mutex);
	taskpmu_for_each_watch(watch, set, set->watches.used) {
		raw_spin_lock_irq(&set->records.lock);
		taskpmu_usage_clear(&set->layout, &watch->root_base, slots);
		raw_spin_unlock_irq(&set->records.lock);
		taskpmu_usage_clear(&set->layout, &watch->dropped.usage, slots);
		taskpmu_row_clear_all(&set->layout, &watch->queue, slots);
		if (watch->interrupts)
			clear_interrupts(set, watch, slots);
	}
}

void taskpmu_watch_drain(struct taskpmu_watch *watch, struct list_head *rows)
{
	lockdep_assert_held(watch->reader->set->mutex);
	list_splice_tail_init(&watch->queue, rows);
	watch->nr_queued = 0;
	watch->notified = false;
}
