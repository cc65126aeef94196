// SPDX-License-Identifier: LGPL-2.1-or-later
/* Rows and snapshots: their order, their differences and their balance. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"

#define NR_TALLIES (1 + TASKPMU_NR_CLASSES)

#define tally_of(row, i) ((i) ? &(row)->hit[(i)-1] : &(row)->own)

struct taskpmu_row *client_new_row(uint32_t nr_counts, const char *name)
{
	size_t counts_size = sizeof(uint64_t) * NR_TALLIES * nr_counts;
	size_t name_size = strlen(name) + 1;
	struct taskpmu_row *row = calloc(1, sizeof(*row) + counts_size + name_size);

	if (!row)
		return NULL;
	*row = (struct taskpmu_row){
		.cpu = -1,
		.pid = -1,
		.tid = -1,
		.ppid = -1,
		.nr_counts = nr_counts,
		.id = TASKPMU_NONE,
		.parent = TASKPMU_NONE,
		.faults = TASKPMU_NONE,
		.name = memcpy((char *)(row + 1) + counts_size, name, name_size),
	};
	for (size_t i = 0; i < NR_TALLIES; i++)
		tally_of(row, i)->count = (uint64_t *)(row + 1) + i * nr_counts;
	return row;
}

void taskpmu_row_free(struct taskpmu_row *row)
{
	free(row);
}

int client_add_row(struct row_list *list, struct taskpmu_row *row)
{
	if (!row)
		return -ENOMEM;
	if (list->count == list->capacity) {
		size_t capacity = list->capacity ? 2 * list->capacity : 64;
		struct taskpmu_row **rows = reallocarray(list->rows, capacity, sizeof(void *));

		if (!rows) {
			taskpmu_row_free(row);
			return -ENOMEM;
		}
		list->rows = rows;
		list->capacity = capacity;
	}
	list->rows[list->count++] = row;
	return 0;
}

void client_free_rows(struct row_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		taskpmu_row_free(list->rows[i]);
	free(list->rows);
	*list = (struct row_list){};
}

void taskpmu_snapshot_free(struct taskpmu_snapshot *snapshot)
{
	if (!snapshot)
		return;
	client_free_rows(&(struct row_list){ snapshot->rows, snapshot->nr_rows });
	client_free_rows(&(struct row_list){ snapshot->absent, snapshot->nr_absent });
	free(snapshot);
}

/* Equal rows are one bucket at two times. The ID of DROPPED is a count, not an identity. */
static int compare_rows(const struct taskpmu_row *a, const struct taskpmu_row *b)
{
	if (a->cpu != b->cpu)
		return a->cpu < b->cpu ? -1 : 1;
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	if (a->id == b->id || a->kind == TASKPMU_KIND_DROPPED)
		return 0;
	return a->id < b->id ? -1 : 1;
}

static int compare_pointers(const void *a, const void *b)
{
	return compare_rows(*(struct taskpmu_row *const *)a, *(struct taskpmu_row *const *)b);
}

void client_sort_rows(struct row_list *list)
{
	if (list->count)
		qsort(list->rows, list->count, sizeof(void *), compare_pointers);
}

static struct taskpmu_row *copy_row(const struct taskpmu_row *from)
{
	struct taskpmu_row *row = client_new_row(from->nr_counts, from->name);
	struct taskpmu_row empty;

	if (!row)
		return NULL;
	empty = *row;
	*row = *from;
	row->name = empty.name;
	for (size_t i = 0; i < NR_TALLIES; i++)
		tally_of(row, i)->count = memcpy(tally_of(&empty, i)->count,
						 tally_of(from, i)->count,
						 from->nr_counts * sizeof(uint64_t));
	return row;
}

/* A total that went backwards, as when a task is shown anew after an exec, gives a gap. */
static void take(uint64_t *value, uint64_t amount, uint32_t *gap, uint32_t bit)
{
	if (*value >= amount)
		*value -= amount;
	else
		*gap |= bit;
}

static void subtract_row(struct taskpmu_row *row, const struct taskpmu_row *earlier)
{
	for (size_t i = 0; i < NR_TALLIES; i++) {
		const struct taskpmu_tally *old = tally_of(earlier, i);
		struct taskpmu_tally *tally = tally_of(row, i);

		take(&tally->time_ns, old->time_ns, &tally->gap, TASKPMU_GAP_TIME);
		take(&tally->calls, old->calls, &tally->gap, TASKPMU_GAP_TIME);
		for (uint32_t event = 0; event < row->nr_counts; event++)
			take(&tally->count[event], old->count[event], &tally->gap, 1U << event);
	}
	if (row->faults != TASKPMU_NONE && earlier->faults != TASKPMU_NONE)
		take(&row->faults, earlier->faults, &row->own.gap, TASKPMU_GAP_TIME);
	take(&row->preemptions, earlier->preemptions, &row->own.gap, TASKPMU_GAP_TIME);
	row->flags |= earlier->flags & TASKPMU_ROW_STALE;
}

static const struct taskpmu_row *search(struct taskpmu_row *const *rows, size_t count,
					const struct taskpmu_row *like)
{
	struct taskpmu_row **found = NULL;

	if (count)
		found = bsearch(&like, rows, count, sizeof(void *), compare_pointers);
	return found ? *found : NULL;
}

static const struct taskpmu_row *find_row(const struct taskpmu_snapshot *snapshot,
					  const struct taskpmu_row *like)
{
	return search(snapshot->rows, snapshot->nr_rows, like);
}

static const struct taskpmu_row *find_absent(const struct taskpmu_snapshot *snapshot,
					     const struct taskpmu_row *like)
{
	return search(snapshot->absent, snapshot->nr_absent, like);
}

/* An absent task that was never seen keeps the row that the module sent: it has no tid. */
static int note_task(const struct taskpmu_row *row, const struct row_list *seen,
		     struct row_list *absent, struct row_list *now)
{
	struct taskpmu_row like = *row;
	const struct taskpmu_row *last;

	if (row->kind == TASKPMU_KIND_TASK && row->state != TASKPMU_STATE_EXITED)
		return client_add_row(now, copy_row(row));
	if (row->kind != TASKPMU_KIND_WITHHELD)
		return 0;
	like.kind = TASKPMU_KIND_TASK;
	last = search(seen->rows, seen->count, &like) ?: &like;
	return client_add_row(absent, copy_row(last)) ?: client_add_row(now, copy_row(last));
}

int client_track_absent(struct taskpmu_snapshot *dump, struct row_list *seen)
{
	struct row_list absent = {}, now = {};
	size_t count = 0;
	int err = 0;

	for (size_t i = 0; i < dump->nr_rows; i++) {
		struct taskpmu_row *row = dump->rows[i];

		err = err ?: note_task(row, seen, &absent, &now);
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
static void subtract_absence(struct taskpmu_row *row, const struct taskpmu_row *last)
{
	if (last->tid < 0) {
		subtract_row(row, row);
		row->own.partial |= all_bits(row);
	} else {
		subtract_row(row, last);
	}
	row->own.gap |= all_bits(row);
}

/*
 * A task that vanished went into DROPPED with its whole totals, but earlier windows
 * have had part of those. If tasks were also withheld, we cannot tell which vanished how.
 */
static void adjust_dropped(struct taskpmu_row *dropped, const struct taskpmu_snapshot *earlier,
			   const struct taskpmu_snapshot *later)
{
	const struct taskpmu_row *old = find_row(earlier, dropped);

	if (dropped->id == TASKPMU_NONE)
		return;
	if (old && old->id <= dropped->id)
		dropped->id -= old->id;
	for (size_t i = 0; dropped->id && i < earlier->nr_rows + earlier->nr_absent; i++) {
		bool absent = i >= earlier->nr_rows;
		const struct taskpmu_row *row = absent ? earlier->absent[i - earlier->nr_rows] :
							 earlier->rows[i];

		if (row->kind != TASKPMU_KIND_TASK || row->state == TASKPMU_STATE_EXITED ||
		    find_row(later, row) || find_absent(later, row))
			continue;
		if (!absent || row->tid >= 0)
			subtract_row(dropped, row);
		if (absent || later->nr_withheld)
			dropped->own.gap |= all_bits(dropped);
	}
}

static int subtract_rows(const struct taskpmu_snapshot *earlier,
			 const struct taskpmu_snapshot *later, struct row_list *list)
{
	for (size_t i = 0; i < later->nr_rows; i++) {
		const struct taskpmu_row *old = find_row(earlier, later->rows[i]);
		const struct taskpmu_row *absent = find_absent(earlier, later->rows[i]);
		struct taskpmu_row *row;

		if (old && old->state == TASKPMU_STATE_EXITED)
			continue;
		row = copy_row(later->rows[i]);
		if (!row)
			return -ENOMEM;
		if (old)
			subtract_row(row, old);
		else if (absent)
			subtract_absence(row, absent);
		if (row->kind == TASKPMU_KIND_DROPPED)
			adjust_dropped(row, earlier, later);
		if (row->kind == TASKPMU_KIND_DROPPED && !row->id)
			taskpmu_row_free(row);
		else if (client_add_row(list, row))
			return -ENOMEM;
	}
	return 0;
}

int taskpmu_window(const struct taskpmu_snapshot *earlier, const struct taskpmu_snapshot *later,
		   struct taskpmu_snapshot **result)
{
	struct taskpmu_snapshot *window;
	struct row_list list = {};

	*result = NULL;
	if (earlier->set_id != later->set_id || earlier->nr_events != later->nr_events ||
	    earlier->end_ns > later->end_ns)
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
		} else if (row->kind <= TASKPMU_KIND_DROPPED ||
			   (row->kind == TASKPMU_KIND_CPU_TASKS && !all)) {
			*buckets += row->own.count[event];
		}
	}
	return found ? 0 : -ENOENT;
}
