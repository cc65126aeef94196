/* SPDX-License-Identifier: GPL-2.0-only */
/* Which metrics are compared, and how far they may differ. */
#ifndef CLI_COMPARE_RULES_H
#define CLI_COMPARE_RULES_H

#include "util/util.h"

/* The exit status beside EXIT_SUCCESS and EXIT_USAGE. */
#define EXIT_OUTSIDE 1

struct tolerance {
	char *metric; /* NULL for every metric that has none of its own */
	double percent;
};

/* All zeroes is the default. */
struct rules {
	GSList *tolerances; /* in the order given */
	char **only;	    /* ends with NULL; NULL for all metrics */
	bool full_system, strict;
	/* For diff. A tolerance without a metric is then only for events. */
	bool of_versions;
	bool gates_parts; /* tolerances hold for each process or function, beside the totals */
};

/* Takes the value of @flag, or dies. */
void rules_add_tolerances(struct rules *rules, const char *flag, const char *list);
/* The column that @word names if it is an event, and otherwise @word. To be freed. */
char *rules_metric_of(const char *word);
/* Whether @metric is a counter's count. */
bool rules_is_event(const char *metric);
/* Whether the user's @word stands for @metric. INSTR also stands for INSTR_UK. */
bool rules_word_means(const char *word, const char *metric);
bool rules_include(const struct rules *rules, const char *metric);
/* In percent, or NAN for none. */
double rules_tolerance(const struct rules *rules, const char *metric);
void rules_free(struct rules *rules);

/* In percent of @exact. Infinite if only @exact is zero. */
long double relative_error(long double exact, long double other);
bool is_outside(long double exact, long double other, double tolerance);

#endif
