// SPDX-License-Identifier: GPL-2.0-only
/* A comparison's values, their summary over a suite, and the verdict. */
#include <string.h>

#include "compare/print.h"
#include "output/chart.h"

/* People see up to ALL_SHOWN pairs whole. Of more, they see the LARGEST_SHOWN that matter most. */
#define ALL_SHOWN     200
#define LARGEST_SHOWN 30

static const struct listing_column pair_columns[] = {
	DIFFERENCE_COLUMNS("SCOPE", "METRIC", "OTHER", "NOTE"),
};

static const struct listing_column total_columns[] = {
	DIFFERENCE_COLUMNS(NULL, "METRIC", "OTHER", "NOTE"),
};

static const struct listing_column summary_columns[] = {
	{ .title = "METRIC" },	    { .title = "PAIRS" }, { .title = "MEAN |ERROR|" },
	{ .title = "CORRELATION" }, { .title = "WORST" }, { .title = "IN" },
};

void list_difference(struct listing *listing, long double exact, long double other, bool is_count)
{
	listing_number(listing, is_count ? STYLE_COUNT : STYLE_RATIO, exact);
	listing_number(listing, is_count ? STYLE_COUNT : STYLE_RATIO, other);
	listing_number(listing, is_count ? STYLE_COUNT_CHANGE : STYLE_RATIO_CHANGE, other - exact);
	listing_number(listing, STYLE_PERCENT_CHANGE, relative_error(exact, other));
}

static void list_pair(const struct pair *pair, void *listing)
{
	g_autofree char *note = NULL;

	if (!listing_row(listing))
		return;
	if (pair_is_outside(pair))
		list_append(&note, "; ", "outside %g%%", pair->tolerance);
	if (isinf(pair_error(pair)))
		list_append(&note, "; ", "EXACT is 0");
	if (pair->note)
		list_append(&note, "; ", "%s", pair->note);
	listing_text(listing, pair->scope);
	listing_text(listing, pair->metric);
	list_difference(listing, pair->exact, pair->other, pair->is_count);
	listing_text(listing, note ?: "");
}

static const struct statistic *statistic_at(const struct summary *summary, size_t index)
{
	return &g_array_index(summary->statistics, struct statistic, index);
}

struct weighed_pair {
	struct pair pair;
	int urgency;
	double weight;
};

/* The @count pairs that matter most, found without holding the others. */
struct largest {
	const struct summary *summary;
	GArray *pairs;
	size_t count;
	bool is_full; /* the first @count are in order */
};

static int by_weight(const void *left, const void *right)
{
	const struct weighed_pair *a = left, *b = right;

	return COMPARE(b->urgency, a->urgency) ?: COMPARE(b->weight, a->weight);
}

static void trim_largest(struct largest *largest)
{
	g_array_sort(largest->pairs, by_weight);
	g_array_set_size(largest->pairs, MIN(largest->pairs->len, largest->count));
	largest->is_full = true;
}

/* Measured by its metric's mean, a tiny count that doubled does not hide a large one that moved. */
static void offer_pair(const struct pair *pair, void *context)
{
	struct largest *largest = context;
	struct weighed_pair own = { *pair, pair->is_sum ? 2 : pair_is_outside(pair) };
	const struct summary *summary = largest->summary;

	if (!pair->is_sum && pair->other != pair->exact)
		own.weight = (double)fabsl(
			(pair->other - pair->exact) /
			statistic_at(summary, summary_find(summary, pair))->exact_mean);
	if (largest->is_full && by_weight(&own, &g_array_index(largest->pairs, struct weighed_pair,
							       largest->count - 1)) >= 0)
		return;
	g_array_append_val(largest->pairs, own);
	if (largest->pairs->len == 2 * largest->count)
		trim_largest(largest);
}

/* As comparison_each(). Of more than @count pairs, visits those that matter most, in that order. */
static void visit_largest(const struct comparison *comparison, size_t count, pair_visitor visit,
			  void *context)
{
	g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(struct weighed_pair));
	struct largest largest = { &comparison->summary, pairs, count };

	if (comparison->summary.nr_pairs <= count) {
		comparison_each(comparison, visit, context);
		return;
	}
	comparison_each(comparison, offer_pair, &largest);
	trim_largest(&largest);
	for (size_t i = 0; i < pairs->len; i++)
		visit(&g_array_index(pairs, struct weighed_pair, i).pair, context);
}

/* Not counting the sum of the others, which comes last. */
static size_t count_scopes(const struct comparison *comparison)
{
	const GArray *scopes = comparison->scopes;

	return scopes->len - g_array_index(scopes, struct scope, scopes->len - 1).is_sum;
}

static void show_pairs(const struct comparison *comparison)
{
	const struct summary *summary = &comparison->summary;
	struct output *output = comparison->output;
	size_t shown = document_limit(output,
				      summary->nr_pairs > ALL_SHOWN ? LARGEST_SHOWN : ALL_SHOWN);
	const char *first = g_array_index(comparison->scopes, struct scope, 0).label;
	bool is_total = count_scopes(comparison) == 1 && !strcmp(first, "total");
	struct listing *listing;

	if (shown < summary->nr_pairs) {
		document_heading(output, "The largest differences for their metric%s",
				 summary->nr_outside ? ", those outside tolerance first" : "");
		document_flags(output, summary->flags);
	}
	listing = listing_for_people(output, is_total ? total_columns : pair_columns,
				     ARRAY_SIZE(pair_columns), shown);
	visit_largest(comparison, shown, list_pair, listing);
	listing_omit(listing, summary->nr_pairs - MIN(shown, summary->nr_pairs));
	listing_end(listing);
}

static void show_statistics(const struct comparison *comparison)
{
	const struct summary *summary = &comparison->summary;
	struct listing *listing;

	document_heading(comparison->output, "Over all %zu", count_scopes(comparison));
	listing = listing_for_people(comparison->output, summary_columns,
				     ARRAY_SIZE(summary_columns), ALL_SHOWN);
	for (size_t i = 0; i < summary->statistics->len; i++) {
		const struct statistic *own = statistic_at(summary, i);

		if (!listing_row(listing))
			continue;
		listing_text(listing, own->worst.metric);
		listing_number(listing, STYLE_COUNT, own->count);
		listing_number(listing, STYLE_PERCENT, statistic_mean_error(own));
		listing_number(listing, STYLE_RATIO, statistic_correlation(own));
		listing_number(listing, STYLE_PERCENT_CHANGE, pair_error(&own->worst));
		listing_text(listing, own->worst.scope);
	}
	listing_end(listing);
}

static void show_verdict(const struct comparison *comparison)
{
	size_t checked = comparison->summary.nr_checked, outside = comparison->summary.nr_outside;

	if (outside)
		document_heading(comparison->output, "Outside tolerance: %zu of %zu", outside,
				 checked);
	else if (checked && comparison->has_gap)
		document_heading(comparison->output, "Not passed: a workload went unchecked");
	else if (checked)
		document_heading(comparison->output, "Within tolerance: %zu of %zu", checked,
				 checked);
}

struct plot {
	const struct summary *summary;
	struct chart chart;
};

static void plot_pair(const struct pair *pair, void *context)
{
	struct plot *plot = context;

	/* A ratio would stretch the axes down to 1, far below the counts. */
	if (pair->is_count || plot->summary->statistics->len == 1)
		chart_point(&plot->chart,
			    g_strdup_printf("%s %s: %+.2Lf%%", pair->scope, pair->metric,
					    pair_error(pair)),
			    MIN(summary_find(plot->summary, pair), CHART_SERIES - 1),
			    (double)pair->exact, (double)pair->other);
}

static void plot_pairs(const struct comparison *comparison)
{
	const struct summary *summary = &comparison->summary;
	struct plot plot = { summary, { "Exact against other", "exact", "other" } };

	if (summary->nr_pairs > CHART_POINTS)
		plot.chart.title = "Exact against other: of the " G_STRINGIFY(
			CHART_POINTS) " largest differences";
	for (size_t i = 0; i < MIN(summary->statistics->len, CHART_SERIES); i++)
		plot.chart.series[i] = statistic_at(summary, i)->worst.metric;
	plot.chart.grey_last = summary->statistics->len > CHART_SERIES;
	if (plot.chart.grey_last)
		plot.chart.series[CHART_SERIES - 1] = "others";
	visit_largest(comparison, CHART_POINTS, plot_pair, &plot);
	chart_points(comparison->output->html, &plot.chart, true);
}

/* All but the NOTE. */
static void list_figure(struct listing *listing, const char *scope, const char *metric,
			long double value, long double percent)
{
	listing_row(listing);
	listing_text(listing, scope);
	listing_text(listing, metric);
	listing_number(listing, STYLE_RATIO, NAN);
	listing_number(listing, STYLE_RATIO, NAN);
	listing_number(listing, STYLE_RATIO, value);
	listing_number(listing, STYLE_PERCENT, percent);
}

static void list_statistic(struct listing *listing, const struct statistic *own)
{
	const struct pair *worst = &own->worst;

	list_figure(listing, "suite:mean_abs_error", worst->metric, NAN, statistic_mean_error(own));
	listing_printf(listing, "over %zu", own->nr_finite);
	listing_row(listing);
	listing_text(listing, "suite:worst");
	listing_text(listing, worst->metric);
	list_difference(listing, worst->exact, worst->other, worst->is_count);
	listing_text(listing, worst->scope);
	list_figure(listing, "suite:correlation", worst->metric, statistic_correlation(own), NAN);
	listing_printf(listing, "DIFF is Pearson's r over %zu", own->count);
}

static void write_data(const struct comparison *comparison)
{
	struct listing *listing = listing_for_programs(comparison->output, pair_columns,
						       ARRAY_SIZE(pair_columns), "compare");
	const struct summary *summary = &comparison->summary;

	comparison_each(comparison, list_pair, listing);
	for (size_t i = 0; count_scopes(comparison) > 1 && i < summary->statistics->len; i++)
		list_statistic(listing, statistic_at(summary, i));
	listing_end(listing);
}

void comparison_show(const struct comparison *comparison)
{
	struct output *output = comparison->output;

	if (document_is_read(output)) {
		show_pairs(comparison);
		if (count_scopes(comparison) > 1)
			show_statistics(comparison);
		show_verdict(comparison);
	}
	if (output->html)
		plot_pairs(comparison);
	if (output->format != &table_format)
		write_data(comparison);
}
