/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_COMPARE_H
#define CLI_COMPARE_H

#include "compare/runs.h"
#include "output/document.h"
#include "table/group.h"

/* The exit status beside EXIT_SUCCESS and EXIT_USAGE. */
#define EXIT_OUTSIDE 1

/* The columns that every comparison's CSV starts with. */
#define DIFFERENCE_COLUMNS(scope, metric, other, note)                                      \
	{ "SCOPE", scope }, { "METRIC", metric }, { "EXACT", "EXACT" }, { "OTHER", other }, \
		{ "DIFF", "DIFF" }, { "DIFF_PCT", "ERROR" },                                \
	{                                                                                   \
		"NOTE", note                                                                \
	}

/* rules.c */

struct tolerance {
	char *metric; /* NULL for every metric that has none of its own */
	double percent;
};

/* All zeroes is the default. */
struct rules {
	struct tolerance *tolerances;
	size_t nr_tolerances, capacity;
	char **only; /* ends with NULL; NULL for all metrics */
	bool full_system, strict;
};

/* Takes the value of --tolerance, or dies. */
void rules_add_tolerance(struct rules *rules, const char *text);
/* Whether the user's @word stands for @metric. INSTR also stands for INSTR_UK. */
bool rules_word_means(const char *word, const char *metric);
bool rules_include(const struct rules *rules, const char *metric);
/* In percent, or NAN for none. */
double rules_tolerance(const struct rules *rules, const char *metric);
void rules_free(struct rules *rules);

/* In percent of @exact. Infinite if only @exact is zero. */
long double relative_error(long double exact, long double other);
bool is_outside(long double exact, long double other, double tolerance);
/* EXACT, OTHER, DIFF and DIFF_PCT. */
void listing_difference(struct listing *sheet, long double exact, long double other, bool is_count);

/* One metric of one workload or row, on both sides. */
struct pair {
	const char *scope, *metric, *note; /* in the comparison's pool */
	long double exact, other;
	bool is_count;
	bool is_sum; /* of the other scopes, and so in no statistic over them */
};

struct comparison {
	const struct rules *rules;
	struct output *document;
	struct table *pool;
	struct pair *pairs; /* a scope's are adjacent */
	size_t nr_pairs, capacity, nr_scopes;
	bool warned, failed;
	bool has_gap; /* both sides have a workload, and yet it could not be compared */
};

/* metrics.c: pairs the metrics of two tables' rows. */

struct pairer;

struct pairer *pairer_new(struct comparison *comparison, const struct table *exact,
			  const struct table *other);
void pairer_add(struct pairer *pairer, const char *scope, size_t exact_row, size_t other_row);
void pairer_free(struct pairer *pairer);
/* Says that like is not compared with like, or that something is left out. */
void comparison_warn(struct comparison *comparison, const char *fmt, ...) __printf(2, 3);

/* The same for a workload that goes unchecked, which no gate may pass. */
#define comparison_gap(comparison, ...) \
	((comparison)->has_gap = true, comparison_warn(comparison, __VA_ARGS__))

/* rows.c */

/* Two runs' rows, grouped and summed over time. */
struct row_match {
	struct table *tables[2];
	size_t *partners[2]; /* each row's in the other table, or NO_ROW */
	bool across_runs;    /* tasks were matched by place and name, and not by tid */
};

void row_match_init(struct row_match *match, const struct table *exact, const struct table *other,
		    enum grouping by);
void row_match_free(struct row_match *match);

/* scopes.c: pairs workloads, or the rows of one. Sets @comparison->failed after saying why. */
void comparison_fill(struct comparison *comparison, const struct runs *exact,
		     const struct runs *other);

/* print.c: returns how many values are outside their tolerance. */
size_t comparison_show(const struct comparison *comparison);

/* sample.c: runs @command once for each period. Returns the exit status, or dies. */
int compare_samples(struct output *document, const struct rules *rules, const char *periods,
		    const char *event, char **command);

#endif
