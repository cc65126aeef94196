// SPDX-License-Identifier: GPL-2.0-only
/* From counted intervals to the rows on show. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "table/group.h"
#include "table/quantity.h"
#include "top/top.h"

/* Beyond this many, the totals hold exited tasks in one row, so that memory stays bounded. */
#define MAX_EXITED  4096
#define FOLDED_NAME "(exited tasks)"

static bool is_extra(const struct table *table, int index)
{
	const struct column *column = &table->columns[index];

	if (index == COL_IPC)
		return table->columns[COL_CYCLES].event && table->columns[COL_INSTR].event;
	return column->event || (column->formula && index >= NR_SCHEMA_COLUMNS);
}

static void choose_columns(struct top *top, const struct table *table)
{
	top->columns = xcalloc(table->nr_columns + 2, sizeof(*top->columns));
	top->columns[top->nr_columns++] = TOP_COLUMN_ID;
	top->columns[top->nr_columns++] = TOP_COLUMN_NAME;
	top->sort = top->nr_columns;
	top->columns[top->nr_columns++] = COL_TIME_NS;
	for (int column = COL_FIRST_KEY; column < table->nr_columns; column++) {
		if (is_extra(table, column))
			top->columns[top->nr_columns++] = column;
	}
	/* With no PMU, show what is missing. */
	if (top->nr_columns == top->sort + 1) {
		for (int column = COL_CYCLES; column <= COL_IPC; column++)
			top->columns[top->nr_columns++] = column;
	}
	for (int column = COL_SWITCHES; column <= COL_FAULTS; column++)
		top->columns[top->nr_columns++] = column;
}

const char *top_column_name(const struct top *top, int index)
{
	switch (top->columns[index]) {
	case TOP_COLUMN_ID:
		return top->by == BY_THREAD ? "TID" : "PID";
	case TOP_COLUMN_NAME:
		return "NAME";
	case COL_TIME_NS:
		return "TIME";
	case COL_INTERRUPTS:
		return "INTS";
	default:
		return top->sum->columns[top->columns[index]].name;
	}
}

static bool has_exited(const struct row *row)
{
	return (row->kind == ROW_TASK || row->kind == ROW_OVERFLOW) && row->state == STATE_EXITED;
}

static void fold_exited(struct table *sum)
{
	size_t *kept = xcalloc(sum->nr_rows, sizeof(*kept));
	size_t nr_kept = 0, exited = 0, folded = NO_ROW;

	for (size_t row = 0; row < sum->nr_rows; row++)
		exited += has_exited(&sum->rows[row]);
	for (size_t row = 0; exited > MAX_EXITED && row < sum->nr_rows; row++) {
		if (has_exited(&sum->rows[row]) && folded != NO_ROW) {
			table_merge_row(sum, folded, sum, row);
			continue;
		}
		if (has_exited(&sum->rows[row]))
			folded = row;
		kept[nr_kept++] = row;
	}
	if (folded != NO_ROW) {
		struct row *row = &sum->rows[folded];

		/* So that the processes and names that it took them from are flagged. */
		row->kind = ROW_OVERFLOW;
		row->flags |= FLAG_OVERFLOW;
		row->name = table_intern(sum, FOLDED_NAME);
		row->id = COUNT_NA;
		row->process = COUNT_NA;
		row->pid = ID_NA;
		row->tid = ID_NA;
		table_select(sum, kept, nr_kept);
	}
	free(kept);
}

static uint64_t key_of(const struct row *row)
{
	uint64_t key = hash_u64(row->kind, row->id);

	return row->kind == ROW_TASK ? key : hash_text(hash_u64(key, row->cpu), row->name);
}

/* Each interval lists every live task. One that left no final row was dropped or withheld. */
static void flag_vanished(struct table *sum, const struct table *interval)
{
	struct map listed = {};

	for (size_t row = 0; row < interval->nr_rows; row++)
		map_put(&listed, key_of(&interval->rows[row]), row);
	for (struct row *row = sum->rows; row < sum->rows + sum->nr_rows; row++) {
		if (row->state == STATE_LIVE && map_get(&listed, key_of(row)) == MAP_NONE) {
			row->flags |= FLAG_PARTIAL;
			row->state = STATE_EXITED;
		}
	}
	map_free(&listed);
}

static void accumulate(struct table *sum, const struct table *interval)
{
	struct map known = {};

	for (size_t row = 0; row < sum->nr_rows; row++)
		map_put(&known, key_of(&sum->rows[row]), row);
	for (size_t row = 0; row < interval->nr_rows; row++) {
		const struct row *now = &interval->rows[row];
		size_t own = map_get(&known, key_of(now));
		struct row *known_row;

		if (own == MAP_NONE) {
			table_copy_row(sum, interval, row);
			continue;
		}
		table_merge_row(sum, own, interval, row);
		/* An exec changes a task's name, and can change its tid. */
		known_row = &sum->rows[own];
		known_row->name = table_intern(sum, now->name);
		known_row->tid = now->tid;
		known_row->state = now->state;
	}
	map_free(&known);
	flag_vanished(sum, interval);
	table_absorb(sum, interval);
	sum->meta.wall_ns += interval->meta.wall_ns;
	fold_exited(sum);
}

void top_add_interval(struct top *top, struct table *interval)
{
	table_add_mode_ipcs(interval);
	if (top->paused && !top->held_sum)
		top->held_sum = table_copy(top->sum);
	if (top->sum) {
		accumulate(top->sum, interval);
	} else {
		top->sum = table_copy(interval);
		choose_columns(top, interval);
	}
	if (top->paused) {
		table_free(interval);
		return;
	}
	table_free(top->latest);
	top->latest = interval;
}

/* Part of the name or of the kind, in any letter case, or a whole pid. */
static bool passes(const struct top *top, const struct row *row)
{
	uint64_t id;

	if (top->hide_interrupts && (row_kind_is_interrupt(row->kind) || row->kind == ROW_IDLE))
		return false;
	if (!*top->filter || (row->name && strcasestr(row->name, top->filter)))
		return true;
	if (parse_u64(top->filter, &id) && id <= INT32_MAX)
		return row->pid == (int)id || row->tid == (int)id;
	return row->kind != ROW_TASK && strcasestr(row_kind_names[row->kind], top->filter);
}

static int compare_names(const struct row *a, const struct row *b)
{
	return strcasecmp(a->name ? a->name : row_kind_names[a->kind],
			  b->name ? b->name : row_kind_names[b->kind]);
}

/* Tasks by pid, then the other buckets. */
static int compare_ids(const struct row *a, const struct row *b)
{
	unsigned int left = a->kind == ROW_TASK ? a->tid : a->pid;
	unsigned int right = b->kind == ROW_TASK ? b->tid : b->pid;

	if (left != right)
		return COMPARE(left, right);
	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->id, b->id);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	size_t i = *(const size_t *)left, j = *(const size_t *)right;
	const struct top *top = context;
	const struct row *a = &top->rows->rows[i], *b = &top->rows->rows[j];
	int column = top->columns[top->sort], order;

	if (column == TOP_COLUMN_ID) {
		order = compare_ids(a, b);
	} else if (column == TOP_COLUMN_NAME) {
		order = compare_names(a, b);
	} else {
		double x = table_get_ratio(top->rows, i, column);
		double y = table_get_ratio(top->rows, j, column);

		/* NA comes last in either direction. */
		if (!isnan(x) != !isnan(y))
			return isnan(x) ? 1 : -1;
		order = COMPARE(y, x);
	}
	if (!order)
		return COMPARE(i, j);
	return top->reverse ? -order : order;
}

/* Tasks as the user groups them, and each other bucket summed over the CPUs. */
static struct table *group(const struct top *top, const struct table *source)
{
	struct table *grouped = table_group(source, top->by == BY_THREAD ? BY_PROCESS : top->by);
	struct table *threads;

	if (top->by != BY_THREAD)
		return grouped;
	threads = table_new_like(source);
	for (size_t row = 0; row < source->nr_rows; row++) {
		if (source->rows[row].kind == ROW_TASK)
			table_copy_row(threads, source, row);
	}
	for (size_t row = 0; row < grouped->nr_rows; row++) {
		if (grouped->rows[row].kind != ROW_PROCESS)
			table_copy_row(threads, grouped, row);
	}
	table_free(grouped);
	return threads;
}

void top_arrange(struct top *top)
{
	size_t *order, count = 0;

	table_free(top->rows);
	table_free(top->total);
	if (!top->paused) {
		table_free(top->held_sum);
		top->held_sum = NULL;
	}
	if (top->cumulative)
		top->source = top->held_sum ? top->held_sum : top->sum;
	else
		top->source = top->latest;
	top->rows = group(top, top->source);
	top->total = table_total(top->source);
	order = xcalloc(top->rows->nr_rows, sizeof(*order));
	for (size_t row = 0; row < top->rows->nr_rows; row++) {
		if (passes(top, &top->rows->rows[row]))
			order[count++] = row;
	}
	qsort_r(order, count, sizeof(*order), compare_rows, top);
	table_select(top->rows, order, count);
	free(order);
}

void top_free(struct top *top)
{
	table_free(top->latest);
	table_free(top->sum);
	table_free(top->held_sum);
	table_free(top->rows);
	table_free(top->total);
	free(top->columns);
}
