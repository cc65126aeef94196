/* SPDX-License-Identifier: GPL-2.0-only */
/* What interrupts cost the tasks that they hit. */
#ifndef CLI_TABLE_COST_H
#define CLI_TABLE_COST_H

#include "table/table.h"

enum interrupt_class { CLASS_HARD, CLASS_SOFT, CLASS_NMI, NR_INTERRUPT_CLASSES };

/*
 * What interrupts of one class consumed of @column while they interrupted a task: the
 * detail column INSTR_K_IN_IRQ, _IN_SOFTIRQ or _IN_NMI. For COL_INTERRUPTS, their number.
 */
int table_add_cost_column(struct table *table, int column, enum interrupt_class class);
int table_find_cost_column(const struct table *table, int column, enum interrupt_class class);
/* The sum over the classes for one row, or NAN. */
long double table_get_cost(const struct table *table, size_t row, int column);

#endif
