// SPDX-License-Identifier: GPL-2.0-only
/* What a report says of one run. */
#include "report/report.h"

#define ROWS_OF_ONE_RUN 20
#define ROWS_OF_EACH	5
/* Stands for the name of what a row's size is counted in. */
#define MEASURE_TITLE "SIZE"

static const struct listing_column ranking_columns[] = {
	{ "RANK", "#" },
	{ "KIND" },
	{ "ID" },
	{ "PID" },
	{ "TID" },
	{ "NAME" },
	{ "CPU" },
	{ NULL, "NAME" },
	{ NULL, MEASURE_TITLE },
	{ NULL, "SHARE" },
	{ "CYCLES" },
	{ "CYCLES_PCT", "CYCLES" },
	{ "LOST", "LOST" },
	{ "LOST_PCT", "OF RUN" },
	{ "BOTTLENECK", "BOTTLENECK" },
	{ "BASIS", "BASIS" },
	{ "FLAGS" },
	{ "LOST_FRONT_END" },
	{ "LOST_BACK_END" },
	{ "LOST_BAD_SPECULATION" },
	{ "LOST_MEMORY" },
	{ "LOST_TLB" },
	{ "LOST_INTERRUPTS" },
	{ "LOST_UNKNOWN" },
	{ "WORKLOAD" },
	{ "RUN" },
	{ NULL, "FLAGS" },
	{ "EVIDENCE" },
	{ "MEASURE" },
	{ "SIZE" },
	{ "SIZE_PCT" },
	{ NULL, "EVIDENCE" },
};

static const struct listing_column source_columns[] = {
	{ .title = "SOURCE" }, { .title = "CALLS" },	{ .title = MEASURE_TITLE },
	{ .title = "OF RUN" }, { .title = "PER CALL" },
};

static long double percent_of_run(const struct ranking *ranking, long double cycles)
{
	return 100 * cycles / ranking_total(ranking, COL_CYCLES);
}

static long double share_of(const struct ranking *ranking, const struct table *losses, size_t row)
{
	return 100 * table_get_exact(losses, row, LOSS_SIZE) / ranking_total(ranking, LOSS_SIZE);
}

static const char *measure_name(const struct ranking *ranking)
{
	return ranking->measure ?: schema_columns[COL_CYCLES].name;
}

void report_list_verdict(struct listing *listing, const struct table *losses, size_t row)
{
	char flags[FLAGS_SIZE];

	listing_text(listing, losses_bottleneck(losses, row));
	listing_take(listing, losses_basis(losses, row));
	listing_text(listing, row_flags_text(flags, losses->rows[row].flags));
}

static void list_ranked(struct listing *listing, const struct ranking *ranking, size_t row,
			const struct assumptions *assumptions)
{
	const struct table *losses = ranking->rows;
	const struct row *own = &losses->rows[row];
	g_autofree char *evidence = losses_evidence(losses, row, assumptions);
	char flags[FLAGS_SIZE];

	listing_number(listing, STYLE_ID, row + 1);
	listing_text(listing, row_kind_names[own->kind]);
	listing_number(listing, STYLE_ID, own->id == COUNT_NA ? NAN : (long double)own->id);
	listing_id(listing, own->pid);
	listing_id(listing, own->tid);
	listing_text(listing, own->name);
	listing_id(listing, own->cpu);
	listing_take(listing, row_label(own));
	listing_number(listing, STYLE_COUNT,
		       ranking->measure ? table_get_exact(losses, row, LOSS_SIZE) : NAN);
	listing_number(listing, STYLE_PERCENT,
		       ranking->measure ? share_of(ranking, losses, row) : NAN);
	for (const int *column = (int[]){ COL_CYCLES, LOSS_LOST, 0 }; *column; column++) {
		listing_number(listing, STYLE_COUNT, table_get_exact(losses, row, *column));
		listing_number(listing, STYLE_PERCENT,
			       percent_of_run(ranking, table_get_exact(losses, row, *column)));
	}
	report_list_verdict(listing, losses, row);
	for (int i = 0; i < NR_CAUSES; i++)
		listing_number(listing, STYLE_COUNT, table_get_exact(losses, row, LOSS_CAUSES + i));
	listing_text(listing, ranking->run->name);
	listing_text(listing, ranking->run->origin);
	/* People have read that in the line above the ranking. */
	listing_text(listing, row_flags_text(flags, own->flags & ~FLAG_ESTIMATE));
	listing_text(listing, evidence);
	listing_text(listing, measure_name(ranking));
	listing_number(listing, STYLE_COUNT, table_get_exact(losses, row, LOSS_SIZE));
	listing_number(listing, STYLE_PERCENT, share_of(ranking, losses, row));
	listing_text(listing, evidence);
}

static void show_size(struct output *output, const struct ranking *ranking)
{
	double lost = table_get_ratio(ranking->total, 0, LOSS_LOST);
	g_autofree char *text = NULL;
	char buffer[NUMBER_SIZE];

	if (ranking->measure)
		list_append(&text, "", "%s %s", ranking->measure,
			    number_short(buffer, table_get_ratio(ranking->total, 0, LOSS_SIZE)));
	if (!isnan(lost))
		list_append(&text, ", ", "an estimated %s cycles lost to misses",
			    number_short(buffer, lost));
	document_line(output, "%s", text);
}

static void show_total(struct output *output, const struct table *total)
{
	double cycles = table_get_ratio(total, 0, COL_CYCLES);
	double lost = ratio_of(table_get_ratio(total, 0, LOSS_LOST), cycles);
	bool is_estimate = table_get_ratio(total, 0, LOSS_BASES + BASIS_ESTIMATE) > 0;
	const char *about = total->rows[0].flags & FLAG_ESTIMATE ? "About " : "";
	g_autofree char *share = number_percent(lost);
	g_autofree char *causes = NULL;
	char buffer[NUMBER_SIZE];

	for (int i = 0; lost > 0 && i < NR_CAUSES; i++) {
		double part = table_get_ratio(total, 0, LOSS_CAUSES + i);
		g_autofree char *percent = number_percent(part / cycles);

		if (part > 0)
			list_append(&causes, ", ", "%s %s", cause_names[i], percent);
	}
	number_short(buffer, cycles);
	if (causes)
		document_line(output, "%s%s cycles, %s%s lost: %s", about, buffer,
			      is_estimate ? "an estimated " : "", share, causes);
	else
		document_line(output, "%s%s cycles", about, buffer);
}

static void show_sources(struct output *output, const struct ranking *ranking)
{
	const struct table *sources = ranking->sources;
	struct listing *listing;

	document_heading(output, "Interrupts by source");
	listing = listing_for_people(output, source_columns, ARRAY_SIZE(source_columns),
				     ROWS_OF_ONE_RUN);
	listing_retitle(listing, MEASURE_TITLE, measure_name(ranking));
	for (size_t row = 0; row < sources->nr_rows; row++) {
		long double calls = table_get_exact(sources, row, COL_INTERRUPTS);
		long double size = table_get_exact(sources, row, LOSS_SIZE);

		if (!listing_row(listing))
			continue;
		listing_take(listing, row_label(&sources->rows[row]));
		listing_number(listing, STYLE_COUNT, calls);
		listing_number(listing, STYLE_COUNT, size);
		listing_number(listing, STYLE_PERCENT, share_of(ranking, sources, row));
		listing_number(listing, STYLE_COUNT, size / calls);
	}
	listing_end(listing);
	report_chart_sources(output->html, ranking, document_limit(output, ROWS_OF_ONE_RUN));
}

static void list_ranking(struct listing *listing, const struct ranking *ranking,
			 const struct assumptions *assumptions)
{
	for (size_t row = 0; row < ranking->rows->nr_rows; row++) {
		if (listing_row(listing))
			list_ranked(listing, ranking, row, assumptions);
	}
}

void report_show_run(struct output *output, const struct ranking *ranking,
		     const struct assumptions *assumptions, bool alone)
{
	size_t rows = document_limit(output, alone ? ROWS_OF_ONE_RUN : ROWS_OF_EACH);
	struct listing *listing;

	if (!alone)
		document_heading(output, "%s", ranking->name);
	if (table_is_na(ranking->total, 0, COL_CYCLES))
		show_size(output, ranking);
	else
		show_total(output, ranking->total);
	if (alone)
		document_heading(output, "Ranking by %s",
				 ranking->by_loss ? "cycles lost" : measure_name(ranking));
	listing = listing_for_people(output, ranking_columns, ARRAY_SIZE(ranking_columns), rows);
	listing_retitle(listing, MEASURE_TITLE, measure_name(ranking));
	list_ranking(listing, ranking, assumptions);
	listing_end(listing);
	if (alone || ranking->rows->nr_rows > 1)
		report_chart_rows(output->html, ranking, rows);
	if (alone && ranking->sources->nr_rows)
		show_sources(output, ranking);
}

void report_write_data(struct output *output, const GPtrArray *rankings,
		       const struct assumptions *assumptions)
{
	struct listing *listing = listing_for_programs(output, ranking_columns,
						       ARRAY_SIZE(ranking_columns), "report");

	for (size_t i = 0; i < rankings->len; i++)
		list_ranking(listing, rankings->pdata[i], assumptions);
	listing_end(listing);
}
