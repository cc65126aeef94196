/* SPDX-License-Identifier: GPL-2.0-only */
/* The diff command: a comparison of two versions, in which only a rise can fail. */
#ifndef CLI_COMPARE_DIFF_H
#define CLI_COMPARE_DIFF_H

#include "compare/comparison.h"
#include "count/count.h"

struct diff {
	const char *operands[NR_SIDES]; /* each a path or a command line */
	const char *tags[NR_SIDES];	/* KEY=VALUE, which chooses a side's runs; or NULL */
	struct rules rules;
	struct runs_options loading;
	struct count_options counting;
	struct output output;
};

/* diff.c: returns the exit status. */
int diff_run(struct diff *diff);

/* changes.c: judges and writes @comparison of the sides with @titles. Returns the exit status. */
int changes_show(struct comparison *comparison, char *const titles[NR_SIDES]);

/* turns.c */

/* Whether @operand is to be run, and not read. Dies if it can be neither. */
bool turns_is_command(const char *operand);
/* Runs the @lines that are not NULL in turn, and adds to their @runs. False after saying why. */
bool turns_run(const struct diff *diff, const char *const lines[NR_SIDES],
	       struct runs runs[NR_SIDES]);

#endif
