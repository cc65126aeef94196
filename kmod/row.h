/* SPDX-License-Identifier: GPL-2.0-only */
/* Rows: copies of tallies, made for one client, on their way to it. */
#ifndef TASKPMU_ROW_H
#define TASKPMU_ROW_H

#include <linux/gfp.h>

#include "record.h"

/* Who is looking. */
struct taskpmu_view {
	bool privileged;
	kuid_t uid;
	struct taskpmu_pid_view pids;
};

struct taskpmu_row {
	struct taskpmu_record *record; /* only while the row is being made */
	u64 id, parent;
	pid_t pid, tid, ppid;
	u32 cpu;
	u8 kind, state, flags;
	bool has_id;
	bool hidden; /* nothing may be sent */
	bool bare;   /* nothing but the kind may be sent */
	char name[TASKPMU_ROW_NAME_SIZE];
	struct taskpmu_sheet sheet; /* cut off */
};

/*
 * For rows that a client asks for: it gets an error rather than the OOM killer.
 * They are not charged to its cgroup, which could put the mutex's holder to sleep.
 */
#define TASKPMU_GFP_CLIENT (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* A list of rows is a list of these, which makes an allocation per row needless. */
struct taskpmu_chunk {
	struct list_head link;
	unsigned int row_size;
	unsigned int start, end; /* of the rows, in bytes */
	u8 rows[] __aligned(8);
};

static inline struct taskpmu_row *taskpmu_chunk_row(struct taskpmu_chunk *chunk, unsigned int at)
{
	return at < chunk->end ? (struct taskpmu_row *)&chunk->rows[at] : NULL;
}

#define taskpmu_for_each_row(row, chunk)                                                 \
	for (unsigned int __at = (chunk)->start; (row = taskpmu_chunk_row(chunk, __at)); \
	     __at += (chunk)->row_size)

/* Append a zeroed row to @list. */
struct taskpmu_row *taskpmu_row_add(struct list_head *list, enum taskpmu_kind kind, gfp_t gfp);
/* Add room for @nr rows to @spare, from which the second takes it, in any context. */
int taskpmu_row_reserve(struct list_head *spare, u64 nr);
struct taskpmu_row *taskpmu_row_take(struct list_head *list, struct list_head *spare);

/* The first row of @list, or NULL. The second removes it. */
struct taskpmu_row *taskpmu_row_first(struct list_head *list);
void taskpmu_row_pop(struct list_head *list);
void taskpmu_row_free_all(struct list_head *list);

/* As far as the record knows. A live task may have changed since its exec. */
bool taskpmu_view_sees(const struct taskpmu_view *view, const struct taskpmu_record *record);
/* Ask the task itself as well. Not in a hook. */
bool taskpmu_view_sees_now(const struct taskpmu_view *view, const struct taskpmu_record *record);

/*
 * The part of a record's sheet that @view may see, from @since on if that is not
 * NULL. Needs taskpmu_records.lock, unless the record is reaped or is current's.
 */
void taskpmu_view_read(const struct taskpmu_view *view, const struct taskpmu_record *record,
		       const struct taskpmu_sheet *since, struct taskpmu_sheet *sheet);

/* Fill in all of a task's row but its sheet. Needs taskpmu_mutex. */
void taskpmu_row_identify(struct taskpmu_row *row, const struct taskpmu_record *record,
			  const struct taskpmu_view *view);

#endif
