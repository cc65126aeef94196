/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_TABLE_MATCH_H
#define CLI_TABLE_MATCH_H

#include "table/table.h"

/*
 * A number for each row, to be freed. It is equal in two runs for the n-th child with one name
 * of matching parents, so that a task which only one run has displaces none of another name.
 */
uint64_t *table_named_places(const struct table *table);

#endif
