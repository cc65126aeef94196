/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of functions, from their files' symbol tables. */
#ifndef CLI_SYMBOLS_H
#define CLI_SYMBOLS_H

#include <taskpmu/region.h>

#include "table/table.h"

struct symbols;

/* Files without symbols are noted in @table, which also holds the names. */
struct symbols *symbols_new(struct table *table);
void symbols_free(struct symbols *symbols);
/* Different functions get different names, so that grouping by name keeps them apart. */
const char *symbols_name(struct symbols *symbols, const struct taskpmu_region *function);
/* @wanted, or its place if that is NULL, or both if it is in the set @taken, which it joins. */
const char *symbols_unique(struct table *table, GHashTable *taken, const char *wanted,
			   const char *path, uint64_t address);

#endif
