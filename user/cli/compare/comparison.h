/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The engine: two sets of runs, compared scope by scope. A scope is a workload, or a row of one.
 *
 * A comparison holds only which rows belong together. Their pairs of values are worked out
 * again for each reader, so that memory does not grow with the number of metrics.
 */
#ifndef CLI_COMPARE_COMPARISON_H
#define CLI_COMPARE_COMPARISON_H

#include "compare/runs.h"
#include "compare/summary.h"
#include "output/document.h"

enum side { SIDE_EXACT, SIDE_OTHER, NR_SIDES };

struct scope {
	struct pairer *pairer;
	const char *label;
	size_t rows[NR_SIDES];
	bool is_sum; /* of the other scopes, and so in no statistic over them */
};

struct comparison {
	const struct rules *rules;
	struct output *output; /* takes the notes and warnings */
	GStringChunk *texts;
	GPtrArray *pairers;
	GArray *scopes; /* those that have a pair */
	struct summary summary;
	bool warned, failed;
	bool has_gap; /* both sides have a workload, and yet it could not be compared */
};

typedef void (*pair_visitor)(const struct pair *pair, void *context);

/* scopes.c */

/* May take tables out of @runs. Sets @comparison->failed after saying why. */
void comparison_init(struct comparison *comparison, const struct rules *rules,
		     struct output *output, struct runs runs[NR_SIDES]);
void comparison_each(const struct comparison *comparison, pair_visitor visit, void *context);
void comparison_free(struct comparison *comparison);

/* rows.c */

struct row_match {
	struct table *tables[NR_SIDES];
	size_t *partners[NR_SIDES]; /* each row's in the other table, or NO_ROW; to be freed */
	bool across_runs;	    /* tasks were matched by place and name, and not by tid */
};

/* Sums each of @match->tables over time, in place, and fills in the rest. */
void match_rows(struct row_match *match, bool has_tasks);

/* pairer.c: pairs the metrics of two tables' rows. */

extern const char *const side_names[NR_SIDES];

/* The pairer takes over @tables, and @comparison owns the pairer. */
struct pairer *pairer_new(struct comparison *comparison, struct table *tables[NR_SIDES]);
void pairer_free(void *pairer);
/* Returns whether @scope has a pair. */
bool pairer_each(const struct scope *scope, pair_visitor visit, void *context);
/* The names of the metrics that have been paired so far. */
const GPtrArray *pairer_metrics(const struct pairer *pairer);
/* After the last scope: says which metrics only one side has. */
void pairer_tell_unpaired(const struct pairer *pairer);
/* Says that like is not compared with like, or that something is left out. */
void comparison_warn(struct comparison *comparison, const char *fmt, ...) __printf(2, 3);

#endif
