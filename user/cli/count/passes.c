// SPDX-License-Identifier: GPL-2.0-only
/*
 * One table from those of several passes. A command's runs are joined row by row. Other tasks
 * do not repeat their work, so each window keeps rows of its own.
 */
#include "count/session.h"
#include "table/index.h"
#include "table/match.h"

#define DRIFT_COLUMN "INSTR_DRIFT"

/* Copies the counted cells of a row. @columns says where each goes, if anywhere. */
static void copy_cells(struct table *table, size_t row, const struct table *from, size_t from_row,
		       const int *columns)
{
	for (int column = 0; column < from->nr_columns; column++) {
		if (columns[column] != NO_COLUMN && !from->columns[column].formula)
			table_copy_cell(table, row, columns[column], from, from_row, column);
	}
}

/* Gives @table the columns of @from, and returns where each is; to be freed. */
static int *absorb(struct table *table, const struct table *from)
{
	int *columns = g_new(int, from->nr_columns);

	table_absorb(table, from);
	for (int column = 0; column < from->nr_columns; column++)
		columns[column] = table_find_column(table, from->columns[column].name);
	return columns;
}

/* The same, but NO_COLUMN for those that @table has filled already. */
static int *absorb_new(struct table *table, const struct table *from)
{
	int *columns = absorb(table, from);

	for (int column = 0; column < from->nr_columns; column++) {
		if (table_column_has_values(table, columns[column]))
			columns[column] = NO_COLUMN;
	}
	return columns;
}

/* The least and most instructions that a row had in a pass. */
struct work {
	uint64_t least, most;
	size_t passes;
};

struct join {
	struct table *table;
	const char *instructions;
	struct work *work; /* of each row */
};

static void add_work(struct join *join, size_t row, const struct table *pass, size_t pass_row)
{
	int column = join->instructions ? table_find_column(pass, join->instructions) : NO_COLUMN;
	uint64_t done = table_get(pass, pass_row, column);
	struct work *work = &join->work[row];

	if (!work->passes++ || done < work->least)
		work->least = done;
	if (done > work->most)
		work->most = done;
}

/* A task that only @pass had goes under the rows that stand for its parent and process. */
static uint64_t translate(GHashTable *serials, const struct table *table, uint64_t serial)
{
	size_t row = index_get(serials, serial);

	return row == NO_ROW ? serial : table->rows[row].id;
}

static void join_pass(struct join *join, const struct table *pass)
{
	struct table *table = join->table;
	g_autofree size_t *matches = table_match(table, pass);
	g_autofree int *fresh = absorb_new(table, pass);
	g_autofree int *all = absorb(table, pass);
	g_autoptr(GHashTable) serials = index_new();

	for (size_t i = 0; i < pass->nr_rows; i++) {
		const struct row *from = &pass->rows[i];
		size_t row = matches[i];

		if (row == NO_ROW) {
			row = table_add_row_like(table, from);
			table->rows[row].parent = translate(serials, table, from->parent);
			table->rows[row].process = translate(serials, table, from->process);
		}
		copy_cells(table, row, pass, i,
			   matches[i] == NO_ROW && !row_kind_is_interrupt(from->kind) ? all :
											fresh);
		table->rows[row].flags |= from->flags;
		add_work(join, row, pass, i);
		if (from->kind == ROW_TASK)
			index_put(serials, from->id, row);
	}
}

/* Interrupts never repeat. One that a pass lacks did not come then, and so counted nothing. */
static void complete_interrupt(struct table *table, size_t row)
{
	table->rows[row].flags |= FLAG_WINDOW;
	for (int column = 0; column < table->nr_columns; column++) {
		if (table->columns[column].event || column == COL_TIME_NS ||
		    column == COL_INTERRUPTS)
			table_add(table, row, column, 0);
	}
}

static void flag_drift(const struct join *join, size_t nr_passes)
{
	struct table *table = join->table;
	int column = table_add_column(table, DRIFT_COLUMN, COLUMN_COUNT, MERGE_SUM);
	char number[NUMBER_SIZE];
	uint64_t largest = 0;

	for (size_t row = 0; row < table->nr_rows; row++) {
		const struct work *work = &join->work[row];
		bool everywhere = work->passes == nr_passes;
		uint64_t drift = work->most - (everywhere ? work->least : 0);

		if (row_kind_is_interrupt(table->rows[row].kind)) {
			complete_interrupt(table, row);
			continue;
		}
		if (!everywhere)
			table->rows[row].flags |= FLAG_DRIFT | FLAG_PARTIAL;
		if (work->most == COUNT_NA)
			continue;
		if (drift)
			table->rows[row].flags |= FLAG_DRIFT;
		table_set(table, row, column, drift);
		largest = MAX(drift, largest);
	}
	if (!join->instructions)
		table_note(table, "this CPU cannot count instructions, so drift was not measured");
	else if (largest)
		table_note(table, "a task's instructions differ by up to %s between passes (%s)",
			   number_grouped(number, largest), DRIFT_COLUMN);
}

static void join_runs(struct table *table, struct table *const *passes, size_t count,
		      const struct plan *plan)
{
	struct join join = { table, plan->instructions };
	size_t most_rows = 0;

	for (size_t i = 0; i < count; i++)
		most_rows += passes[i]->nr_rows;
	join.work = g_new0(struct work, most_rows);
	for (size_t i = 0; i < count; i++)
		join_pass(&join, passes[i]);
	flag_drift(&join, count);
	g_free(join.work);
	table_sort(table);
	selection_apply(plan->selection, table);
}

static void list_windows(struct table *table, struct table *const *windows, size_t count,
			 const struct plan *plan)
{
	int key;

	for (size_t i = 0; i < count; i++) {
		g_autofree int *columns = absorb(table, windows[i]);

		for (size_t from = 0; from < windows[i]->nr_rows; from++)
			copy_cells(table, table_add_row_like(table, &windows[i]->rows[from]),
				   windows[i], from, columns);
	}
	selection_apply(plan->selection, table);
	key = table_add_column(table, WINDOW_COLUMN, COLUMN_COUNT, MERGE_KEY);
	for (size_t i = 0, row = 0; i < count; i++) {
		for (size_t end = row + windows[i]->nr_rows; row < end; row++) {
			table_set(table, row, key, i + 1);
			table->rows[row].flags |= FLAG_WINDOW;
		}
	}
}

/* One row. Each ratio comes from a window that has all of its events. */
static void total_windows(struct table *table, struct table *const *windows, size_t count,
			  const struct plan *plan)
{
	size_t row = table_add_row(table, ROW_TOTAL, NULL);

	for (size_t i = 0; i < count; i++) {
		g_autoptr(table_t) total = table_total(windows[i]);
		g_autofree int *columns = NULL;

		selection_apply(plan->selection, total);
		columns = absorb_new(table, total);
		copy_cells(table, row, total, 0, columns);
		table->rows[row].flags |= total->rows[0].flags | FLAG_WINDOW;
		for (int column = 0; column < total->nr_columns; column++) {
			if (total->columns[column].formula && !table_is_na(total, 0, column))
				table_set_ratio(table, row,
						table_find_column(table,
								  total->columns[column].name),
						table_get_ratio(total, 0, column));
		}
	}
}

struct table *passes_join(const struct plan *plan, struct table *const *passes, size_t count,
			  enum grouping by)
{
	struct table *table = table_new();

	table_copy_meta(table, passes[0]);
	table->meta.passes = count;
	if (table->meta.scope == SCOPE_COMMAND)
		join_runs(table, passes, count, plan);
	else if (by == BY_TOTAL && passes[0]->nr_rows)
		total_windows(table, passes, count, plan);
	else
		list_windows(table, passes, count, plan);
	plan_annotate(plan, table);
	if (count < plan->nr_groups)
		table_note(table, "only %zu of %zu passes ran, and the others' events are missing",
			   count, plan->nr_groups);
	for (size_t i = 1; i < count; i++) {
		int status = passes[i]->meta.exit_status;

		if (status != passes[0]->meta.exit_status)
			table_note(table, "pass %zu ended with status %d, and pass 1 with %d",
				   i + 1, status, passes[0]->meta.exit_status);
		if (!table->meta.exit_status)
			table->meta.exit_status = status;
	}
	if (table->meta.exit_status > 0)
		table_flag_rows(table, FLAG_FAILED);
	return table;
}
