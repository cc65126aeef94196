/* SPDX-License-Identifier: GPL-2.0-only */
/* One thing that a table may have counted in several modes: INSTR, INSTR_K and INSTR_UK. */
#ifndef CLI_COMPARE_QUANTITY_H
#define CLI_COMPARE_QUANTITY_H

#include "table/table.h"

struct quantity {
	const struct table *table;
	int columns[MODE_BOTH + 1]; /* by mode */
};

/* A column's name without its mode, to be freed: "INSTR", or "sw_incr:" for an event's. */
char *quantity_base(const char *column);
/* The reverse, to be freed. */
char *quantity_name(const char *base, enum event_mode mode);

struct quantity quantity_find(const struct table *table, const char *base);
/* What the column of @mode holds, or NAN. */
long double quantity_stored(const struct quantity *quantity, size_t row, enum event_mode mode);
/* The same, but user and kernel counts add up to MODE_BOTH. */
long double quantity_in(const struct quantity *quantity, size_t row, enum event_mode mode);
/* As much as was counted, in whichever modes. */
long double quantity_all(const struct quantity *quantity, size_t row);
/* What interrupts consumed of @column while they interrupted @row, or NAN. */
long double interrupt_cost(const struct table *table, size_t row, int column);

/* Appends nameless counts to a new table, for the caller's own enum, until it has @end columns. */
void table_add_scratch_columns(struct table *table, int end);
/* Orders rows by the counts in @first, then in @second: the largest first and NA last. */
void table_sort_down(struct table *table, int first, int second);

/* A sum that skips NA, and is NA only if both are. */
static inline long double add_known(long double a, long double b)
{
	return isnan(a) ? b : isnan(b) ? a : a + b;
}

#endif
