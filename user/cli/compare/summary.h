/* SPDX-License-Identifier: GPL-2.0-only */
/* What the pairs of a comparison add up to, gathered one pair at a time. */
#ifndef CLI_COMPARE_SUMMARY_H
#define CLI_COMPARE_SUMMARY_H

#include <math.h>

#include "compare/rules.h"

/* One metric of one scope, on both sides. Its texts last as long as the comparison. */
struct pair {
	long double exact, other;
	long double lows[2], highs[2]; /* of versions: over each side's runs, or NAN for one run */
	const char *scope, *metric, *note;
	double tolerance; /* in percent, or NAN */
	unsigned int flags;
	bool is_count;
	bool is_sum;	  /* see struct scope */
	bool is_doubtful; /* a side is not exact, or the sides count different things */
};

/* One metric over all scopes. Sums of deviations are updated as in Welford's method. */
struct statistic {
	struct pair worst;
	size_t count, nr_finite;
	long double error_sum, exact_mean, other_mean, exact_squares, other_squares, products;
};

struct summary {
	GArray *statistics; /* in the order in which their metrics appear */
	GHashTable *index;
	size_t nr_pairs, nr_checked, nr_outside;
	unsigned int flags;
};

void summary_init(struct summary *summary);
void summary_add(const struct pair *pair, void *summary);
void summary_free(struct summary *summary);
/* The place of @pair's metric in the statistics, or NO_ROW. */
size_t summary_find(const struct summary *summary, const struct pair *pair);

long double statistic_mean_error(const struct statistic *statistic);
long double statistic_correlation(const struct statistic *statistic);

static inline long double pair_error(const struct pair *pair)
{
	return relative_error(pair->exact, pair->other);
}

static inline bool pair_is_outside(const struct pair *pair)
{
	return !isnan(pair->tolerance) && is_outside(pair->exact, pair->other, pair->tolerance);
}

#endif
