/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing rows, and their order. These work in place, and equal rows keep their order. */
#ifndef CLI_TABLE_ORDER_H
#define CLI_TABLE_ORDER_H

#include "table/table.h"

typedef bool (*row_test)(const struct table *table, size_t row, const void *arg);
typedef int (*row_order)(const struct table *table, size_t a, size_t b, const void *arg);

void table_filter(struct table *table, row_test stays, const void *arg);
void table_sort_by(struct table *table, row_order compare, const void *arg);
/* Within each interval, tasks by serial, then overflow, interrupts and idle, each by ID and CPU. */
void table_sort(struct table *table);
/* By the counts in @first, then in @second: the largest first and NA last. */
void table_sort_down(struct table *table, int first, int second);

#endif
