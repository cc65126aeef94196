// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "table/quantity.h"

char *quantity_base(const char *column)
{
	const char *colon = strrchr(column, ':'), *suffix = strrchr(column, '_');

	for (enum event_mode mode = MODE_USER; colon && mode <= MODE_BOTH; mode++) {
		if (!strcmp(colon + 1, mode_modifier(mode)))
			return g_strndup(column, colon + 1 - column);
	}
	for (enum event_mode mode = MODE_KERNEL; suffix && mode <= MODE_BOTH; mode++) {
		if (!strcmp(suffix, mode_suffix(mode)))
			return g_strndup(column, suffix - column);
	}
	return g_strdup(column);
}

char *quantity_title(const char *base)
{
	return g_strndup(base, strlen(base) - g_str_has_suffix(base, ":"));
}

char *quantity_name(const char *base, enum event_mode mode)
{
	return g_strconcat(base,
			   g_str_has_suffix(base, ":") ? mode_modifier(mode) : mode_suffix(mode),
			   NULL);
}

struct quantity quantity_find(const struct table *table, const char *base)
{
	struct quantity quantity = { table, { NO_COLUMN } };

	for (enum event_mode mode = MODE_USER; mode <= MODE_BOTH; mode++) {
		g_autofree char *name = quantity_name(base, mode);

		quantity.columns[mode] = table_find_column(table, name);
	}
	return quantity;
}

long double quantity_stored(const struct quantity *quantity, size_t row, enum event_mode mode)
{
	return table_get_exact(quantity->table, row, quantity->columns[mode]);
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

bool table_counts_user_only(const struct table *table)
{
	unsigned int modes = 0;

	for (int column = 0; column < table->nr_columns; column++)
		modes |= table->columns[column].event ? table->columns[column].mode : 0;
	return modes == MODE_USER;
}

/* The column of a schema key in @mode, or NO_COLUMN. */
static int find_key(const struct table *table, int key, enum event_mode mode)
{
	g_autofree char *name = schema_column_name(schema_columns[key].name, mode);

	return table_find_column(table, name);
}

static double mode_ipc(const struct table *table, size_t row, const void *arg)
{
	enum event_mode mode = GPOINTER_TO_INT(arg);

	return ratio_of(table_get_ratio(table, row, find_key(table, COL_INSTR, mode)),
			table_get_ratio(table, row, find_key(table, COL_CYCLES, mode)));
}

static bool is_counted(const struct table *table, int key, enum event_mode mode)
{
	int column = find_key(table, key, mode);

	return column != NO_COLUMN &&
	       (table->columns[column].event || table_column_has_values(table, column));
}

static bool counts_ipc(const struct table *table, enum event_mode mode)
{
	return is_counted(table, COL_INSTR, mode) && is_counted(table, COL_CYCLES, mode);
}

/* The default events have no IPC_K. */
static bool has_ipc(const struct table *table, enum event_mode mode)
{
	return counts_ipc(table, mode) && !(mode == MODE_KERNEL && counts_ipc(table, MODE_USER));
}

bool table_has_mode_ipcs(const struct table *table)
{
	return has_ipc(table, MODE_KERNEL) || has_ipc(table, MODE_BOTH);
}

void table_add_mode_ipcs(struct table *table)
{
	for (enum event_mode mode = MODE_KERNEL; mode <= MODE_BOTH; mode++) {
		g_autofree char *name = schema_column_name(schema_columns[COL_IPC].name, mode);

		if (has_ipc(table, mode))
			table_add_derived(table, name, mode_ipc, GINT_TO_POINTER(mode));
	}
}
