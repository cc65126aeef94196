// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "count/windows.h"
#include "lib/row.h"

/* @gap stays, since it also holds for the windows before. */
static void clear_row(struct taskpmu_row *row, uint32_t gap)
{
	client_take_row(row, row);
	row->flags &= ~TASKPMU_ROW_STALE;
	row->own.gap = gap;
	row->own.partial = 0;
}

/* Frees one of the two. A task keeps the name that it last had in a window. */
static struct taskpmu_row *add_rows(struct taskpmu_row *earlier, struct taskpmu_row *later,
				    bool counted)
{
	bool renames = counted || !earlier->own.time_ns;
	struct taskpmu_row *sum = renames ? later : earlier, *other = renames ? earlier : later;

	client_sum_rows(sum, other);
	sum->state = later->state;
	if (sum->kind == TASKPMU_KIND_DROPPED && sum->id != TASKPMU_NONE)
		sum->id = other->id == TASKPMU_NONE ? TASKPMU_NONE : sum->id + other->id;
	taskpmu_row_free(other);
	return sum;
}

static int compare_parts(const struct taskpmu_row *a, const struct taskpmu_row *b)
{
	return client_compare_rows(a, b) ?: COMPARE(a->part, b->part);
}

/* Moves all that @earlier holds into @later. */
static void merge(struct taskpmu_snapshot *later, struct taskpmu_snapshot *earlier, bool counted)
{
	struct row_list rows = {};

	for (size_t i = 0, j = 0; i < earlier->nr_rows || j < later->nr_rows;) {
		struct taskpmu_row *old = i < earlier->nr_rows ? earlier->rows[i] : NULL;
		struct taskpmu_row *new = j < later->nr_rows ? later->rows[j] : NULL;
		int order = !new ? -1 : !old ? 1 : compare_parts(old, new);

		i += order <= 0;
		j += order >= 0;
		if (!order)
			new = add_rows(old, new, counted);
		if (client_add_row(&rows, order < 0 ? old : new))
			xcheck(NULL);
	}
	free(later->rows);
	later->rows = rows.rows;
	later->nr_rows = rows.count;
	later->start_ns = earlier->start_ns;
	later->nr_withheld = MAX(later->nr_withheld, earlier->nr_withheld);
	later->nr_unsplit += earlier->nr_unsplit;
	earlier->nr_rows = 0;
}

void windows_add(struct windows *windows, struct taskpmu_snapshot *stretch, uint64_t ns)
{
	for (size_t i = 0; !windows->open && i < stretch->nr_rows; i++)
		clear_row(stretch->rows[i], stretch->gap);
	if (windows->sum)
		merge(stretch, windows->sum, windows->open);
	taskpmu_snapshot_free(windows->sum);
	windows->sum = stretch;
	windows->sum_ns += windows->open ? ns : 0;
}
