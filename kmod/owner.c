// SPDX-License-Identifier: GPL-2.0-only
/* What a task did while it was not this owner's is none of their business. */
#include "owner.h"

#include <linux/slab.h>

#include "set.h"

void taskpmu_owner_flip(const struct taskpmu_layout *layout, struct taskpmu_usage *part,
			const struct taskpmu_usage *whole)
{
	struct taskpmu_usage rest;

	taskpmu_usage_copy(layout, &rest, whole);
	taskpmu_usage_sub(layout, &rest, part);
	taskpmu_usage_copy(layout, part, &rest);
}

/* Of the usage, the base holds one part. Make it hold the other. */
static void flip_base(const struct taskpmu_layout *layout, struct taskpmu_record *record)
{
	taskpmu_owner_flip(layout, &record->base->usage, &record->usage);
	taskpmu_usage_add_task(&record->base->usage, record->task);
	record->base->forks = record->forks - record->base->forks;
}

void taskpmu_owner_hide(struct taskpmu_set *set, struct taskpmu_record *record)
{
	lockdep_assert_held(&set->records.lock);
	if (record->flags & TASKPMU_RECORD_HIDDEN || !uid_valid(record->owner.uid))
		return;
	record->flags |= TASKPMU_RECORD_HIDDEN;
	if (!record->base)
		record->base = taskpmu_record_alloc(set, record->quota, false);
	/* Without a base, the owner's counts are lost. */
	if (record->base)
		flip_base(&set->layout, record);
}

enum taskpmu_handover taskpmu_owner_give(struct taskpmu_set *set, struct taskpmu_record *record,
					 struct taskpmu_owner owner)
{
	const struct taskpmu_layout *layout = &set->layout;
	bool same = taskpmu_owner_eq(record->owner, owner);
	bool resume = same && record->base;

	lockdep_assert_held(&set->records.lock);
	if (same && !(record->flags & TASKPMU_RECORD_HIDDEN))
		return TASKPMU_HANDOVER_NONE;
	if (!record->base)
		record->base = taskpmu_record_alloc(set, record->quota, false);
	if (!record->base) {
		record->flags |= TASKPMU_RECORD_HIDDEN;
		return TASKPMU_HANDOVER_NONE;
	}

	if (resume) {
		flip_base(layout, record);
	} else {
		taskpmu_record_read(layout, record, &record->base->usage);
		record->base->forks = record->forks;
		if (record->base->base)
			memset(&record->base->base->usage, 0, taskpmu_usage_size(layout));
	}
	if (uid_valid(record->owner.uid))
		record->base->flags |= TASKPMU_RECORD_RETURNED;
	record->base->nr_returns++;
	record->flags &= ~TASKPMU_RECORD_HIDDEN;
	record->owner = owner;
	return resume ? TASKPMU_HANDOVER_RESUMED : TASKPMU_HANDOVER_NEW;
}

static void read_since_start(const struct taskpmu_layout *layout,
			     const struct taskpmu_record *record, struct taskpmu_usage *usage)
{
	if (record->base && record->flags & TASKPMU_RECORD_HIDDEN) {
		taskpmu_usage_copy(layout, usage, &record->base->usage);
		return;
	}
	taskpmu_record_read(layout, record, usage);
	if (record->base)
		taskpmu_usage_sub(layout, usage, &record->base->usage);
}

void taskpmu_owner_read(const struct taskpmu_layout *layout, const struct taskpmu_record *record,
			struct taskpmu_usage *usage)
{
	read_since_start(layout, record, usage);
	if (record->base && record->base->base)
		taskpmu_usage_sub(layout, usage, &record->base->base->usage);
}

/* The base stays as it is, since the self-read goes on from the start of the set. */
static int restart(struct taskpmu_set *set, struct taskpmu_record *record)
{
	struct kmem_cache *cache = set->pool.cache;
	struct taskpmu_record *base = kmem_cache_zalloc(cache, GFP_KERNEL);
	struct taskpmu_record *origin = kmem_cache_zalloc(cache, GFP_KERNEL);
	int err = base && origin ? 0 : -ENOMEM;

	raw_spin_lock_irq(&set->records.lock);
	if (!err && !record->base && !(record->flags & TASKPMU_RECORD_HIDDEN)) {
		base->flags = TASKPMU_RECORD_UNCHARGED;
		/* The self-read takes no lock, and must find it zeroed. */
		smp_store_release(&record->base, base);
		base = NULL;
	}
	if (!err && record->base) {
		read_since_start(&set->layout, record, &origin->usage);
		swap(record->base->base, origin);
		record->base->flags &= ~TASKPMU_RECORD_RETURNED;
	}
	raw_spin_unlock_irq(&set->records.lock);

	if (base)
		kmem_cache_free(cache, base);
	if (origin)
		kmem_cache_free(cache, origin);
	return err;
}

int taskpmu_owner_restart_all(struct taskpmu_set *set)
{
	u64 youngest = READ_ONCE(set->records.serial);
	struct taskpmu_record *record;

	lockdep_assert_held(set->mutex);
	taskpmu_for_each_record_until(record, set, youngest) {
		if (uid_valid(record->owner.uid) && restart(set, record))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}
