// SPDX-License-Identifier: LGPL-2.1-or-later
/* Rows, their order, and their sums and differences. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "row.h"

#define NR_TALLIES (1 + TASKPMU_NR_CLASSES)

#define tally_of(row, i)  ((i) ? &(row)->hit[(i)-1] : &(row)->own)
#define causes_of(row, i) ((i) ? &(row)->hit_causes[(i)-1] : &(row)->own_causes)

struct taskpmu_row *client_new_row_in(uint32_t nr_counts, const char *name, const char *cgroup)
{
	size_t counts_size = sizeof(uint64_t) * NR_TALLIES * nr_counts;
	size_t name_size = strlen(name) + 1, cgroup_size = cgroup ? strlen(cgroup) + 1 : 0;
	struct client_row *whole = calloc(1,
					  sizeof(*whole) + counts_size + name_size + cgroup_size);
	struct taskpmu_row *row;
	char *texts;

	if (!whole)
		return NULL;
	row = &whole->row;
	texts = (char *)(whole + 1) + counts_size;
	row->cpu = -1;
	row->pid = -1;
	row->tid = -1;
	row->ppid = -1;
	row->nr_counts = nr_counts;
	row->id = TASKPMU_NONE;
	row->parent = TASKPMU_NONE;
	row->faults = TASKPMU_NONE;
	row->migrations = TASKPMU_NONE;
	row->uid = TASKPMU_NO_UID;
	row->name = memcpy(texts, name, name_size);
	if (cgroup)
		row->cgroup = memcpy(texts + name_size, cgroup, cgroup_size);
	for (size_t i = 0; i < NR_TALLIES; i++)
		tally_of(row, i)->count = (uint64_t *)(whole + 1) + i * nr_counts;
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
	struct taskpmu_row *row = client_new_row_in(from->nr_counts, from->name, from->cgroup);
	struct taskpmu_row empty;

	if (!row)
		return NULL;
	empty = *row;
	*client_row(row) = *(const struct client_row *)from;
	client_row(row)->totals = NULL;
	row->name = empty.name;
	row->cgroup = empty.cgroup;
	for (size_t i = 0; i < NR_TALLIES; i++)
		tally_of(row, i)->count = memcpy(tally_of(&empty, i)->count,
						 tally_of(from, i)->count,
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

static int compare_pointers(const void *left, const void *right)
{
	const struct taskpmu_row *a = *(struct taskpmu_row *const *)left;
	const struct taskpmu_row *b = *(struct taskpmu_row *const *)right;
	int order = client_compare_rows(a, b) ?: compare_numbers(a->part, b->part);

	return order ?: compare_numbers(a->state, b->state);
}

void client_sort_rows(struct row_list *list)
{
	if (list->count)
		qsort(list->rows, list->count, sizeof(void *), compare_pointers);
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
