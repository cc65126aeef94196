// SPDX-License-Identifier: LGPL-2.1-or-later
/* Rows, their order, and their sums and differences. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "row.h"

#define NR_TALLIES (1 + TASKPMU_NR_CLASSES)

#define tally_of(row, i)  ((i) ? &(row)->hit[(i)-1] : &(row)->own)
#define causes_of(row, i) ((i) ? &(row)->hit_causes[(i)-1] : &(row)->own_causes)

struct taskpmu_row *client_new_row_like(const struct taskpmu_row *model)
{
	size_t counts_size = sizeof(uint64_t) * NR_TALLIES * model->nr_counts;
	size_t name_size = strlen(model->name) + 1;
	size_t cgroup_size = model->cgroup ? strlen(model->cgroup) + 1 : 0;
	struct client_row *whole = malloc(sizeof(*whole) + counts_size + name_size + cgroup_size);
	struct taskpmu_row *row;
	uint64_t *counts;
	char *texts;

	if (!whole)
		return NULL;
	row = &whole->row;
	*row = *model;
	whole->totals = NULL;
	whole->sticky_gap = 0;
	whole->sticky_partial = 0;
	counts = memset(whole + 1, 0, counts_size);
	row->own.count = counts;
	for (size_t i = 0; i < TASKPMU_NR_CLASSES; i++)
		row->hit[i].count = counts + (1 + i) * row->nr_counts;
	texts = (char *)counts + counts_size;
	row->name = memcpy(texts, model->name, name_size);
	if (model->cgroup)
		row->cgroup = memcpy(texts + name_size, model->cgroup, cgroup_size);
	return row;
}

void taskpmu_row_free(struct taskpmu_row *row)
{
	if (row && client_row(row)->totals)
		free(client_row(row)->totals);
	free(row);
}

struct taskpmu_row *client_copy_row(const struct taskpmu_row *from)
{
	struct taskpmu_row *row = client_new_row_like(from);

	if (!row)
		return NULL;
	client_row(row)->sticky_gap = ((const struct client_row *)from)->sticky_gap;
	client_row(row)->sticky_partial = ((const struct client_row *)from)->sticky_partial;
	for (size_t i = 0; i < NR_TALLIES; i++)
		memcpy(tally_of(row, i)->count, tally_of(from, i)->count,
		       from->nr_counts * sizeof(uint64_t));
	return row;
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

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_groups(const struct taskpmu_row *a, const struct taskpmu_row *b)
{
	if (a->uid != b->uid)
		return compare_numbers(a->uid, b->uid);
	return strcmp(a->cgroup ?: "", b->cgroup ?: "") ?: strcmp(a->name, b->name);
}

int client_compare_rows(const struct taskpmu_row *a, const struct taskpmu_row *b)
{
	if (a->cpu != b->cpu)
		return a->cpu < b->cpu ? -1 : 1;
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	if (a->kind == TASKPMU_KIND_GROUP)
		return compare_groups(a, b);
	/* The ID of DROPPED is a count, not an identity. */
	return a->kind == TASKPMU_KIND_DROPPED ? 0 : compare_numbers(a->id, b->id);
}

static int compare_parts(const struct taskpmu_row *a, const struct taskpmu_row *b)
{
	int order = client_compare_rows(a, b) ?: compare_numbers(a->part, b->part);

	return order ?: compare_numbers(a->state, b->state);
}

/* Nearly all rows are different tasks, or a task and a CPU's row. */
static inline bool in_order(const struct taskpmu_row *a, const struct taskpmu_row *b)
{
	if (a->cpu != b->cpu)
		return a->cpu < b->cpu;
	if (a->kind == TASKPMU_KIND_TASK && b->kind == TASKPMU_KIND_TASK && a->id != b->id)
		return a->id < b->id;
	return compare_parts(a, b) <= 0;
}

static int compare_pointers(const void *left, const void *right)
{
	return compare_parts(*(struct taskpmu_row *const *)left,
			     *(struct taskpmu_row *const *)right);
}

/* Most rows come in order, which qsort() takes no advantage of. */
static void merge_sort(struct taskpmu_row **rows, size_t count, struct taskpmu_row **spare)
{
	size_t half = 1, left = 0, right;

	while (half < count && in_order(rows[half - 1], rows[half]))
		half++;
	if (half == count)
		return;
	if (half < count / 2) {
		half = count / 2;
		merge_sort(rows, half, spare);
	}
	right = half;
	merge_sort(rows + half, count - half, spare);
	memcpy(spare, rows, half * sizeof(void *));
	for (size_t to = 0; left < half; to++) {
		if (right < count && !in_order(spare[left], rows[right]))
			rows[to] = rows[right++];
		else
			rows[to] = spare[left++];
	}
}

void client_sort_rows(struct row_list *list)
{
	struct taskpmu_row **spare;

	if (list->count < 2)
		return;
	spare = reallocarray(NULL, list->count, sizeof(void *));
	if (spare)
		merge_sort(list->rows, list->count, spare);
	else
		qsort(list->rows, list->count, sizeof(void *), compare_pointers);
	free(spare);
}

const struct taskpmu_row *client_find_row(struct taskpmu_row *const *rows, size_t count,
					  const struct taskpmu_row *like)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (client_compare_rows(rows[middle], like) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && !client_compare_rows(rows[low - 1], like) ? rows[low - 1] : NULL;
}

void client_flag_row(struct taskpmu_row *row, uint32_t gap)
{
	client_row(row)->sticky_gap |= gap;
	for (size_t i = 0; i < NR_TALLIES; i++)
		tally_of(row, i)->gap |= gap;
}

/* A flag that has no count of causes must not go by the count of what it is added to. */
static void keep_uncounted_flags(struct client_row *sum, const struct taskpmu_row *row)
{
	sum->sticky_gap |= ((const struct client_row *)row)->sticky_gap;
	sum->sticky_partial |= ((const struct client_row *)row)->sticky_partial;
	for (size_t i = 0; i < NR_TALLIES; i++) {
		if (!causes_of(row, i)->gaps)
			sum->sticky_gap |= tally_of(row, i)->gap;
		if (!causes_of(row, i)->partials)
			sum->sticky_partial |= tally_of(row, i)->partial;
	}
}

static uint64_t sum_if_known(uint64_t a, uint64_t b)
{
	return a == TASKPMU_NONE || b == TASKPMU_NONE ? TASKPMU_NONE : a + b;
}

void client_sum_rows(struct taskpmu_row *row, const struct taskpmu_row *other)
{
	keep_uncounted_flags(client_row(row), row);
	keep_uncounted_flags(client_row(row), other);
	for (size_t i = 0; i < NR_TALLIES; i++) {
		const struct taskpmu_tally *more = tally_of(other, i);
		struct taskpmu_tally *tally = tally_of(row, i);

		tally->time_ns += more->time_ns;
		tally->calls += more->calls;
		tally->gap |= more->gap;
		tally->partial |= more->partial;
		for (uint32_t event = 0; event < row->nr_counts; event++)
			tally->count[event] += more->count[event];
		causes_of(row, i)->gaps += causes_of(other, i)->gaps;
		causes_of(row, i)->partials += causes_of(other, i)->partials;
	}
	row->faults = sum_if_known(row->faults, other->faults);
	row->migrations = sum_if_known(row->migrations, other->migrations);
	row->preemptions += other->preemptions;
	row->kernel_hits += other->kernel_hits;
	row->flags |= other->flags & TASKPMU_ROW_STALE;
}

/* A total that went backwards, as when a task is shown anew after an exec, gives a gap. */
static uint32_t take(uint64_t *value, uint64_t amount, uint32_t bit)
{
	if (*value < amount)
		return bit;
	*value -= amount;
	return 0;
}

static uint32_t take_if_known(uint64_t *value, uint64_t amount)
{
	if (*value == TASKPMU_NONE || amount == TASKPMU_NONE)
		return 0;
	return take(value, amount, TASKPMU_GAP_TIME);
}

void client_take_row(struct taskpmu_row *row, const struct taskpmu_row *other)
{
	for (size_t i = 0; i < NR_TALLIES; i++) {
		const struct taskpmu_tally *old = tally_of(other, i);
		struct taskpmu_tally *tally = tally_of(row, i);
		uint32_t gap = take(&tally->time_ns, old->time_ns, TASKPMU_GAP_TIME) |
			       take(&tally->calls, old->calls, TASKPMU_GAP_TIME);

		for (uint32_t event = 0; event < row->nr_counts; event++)
			gap |= take(&tally->count[event], old->count[event], 1U << event);
		if (!i)
			gap |= take_if_known(&row->faults, other->faults) |
			       take_if_known(&row->migrations, other->migrations) |
			       take(&row->kernel_hits, other->kernel_hits, TASKPMU_GAP_TIME) |
			       take(&row->preemptions, other->preemptions, TASKPMU_GAP_TIME);
		tally->gap |= gap;
		client_row(row)->sticky_gap |= gap;
	}
	row->flags |= other->flags & TASKPMU_ROW_STALE;
}

void client_subtract_row(struct taskpmu_row *row, const struct taskpmu_row *earlier)
{
	for (size_t i = 0; i < NR_TALLIES; i++) {
		const struct taskpmu_causes *old = causes_of(earlier, i);
		struct taskpmu_causes *causes = causes_of(row, i);

		if (!client_flags_apply(old->gaps, causes->gaps))
			tally_of(row, i)->gap &= client_row(row)->sticky_gap;
		if (!client_flags_apply(old->partials, causes->partials))
			tally_of(row, i)->partial &= client_row(row)->sticky_partial;
		/* The module sends none once the flags have gone with their event. */
		causes->gaps -= causes->gaps ? old->gaps : 0;
		causes->partials -= causes->partials ? old->partials : 0;
	}
	client_take_row(row, earlier);
}
