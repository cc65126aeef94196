// SPDX-License-Identifier: GPL-2.0-only
/* Making rows of records. */
#include "set.h"

#include <linux/sizes.h>
#include <linux/slab.h>

#define CHUNK_SIZE SZ_4K
#define CHUNK_ROOM (CHUNK_SIZE - sizeof(struct taskpmu_chunk))

static size_t row_size(const struct taskpmu_layout *layout)
{
	return offsetof(struct taskpmu_row, usage) + taskpmu_usage_size(layout);
}

static bool add_chunk(const struct taskpmu_layout *layout, struct list_head *list, gfp_t gfp)
{
	struct taskpmu_chunk *chunk = kzalloc(CHUNK_SIZE, gfp);

	if (!chunk)
		return false;
	chunk->row_size = row_size(layout);
	list_add_tail(&chunk->link, list);
	return true;
}

static void put_row(struct taskpmu_row *row)
{
	if (row->path)
		taskpmu_path_put(row->path);
}

static void free_chunk(struct taskpmu_chunk *chunk)
{
	struct taskpmu_row *row;

	taskpmu_for_each_row(row, chunk)
		put_row(row);
	list_del(&chunk->link);
	kfree(chunk);
}

static bool is_full(const struct list_head *list)
{
	const struct taskpmu_chunk *last = list_last_entry(list, struct taskpmu_chunk, link);

	return list_empty(list) || last->end + last->row_size > CHUNK_ROOM;
}

static struct taskpmu_row *append(struct list_head *list, enum taskpmu_kind kind)
{
	struct taskpmu_chunk *last = list_last_entry(list, struct taskpmu_chunk, link);
	struct taskpmu_row *row = (struct taskpmu_row *)&last->rows[last->end];

	last->end += last->row_size;
	row->kind = kind;
	return row;
}

struct taskpmu_row *taskpmu_row_add(const struct taskpmu_layout *layout, struct list_head *list,
				    enum taskpmu_kind kind, gfp_t gfp)
{
	if (is_full(list) && !add_chunk(layout, list, gfp))
		return NULL;
	return append(list, kind);
}

int taskpmu_row_reserve(const struct taskpmu_layout *layout, struct list_head *spare, u64 nr)
{
	for (nr = DIV_ROUND_UP(nr, CHUNK_ROOM / row_size(layout)); nr; nr--) {
		if (!add_chunk(layout, spare, TASKPMU_GFP_CLIENT))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

struct taskpmu_row *taskpmu_row_take(struct list_head *list, struct list_head *spare)
{
	if (is_full(list)) {
		if (WARN_ON_ONCE(list_empty(spare)))
			return NULL;
		list_move_tail(spare->next, list);
	}
	return append(list, TASKPMU_KIND_TASK);
}

/* No chunk in a list of rows is empty. */
struct taskpmu_row *taskpmu_row_first(struct list_head *list)
{
	struct taskpmu_chunk *first = list_first_entry_or_null(list, struct taskpmu_chunk, link);

	return first ? taskpmu_chunk_row(first, first->start) : NULL;
}

void taskpmu_row_pop(struct list_head *list, unsigned int nr)
{
	struct taskpmu_chunk *first;

	while (nr--) {
		first = list_first_entry(list, struct taskpmu_chunk, link);
		put_row(taskpmu_chunk_row(first, first->start));
		first->start += first->row_size;
		if (first->start == first->end)
			free_chunk(first);
	}
}

void taskpmu_row_free_all(struct list_head *list)
{
	struct taskpmu_chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, list, link) {
		free_chunk(chunk);
		cond_resched();
	}
}

int taskpmu_row_copy_all(struct list_head *to, const struct list_head *from)
{
	struct taskpmu_chunk *chunk, *copy;

	list_for_each_entry(chunk, from, link) {
		copy = kmemdup(chunk, CHUNK_SIZE, TASKPMU_GFP_CLIENT);
		if (!copy) {
			taskpmu_row_free_all(to);
			return -ENOMEM;
		}
		list_add_tail(&copy->link, to);
		cond_resched();
	}
	return 0;
}

void taskpmu_row_clear_all(const struct taskpmu_layout *layout, struct list_head *list, u32 slots)
{
	struct taskpmu_chunk *chunk;
	struct taskpmu_row *row;

	list_for_each_entry(chunk, list, link) {
		taskpmu_for_each_row(row, chunk)
			taskpmu_usage_clear(layout, &row->usage, slots);
		cond_resched();
	}
}

void taskpmu_row_set_cgroup(struct taskpmu_row *row, struct taskpmu_path *path,
			    const struct taskpmu_reader *reader)
{
	row->path = taskpmu_path_get(path);
	row->cgroup = taskpmu_path_from(reader->cgroup_root, path);
}

void taskpmu_row_set_uid(struct taskpmu_row *row, kuid_t uid, const struct taskpmu_reader *reader)
{
	row->has_uid = true;
	row->uid = from_kuid_munged(reader->user_ns, uid);
}

/* If the task moves on, its old cgroup is held by a part that is reaped after the dump. */
void taskpmu_row_place(struct taskpmu_set *set, struct taskpmu_row *row)
{
	lockdep_assert_held(&set->records.lock);
	if (row->record->task)
		row->record->stamp = set->parts.stamp;
	row->place = row->record->place;
	row->quota = row->record->quota;
}

static noinline void add_place(struct taskpmu_row *row, const struct taskpmu_record *record,
			       const struct taskpmu_reader *reader)
{
	struct taskpmu_path *path;

	if (record->task) {
		path = taskpmu_path_of(&reader->set->paths, row->place.cgroup);
	} else {
		row->place = record->place;
		path = taskpmu_path_get(record->place.path);
	}
	taskpmu_row_set_cgroup(row, path, reader);
	taskpmu_row_set_uid(row, row->place.uid, reader);
	taskpmu_path_put(path);
}

void taskpmu_row_identify(struct taskpmu_row *row, const struct taskpmu_record *record,
			  const struct taskpmu_reader *reader)
{
	const struct task_struct *task = record->task;
	u16 flags = READ_ONCE(record->flags);

	row->has_id = true;
	row->id = record->serial;
	row->parent = record->parent;
	row->pid = taskpmu_ids_nr(&record->ids, TASKPMU_PID, &reader->pids);
	row->tid = taskpmu_ids_nr(&record->ids, TASKPMU_TID, &reader->pids);
	row->ppid = taskpmu_ids_nr(&record->ids, TASKPMU_PPID, &reader->pids);
	if (flags & TASKPMU_RECORD_LEADER)
		row->tid = row->pid;
	if (flags & TASKPMU_RECORD_KTHREAD)
		row->flags |= TASKPMU_ROW_KTHREAD;

	memcpy(row->name, task ? task->comm : record->place.name, TASK_COMM_LEN - 1);
	if (reader->split)
		add_place(row, record, reader);
	if (flags & TASKPMU_RECORD_END)
		row->state = TASKPMU_STATE_MOVED;
	else if (!task)
		row->state = TASKPMU_STATE_EXITED;
	else if (READ_ONCE(task->flags) & PF_EXITING)
		row->state = TASKPMU_STATE_EXITING;
	else
		row->state = TASKPMU_STATE_LIVE;
}
