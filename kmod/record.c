// SPDX-License-Identifier: GPL-2.0-only
/*
 * Task records, and the pool from which tracepoints take them.
 *
 * A record holds a reference to its task. So the key cannot be reused under
 * it, and the last switch need only queue it: the reaper does the rest.
 */
#include "compat.h"

#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "record.h"

/*
 * Spare records. On PREEMPT_RT a tracepoint cannot allocate at all, so the pool
 * has to last until the worker runs.
 */
#define POOL_SIZE (IS_ENABLED(CONFIG_PREEMPT_RT) ? 2048 : 64)
/* Records of exited tasks go back to a pool that is smaller than this. */
#define POOL_MAX    (POOL_SIZE + 1024)
#define MAX_RETIRED 256

struct taskpmu_records taskpmu_records = {
	.lock = __RAW_SPIN_LOCK_UNLOCKED(taskpmu_records.lock),
	.list = LIST_HEAD_INIT(taskpmu_records.list),
};

DEFINE_MUTEX(taskpmu_mutex);
struct workqueue_struct *taskpmu_wq;

static struct kmem_cache *cache;
/* Under taskpmu_records.lock. */
static struct taskpmu_record *pool;
static unsigned int pool_size;
/* Under taskpmu_mutex: freed, but lookups may still be passing through them. */
static struct taskpmu_record *retired, *last_retired;
static unsigned int nr_retired;

size_t taskpmu_record_size(void)
{
	size_t size = offsetof(struct taskpmu_record, sheet) + taskpmu_sheet_size();

	return ALIGN(size + sizeof(struct taskpmu_record_access), L1_CACHE_BYTES);
}

static void pool_add(struct taskpmu_record *first, struct taskpmu_record *last, unsigned int nr)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&taskpmu_records.lock, flags);
	last->next_free = pool;
	pool = first;
	WRITE_ONCE(pool_size, pool_size + nr);
	raw_spin_unlock_irqrestore(&taskpmu_records.lock, flags);
}

static bool pool_grow(gfp_t gfp)
{
	struct taskpmu_record *record = kmem_cache_alloc(cache, gfp);

	if (record)
		pool_add(record, record, 1);
	return record;
}

static int pool_fill(unsigned int size)
{
	while (READ_ONCE(pool_size) < size) {
		if (!pool_grow(GFP_KERNEL))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

static void pool_refill(struct work_struct *work)
{
	/* After a failure, the next fork asks again. */
	pool_fill(POOL_SIZE);
}

static DECLARE_WORK(refill_work, pool_refill);

void taskpmu_record_stock(void)
{
	unsigned int size = READ_ONCE(pool_size);

	if (size >= POOL_SIZE)
		return;
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		pool_grow(GFP_NOWAIT | __GFP_NOWARN);
	if (size < POOL_SIZE * 3 / 4)
		queue_work(taskpmu_wq, &refill_work);
}

/* With @reserve, the part of the limit that is kept for the privileged may be used. */
struct taskpmu_record *taskpmu_record_alloc(bool reserve)
{
	struct taskpmu_records *all = &taskpmu_records;
	struct taskpmu_record *record;

	lockdep_assert_held(&all->lock);
	if (!pool_size || all->nr >= (reserve ? all->max : taskpmu_user_share(all->max)))
		return NULL;

	record = pool;
	pool = record->next_free;
	WRITE_ONCE(pool_size, pool_size - 1);
	WRITE_ONCE(all->nr, all->nr + 1);
	memset(record, 0, taskpmu_record_size());
	return record;
}

void taskpmu_record_untracked(unsigned int nr, bool reserve)
{
	struct taskpmu_records *all = &taskpmu_records;

	lockdep_assert_held(&all->lock);
	all->nr_untracked += nr;
	if (all->nr >= all->max)
		all->shortage = TASKPMU_SHORTAGE_LIMIT;
	else if (!reserve && all->nr >= taskpmu_user_share(all->max))
		all->shortage = TASKPMU_SHORTAGE_QUOTA;
	else if (IS_ENABLED(CONFIG_PREEMPT_RT))
		all->shortage = TASKPMU_SHORTAGE_POOL;
	else
		all->shortage = TASKPMU_SHORTAGE_MEMORY;
}

void taskpmu_record_add(struct taskpmu_record *record, struct task_struct *task,
			const struct taskpmu_record *parent, struct taskpmu_owner owner)
{
	struct taskpmu_records *all = &taskpmu_records;

	lockdep_assert_held(&all->lock);
	record->task = get_task_struct(task);
	record->epoch = all->epoch;
	taskpmu_record_access(record)->owner = owner;
	record->serial = ++all->serial;
	record->parent = parent ? parent->serial : 0;
	record->sheet.faults = -(u64)(task->min_flt + task->maj_flt);
	if (task->flags & PF_KTHREAD)
		record->flags = TASKPMU_RECORD_KTHREAD;

	rcu_read_lock();
	taskpmu_ids_get(&record->ids, task);
	rcu_read_unlock();

	hlist_add_head_rcu(&record->hash, taskpmu_table_head(&all->table, task));
	list_add_tail_rcu(&record->link, &all->list);
}

void taskpmu_record_read_owned(const struct taskpmu_record *record, struct taskpmu_sheet *sheet)
{
	if (record->base && record->flags & TASKPMU_RECORD_AWAY) {
		taskpmu_sheet_copy(sheet, &record->base->sheet);
		return;
	}
	taskpmu_record_read(record, sheet);
	if (record->base)
		taskpmu_sheet_sub(sheet, &record->base->sheet);
}

/* The base stays as it is, since the self-read goes on from the start of the set. */
static int restart_owned(struct taskpmu_record *record)
{
	struct taskpmu_record *base = kmem_cache_zalloc(cache, GFP_KERNEL);
	struct taskpmu_record *origin = kmem_cache_zalloc(cache, GFP_KERNEL);
	int err = base && origin ? 0 : -ENOMEM;

	raw_spin_lock_irq(&taskpmu_records.lock);
	if (!err && !record->base && !(record->flags & TASKPMU_RECORD_AWAY)) {
		base->flags = TASKPMU_RECORD_UNCHARGED;
		/* The self-read takes no lock, and must find it zeroed. */
		smp_store_release(&record->base, base);
		base = NULL;
	}
	if (!err && record->base) {
		taskpmu_record_read_owned(record, &origin->sheet);
		swap(record->base->base, origin);
		record->base->flags &= ~TASKPMU_RECORD_RETURNED;
	}
	raw_spin_unlock_irq(&taskpmu_records.lock);

	if (base)
		kmem_cache_free(cache, base);
	if (origin)
		kmem_cache_free(cache, origin);
	return err;
}

int taskpmu_record_restart_owned(void)
{
	struct taskpmu_record *record;
	u64 youngest = READ_ONCE(taskpmu_records.serial);

	lockdep_assert_held(&taskpmu_mutex);
	taskpmu_for_each_record(record) {
		if (record->serial > youngest)
			break;
		if (uid_valid(taskpmu_record_access(record)->owner.uid) && restart_owned(record))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

/* True for the one caller that may hand @record to the reaper. */
bool taskpmu_record_mark_dead(struct taskpmu_record *record)
{
	unsigned long flags;
	bool first;

	raw_spin_lock_irqsave(&taskpmu_records.lock, flags);
	first = !(record->flags & TASKPMU_RECORD_DEAD);
	record->flags |= TASKPMU_RECORD_DEAD;
	raw_spin_unlock_irqrestore(&taskpmu_records.lock, flags);
	return first;
}

/* Let go of the task. The record keeps what a row needs. */
void taskpmu_record_remove(struct taskpmu_record *record)
{
	struct taskpmu_records *all = &taskpmu_records;
	struct task_struct *task = record->task;
	bool charged = record->base && !(record->base->flags & TASKPMU_RECORD_UNCHARGED);

	record->sheet.faults = taskpmu_record_faults(record);
	memcpy(record->name, task->comm, sizeof(record->name) - 1);
	record->name[sizeof(record->name) - 1] = '\0';

	raw_spin_lock_irq(&all->lock);
	hlist_del_rcu(&record->hash);
	list_del(&record->link);
	WRITE_ONCE(record->task, NULL);
	WRITE_ONCE(all->nr, all->nr - 1 - charged);
	raw_spin_unlock_irq(&all->lock);

	put_task_struct(task);
}

void taskpmu_record_free(struct taskpmu_record *record)
{
	struct taskpmu_record *base, *next;

	taskpmu_ids_put(&record->ids);
	for (base = record->base; base; base = next) {
		next = base->base;
		kmem_cache_free(cache, base);
	}

	if (!retired)
		last_retired = record;
	record->next_free = retired;
	retired = record;
	if (++nr_retired == MAX_RETIRED)
		taskpmu_record_recycle();
}

static void free_chain(struct taskpmu_record *record)
{
	struct taskpmu_record *next;

	for (; record; record = next) {
		next = record->next_free;
		kmem_cache_free(cache, record);
	}
}

static void recycle_rcu(struct rcu_head *rcu)
{
	struct taskpmu_record *first = container_of(rcu, struct taskpmu_record, rcu);

	if (READ_ONCE(pool_size) < POOL_MAX)
		pool_add(first, first->last_free, first->nr_retired);
	else
		free_chain(first);
}

/* One RCU callback serves all that have been freed since the last call. */
void taskpmu_record_recycle(void)
{
	if (!retired)
		return;
	retired->last_free = last_retired;
	retired->nr_retired = nr_retired;
	call_rcu(&retired->rcu, recycle_rcu);
	retired = NULL;
	nr_retired = 0;
}

static bool is_dead(struct task_struct *task)
{
	return READ_ONCE(task->__state) & TASK_DEAD;
}

/* Needs rcu_read_lock(). False if @task is left without a record. */
static bool adopt(struct task_struct *task, void (*died)(struct taskpmu_record *))
{
	struct taskpmu_record *record = NULL, *parent = NULL;
	struct taskpmu_owner owner;
	bool found;

	if (is_dead(task) || taskpmu_record_find(task))
		return true;
	owner = taskpmu_access_owner(task);
	if (pid_alive(task))
		parent = taskpmu_record_find(thread_group_leader(task) ?
						     rcu_dereference(task->real_parent) :
						     task->group_leader);

	raw_spin_lock_irq(&taskpmu_records.lock);
	found = taskpmu_record_find(task);
	if (!found)
		record = taskpmu_record_alloc(true);
	if (record)
		taskpmu_record_add(record, task, parent, owner);
	raw_spin_unlock_irq(&taskpmu_records.lock);
	if (!record)
		return found;

	/*
	 * Either the task's last switch finds the record, or we find it dead.
	 * Pairs with smp_mb__after_spinlock() in __schedule().
	 */
	smp_mb();
	if (is_dead(task) && taskpmu_record_mark_dead(record))
		died(record);
	return true;
}

/*
 * Give a record to every task that is older than the hooks. No CPU counts yet.
 * A pass can run out of records, or miss threads that an exec rearranges, so
 * there are always at least two.
 */
int taskpmu_record_adopt_all(void (*died)(struct taskpmu_record *))
{
	struct taskpmu_records *all = &taskpmu_records;
	struct task_struct *process, *task;
	unsigned int pass, left, room;

	for (pass = 0;; pass++) {
		left = 0;
		rcu_read_lock();
		for_each_process(process)
			taskpmu_for_each_thread(process, task)
				left += !adopt(task, died);
		rcu_read_unlock();

		room = all->max - READ_ONCE(all->nr);
		if (pool_fill(min(left, room) + POOL_SIZE))
			return -ENOMEM;
		if (pass >= 4 || (pass && !left))
			break;
	}

	raw_spin_lock_irq(&all->lock);
	if (left)
		taskpmu_record_untracked(left, true);
	raw_spin_unlock_irq(&all->lock);
	return 0;
}

int taskpmu_record_start(unsigned int max_tasks)
{
	struct taskpmu_records *all = &taskpmu_records;
	unsigned int bits = max(order_base_2(max_tasks), 9) - 1;

	all->max = max_tasks;
	all->nr_untracked = 0;
	all->shortage = TASKPMU_SHORTAGE_NONE;
	all->table.shift = 32 - bits;
	all->table.heads = kvcalloc(1UL << bits, sizeof(*all->table.heads), GFP_KERNEL);
	cache = kmem_cache_create("taskpmu_record", taskpmu_record_size(), L1_CACHE_BYTES, 0, NULL);
	if (all->table.heads && cache && !pool_fill(POOL_SIZE))
		return 0;

	taskpmu_record_stop();
	return -ENOMEM;
}

/* No hook runs any more. */
void taskpmu_record_stop(void)
{
	struct taskpmu_record *record, *next;

	cancel_work_sync(&refill_work);
	list_for_each_entry_safe(record, next, &taskpmu_records.list, link) {
		taskpmu_record_remove(record);
		taskpmu_record_free(record);
		cond_resched();
	}
	taskpmu_record_recycle();
	rcu_barrier();
	free_chain(pool);
	pool = NULL;
	pool_size = 0;

	kmem_cache_destroy(cache);
	cache = NULL;
	kvfree(taskpmu_records.table.heads);
	taskpmu_records.table.heads = NULL;
}
