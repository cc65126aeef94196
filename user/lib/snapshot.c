// SPDX-License-Identifier: LGPL-2.1-or-later
/* Snapshots: their differences and their balance. */
#include <errno.h>
#include <stdlib.h>

#include "client.h"

void taskpmu_snapshot_free(struct taskpmu_snapshot *snapshot)
{
	if (!snapshot)
		return;
	client_free_rows(&(struct row_list){ snapshot->rows, snapshot->nr_rows });
	client_free_rows(&(struct row_list){ snapshot->absent, snapshot->nr_absent });
	free(snapshot);
}

static const struct taskpmu_row *find_row(const struct taskpmu_snapshot *snapshot,
					  const struct taskpmu_row *like)
{
	return client_find_row(snapshot->rows, snapshot->nr_rows, like);
}

static const struct taskpmu_row *find_absent(const struct taskpmu_snapshot *snapshot,
					     const struct taskpmu_row *like)
{
	return client_find_row(snapshot->absent, snapshot->nr_absent, like);
}

/* An absent task that was never seen keeps the row that the module sent: it has no tid. */
static int note_absent(const struct taskpmu_row *row, const struct row_list *tasks,
		       const struct row_list *seen, struct row_list *absent, struct row_list *now)
{
	struct client_row like = { *row };
	const struct taskpmu_row *last, *ended;

	like.row.kind = TASKPMU_KIND_TASK;
	last = client_find_row(seen->rows, seen->count, &like.row) ?: &like.row;
	ended = client_find_row(tasks->rows, tasks->count, &like.row);
	if (ended && ended->part >= last->part)
		last = client_totals(ended);
	return client_add_row(absent, client_copy_row(last)) ?:
		       client_add_row(now, client_copy_row(last));
}

int client_track_absent(struct taskpmu_snapshot *dump, struct row_list *seen)
{
	struct row_list absent = {}, now = {};
	size_t count = 0;
	int err = 0;

	for (size_t i = 0; i < dump->nr_rows; i++) {
		struct taskpmu_row *row = dump->rows[i];

		if (!err && row->kind == TASKPMU_KIND_TASK && !client_has_ended(row))
			err = client_add_row(&now, client_copy_row(client_totals(row)));
		if (!err && row->kind == TASKPMU_KIND_WITHHELD)
			err = note_absent(row, &(struct row_list){ dump->rows, count }, seen,
					  &absent, &now);
		if (row->kind == TASKPMU_KIND_WITHHELD)
			taskpmu_row_free(row);
		else
			dump->rows[count++] = row;
	}
	dump->nr_rows = count;
	dump->absent = absent.rows;
	dump->nr_absent = absent.count;
	client_free_rows(err ? &now : seen);
	if (err)
		return err;
	client_sort_rows(&now);
	*seen = now;
	return 0;
}

static uint32_t all_bits(const struct taskpmu_row *row)
{
	return TASKPMU_GAP_TIME | ((1U << row->nr_counts) - 1);
}

/* Nothing tells how much of its work since @last belongs to this window. */
static void flag_absence(struct taskpmu_row *row, const struct taskpmu_row *last)
{
	if (last->tid < 0) {
		client_take_row(row, row);
		row->own.partial |= all_bits(row);
	}
	row->own.gap |= all_bits(row);
}

/*
 * The window's share of a part, given its task's earlier row, @old. The @first part in the
 * window goes by the totals, since it also holds any parts whose rows were lost.
 */
static struct taskpmu_row *part_since(const struct taskpmu_row *part, const struct taskpmu_row *old,
				      bool first)
{
	const struct taskpmu_row *totals = client_totals(part);
	struct taskpmu_row *row = client_copy_row(old && first ? totals : part), *rise = row;

	if (row && totals != part && !(old && first)) {
		rise = client_copy_row(totals);
		client_row(row)->totals = rise;
	}
	if (!rise) {
		taskpmu_row_free(row);
		return NULL;
	}
	if (old)
		client_subtract_row(rise, client_totals(old));
	return row;
}

static int add_task(struct row_list *list, const struct taskpmu_snapshot *earlier,
		    const struct taskpmu_row *part)
{
	const struct taskpmu_row *absent = find_absent(earlier, part);
	const struct taskpmu_row *old = absent ?: find_row(earlier, part);
	bool first = !list->count || !client_same_task(list->rows[list->count - 1], part);
	struct taskpmu_row *row;

	if (old && (part->part < old->part || (part->part == old->part && client_has_ended(old))))
		return 0;
	row = part_since(part, old, first);
	if (row && absent)
		flag_absence(row, absent);
	return client_add_row(list, row);
}

static bool has_vanished(const struct taskpmu_row *task, const struct taskpmu_snapshot *earlier,
			 const struct taskpmu_snapshot *later)
{
	if (task->state == TASKPMU_STATE_EXITED && !(earlier->retains && later->retains))
		return false;
	return !find_row(later, task) && !find_absent(later, task);
}

/*
 * A task that vanished went into DROPPED with its whole totals, but earlier windows
 * have had part of those, or all if it had exited. If tasks were also withheld, we
 * cannot tell which vanished how.
 */
static void adjust_dropped(struct taskpmu_row *dropped, const struct taskpmu_snapshot *earlier,
			   const struct taskpmu_snapshot *later)
{
	const struct taskpmu_row *old = find_row(earlier, dropped);
	uint64_t evicted = 0;

	if (old && old->id <= dropped->id)
		dropped->id -= old->id;
	for (size_t i = 0; dropped->id && i < earlier->nr_rows + earlier->nr_absent; i++) {
		bool absent = i >= earlier->nr_rows;
		const struct taskpmu_row *row = absent ? earlier->absent[i - earlier->nr_rows] :
							 earlier->rows[i];

		if (row->kind != TASKPMU_KIND_TASK || !has_vanished(row, earlier, later) ||
		    row != (find_absent(earlier, row) ?: find_row(earlier, row)))
			continue;
		if (!absent || row->tid >= 0)
			client_take_row(dropped, client_totals(row));
		if (absent || later->nr_withheld)
			dropped->own.gap |= all_bits(dropped);
		evicted += row->state == TASKPMU_STATE_EXITED;
	}
	dropped->id -= evicted < dropped->id ? evicted : dropped->id;
}

/* Time is no sign of work where tasks were taken out, since each of theirs was rounded. */
static bool has_work(const struct taskpmu_row *row)
{
	for (uint32_t i = 0; i < row->nr_counts; i++) {
		if (row->own.count[i])
			return true;
	}
	return row->own.calls;
}

static int add_other(struct row_list *list, const struct taskpmu_snapshot *earlier,
		     const struct taskpmu_snapshot *later, const struct taskpmu_row *totals)
{
	const struct taskpmu_row *old = find_row(earlier, totals);
	struct taskpmu_row *row = client_copy_row(totals);

	if (!row)
		return -ENOMEM;
	if (old)
		client_subtract_row(row, old);
	if (row->kind != TASKPMU_KIND_DROPPED || row->id == TASKPMU_NONE)
		return client_add_row(list, row);
	if (!later->grouped)
		adjust_dropped(row, earlier, later);
	if (has_work(row) || (later->grouped ? row->own.time_ns : row->id))
		return client_add_row(list, row);
	taskpmu_row_free(row);
	return 0;
}

static int subtract_rows(const struct taskpmu_snapshot *earlier,
			 const struct taskpmu_snapshot *later, struct row_list *list)
{
	for (size_t i = 0; i < later->nr_rows; i++) {
		const struct taskpmu_row *row = later->rows[i];

		if (row->kind == TASKPMU_KIND_TASK ? add_task(list, earlier, row) :
						     add_other(list, earlier, later, row))
			return -ENOMEM;
	}
	return 0;
}

/* Groups begin anew when a set is kept again. */
static bool follows(const struct taskpmu_snapshot *earlier, const struct taskpmu_snapshot *later)
{
	if (earlier->set_id != later->set_id || earlier->nr_events != later->nr_events ||
	    earlier->end_ns > later->end_ns || earlier->grouped != later->grouped)
		return false;
	return !later->grouped ||
	       (earlier->by == later->by && earlier->start_ns == later->start_ns);
}

int taskpmu_window(const struct taskpmu_snapshot *earlier, const struct taskpmu_snapshot *later,
		   struct taskpmu_snapshot **result)
{
	struct taskpmu_snapshot *window;
	struct row_list list = {};

	*result = NULL;
	if (!follows(earlier, later))
		return -EINVAL;
	window = malloc(sizeof(*window));
	if (!window || subtract_rows(earlier, later, &list)) {
		client_free_rows(&list);
		free(window);
		return -ENOMEM;
	}
	/* Untracked and withheld tasks are still missing, whenever they became so. */
	*window = *later;
	window->absent = NULL;
	window->nr_absent = 0;
	window->start_ns = earlier->end_ns;
	if (later->nr_unsplit >= earlier->nr_unsplit)
		window->nr_unsplit -= earlier->nr_unsplit;
	window->rows = list.rows;
	window->nr_rows = list.count;
	*result = window;
	return 0;
}

static size_t first_row_of(const struct taskpmu_snapshot *snapshot, int cpu)
{
	size_t low = 0, high = snapshot->nr_rows;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (snapshot->rows[middle]->cpu < cpu)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int taskpmu_balance(const struct taskpmu_snapshot *snapshot, int cpu, unsigned int event,
		    uint64_t *counter, uint64_t *buckets)
{
	bool all = cpu == TASKPMU_ALL_CPUS, found = false;

	*counter = 0;
	*buckets = 0;
	if (event >= snapshot->nr_events)
		return -EINVAL;
	for (size_t i = first_row_of(snapshot, cpu); i < snapshot->nr_rows; i++) {
		const struct taskpmu_row *row = snapshot->rows[i];

		if (!all && row->cpu != cpu)
			break;
		if (row->kind == TASKPMU_KIND_CPU_TOTAL) {
			*counter += row->own.count[event];
			found = true;
		} else if (row->kind <= TASKPMU_KIND_DROPPED || row->kind == TASKPMU_KIND_GROUP ||
			   (row->kind == TASKPMU_KIND_CPU_TASKS && !all)) {
			*buckets += row->own.count[event];
		}
	}
	return found ? 0 : -ENOENT;
}
