// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "table/order.h"

void table_filter(struct table *table, row_test stays, const void *arg)
{
	g_autofree size_t *order = g_new(size_t, table->nr_rows);
	size_t count = 0;

	for (size_t row = 0; row < table->nr_rows; row++) {
		if (stays(table, row, arg))
			order[count++] = row;
	}
	if (count < table->nr_rows)
		table_select(table, order, count);
}

struct sorter {
	const struct table *table;
	row_order compare;
	const void *arg;
};

static int compare_stably(const void *left, const void *right, void *context)
{
	size_t a = *(const size_t *)left, b = *(const size_t *)right;
	const struct sorter *sorter = context;

	return sorter->compare(sorter->table, a, b, sorter->arg) ?: COMPARE(a, b);
}

/* How many rows at the start are where they belong, as tasks mostly are. */
static size_t count_placed(const struct sorter *sorter)
{
	const struct table *table = sorter->table;
	size_t placed = 1;

	while (placed < table->nr_rows &&
	       sorter->compare(table, placed - 1, placed, sorter->arg) <= 0)
		placed++;
	for (size_t row = placed; row < table->nr_rows; row++) {
		while (placed && sorter->compare(table, placed - 1, row, sorter->arg) > 0)
			placed--;
	}
	return placed;
}

void table_sort_by(struct table *table, row_order compare, const void *arg)
{
	g_autofree size_t *order = g_new(size_t, table->nr_rows);
	struct sorter sorter = { table, compare, arg };
	size_t first;

	if (table->nr_rows < 2)
		return;
	for (size_t row = 0; row < table->nr_rows; row++)
		order[row] = row;
	first = count_placed(&sorter);
	qsort_r(order + first, table->nr_rows - first, sizeof(*order), compare_stably, &sorter);
	table_select(table, order, table->nr_rows);
}

static int rank(enum row_kind kind)
{
	if (kind == ROW_OVERFLOW)
		return 1;
	return kind >= ROW_IRQ && kind <= ROW_IDLE ? 1 + kind : 0;
}

static int by_identity(const struct table *table, size_t i, size_t j, const void *arg)
{
	const struct row *a = &table->rows[i], *b = &table->rows[j];
	int time = *(const int *)arg;
	int order = COMPARE(table_get(table, i, time), table_get(table, j, time));

	if (!order)
		order = COMPARE(rank(a->kind), rank(b->kind));
	if (!order)
		order = COMPARE(a->id, b->id);
	if (!order && a->kind == ROW_CGROUP && b->kind == ROW_CGROUP)
		order = g_strcmp0(a->name, b->name);
	return order ?: COMPARE((unsigned int)a->cpu, (unsigned int)b->cpu);
}

void table_sort(struct table *table)
{
	int time = table_find_column(table, INTERVAL_COLUMN);

	table_sort_by(table, by_identity, &time);
}

static int by_counts(const struct table *table, size_t a, size_t b, const void *arg)
{
	const int *columns = arg;
	/* One more turns NA into the least of all counts. A first count of 0 is no more than NA. */
	uint64_t a_first = MAX(table_get(table, a, columns[0]) + 1, 1);
	uint64_t b_first = MAX(table_get(table, b, columns[0]) + 1, 1);

	if (a_first != b_first)
		return COMPARE(b_first, a_first);
	return COMPARE(table_get(table, b, columns[1]) + 1, table_get(table, a, columns[1]) + 1);
}

void table_sort_down(struct table *table, int first, int second)
{
	table_sort_by(table, by_counts, (int[]){ first, second });
}
