/* SPDX-License-Identifier: GPL-2.0-only */
/* The spare records from which tracepoints, which cannot always allocate, take theirs. */
#ifndef TASKPMU_POOL_H
#define TASKPMU_POOL_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "record.h"

/* On PREEMPT_RT a tracepoint cannot allocate at all, so these must last until the worker runs. */
#define TASKPMU_NR_SPARE (IS_ENABLED(CONFIG_PREEMPT_RT) ? 2048 : 64)

struct taskpmu_spare;

struct taskpmu_pool {
	struct kmem_cache *cache;
	size_t record_size;
	struct workqueue_struct *wq;
	struct work_struct refill;

	raw_spinlock_t *lock; /* the records', which a taker holds anyway */
	struct taskpmu_spare *spare;
	unsigned int nr_spare;

	/* Under the set's mutex: freed, but lookups may still be passing through them. */
	struct taskpmu_spare *retired, *last_retired;
	unsigned int nr_retired;
};

/* No other pool has this @number. */
int taskpmu_pool_start(struct taskpmu_pool *pool, unsigned int number, size_t record_size,
		       raw_spinlock_t *lock, struct workqueue_struct *wq);
void taskpmu_pool_stop(struct taskpmu_pool *pool);

/* Have @extra records more than the usual number. May sleep. */
int taskpmu_pool_fill(struct taskpmu_pool *pool, unsigned int extra);
/* In a tracepoint, before the lock: make the next @nr takes succeed, if possible. */
void taskpmu_pool_stock(struct taskpmu_pool *pool, unsigned int nr);
/* A zeroed record, or NULL. */
struct taskpmu_record *taskpmu_pool_take(struct taskpmu_pool *pool);

/* Give back a record that no lookup has ever reached, or one that some may. */
void taskpmu_pool_put(struct taskpmu_pool *pool, struct taskpmu_record *record);
void taskpmu_pool_retire(struct taskpmu_pool *pool, struct taskpmu_record *record);
/* One RCU callback serves all that have been retired since the last call. */
void taskpmu_pool_recycle(struct taskpmu_pool *pool);

#endif
