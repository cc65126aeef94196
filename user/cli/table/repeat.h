/* SPDX-License-Identifier: GPL-2.0-only */
/* The summary of repeated runs. */
#ifndef CLI_REPEAT_H
#define CLI_REPEAT_H

#include "table/group.h"

/* Medians over @count grouped runs, with _MIN and _MAX columns and RUNS. */
struct table *table_summarize(struct table *const *runs, size_t count);
/* The same for runs that are still to be grouped. */
struct table *table_summarize_by(struct table *const *runs, size_t count, enum grouping by);
/* @column's _MIN or _MAX column, for MERGE_MIN or MERGE_MAX. */
int table_find_bound_column(const struct table *table, int column, enum column_merge bound);
/* Whether a count was the same in every run. */
bool table_is_steady(const struct table *summary, size_t row, int column);

#endif
