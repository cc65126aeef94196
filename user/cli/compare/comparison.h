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

enum side { SIDE_EXACT, SIDE_OTHER, NR_SIDES, SIDE_OLD = SIDE_EXACT, SIDE_NEW = SIDE_OTHER };

struct scope {
	struct pairer *pairer;
	const char *label;
	size_t rows[NR_SIDES];
	bool is_sum; /* of the other scopes, and so in no statistic over them */

	/* Of versions. The texts may be NULL. */
	bool is_free; /* no tolerance applies */
	enum row_kind kind;
	const char *workload, *note;
	double weight;
};

struct comparison {
	const struct rules *rules;
	struct output *output;	  /* takes the notes and warnings */
	const char *const *sides; /* their names */
	GStringChunk *texts;
	GPtrArray *pairers;
	GArray *scopes; /* those that have a pair */
	struct summary summary;
	bool warned, failed;
	bool has_gap;	  /* both sides have a workload, and yet it could not be compared */
	bool has_failure; /* a run's command had failed */
	size_t fewest_runs[NR_SIDES]; /* that any workload has */
};

typedef void (*pair_visitor)(const struct pair *pair, void *context);

/* scopes.c */

/* May take tables out of @runs. Sets @comparison->failed after saying why. */
void comparison_init(struct comparison *comparison, const struct rules *rules,
		     struct output *output, struct runs runs[NR_SIDES]);
void comparison_each(const struct comparison *comparison, pair_visitor visit, void *context);
void comparison_free(struct comparison *comparison);

/* parts.c: adds a scope for each row that output->by makes of @runs, which are tables. */
struct pairer *parts_pair(struct comparison *comparison, const char *workload,
			  GPtrArray *const runs[NR_SIDES]);

/* rows.c */

struct row_match {
	struct table *tables[NR_SIDES];
	size_t *partners[NR_SIDES]; /* each row's in the other table, or NO_ROW; to be freed */
	bool across_runs;	    /* tasks were matched by place and name, and not by tid */
	bool of_versions;	    /* so a program may have been renamed */
};

/* What the program did, unlike the buckets that every run has. */
static inline bool row_kind_is_work(enum row_kind kind)
{
	return !row_kind_is_interrupt(kind) && kind != ROW_IDLE && kind != ROW_OVERFLOW;
}

/* Sums the rows that each task of our own run has, in place. */
void fold_intervals(struct table *table);

/* Sums each of @match->tables over time, in place, and fills in the rest. */
void match_rows(struct row_match *match, bool has_tasks);

/* pairer.c: pairs the metrics of two tables' rows. */

/* Whether @column is the least or the most that another had in several runs. */
bool column_is_bound(const struct column *column);
/* The pairer takes over @tables, and @comparison owns the pairer. */
struct pairer *pairer_new(struct comparison *comparison, struct table *tables[NR_SIDES]);
void pairer_free(void *pairer);
/* Returns whether @scope has a pair. */
bool pairer_each(const struct scope *scope, pair_visitor visit, void *context);
/* Appends @scope to the comparison's, if it has a pair. Returns whether it does. */
bool comparison_add(struct comparison *comparison, struct scope scope);
/* The names of the metrics that have been paired so far. */
const GPtrArray *pairer_metrics(const struct pairer *pairer);
/* After the last scope: says which metrics only one side has. */
void pairer_tell_unpaired(const struct pairer *pairer);
/* Says that like is not compared with like, or that something is left out. */
void comparison_warn(struct comparison *comparison, const char *fmt, ...) __printf(2, 3);
/* The same for what goes unchecked, which no gate may pass. */
#define warn_of_gap(comparison, ...) \
	((comparison)->has_gap = true, comparison_warn(comparison, __VA_ARGS__))

#endif
