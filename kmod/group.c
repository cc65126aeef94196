// SPDX-License-Identifier: GPL-2.0-only
/* Groups are never removed, so a key that has found no room never finds any. */
#include "group.h"

#include <linux/jhash.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "set.h"

#define HASH_BITS	12
#define LOST_BITS	14
#define LOST_BY_MANY	U16_MAX

/* Each user has groups of their own, which only their quota pays for. */
struct group {
	struct hlist_node hash;
	struct list_head link;
	struct taskpmu_place key; /* only the part that the table goes by */
	u16 quota;
	bool incomplete;	  /* another user's work with this key has found no room */
	struct taskpmu_row *row;  /* in the dump that is being made */
	struct taskpmu_usage total; /* truncated */
};

struct table {
	enum taskpmu_by by;
	unsigned int nr;
	struct list_head list;
	struct hlist_head heads[1 << HASH_BITS];
	/* By hash: 0, or 1 + the quota for which such a key found no room. */
	u16 lost[1 << LOST_BITS];
	bool overflowed;
	struct group overflow;
};

struct taskpmu_groups {
	struct table table[TASKPMU_NR_BY];
	struct xarray origin; /* by serial number: what a task had used at the start */
	u64 nr_late_moves, nr_late_renames; /* at the start */
};

static u32 hash_of(const struct taskpmu_set *set, enum taskpmu_by by,
		   const struct taskpmu_place *place)
{
	if (by == TASKPMU_BY_CGROUP)
		return place->path ? place->path->hash : 0;
	if (by == TASKPMU_BY_USER)
		return jhash_1word(__kuid_val(place->uid), set->paths.seed);
	return jhash(place->name, sizeof(place->name), set->paths.seed);
}

static bool same_key(enum taskpmu_by by, const struct taskpmu_place *a,
		     const struct taskpmu_place *b)
{
	if (by == TASKPMU_BY_CGROUP)
		return a->path == b->path || !strcmp(a->path->text, b->path->text);
	if (by == TASKPMU_BY_USER)
		return uid_eq(a->uid, b->uid);
	return !memcmp(a->name, b->name, sizeof(a->name));
}

static struct group *find(struct taskpmu_set *set, struct table *table,
			  const struct taskpmu_place *place, u16 quota)
{
	unsigned int *own = &set->quotas.at[quota].nr_groups[table->by];
	u32 hash = hash_of(set, table->by, place);
	struct hlist_head *head = &table->heads[hash % ARRAY_SIZE(table->heads)];
	u16 *lost = &table->lost[hash % ARRAY_SIZE(table->lost)];
	struct group *group;

	hlist_for_each_entry(group, head, hash)
		if (group->quota == quota && same_key(table->by, &group->key, place))
			return group;

	if (!taskpmu_quota_allows(*own, table->nr, set->max_groups)) {
		hlist_for_each_entry(group, head, hash)
			group->incomplete |= same_key(table->by, &group->key, place);
		*lost = !*lost || *lost == 1 + quota ? 1 + quota : LOST_BY_MANY;
		table->overflowed = true;
		return &table->overflow;
	}

	/* What was subtracted from a group must be added to the same one. */
	group = kzalloc(offsetof(struct group, total) + taskpmu_usage_size(&set->layout),
			GFP_KERNEL | __GFP_NOFAIL);
	group->key = *place;
	group->key.path = table->by == TASKPMU_BY_CGROUP ? taskpmu_path_get(place->path) : NULL;
	group->quota = quota;
	group->incomplete = *lost && *lost != 1 + quota;
	hlist_add_head(&group->hash, head);
	list_add_tail(&group->link, &table->list);
	table->nr++;
	(*own)++;
	return group;
}

static void charge(struct taskpmu_set *set, enum taskpmu_by by, const struct taskpmu_record *record)
{
	const struct taskpmu_usage *origin = xa_load(&set->groups->origin, record->serial);
	struct group *group = find(set, &set->groups->table[by], &record->place, record->quota);
	const struct taskpmu_usage *plus = &record->usage, *minus = origin;

	lockdep_assert_held(set->mutex);
	if (record->flags & TASKPMU_RECORD_BEGIN)
		swap(plus, minus);
	if (plus)
		taskpmu_usage_add(&set->layout, &group->total, plus);
	if (minus)
		taskpmu_usage_sub(&set->layout, &group->total, minus);
}

void taskpmu_group_add_part(struct taskpmu_set *set, const struct taskpmu_record *record)
{
	charge(set, TASKPMU_BY_PAST_NAME, record);
	if (record->flags & TASKPMU_RECORD_RENAME)
		return;
	charge(set, TASKPMU_BY_CGROUP, record);
	charge(set, TASKPMU_BY_USER, record);
}

void taskpmu_group_add_task(struct taskpmu_set *set, const struct taskpmu_record *record)
{
	charge(set, TASKPMU_BY_NAME, record);
}

/* Gives @group its row, unless the reader may not see it. */
static int add_row(const struct taskpmu_reader *reader, const struct table *table,
		   struct group *group, struct list_head *rows)
{
	const struct taskpmu_set *set = reader->set;
	bool overflow = group == &table->overflow;
	struct taskpmu_row *row;

	group->row = NULL;
	if (table->by == TASKPMU_BY_CGROUP && !overflow &&
	    !taskpmu_path_from(reader->cgroup_root, group->key.path))
		return 0;
	row = taskpmu_row_add(&set->layout, rows,
			      overflow ? TASKPMU_KIND_DROPPED : TASKPMU_KIND_GROUP,
			      TASKPMU_GFP_CLIENT);
	if (!row)
		return -ENOMEM;
	group->row = row;
	taskpmu_usage_copy(&set->layout, &row->usage, &group->total);
	if (group->incomplete)
		taskpmu_tally_flag_partial(taskpmu_usage_own(&row->usage), TASKPMU_ALL_BITS,
					   set->parts.stamp);

	if (overflow) {
		row->has_id = true;
		row->id = 1;
	} else if (table->by == TASKPMU_BY_CGROUP) {
		taskpmu_row_set_cgroup(row, group->key.path, reader);
	} else if (table->by == TASKPMU_BY_USER) {
		taskpmu_row_set_uid(row, group->key.uid, reader);
	} else {
		memcpy(row->name, group->key.name, sizeof(group->key.name));
	}
	return 0;
}

static struct group *group_of(struct taskpmu_set *set, struct table *table,
			      const struct taskpmu_row *task)
{
	struct taskpmu_place place = task->place;
	struct group *group;

	place.path = NULL;
	if (table->by == TASKPMU_BY_CGROUP)
		place.path = taskpmu_path_of(&set->paths, task->place.cgroup);
	else if (table->by == TASKPMU_BY_NAME)
		taskpmu_copy_name(place.name, task->record->task->comm);
	group = find(set, table, &place, task->quota);
	taskpmu_path_put(place.path);
	return group;
}

static void add_task(struct taskpmu_set *set, struct taskpmu_row *sum,
		     const struct taskpmu_row *task)
{
	const struct taskpmu_usage *origin = xa_load(&set->groups->origin, task->record->serial);

	sum->flags |= task->flags & TASKPMU_ROW_STALE;
	taskpmu_usage_add(&set->layout, &sum->usage, &task->usage);
	if (origin)
		taskpmu_usage_sub(&set->layout, &sum->usage, origin);
}

int taskpmu_group_rows(const struct taskpmu_reader *reader, enum taskpmu_by by,
		       struct list_head *tasks, struct list_head *rows)
{
	struct taskpmu_set *set = reader->set;
	struct table *table = &set->groups->table[by];
	struct taskpmu_chunk *chunk;
	struct taskpmu_row *task;
	struct group *group;

	lockdep_assert_held(set->mutex);
	list_for_each_entry(chunk, tasks, link) {
		taskpmu_for_each_row(task, chunk)
			task->group = group_of(set, table, task);
		cond_resched();
	}

	list_for_each_entry(group, &table->list, link) {
		if (add_row(reader, table, group, rows))
			return -ENOMEM;
		cond_resched();
	}
	if (table->overflowed && add_row(reader, table, &table->overflow, rows))
		return -ENOMEM;

	list_for_each_entry(chunk, tasks, link) {
		taskpmu_for_each_row(task, chunk) {
			group = task->group;
			if (group->row)
				add_task(set, group->row, task);
		}
		cond_resched();
	}
	return 0;
}

u64 taskpmu_group_nr_unsplit(const struct taskpmu_set *set, enum taskpmu_by by)
{
	if (by == TASKPMU_BY_NAME)
		return 0;
	if (by == TASKPMU_BY_PAST_NAME)
		return READ_ONCE(set->parts.nr_late_renames) - set->groups->nr_late_renames;
	return READ_ONCE(set->parts.nr_late_moves) - set->groups->nr_late_moves;
}

void taskpmu_group_clear(struct taskpmu_set *set, u32 events)
{
	struct group *group;
	struct table *table;

	for (table = set->groups->table; table < set->groups->table + TASKPMU_NR_BY; table++) {
		taskpmu_usage_clear(&set->layout, &table->overflow.total, events);
		list_for_each_entry(group, &table->list, link) {
			taskpmu_usage_clear(&set->layout, &group->total, events);
			cond_resched();
		}
	}
}

int taskpmu_group_start(struct taskpmu_set *set, struct list_head *origin)
{
	struct taskpmu_groups *groups = kvzalloc(sizeof(*groups), GFP_KERNEL);
	struct taskpmu_chunk *chunk;
	struct taskpmu_row *row;
	int by, err = 0;

	lockdep_assert_held(set->mutex);
	if (!groups)
		return -ENOMEM;
	for (by = 0; by < TASKPMU_NR_BY; by++) {
		groups->table[by].by = by;
		INIT_LIST_HEAD(&groups->table[by].list);
	}
	xa_init(&groups->origin);
	groups->nr_late_moves = READ_ONCE(set->parts.nr_late_moves);
	groups->nr_late_renames = READ_ONCE(set->parts.nr_late_renames);
	set->groups = groups;

	list_for_each_entry(chunk, origin, link) {
		taskpmu_for_each_row(row, chunk)
			if (!err && row->kind == TASKPMU_KIND_TASK)
				err = xa_insert(&groups->origin, row->id, &row->usage, GFP_KERNEL);
		cond_resched();
	}
	if (err)
		taskpmu_group_stop(set);
	return err;
}

void taskpmu_group_stop(struct taskpmu_set *set)
{
	struct group *group, *next;
	int by;

	lockdep_assert_held(set->mutex);
	if (!set->groups)
		return;
	for (by = 0; by < TASKPMU_NR_BY; by++) {
		list_for_each_entry_safe(group, next, &set->groups->table[by].list, link) {
			set->quotas.at[group->quota].nr_groups[by]--;
			taskpmu_path_put(group->key.path);
			kfree(group);
			cond_resched();
		}
	}
	xa_destroy(&set->groups->origin);
	kvfree(set->groups);
	set->groups = NULL;
}
