// SPDX-License-Identifier: GPL-2.0-only
/* Ending one part of a task and beginning the next. This runs in probes. */
#include "set.h"

#include <linux/sched/task.h>

#include "owner.h"

/* Records that may wait for the reaper. A storm of new names must leave room for moves. */
#define MAX_QUEUED		16384
#define MAX_QUEUED_RENAMES	8192

static void set_quota(struct taskpmu_set *set, struct taskpmu_record *record, u16 quota)
{
	set->quotas.at[record->quota].nr_records--;
	set->quotas.at[quota].nr_records++;
	record->quota = quota;
}

static void place_first(struct taskpmu_record *record, const struct cred *cred)
{
	record->flags |= TASKPMU_RECORD_PLACED;
	taskpmu_copy_name(record->place.name, record->task->comm);
	record->place.cgroup = taskpmu_cgroup_get_of(record->task);
	record->place.uid = cred->uid;
}

void taskpmu_part_born(struct taskpmu_record *record)
{
	rcu_read_lock();
	place_first(record, __task_cred(record->task));
	rcu_read_unlock();
}

void taskpmu_part_first(struct taskpmu_set *set, struct taskpmu_record *record)
{
	const struct cred *cred;

	lockdep_assert_held(&set->records.lock);
	if (record->flags & TASKPMU_RECORD_PLACED)
		return;
	rcu_read_lock();
	cred = __task_cred(record->task);
	place_first(record, cred);
	set_quota(set, record, taskpmu_quota_find(&set->quotas, cred));
	rcu_read_unlock();
}

/* Both leave spare records for forks. */
static bool has_room(const struct taskpmu_set *set, bool moves)
{
	return set->parts.nr_queued < (moves ? MAX_QUEUED : MAX_QUEUED_RENAMES) &&
	       set->pool.nr_spare >= TASKPMU_NR_SPARE / (moves ? 4 : 2);
}

/* A copy of @record's place, without a reference to its cgroup. */
static struct taskpmu_record *queue_copy(struct taskpmu_set *set,
					 const struct taskpmu_record *record, u16 flags)
{
	struct taskpmu_record *copy = taskpmu_pool_take(&set->pool);

	copy->flags = flags;
	copy->quota = record->quota;
	copy->serial = record->serial;
	copy->stamp = record->stamp;
	copy->place = record->place;
	if (flags & TASKPMU_RECORD_RENAME)
		copy->place.cgroup = NULL;

	list_add_tail(&copy->link, &set->parts.queue);
	set->parts.nr_queued++;
	if (!(flags & TASKPMU_RECORD_RENAME))
		WRITE_ONCE(set->parts.moves_queued, true);
	/* A new name waits for a batch, or the worker would preempt every new program. */
	taskpmu_exit_wake(set, !(flags & TASKPMU_RECORD_RENAME));
	return copy;
}

static struct taskpmu_record *end_part(struct taskpmu_set *set,
				       const struct taskpmu_record *record, u16 flags)
{
	struct taskpmu_record *end = queue_copy(set, record, TASKPMU_RECORD_END | flags);

	taskpmu_record_read(&set->layout, record, &end->usage);
	return end;
}

/* From the very totals of @end, even if another CPU has added to the task's since. */
static void begin_part(struct taskpmu_set *set, const struct taskpmu_record *record,
		       const struct taskpmu_record *end)
{
	u16 flags = TASKPMU_RECORD_BEGIN | (end->flags & TASKPMU_RECORD_RENAME);

	taskpmu_usage_copy(&set->layout, &queue_copy(set, record, flags)->usage, &end->usage);
}

/* The end of a move becomes a row too, so it needs all that a final record has. */
static void add_identity(struct taskpmu_set *set, struct taskpmu_record *end,
			 const struct taskpmu_record *record)
{
	end->task = get_task_struct(record->task);
	end->flags |= record->flags &
		      (TASKPMU_RECORD_LEADER | TASKPMU_RECORD_KTHREAD | TASKPMU_RECORD_HIDDEN);
	end->watches = record->watches;
	end->parent = record->parent;
	end->owner = record->owner;
	taskpmu_ids_copy(&end->ids, &record->ids);
	if (!record->base)
		return;

	end->base = taskpmu_pool_take(&set->pool);
	end->base->flags = record->base->flags;
	end->base->nr_returns = record->base->nr_returns;
	end->base->watches = record->base->watches;
	taskpmu_owner_read(&set->layout, record, &end->base->usage);
	taskpmu_owner_flip(&set->layout, &end->base->usage, &end->usage);
}

static void missed(struct taskpmu_set *set, struct taskpmu_record *record, u16 flag, u64 *counter)
{
	record->flags |= flag;
	set->parts.unsplit = true;
	(*counter)++;
}

/* Go on in the cgroup that the task has now, as this user. */
static void split(struct taskpmu_set *set, struct taskpmu_record *record, kuid_t uid, u16 quota)
{
	struct taskpmu_place *place = &record->place;
	struct taskpmu_record *end;

	if (!has_room(set, true)) {
		missed(set, record, TASKPMU_RECORD_LATE_MOVE, &set->parts.nr_late_moves);
		return;
	}
	/* The end takes over the old cgroup's reference. */
	end = end_part(set, record, 0);
	add_identity(set, end, record);

	rcu_read_lock();
	place->cgroup = taskpmu_cgroup_get_of(record->task);
	rcu_read_unlock();
	place->uid = uid;
	place->part++;
	set_quota(set, record, quota);

	if (READ_ONCE(set->keep)) {
		taskpmu_cgroup_get(place->cgroup);
		begin_part(set, record, end);
	}
}

/* The reaper may have a dead task's record already. */
static bool can_change(struct taskpmu_set *set, struct taskpmu_record *record)
{
	lockdep_assert_held(&set->records.lock);
	if (READ_ONCE(record->task->__state) & TASK_DEAD)
		return false;
	taskpmu_part_first(set, record);
	return true;
}

void taskpmu_part_move(struct taskpmu_set *set, struct taskpmu_record *record)
{
	rcu_read_lock();
	if (can_change(set, record) && taskpmu_cgroup_of(record->task) != record->place.cgroup)
		split(set, record, record->place.uid, record->quota);
	rcu_read_unlock();
}

void taskpmu_part_set_cred(struct taskpmu_set *set, struct taskpmu_record *record,
			   const struct cred *cred)
{
	u16 quota;

	if (!can_change(set, record))
		return;
	quota = taskpmu_quota_find(&set->quotas, cred);
	if (quota != record->quota || !uid_eq(cred->uid, record->place.uid))
		split(set, record, cred->uid, quota);
}

void taskpmu_part_rename(struct taskpmu_set *set, struct taskpmu_record *record, const char *name)
{
	struct taskpmu_record *end;
	char next[TASK_COMM_LEN];

	taskpmu_copy_name(next, name);
	if (!can_change(set, record) || !memcmp(next, record->place.name, sizeof(next)))
		return;

	/* Only the groups care about past names. */
	if (!READ_ONCE(set->keep)) {
		memcpy(record->place.name, next, sizeof(next));
	} else if (has_room(set, false)) {
		end = end_part(set, record, TASKPMU_RECORD_RENAME);
		memcpy(record->place.name, next, sizeof(next));
		begin_part(set, record, end);
	} else {
		missed(set, record, TASKPMU_RECORD_LATE_RENAME, &set->parts.nr_late_renames);
	}
}

void taskpmu_part_catch_up(struct taskpmu_set *set, struct taskpmu_record *record, bool all)
{
	u16 late = record->flags & (TASKPMU_RECORD_LATE_MOVE | TASKPMU_RECORD_LATE_RENAME);
	u32 part = record->place.part;

	if (!(late || all) || !can_change(set, record))
		return;
	record->flags &= ~late;

	if (all || late & TASKPMU_RECORD_LATE_MOVE) {
		rcu_read_lock();
		taskpmu_part_set_cred(set, record, __task_cred(record->task));
		rcu_read_unlock();
	}
	if (late & TASKPMU_RECORD_LATE_MOVE)
		taskpmu_part_move(set, record);
	set->parts.nr_late_moves += part != record->place.part;

	if (late & TASKPMU_RECORD_LATE_RENAME) {
		taskpmu_part_rename(set, record, record->task->comm);
		set->parts.nr_late_renames++;
	}
}
