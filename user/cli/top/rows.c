// SPDX-License-Identifier: GPL-2.0-only
/* From counted intervals to the rows on show. */
#include <string.h>

#include "table/index.h"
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
	top->columns = g_new(int, table->nr_columns + 2);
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
		return top->by == BY_THREAD ? "TID" : top->by == BY_USER ? "UID" : "PID";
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

/* To top, so has a task that has left the chosen cgroups and users. */
static bool has_exited(const struct row *row)
{
	if (row->kind == ROW_TASK)
		return row->state != STATE_LIVE;
	return row->kind == ROW_OVERFLOW && row->state == STATE_EXITED;
}

static bool outlives_fold(const struct table *sum, size_t row, const void *folded)
{
	return !has_exited(&sum->rows[row]) || row == *(const size_t *)folded;
}

static void fold_exited(struct table *sum)
{
	size_t exited = 0, folded = NO_ROW;
	struct row *all;

	for (size_t row = 0; row < sum->nr_rows; row++) {
		if (has_exited(&sum->rows[row]) && !exited++)
			folded = row;
	}
	if (exited <= MAX_EXITED)
		return;
	for (size_t row = folded + 1; row < sum->nr_rows; row++) {
		if (has_exited(&sum->rows[row]))
			table_merge_row(sum, folded, sum, row);
	}
	all = &sum->rows[folded];
	/* So that the processes and names that it took them from are flagged. */
	all->kind = ROW_OVERFLOW;
	all->state = STATE_EXITED;
	all->flags |= FLAG_OVERFLOW;
	all->name = table_intern(sum, FOLDED_NAME);
	all->id = COUNT_NA;
	all->process = COUNT_NA;
	all->pid = ID_NA;
	all->tid = ID_NA;
	table_filter(sum, outlives_fold, &folded);
}

static uint64_t key_of(const struct row *row)
{
	uint64_t key = hash_u64(row->kind, row->id);

	return row->kind == ROW_TASK ? key : hash_text(hash_u64(key, row->cpu), row->name);
}

/* Each interval lists every live task. One that left no final row was dropped or withheld. */
static void flag_vanished(struct table *sum, const struct table *interval)
{
	g_autoptr(GHashTable) listed = table_index(interval, key_of);

	for (struct row *row = sum->rows; row < sum->rows + sum->nr_rows; row++) {
		if (row->state == STATE_LIVE && index_get(listed, key_of(row)) == NO_ROW) {
			row->flags |= FLAG_PARTIAL;
			row->state = STATE_EXITED;
		}
	}
}

static void accumulate(struct table *sum, const struct table *interval)
{
	g_autoptr(GHashTable) known = table_index(sum, key_of);

	for (size_t row = 0; row < interval->nr_rows; row++) {
		const struct row *now = &interval->rows[row];
		size_t own = index_get(known, key_of(now));
		struct row *known_row;

		if (own == NO_ROW) {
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
static bool passes(const struct table *table, size_t index, const void *context)
{
	const struct row *row = &table->rows[index];
	const struct top *top = context;
	uint64_t id;

	if (row->kind == ROW_TOTAL)
		return false;
	if (top->hide_interrupts && (row_kind_is_interrupt(row->kind) || row->kind == ROW_IDLE))
		return false;
	if (!*top->filter || (row->name && strcasestr(row->name, top->filter)))
		return true;
	if (parse_u64(top->filter, &id) && id <= INT32_MAX)
		return row->pid == (int)id || row->tid == (int)id ||
		       (row->kind == ROW_USER && row->id == id);
	return row->kind != ROW_TASK && !row_kind_is_place(row->kind) &&
	       strcasestr(row_kind_names[row->kind], top->filter);
}

static int compare_names(const struct row *a, const struct row *b)
{
	return strcasecmp(a->name ?: row_kind_names[a->kind], b->name ?: row_kind_names[b->kind]);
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

static int compare_rows(const struct table *table, size_t i, size_t j, const void *context)
{
	const struct row *a = &table->rows[i], *b = &table->rows[j];
	const struct top *top = context;
	int column = top->columns[top->sort], order;

	if (column == TOP_COLUMN_ID) {
		order = compare_ids(a, b);
	} else if (column == TOP_COLUMN_NAME) {
		order = compare_names(a, b);
	} else {
		double x = table_get_ratio(table, i, column);
		double y = table_get_ratio(table, j, column);

		/* NA comes last in either direction. */
		if (!isnan(x) != !isnan(y))
			return isnan(x) ? 1 : -1;
		order = COMPARE(y, x);
	}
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
	table_free(top->rows);
	table_free(top->total);
	if (!top->paused)
		g_clear_pointer(&top->held_sum, table_free);
	top->source = top->cumulative ? top->held_sum ?: top->sum : top->latest;
	top->rows = group(top, top->source);
	top->total = table_total(top->source);
	table_filter(top->rows, passes, top);
	table_sort_by(top->rows, compare_rows, top);
}

void top_forget(struct top *top)
{
	g_clear_pointer(&top->latest, table_free);
	g_clear_pointer(&top->sum, table_free);
	g_clear_pointer(&top->held_sum, table_free);
	g_clear_pointer(&top->columns, g_free);
	top->nr_columns = 0;
	top->paused = false;
}

void top_free(struct top *top)
{
	top_forget(top);
	table_free(top->rows);
	table_free(top->total);
}
