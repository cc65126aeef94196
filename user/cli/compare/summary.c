// SPDX-License-Identifier: GPL-2.0-only
#include "compare/summary.h"
#include "table/index.h"

void summary_init(struct summary *summary)
{
	*summary = (struct summary){ g_array_new(false, false, sizeof(struct statistic)),
				     index_new() };
}

void summary_free(struct summary *summary)
{
	g_array_unref(summary->statistics);
	g_hash_table_unref(summary->index);
}

size_t summary_find(const struct summary *summary, const struct pair *pair)
{
	return index_get(summary->index, (uintptr_t)pair->metric);
}

static void statistic_add(struct statistic *own, const struct pair *pair)
{
	long double error = fabsl(pair_error(pair));
	long double exact_step = pair->exact - own->exact_mean;
	long double other_step = pair->other - own->other_mean;

	if (error > fabsl(pair_error(&own->worst)))
		own->worst = *pair;
	if (isfinite(error)) {
		own->error_sum += error;
		own->nr_finite++;
	}
	own->count++;
	own->exact_mean += exact_step / own->count;
	own->other_mean += other_step / own->count;
	own->exact_squares += exact_step * (pair->exact - own->exact_mean);
	own->other_squares += other_step * (pair->other - own->other_mean);
	own->products += exact_step * (pair->other - own->other_mean);
}

void summary_add(const struct pair *pair, void *context)
{
	struct summary *summary = context;

	summary->nr_pairs++;
	summary->nr_checked += !isnan(pair->tolerance);
	summary->nr_outside += pair_is_outside(pair);
	summary->flags |= pair->flags;
	if (pair->is_sum)
		return;
	if (summary_find(summary, pair) == NO_ROW) {
		index_put(summary->index, (uintptr_t)pair->metric, summary->statistics->len);
		g_array_append_vals(summary->statistics, &(struct statistic){ *pair }, 1);
	}
	statistic_add(&g_array_index(summary->statistics, struct statistic,
				     summary_find(summary, pair)),
		      pair);
}

long double statistic_mean_error(const struct statistic *own)
{
	return own->error_sum / own->nr_finite;
}

long double statistic_correlation(const struct statistic *own)
{
	/* Two points always lie on a line. */
	if (own->count < 3)
		return NAN;
	return own->products / sqrtl(own->exact_squares * own->other_squares);
}
