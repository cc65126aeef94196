/* SPDX-License-Identifier: GPL-2.0-only */
/* How differences are shown. */
#ifndef CLI_COMPARE_PRINT_H
#define CLI_COMPARE_PRINT_H

#include "compare/comparison.h"
#include "output/listing.h"

/* The columns that every comparison's CSV starts with. */
#define DIFFERENCE_COLUMNS(scope, metric, other, note)                                      \
	{ "SCOPE", scope }, { "METRIC", metric }, { "EXACT", "EXACT" }, { "OTHER", other }, \
		{ "DIFF", "DIFF" }, { "DIFF_PCT", "ERROR" },                                \
	{                                                                                   \
		"NOTE", note                                                                \
	}

/* EXACT, OTHER, DIFF and DIFF_PCT. */
void list_difference(struct listing *listing, long double exact, long double other, bool is_count);
void comparison_show(const struct comparison *comparison);

#endif
