/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_TABLE_MATCH_H
#define CLI_TABLE_MATCH_H

#include "table/table.h"

/*
 * A number for each row, to be freed. It is equal in two runs for the n-th child with one name
 * of matching parents, so that a task which only one run has displaces none of another name.
 */
uint64_t *table_named_places(const struct table *table);

/*
 * For each row of @other, the row of @base that is the same thing in another run,
 * or NO_ROW; to be freed. A command's tasks match by their place in the fork tree: the
 * n-th child of matching parents. Other rows match by kind, ID, name and CPU.
 */
size_t *table_match(const struct table *base, const struct table *other);
/* A number for each row, equal where rows match; to be freed. */
uint64_t *table_fingerprints(const struct table *table);

#endif
