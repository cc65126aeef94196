// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "compare/quantity.h"
#include "import/scan.h"
#include "output/sheet.h"

static const char *const modifiers[] = {
	[MODE_USER] = "u", [MODE_KERNEL] = "k", [MODE_BOTH] = "uk"
};

char *quantity_base(const char *column)
{
	const char *colon = strrchr(column, ':'), *suffix = strrchr(column, '_');

	for (enum event_mode mode = MODE_USER; colon && mode <= MODE_BOTH; mode++) {
		if (!strcmp(colon + 1, modifiers[mode]))
			return g_strndup(column, colon + 1 - column);
	}
	if (suffix && (!strcmp(suffix, "_K") || !strcmp(suffix, "_UK")))
		return g_strndup(column, suffix - column);
	return g_strdup(column);
}

char *quantity_name(const char *base, enum event_mode mode)
{
	return ends_with(base, ":") ? g_strdup_printf("%s%s", base, modifiers[mode]) :
				      schema_column_name(base, mode);
}

struct quantity quantity_find(const struct table *table, const char *base)
{
	struct quantity quantity = { table, { NO_COLUMN } };

	for (enum event_mode mode = MODE_USER; mode <= MODE_BOTH; mode++) {
		char *name = quantity_name(base, mode);

		quantity.columns[mode] = table_find_column(table, name);
		free(name);
	}
	return quantity;
}

long double quantity_stored(const struct quantity *quantity, size_t row, enum event_mode mode)
{
	return exact_value(quantity->table, row, quantity->columns[mode]);
}

long double quantity_in(const struct quantity *quantity, size_t row, enum event_mode mode)
{
	long double stored = quantity_stored(quantity, row, mode);

	if (mode != MODE_BOTH || !isnan(stored) ||
	    table_get(quantity->table, row, quantity->columns[MODE_USER]) == COUNT_NA)
		return stored;
	return quantity_stored(quantity, row, MODE_USER) +
	       quantity_stored(quantity, row, MODE_KERNEL);
}

long double quantity_all(const struct quantity *quantity, size_t row)
{
	long double both = quantity_stored(quantity, row, MODE_BOTH);

	return isnan(both) ? add_known(quantity_stored(quantity, row, MODE_USER),
				       quantity_stored(quantity, row, MODE_KERNEL)) :
			     both;
}

long double interrupt_cost(const struct table *table, size_t row, int column)
{
	long double sum = NAN;

	for (int class = 0; column != NO_COLUMN && class < NR_INTERRUPT_CLASSES; class ++)
		sum = add_known(sum, exact_value(table, row,
						 table_find_cost_column(table, column, class)));
	return sum;
}

void table_add_scratch_columns(struct table *table, int end)
{
	char name[NUMBER_SIZE];

	while (table->nr_columns < end)
		table_add_column(table, number_grouped(name, table->nr_columns), COLUMN_COUNT,
				 MERGE_SUM);
}

struct ranked {
	uint64_t first, second;
	size_t row;
};

static int by_counts(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	if (a->first != b->first)
		return COMPARE(b->first, a->first);
	return a->second != b->second ? COMPARE(b->second, a->second) : COMPARE(a->row, b->row);
}

void table_sort_down(struct table *table, int first, int second)
{
	struct ranked *ranks = xcalloc(table->nr_rows, sizeof(*ranks));
	size_t *order = xcalloc(table->nr_rows, sizeof(*order));

	/* One more turns NA into the least of all counts. A first count of 0 is no more than NA. */
	for (size_t row = 0; row < table->nr_rows; row++) {
		uint64_t count = table_get(table, row, first);

		ranks[row] = (struct ranked){ count == COUNT_NA ? 0 : count,
					      table_get(table, row, second) + 1, row };
	}
	qsort(ranks, table->nr_rows, sizeof(*ranks), by_counts);
	for (size_t row = 0; row < table->nr_rows; row++)
		order[row] = ranks[row].row;
	table_select(table, order, table->nr_rows);
	free(order);
	free(ranks);
}
