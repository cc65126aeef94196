// SPDX-License-Identifier: GPL-2.0-only
#include "table/cost.h"

static char *cost_name(const struct table *table, int column, enum interrupt_class class)
{
	static const char *const suffixes[NR_INTERRUPT_CLASSES] = { "IRQ", "SOFTIRQ", "NMI" };

	return g_strdup_printf("%s_IN_%s", table->columns[column].name, suffixes[class]);
}

int table_add_cost_column(struct table *table, int column, enum interrupt_class class)
{
	g_autofree char *name = cost_name(table, column, class);
	int cost = table_add_column(table, name, COLUMN_COUNT, MERGE_SUM);

	table->columns[cost].detail = true;
	return cost;
}

int table_find_cost_column(const struct table *table, int column, enum interrupt_class class)
{
	g_autofree char *name = cost_name(table, column, class);

	return table_find_column(table, name);
}

long double table_get_cost(const struct table *table, size_t row, int column)
{
	long double sum = NAN;

	for (int i = 0; column != NO_COLUMN && i < NR_INTERRUPT_CLASSES; i++) {
		int cost = table_find_cost_column(table, column, i);

		sum = add_known(sum, table_get_exact(table, row, cost));
	}
	return sum;
}
