// SPDX-License-Identifier: GPL-2.0-only
/* --correct. Whatever leaves a task's row enters another row, so every column keeps its sum. */
#include "count/calibration.h"
#include "table/cost.h"

static const enum row_kind class_kinds[NR_INTERRUPT_CLASSES] = { ROW_IRQ, ROW_SOFTIRQ, ROW_NMI };

static bool is_of_tasks(const struct row *row)
{
	return row->kind == ROW_TASK || row_kind_is_place(row->kind);
}

/* Takes @each for every one of the row's @occurrences, but no more than it has. */
static uint64_t take(struct table *table, size_t row, int column, int occurrences, double each)
{
	uint64_t has = table_get(table, row, column), amount;
	double due = round(each * table_get_ratio(table, row, occurrences));

	if (has == COUNT_NA || isnan(due) || due <= 0)
		return 0;
	amount = due < (double)has ? (uint64_t)due : has;
	table_set(table, row, column, has - amount);
	return amount;
}

/* Returns the sum. @cost is the tasks' column that records it, or NO_COLUMN. */
static uint64_t take_from_tasks(struct table *table, int column, int occurrences, double each,
				int cost)
{
	uint64_t sum = 0;

	for (size_t row = 0; row < table->nr_rows; row++) {
		uint64_t amount;

		if (!is_of_tasks(&table->rows[row]))
			continue;
		amount = take(table, row, column, occurrences, each);
		if (cost != NO_COLUMN)
			table_add(table, row, cost, amount);
		sum += amount;
	}
	return sum;
}

/*
 * For each interrupt row of a class, how many of its calls hit tasks; to be freed. Calls that
 * hit the idle task are known only per CPU and class, and are spread evenly.
 */
static double *calls_on_tasks(const struct table *table, enum interrupt_class which)
{
	int hits = table_find_cost_column(table, COL_INTERRUPTS, which), nr_cpus = 0;
	double *weights = g_new0(double, table->nr_rows);
	g_autofree double *calls = NULL;
	g_autofree double *idle = NULL;

	for (size_t row = 0; row < table->nr_rows; row++)
		nr_cpus = MAX(nr_cpus, table->rows[row].cpu + 1);
	calls = g_new0(double, nr_cpus);
	idle = g_new0(double, nr_cpus);
	for (size_t row = 0; row < table->nr_rows; row++) {
		int cpu = table->rows[row].cpu;

		if (cpu != ID_NA && table->rows[row].kind == class_kinds[which]) {
			weights[row] = table_get_ratio(table, row, COL_INTERRUPTS);
			calls[cpu] += weights[row];
		} else if (cpu != ID_NA && table->rows[row].kind == ROW_IDLE) {
			idle[cpu] = table_get_ratio(table, row, hits);
		}
	}
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (weights[row])
			weights[row] *= fmax(0, 1 - idle[table->rows[row].cpu] /
								calls[table->rows[row].cpu]);
	}
	return weights;
}

/* Shares out @amount in proportion to the calls. Returns what no row could take. */
static uint64_t give(struct table *table, int column, enum interrupt_class which, uint64_t amount)
{
	g_autofree double *weights = calls_on_tasks(table, which);
	double total = 0, passed = 0;
	uint64_t given = 0;

	for (size_t row = 0; row < table->nr_rows; row++)
		total += weights[row];
	for (size_t row = 0; row < table->nr_rows; row++) {
		uint64_t due;

		if (!weights[row])
			continue;
		passed += weights[row];
		due = passed < total ? (uint64_t)(passed / total * (double)amount) : amount;
		table_add(table, row, column, due - given);
		given = due;
	}
	return amount - given;
}

/*
 * A row for what has no interrupt row to go to: preemptions, page faults, and an
 * ordinary user's interrupts.
 */
static void give_to_named(struct table *table, size_t *row, const char *name, int column,
			  uint64_t amount)
{
	if (!amount)
		return;
	if (*row == NO_ROW) {
		*row = table_add_row(table, ROW_IRQ, name);
		table_set(table, *row, COL_TIME_NS, 0);
		for (int each = 0; each < table->nr_columns; each++) {
			if (table->columns[each].event)
				table_set(table, *row, each, 0);
		}
	}
	table_add(table, *row, column, amount);
}

struct named_rows {
	size_t interrupts, preemptions, faults;
};

static void correct_column(struct table *table, int column, const struct leak *leak, bool user_only,
			   struct named_rows *named)
{
	/* An NMI enters by other code, which is not measured, but overcounts like any interrupt. */
	const double each[NR_INTERRUPT_CLASSES] = { leak->hard, leak->soft,
						    user_only ? leak->hard : 0 };
	int user_hits = user_only ? table_find_column(table, USER_HITS_COLUMN) : NO_COLUMN;

	for (int i = 0; i < NR_INTERRUPT_CLASSES; i++) {
		int hits = i == CLASS_HARD && user_hits != NO_COLUMN ?
				   user_hits :
				   table_find_cost_column(table, COL_INTERRUPTS, i);
		uint64_t amount = take_from_tasks(table, column, hits, each[i],
						  table_find_cost_column(table, column, i));

		give_to_named(table, &named->interrupts, "interrupts", column,
			      give(table, column, i, amount));
	}
	give_to_named(table, &named->preemptions, "preemptions", column,
		      take_from_tasks(table, column, table_find_column(table, PREEMPTIONS_COLUMN),
				      leak->preemption,
				      table_find_cost_column(table, column, CLASS_HARD)));
	give_to_named(table, &named->faults, "page faults", column,
		      take_from_tasks(table, column, COL_FAULTS, leak->fault, NO_COLUMN));
}

void calibration_apply(const struct calibration *calibration, const struct taskpmu_info *set,
		       struct table *table)
{
	struct named_rows named = { NO_ROW, NO_ROW, NO_ROW };

	correct_column(table, COL_TIME_NS, &calibration->time, false, &named);
	for (uint32_t i = 0; i < set->nr_events; i++) {
		const struct leak *leak = &calibration->events[set->index[i]];

		correct_column(table, table_find_column(table, set->events[i].column), leak,
			       set->events[i].modes == TASKPMU_COUNT_USER, &named);
		if (leak->fault > 0 && set->nr_cpus)
			table_note(table,
				   "page faults are not counted with -C, so their overcount stays");
	}
	if (isnan(calibration->time.preemption))
		table_note(
			table,
			"the calibration has no figure for preemptions, so their cost stays; 'taskpmu calibrate' renews it");
	for (struct row *row = table->rows; row < table->rows + table->nr_rows; row++) {
		if (is_of_tasks(row) || row_kind_is_interrupt(row->kind))
			row->flags |= FLAG_CORRECTED;
	}
}
