// SPDX-License-Identifier: GPL-2.0-only
/* What a report says of its runs together. */
#include "report/report.h"

#define NAMES_SHOWN 3

static const struct listing_column run_columns[] = {
	{ .title = "RUN" },   { .title = "CYCLES" },	 { .title = "INSTR" },
	{ .title = "IPC" },   { .title = "SIZE" },	 { .title = "MEASURE" },
	{ .title = "LOST" },  { .title = "BOTTLENECK" }, { .title = "BASIS" },
	{ .title = "FLAGS" },
};

static const struct listing_column bottleneck_columns[] = {
	{ .title = "BOTTLENECK" },
	{ .title = "RUNS" },
	{ .title = "CYCLES LOST" },
	{ .title = "MOST IN" },
};

void report_show_runs(struct output *output, const GPtrArray *rankings, size_t count)
{
	struct listing *listing = listing_for_people(output, run_columns, ARRAY_SIZE(run_columns),
						     count);

	for (size_t i = 0; i < rankings->len; i++) {
		const struct ranking *run = rankings->pdata[i];

		if (!listing_row(listing))
			continue;
		listing_text(listing, run->name);
		listing_number(listing, STYLE_COUNT, ranking_total(run, COL_CYCLES));
		listing_number(listing, STYLE_COUNT, ranking_total(run, COL_INSTR));
		listing_number(listing, STYLE_RATIO, ranking_total(run, COL_IPC));
		listing_number(listing, STYLE_COUNT,
			       run->measure ? ranking_total(run, LOSS_SIZE) : NAN);
		listing_text(listing, run->measure);
		listing_number(listing, STYLE_PERCENT,
			       100 * ranking_total(run, LOSS_LOST) /
				       ranking_total(run, COL_CYCLES));
		report_list_verdict(listing, run->total, 0);
	}
	listing_end(listing);
	report_chart_runs(output->html, rankings, count);
}

static void list_bottleneck(struct listing *listing, const GPtrArray *rankings, const char *name)
{
	const char *first = NULL;
	long double lost = NAN;
	size_t count = 0;

	for (size_t i = 0; i < rankings->len; i++) {
		const struct ranking *run = rankings->pdata[i];

		if (g_strcmp0(losses_bottleneck(run->total, 0), name))
			continue;
		first = first ?: run->name;
		lost = add_known(lost, ranking_total(run, LOSS_LOST));
		count++;
	}
	if (!count || !listing_row(listing))
		return;
	listing_text(listing, name ?: "NA");
	listing_number(listing, STYLE_COUNT, count);
	listing_number(listing, STYLE_COUNT, lost);
	listing_text(listing, first);
}

/* A line, and not a row that --rows could hide. */
static void show_flagged(struct output *output, const GPtrArray *rankings, int bit)
{
	g_autofree char *names = NULL;
	size_t count = 0;

	for (size_t i = 0; i < rankings->len; i++) {
		const struct ranking *run = rankings->pdata[i];

		if (run->flags & 1U << bit && count++ < NAMES_SHOWN)
			list_append(&names, ", ", "%s", run->name);
	}
	if (count > NAMES_SHOWN)
		list_append(&names, " ", "and %zu more", count - NAMES_SHOWN);
	if (count)
		document_line(output, "Flagged %s: %s", row_flags[bit].name, names);
}

void report_show_summary(struct output *output, const GPtrArray *rankings)
{
	struct listing *listing;

	document_heading(output, "Bottlenecks of all %u runs", rankings->len);
	listing = listing_for_people(output, bottleneck_columns, ARRAY_SIZE(bottleneck_columns),
				     SIZE_MAX);
	for (int i = 0; i < NR_CAUSES; i++)
		list_bottleneck(listing, rankings, cause_names[i]);
	list_bottleneck(listing, rankings, "none");
	list_bottleneck(listing, rankings, NULL);
	listing_end(listing);
	for (int bit = 0; bit < NR_ROW_FLAGS; bit++)
		show_flagged(output, rankings, bit);
}
