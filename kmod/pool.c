// SPDX-License-Identifier: GPL-2.0-only
/* Allocating records ahead of need, and using them again. */
#include "pool.h"

#include <linux/slab.h>

/* Records of exited tasks go back to a pool that is smaller than this. */
#define MAX_SPARE	(TASKPMU_NR_SPARE + 1024)
#define MAX_RETIRED	256

/* The memory of a record that is not in use. */
struct taskpmu_spare {
	u8 lookup[offsetofend(struct taskpmu_record, task)]; /* still read for a grace period */
	struct taskpmu_spare *next;

	/* In the first of a batch that waits for that period. */
	struct rcu_head rcu;
	struct taskpmu_pool *pool;
	struct taskpmu_spare *last;
	unsigned int nr;
};

static_assert(sizeof(struct taskpmu_spare) <= offsetof(struct taskpmu_record, usage));

static void add(struct taskpmu_pool *pool, struct taskpmu_spare *first,
		struct taskpmu_spare *last, unsigned int nr)
{
	unsigned long flags;

	raw_spin_lock_irqsave(pool->lock, flags);
	last->next = pool->spare;
	pool->spare = first;
	WRITE_ONCE(pool->nr_spare, pool->nr_spare + nr);
	raw_spin_unlock_irqrestore(pool->lock, flags);
}

static bool grow(struct taskpmu_pool *pool, gfp_t gfp)
{
	struct taskpmu_spare *spare = kmem_cache_alloc(pool->cache, gfp);

	if (spare)
		add(pool, spare, spare, 1);
	return spare;
}

int taskpmu_pool_fill(struct taskpmu_pool *pool, unsigned int extra)
{
	while (READ_ONCE(pool->nr_spare) < TASKPMU_NR_SPARE + extra) {
		if (!grow(pool, GFP_KERNEL))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

static void refill(struct work_struct *work)
{
	/* After a failure, the next fork asks again. */
	taskpmu_pool_fill(container_of(work, struct taskpmu_pool, refill), 0);
}

void taskpmu_pool_stock(struct taskpmu_pool *pool, unsigned int nr)
{
	unsigned int have = READ_ONCE(pool->nr_spare);

	if (have >= TASKPMU_NR_SPARE)
		return;
	while (!IS_ENABLED(CONFIG_PREEMPT_RT) && nr--)
		grow(pool, GFP_NOWAIT | __GFP_NOWARN);
	if (have < TASKPMU_NR_SPARE * 3 / 4)
		queue_work(pool->wq, &pool->refill);
}

struct taskpmu_record *taskpmu_pool_take(struct taskpmu_pool *pool)
{
	void *record = pool->spare;

	lockdep_assert_held(pool->lock);
	if (!record)
		return NULL;
	pool->spare = pool->spare->next;
	WRITE_ONCE(pool->nr_spare, pool->nr_spare - 1);
	return memset(record, 0, pool->record_size);
}

void taskpmu_pool_put(struct taskpmu_pool *pool, struct taskpmu_record *record)
{
	struct taskpmu_spare *spare = (void *)record;

	if (READ_ONCE(pool->nr_spare) < MAX_SPARE)
		add(pool, spare, spare, 1);
	else
		kmem_cache_free(pool->cache, spare);
}

void taskpmu_pool_retire(struct taskpmu_pool *pool, struct taskpmu_record *record)
{
	struct taskpmu_spare *spare = (void *)record;

	if (!pool->retired)
		pool->last_retired = spare;
	spare->next = pool->retired;
	pool->retired = spare;
	if (++pool->nr_retired == MAX_RETIRED)
		taskpmu_pool_recycle(pool);
}

static void free_chain(struct taskpmu_pool *pool, struct taskpmu_spare *spare)
{
	struct taskpmu_spare *next;

	for (; spare; spare = next) {
		next = spare->next;
		kmem_cache_free(pool->cache, spare);
	}
}

static void recycle_rcu(struct rcu_head *rcu)
{
	struct taskpmu_spare *first = container_of(rcu, struct taskpmu_spare, rcu);

	if (READ_ONCE(first->pool->nr_spare) < MAX_SPARE)
		add(first->pool, first, first->last, first->nr);
	else
		free_chain(first->pool, first);
}

void taskpmu_pool_recycle(struct taskpmu_pool *pool)
{
	struct taskpmu_spare *first = pool->retired;

	if (!first)
		return;
	first->pool = pool;
	first->last = pool->last_retired;
	first->nr = pool->nr_retired;
	call_rcu(&first->rcu, recycle_rcu);
	pool->retired = NULL;
	pool->nr_retired = 0;
}

int taskpmu_pool_start(struct taskpmu_pool *pool, unsigned int number, size_t record_size,
		       raw_spinlock_t *lock, struct workqueue_struct *wq)
{
	char name[32] = "taskpmu_record";

	if (number)
		snprintf(name, sizeof(name), "taskpmu_record_%u", number);
	pool->record_size = ALIGN(record_size, L1_CACHE_BYTES);
	pool->lock = lock;
	pool->wq = wq;
	INIT_WORK(&pool->refill, refill);
	pool->cache = kmem_cache_create(name, pool->record_size, L1_CACHE_BYTES, 0, NULL);
	if (pool->cache && !taskpmu_pool_fill(pool, 0))
		return 0;

	taskpmu_pool_stop(pool);
	return -ENOMEM;
}

void taskpmu_pool_stop(struct taskpmu_pool *pool)
{
	cancel_work_sync(&pool->refill);
	taskpmu_pool_recycle(pool);
	rcu_barrier();
	free_chain(pool, pool->spare);
	kmem_cache_destroy(pool->cache);
}
