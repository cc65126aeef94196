/* SPDX-License-Identifier: GPL-2.0-only */
/* One run's losses in order, and what holds each row back. */
#ifndef CLI_REPORT_RANKING_H
#define CLI_REPORT_RANKING_H

#include "compare/runs.h"
#include "report/losses.h"

struct ranking {
	const struct run *run;
	char *name;	       /* the run's, and its number among those of that name */
	struct table *rows;    /* losses: grouped, summed over time, and ranked */
	struct table *total;   /* one row: the whole run */
	struct table *sources; /* the interrupts, the largest first */
	struct table *history; /* @rows before the sum over time */
	const char *measure;   /* see losses_new() */
	bool by_loss;	       /* and not by size alone */
	unsigned int flags;    /* of the total or of any row */
};

/* With NR_GROUPINGS for @by, ranks the finest rows that @run has. */
struct ranking *ranking_new(const struct run *run, enum grouping by,
			    const struct assumptions *assumptions);
void ranking_free(struct ranking *ranking);
/* Equal for the rows of one task in all intervals, and of one interrupt on all CPUs. */
uint64_t ranking_key(const struct row *row);

/* A column of the whole run, or NAN. */
static inline long double ranking_total(const struct ranking *ranking, int column)
{
	return table_get_exact(ranking->total, 0, column);
}

/* The cause with the most cycles, "none", or NULL if no loss is known. */
const char *losses_bottleneck(const struct table *losses, size_t row);
/* Why that is the bottleneck, and how the row's loss is known. To be freed; may be NULL. */
char *losses_evidence(const struct table *losses, size_t row,
		      const struct assumptions *assumptions);
char *losses_basis(const struct table *losses, size_t row);

#endif
