// SPDX-License-Identifier: GPL-2.0-only
/* A comparison's values, their summary over a suite, and the verdict. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "compare/compare.h"
#include "output/chart.h"

#define ROWS_SHOWN 200

static const struct listing_column suite_columns[] = {
	DIFFERENCE_COLUMNS("SCOPE", "METRIC", "OTHER", "NOTE"),
};

static const struct listing_column single_columns[] = {
	DIFFERENCE_COLUMNS(NULL, "METRIC", "OTHER", "NOTE"),
};

static const struct listing_column summary_columns[] = {
	{ .title = "METRIC" },	    { .title = "PAIRS" }, { .title = "MEAN |ERROR|" },
	{ .title = "CORRELATION" }, { .title = "WORST" }, { .title = "IN" },
};

/* One metric over all scopes. Sums of deviations are kept as in Welford's method. */
struct summary {
	const struct pair *worst;
	size_t count, nr_finite;
	long double error_sum, exact_mean, other_mean, exact_squares, other_squares, products;
};

struct summaries {
	struct summary *list;
	size_t count, capacity;
	struct map index;
};

static long double error_size(const struct pair *pair)
{
	return fabsl(relative_error(pair->exact, pair->other));
}

static void summarize(struct summaries *summaries, const struct pair *pair)
{
	size_t index = map_get(&summaries->index, (uintptr_t)pair->metric);
	long double exact_step, other_step;
	struct summary *own;

	if (index >= summaries->count) {
		index = summaries->count++;
		summaries->list = xgrow(summaries->list, &summaries->capacity, index, sizeof(*own));
		summaries->list[index] = (struct summary){ pair };
		map_put(&summaries->index, (uintptr_t)pair->metric, index);
	}
	own = &summaries->list[index];
	if (error_size(pair) > error_size(own->worst))
		own->worst = pair;
	if (isfinite(error_size(pair))) {
		own->error_sum += error_size(pair);
		own->nr_finite++;
	}
	own->count++;
	exact_step = pair->exact - own->exact_mean;
	other_step = pair->other - own->other_mean;
	own->exact_mean += exact_step / own->count;
	own->other_mean += other_step / own->count;
	own->exact_squares += exact_step * (pair->exact - own->exact_mean);
	own->other_squares += other_step * (pair->other - own->other_mean);
	own->products += exact_step * (pair->other - own->other_mean);
}

static long double mean_error(const struct summary *summary)
{
	return summary->error_sum / summary->nr_finite;
}

/* Two points always lie on a line. */
static long double correlation(const struct summary *summary)
{
	return summary->count < 3 ?
		       NAN :
		       summary->products / sqrtl(summary->exact_squares * summary->other_squares);
}

static bool add_pair(struct listing *sheet, const struct pair *pair, const struct rules *rules)
{
	double tolerance = rules_tolerance(rules, pair->metric);
	bool outside = is_outside(pair->exact, pair->other, tolerance);
	char *note = NULL;

	if (outside)
		list_append(&note, "; ", "outside %g%%", tolerance);
	if (isinf(error_size(pair)))
		list_append(&note, "; ", "EXACT is 0");
	if (pair->note)
		list_append(&note, "; ", "%s", pair->note);
	listing_row(sheet);
	listing_text(sheet, pair->scope);
	listing_text(sheet, pair->metric);
	listing_difference(sheet, pair->exact, pair->other, pair->is_count);
	listing_take(sheet, note ? note : g_strdup(""));
	return outside;
}

static void add_statistic(struct listing *sheet, const char *scope, const struct summary *summary,
			  long double value, long double percent)
{
	listing_row(sheet);
	listing_text(sheet, scope);
	listing_text(sheet, summary->worst->metric);
	listing_number(sheet, STYLE_RATIO, NAN);
	listing_number(sheet, STYLE_RATIO, NAN);
	listing_number(sheet, STYLE_RATIO, value);
	listing_number(sheet, STYLE_PERCENT, percent);
}

static void add_summary(struct listing *data, struct listing *shown, const struct summary *summary)
{
	const struct pair *worst = summary->worst;

	add_statistic(data, "suite:mean_abs_error", summary, NAN, mean_error(summary));
	listing_take(data, g_strdup_printf("over %zu", summary->nr_finite));
	listing_row(data);
	listing_text(data, "suite:worst");
	listing_text(data, worst->metric);
	listing_difference(data, worst->exact, worst->other, worst->is_count);
	listing_text(data, worst->scope);
	add_statistic(data, "suite:correlation", summary, correlation(summary), NAN);
	listing_take(data, g_strdup_printf("DIFF is Pearson's r over %zu", summary->count));

	listing_row(shown);
	listing_text(shown, worst->metric);
	listing_number(shown, STYLE_COUNT, summary->count);
	listing_number(shown, STYLE_PERCENT, mean_error(summary));
	listing_number(shown, STYLE_RATIO, correlation(summary));
	listing_number(shown, STYLE_PERCENT_CHANGE, relative_error(worst->exact, worst->other));
	listing_text(shown, worst->scope);
}

static void plot(const struct comparison *comparison, const struct summaries *summaries)
{
	struct chart chart = { "Exact against other", "exact", "other" };

	for (size_t i = 0; i < MIN(summaries->count, CHART_SERIES); i++)
		chart.series[i] = summaries->list[i].worst->metric;
	chart.grey_last = summaries->count > CHART_SERIES;
	if (chart.grey_last)
		chart.series[CHART_SERIES - 1] = "others";
	for (size_t i = 0; i < MIN(comparison->nr_pairs, CHART_POINTS); i++) {
		const struct pair *pair = &comparison->pairs[i];
		size_t series = map_get(&summaries->index, (uintptr_t)pair->metric);

		/* A ratio would stretch the axes down to 1, far below the counts. */
		if (pair->is_count || summaries->count == 1)
			chart_point(&chart,
				    g_strdup_printf("%s %s: %+.2Lf%%", pair->scope, pair->metric,
						    relative_error(pair->exact, pair->other)),
				    MIN(series, CHART_SERIES - 1), (double)pair->exact,
				    (double)pair->other);
	}
	chart_points(comparison->document->html, &chart, true);
}

static void show_verdict(const struct comparison *comparison, size_t nr_outside)
{
	size_t checked = 0;

	for (size_t i = 0; i < comparison->nr_pairs; i++)
		checked += !isnan(rules_tolerance(comparison->rules, comparison->pairs[i].metric));
	if (nr_outside)
		document_heading(comparison->document, "Outside tolerance: %zu of %zu", nr_outside,
				 checked);
	else if (checked && comparison->has_gap)
		document_heading(comparison->document, "Not passed: a workload went unchecked");
	else if (checked)
		document_heading(comparison->document, "Within tolerance: %zu of %zu", checked,
				 checked);
}

size_t comparison_show(const struct comparison *comparison)
{
	struct output *document = comparison->document;
	bool single = comparison->nr_scopes == 1 && !strcmp(comparison->pairs[0].scope, "total");
	struct listing *shown = listing_for_people(document,
						   single ? single_columns : suite_columns,
						   ARRAY_SIZE(suite_columns), ROWS_SHOWN);
	struct listing *data = listing_for_programs(document, suite_columns,
						    ARRAY_SIZE(suite_columns), "compare");
	struct summaries summaries = {};
	size_t nr_outside = 0;

	for (size_t i = 0; i < comparison->nr_pairs; i++) {
		nr_outside += add_pair(shown, &comparison->pairs[i], comparison->rules);
		add_pair(data, &comparison->pairs[i], comparison->rules);
		if (!comparison->pairs[i].is_sum)
			summarize(&summaries, &comparison->pairs[i]);
	}
	listing_end(shown);
	if (comparison->nr_scopes > 1) {
		shown = listing_for_people(document, summary_columns, ARRAY_SIZE(summary_columns),
					   SIZE_MAX);
		for (size_t i = 0; i < summaries.count; i++)
			add_summary(data, shown, &summaries.list[i]);
		document_heading(document, "Over all %zu", comparison->nr_scopes);
		listing_end(shown);
	}
	show_verdict(comparison, nr_outside);
	plot(comparison, &summaries);
	listing_end(data);
	map_free(&summaries.index);
	free(summaries.list);
	return nr_outside;
}
