/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which row of one file is which of the other. Two tools that watched the same run agree in
 * the tids. In another run tids mean nothing, even where they happen to be equal.
 */
#ifndef CLI_COMPARE_ROWS_H
#define CLI_COMPARE_ROWS_H

#include "table/table.h"

struct row_match {
	struct table *tables[2];
	size_t *partners[2]; /* each row's in the other table, or NO_ROW; to be freed */
	bool across_runs;    /* tasks were matched by place and name, and not by tid */
};

/* Sums each of @match->tables over time, in place, and fills in the rest. */
void match_rows(struct row_match *match, bool has_tasks);

#endif
