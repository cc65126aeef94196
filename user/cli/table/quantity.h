/* SPDX-License-Identifier: GPL-2.0-only */
/* One thing that a table may have counted in several modes: INSTR, INSTR_K and INSTR_UK. */
#ifndef CLI_TABLE_QUANTITY_H
#define CLI_TABLE_QUANTITY_H

#include "table/table.h"

struct quantity {
	const struct table *table;
	int columns[MODE_BOTH + 1]; /* by mode */
};

/* A column's name without its mode, to be freed: "INSTR", or "sw_incr:" for an event's. */
char *quantity_base(const char *column);
/* The same for people, without the colon. */
char *quantity_title(const char *base);
/* The column's name again, to be freed. */
char *quantity_name(const char *base, enum event_mode mode);

struct quantity quantity_find(const struct table *table, const char *base);
/* What the column of @mode holds, or NAN. */
long double quantity_stored(const struct quantity *quantity, size_t row, enum event_mode mode);
/* The same, but user and kernel counts add up to MODE_BOTH. */
long double quantity_in(const struct quantity *quantity, size_t row, enum event_mode mode);
/* As much as was counted, in whichever modes. */
long double quantity_all(const struct quantity *quantity, size_t row);

/* Whether there are events, and all leave out the kernel. */
bool table_counts_user_only(const struct table *table);
/* Adds IPC_UK if the table has its events, and IPC_K if it has those and none for IPC. */
void table_add_mode_ipcs(struct table *table);
bool table_has_mode_ipcs(const struct table *table);

#endif
