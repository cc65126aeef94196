/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rows, lists of them, and their arithmetic. */
#ifndef LIB_ROW_H
#define LIB_ROW_H

#include <taskpmu/taskpmu.h>

/* What the library allocates for a struct taskpmu_row. */
struct client_row {
	struct taskpmu_row row;
	/* For a part after the first: the task's totals at its end. It owns them. */
	struct taskpmu_row *totals;
	/* Flags that no count of causes covers, and so no subtraction clears. */
	uint32_t sticky_gap, sticky_partial;
};

struct row_list {
	struct taskpmu_row **rows;
	size_t count, capacity;
};

static inline struct client_row *client_row(struct taskpmu_row *row)
{
	return (struct client_row *)row;
}

static inline const struct taskpmu_row *client_totals(const struct taskpmu_row *row)
{
	return ((const struct client_row *)row)->totals ?: row;
}

static inline bool client_has_ended(const struct taskpmu_row *row)
{
	return row->state == TASKPMU_STATE_EXITED || row->state == TASKPMU_STATE_MOVED;
}

static inline bool client_same_task(const struct taskpmu_row *a, const struct taskpmu_row *b)
{
	return a->kind == TASKPMU_KIND_TASK && b->kind == TASKPMU_KIND_TASK && a->id == b->id;
}

/* A row of which nothing is known. */
#define CLIENT_BLANK_ROW                                                                    \
	{                                                                                   \
		.cpu = -1, .pid = -1, .tid = -1, .ppid = -1, .id = TASKPMU_NONE,            \
		.parent = TASKPMU_NONE, .faults = TASKPMU_NONE, .migrations = TASKPMU_NONE, \
		.uid = TASKPMU_NO_UID, .name = "",                                          \
	}

/* A copy of @model but for its counts, which are 0, in one allocation with those and its texts. */
struct taskpmu_row *client_new_row_like(const struct taskpmu_row *model);

/* The copy has no @totals. */
struct taskpmu_row *client_copy_row(const struct taskpmu_row *from);

/* Takes @row, which may be NULL, and frees it on failure. */
int client_add_row(struct row_list *list, struct taskpmu_row *row);
void client_free_rows(struct row_list *list);
/* Of two rows of one part, that which has ended comes last. */
void client_sort_rows(struct row_list *list);
/* Equal rows are one task, group or bucket. */
int client_compare_rows(const struct taskpmu_row *a, const struct taskpmu_row *b);
/* The last of the sorted @rows that equals @like, so a task's latest part; or NULL. */
const struct taskpmu_row *client_find_row(struct taskpmu_row *const *rows, size_t count,
					  const struct taskpmu_row *like);

/* Puts a lasting gap into every tally. */
void client_flag_row(struct taskpmu_row *row, uint32_t gap);
void client_sum_rows(struct taskpmu_row *row, const struct taskpmu_row *other);
/* Takes @other's counts out of @row, and clears no flag. */
void client_take_row(struct taskpmu_row *row, const struct taskpmu_row *other);
/* Leaves what happened since @earlier, and the flags that arose since. */
void client_subtract_row(struct taskpmu_row *row, const struct taskpmu_row *earlier);

/* Whether flags apply between two counts of their causes. An older module's are all 0. */
static inline bool client_flags_apply(uint32_t earlier, uint32_t later)
{
	return earlier != later || !later;
}

#endif
