/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of regions and functions, whether markers or probes counted them. */
#ifndef CLI_COUNT_CODE_H
#define CLI_COUNT_CODE_H

#include <taskpmu/region.h>

#include "table/group.h"

struct code;

/* @table holds the tasks. @means is "markers" or "probes". */
struct code *code_begin(struct table *table, const struct taskpmu_info *set, enum grouping by,
			const char *means);
/* Returns the new row, which is good until code_end(). */
size_t code_add(struct code *code, enum row_kind kind, const char *name,
		const struct taskpmu_region *region);
/* Adds the notes, and frees @code. Returns the number of calls that have not ended. */
uint64_t code_end(struct code *code);

#endif
