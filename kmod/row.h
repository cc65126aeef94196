/* SPDX-License-Identifier: GPL-2.0-only */
/* Rows: copies of tallies, made for one client, on their way to it. */
#ifndef TASKPMU_ROW_H
#define TASKPMU_ROW_H

#include <linux/gfp.h>

#include "reader.h"

struct taskpmu_row {
	/* Only while the row is being made, but for the number of the part. */
	struct taskpmu_record *record;
	struct taskpmu_place place; /* holds no reference */
	void *group;
	u16 quota;

	uid_t uid;
	struct taskpmu_path *path;	/* a reference, or NULL */
	const char *cgroup;		/* that path for the reader */
	u64 id, parent;
	pid_t pid, tid, ppid;
	u32 cpu;
	u8 kind, state, flags;
	bool has_id, has_uid;
	bool bare; /* nothing but the kind may be sent */
	char name[TASKPMU_ROW_NAME_SIZE];
	struct taskpmu_usage usage; /* truncated */
};

static inline bool taskpmu_row_has_cpu(const struct taskpmu_row *row)
{
	return row->kind != TASKPMU_KIND_TASK && row->kind != TASKPMU_KIND_DROPPED &&
	       row->kind != TASKPMU_KIND_GROUP;
}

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

#define taskpmu_for_each_row(row, chunk)							\
	for (unsigned int __at = (chunk)->start; (row = taskpmu_chunk_row(chunk, __at));	\
	     __at += (chunk)->row_size)

/* Append a zeroed row to @list. */
struct taskpmu_row *taskpmu_row_add(const struct taskpmu_layout *layout, struct list_head *list,
				    enum taskpmu_kind kind, gfp_t gfp);
/* Add room for @nr rows to @spare, from which the second takes it, in any context. */
int taskpmu_row_reserve(const struct taskpmu_layout *layout, struct list_head *spare, u64 nr);
struct taskpmu_row *taskpmu_row_take(struct list_head *list, struct list_head *spare);

/* The first row of @list, or NULL. The second removes the first @nr. */
struct taskpmu_row *taskpmu_row_first(struct list_head *list);
void taskpmu_row_pop(struct list_head *list, unsigned int nr);
void taskpmu_row_free_all(struct list_head *list);
/* The rows have no paths. @to is empty, and stays so on failure. */
int taskpmu_row_copy_all(struct list_head *to, const struct list_head *from);

void taskpmu_row_clear_all(const struct taskpmu_layout *layout, struct list_head *list, u32 slots);

void taskpmu_row_set_cgroup(struct taskpmu_row *row, struct taskpmu_path *path,
			    const struct taskpmu_reader *reader);
void taskpmu_row_set_uid(struct taskpmu_row *row, kuid_t uid, const struct taskpmu_reader *reader);

/* Note a live task's place, in one go with reading its usage. */
void taskpmu_row_place(struct taskpmu_set *set, struct taskpmu_row *row);
/* Fill in all of a task's row but its usage. */
void taskpmu_row_identify(struct taskpmu_row *row, const struct taskpmu_record *record,
			  const struct taskpmu_reader *reader);

#endif
