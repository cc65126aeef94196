// SPDX-License-Identifier: GPL-2.0-only
/* What a report says, and in which order. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "report/report.h"
#include "table/group.h"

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

static const struct listing_column run_columns[] = {
	{ .title = "RUN" },   { .title = "CYCLES" },	 { .title = "INSTR" },
	{ .title = "IPC" },   { .title = "SIZE" },	 { .title = "MEASURE" },
	{ .title = "LOST" },  { .title = "BOTTLENECK" }, { .title = "BASIS" },
	{ .title = "FLAGS" },
};

struct report {
	struct output *document;
	const struct assumptions *assumptions;
	const struct runs *runs;
	struct ranking *rankings;
	char **names;
};

static long double percent_of_run(const struct ranking *ranking, long double cycles)
{
	return 100 * cycles / table_get_exact(ranking->total, 0, COL_CYCLES);
}

static long double share_of(const struct ranking *ranking, const struct table *ledger, size_t row)
{
	return 100 * table_get_exact(ledger, row, LEDGER_SIZE) /
	       table_get_exact(ranking->total, 0, LEDGER_SIZE);
}

static const char *measure_name(const struct ranking *ranking)
{
	return ranking->measure ? ranking->measure : "CYCLES";
}

static const char *bottleneck_name(const struct table *ledger, size_t row)
{
	enum cause cause = ledger_bottleneck(ledger, row);

	if (table_is_na(ledger, row, LEDGER_LOST))
		return NULL;
	return cause == NR_CAUSES ? "none" : cause_names[cause];
}

static void add_verdict(struct listing *sheet, const struct table *ledger, size_t row)
{
	char flags[FLAGS_SIZE];

	listing_text(sheet, bottleneck_name(ledger, row));
	listing_take(sheet, ledger_basis(ledger, row));
	listing_text(sheet, row_flags_text(flags, ledger->rows[row].flags));
}

static void add_ranked(const struct report *report, struct listing *sheet, size_t run, size_t row)
{
	const struct ranking *ranking = &report->rankings[run];
	const struct table *ledger = ranking->rows;
	const struct row *own = &ledger->rows[row];
	char *evidence = ledger_evidence(ledger, row, report->assumptions);
	char flags[FLAGS_SIZE];

	listing_number(sheet, STYLE_ID, row + 1);
	listing_text(sheet, row_kind_names[own->kind]);
	listing_number(sheet, STYLE_ID, own->id == COUNT_NA ? NAN : (long double)own->id);
	listing_id(sheet, own->pid);
	listing_id(sheet, own->tid);
	listing_text(sheet, own->name);
	listing_id(sheet, own->cpu);
	listing_take(sheet, row_label(own));
	listing_number(sheet, STYLE_COUNT,
		       ranking->measure ? table_get_exact(ledger, row, LEDGER_SIZE) : NAN);
	listing_number(sheet, STYLE_PERCENT,
		       ranking->measure ? share_of(ranking, ledger, row) : NAN);
	for (const int *column = (int[]){ COL_CYCLES, LEDGER_LOST, 0 }; *column; column++) {
		listing_number(sheet, STYLE_COUNT, table_get_exact(ledger, row, *column));
		listing_number(sheet, STYLE_PERCENT,
			       percent_of_run(ranking, table_get_exact(ledger, row, *column)));
	}
	add_verdict(sheet, ledger, row);
	for (int i = 0; i < NR_CAUSES; i++)
		listing_number(sheet, STYLE_COUNT, table_get_exact(ledger, row, LEDGER_CAUSES + i));
	listing_text(sheet, report->runs->list[run].name);
	listing_text(sheet, report->runs->list[run].origin);
	/* People have read that in the line above the ranking. */
	listing_text(sheet, row_flags_text(flags, own->flags & ~FLAG_ESTIMATE));
	listing_text(sheet, evidence);
	listing_text(sheet, measure_name(ranking));
	listing_number(sheet, STYLE_COUNT, table_get_exact(ledger, row, LEDGER_SIZE));
	listing_number(sheet, STYLE_PERCENT, share_of(ranking, ledger, row));
	listing_take(sheet, evidence);
}

static void show_size(struct output *document, const struct ranking *ranking)
{
	double lost = table_get_ratio(ranking->total, 0, LEDGER_LOST);
	char buffer[NUMBER_SIZE], *text = NULL;

	if (ranking->measure)
		list_append(&text, "", "%s %s", ranking->measure,
			    number_short(buffer, table_get_ratio(ranking->total, 0, LEDGER_SIZE)));
	if (!isnan(lost))
		list_append(&text, ", ", "an estimated %s cycles lost to misses",
			    number_short(buffer, lost));
	document_line(document, "%s", text);
	free(text);
}

static void show_total(struct output *document, const struct table *total)
{
	double cycles = table_get_ratio(total, 0, COL_CYCLES);
	double lost = ratio_of(table_get_ratio(total, 0, LEDGER_LOST), cycles);
	char buffer[NUMBER_SIZE], *text = NULL, *causes = NULL, *share;

	for (int i = 0; lost > 0 && i < NR_CAUSES; i++) {
		if (!(table_get_ratio(total, 0, LEDGER_CAUSES + i) > 0))
			continue;
		share = number_percent(table_get_ratio(total, 0, LEDGER_CAUSES + i) / cycles);
		list_append(&causes, ", ", "%s %s", cause_names[i], share);
		free(share);
	}
	list_append(&text, "", "%s%s cycles", total->rows[0].flags & FLAG_ESTIMATE ? "About " : "",
		    number_short(buffer, cycles));
	if (causes) {
		share = number_percent(lost);
		list_append(&text, ", ", "%s%s lost: %s",
			    table_get_ratio(total, 0, LEDGER_BASES + BASIS_ESTIMATE) > 0 ?
				    "an estimated " :
				    "",
			    share, causes);
		free(share);
	}
	document_line(document, "%s", text);
	free(causes);
	free(text);
}

static void show_sources(struct output *document, const struct ranking *ranking)
{
	const struct table *sources = ranking->sources;
	struct listing *sheet = listing_for_people(document, source_columns,
						   ARRAY_SIZE(source_columns), ROWS_OF_ONE_RUN);

	listing_retitle(sheet, MEASURE_TITLE, measure_name(ranking));
	for (size_t row = 0; row < sources->nr_rows; row++) {
		long double calls = table_get_exact(sources, row, COL_INTERRUPTS);
		long double size = table_get_exact(sources, row, LEDGER_SIZE);

		listing_row(sheet);
		listing_take(sheet, row_label(&sources->rows[row]));
		listing_number(sheet, STYLE_COUNT, calls);
		listing_number(sheet, STYLE_COUNT, size);
		listing_number(sheet, STYLE_PERCENT, share_of(ranking, sources, row));
		listing_number(sheet, STYLE_COUNT, size / calls);
	}
	if (sources->nr_rows)
		document_heading(document, "Interrupts by source");
	listing_end(sheet);
	report_chart_sources(document->html, ranking, document_limit(document, ROWS_OF_ONE_RUN));
}

static void show_run(const struct report *report, size_t run)
{
	const struct ranking *ranking = &report->rankings[run];
	struct output *document = report->document;
	bool alone = report->runs->count == 1;
	size_t rows = document_limit(document, alone ? ROWS_OF_ONE_RUN : ROWS_OF_EACH);
	struct listing *sheet = listing_for_people(document, ranking_columns,
						   ARRAY_SIZE(ranking_columns), rows);

	if (!alone)
		document_heading(document, "%s", report->names[run]);
	if (table_is_na(ranking->total, 0, COL_CYCLES))
		show_size(document, ranking);
	else
		show_total(document, ranking->total);
	if (alone)
		document_heading(document, "Ranking by %s",
				 ranking->by_loss ? "cycles lost" : measure_name(ranking));
	listing_retitle(sheet, MEASURE_TITLE, measure_name(ranking));
	for (size_t row = 0; row < ranking->rows->nr_rows; row++) {
		if (listing_row(sheet))
			add_ranked(report, sheet, run, row);
	}
	listing_end(sheet);
	if (alone || ranking->rows->nr_rows > 1)
		report_chart_rows(document->html, ranking, rows);
	if (alone)
		show_sources(document, ranking);
}

static void show_runs(const struct report *report)
{
	struct listing *sheet = listing_for_people(report->document, run_columns,
						   ARRAY_SIZE(run_columns), SIZE_MAX);

	for (size_t run = 0; run < report->runs->count; run++) {
		const struct ranking *ranking = &report->rankings[run];
		const struct table *total = ranking->total;

		listing_row(sheet);
		listing_text(sheet, report->names[run]);
		listing_number(sheet, STYLE_COUNT, table_get_exact(total, 0, COL_CYCLES));
		listing_number(sheet, STYLE_COUNT, table_get_exact(total, 0, COL_INSTR));
		listing_number(sheet, STYLE_RATIO, table_get_exact(total, 0, COL_IPC));
		listing_number(sheet, STYLE_COUNT,
			       ranking->measure ? table_get_exact(total, 0, LEDGER_SIZE) : NAN);
		listing_text(sheet, ranking->measure);
		listing_number(sheet, STYLE_PERCENT,
			       percent_of_run(ranking, table_get_exact(total, 0, LEDGER_LOST)));
		add_verdict(sheet, total, 0);
	}
	document_heading(report->document, "Runs");
	listing_end(sheet);
	report_chart_runs(report->document->html, report->rankings, report->names,
			  report->runs->count);
}

static bool can_rank(const struct ranking *ranking)
{
	return !table_is_na(ranking->total, 0, LEDGER_SIZE) ||
	       !table_is_na(ranking->total, 0, LEDGER_LOST);
}

static void show(const struct report *report, const char *path)
{
	const char *command = report->runs->list[0].table->meta.command;
	struct listing *data;
	struct output *document = report->document;
	size_t count = report->runs->count;

	document_title(document, "Report on %s%s%s", path, command && count == 1 ? ": " : "",
		       command && count == 1 ? command : "");
	if (count > 1)
		show_runs(report);
	for (size_t run = 0; run < count; run++) {
		const struct ranking *ranking = &report->rankings[run];

		if (ranking->rows->nr_rows && can_rank(ranking)) {
			show_run(report, run);
			document_notes_of(document, "", ranking->total);
		} else {
			document_note(document, "%s has no such rows or no counts",
				      report->names[run]);
		}
		document_flags(document, ranking->total->rows[0].flags);
	}
	data = listing_for_programs(document, ranking_columns, ARRAY_SIZE(ranking_columns),
				    "report");
	for (size_t run = 0; run < count; run++) {
		for (size_t row = 0; row < report->rankings[run].rows->nr_rows && listing_row(data);
		     row++)
			add_ranked(report, data, run, row);
	}
	listing_end(data);
}

static void name_runs(const struct report *report)
{
	const struct runs *runs = report->runs;

	for (size_t first = 0, end; first < runs->count; first = end) {
		end = runs_name_end(runs, first);
		for (size_t run = first; run < end; run++) {
			report->names[run] = g_strdup(runs->list[run].name);
			if (end - first > 1)
				list_append(&report->names[run], " ", "(run %zu)", run - first + 1);
		}
	}
}

bool report_runs(struct output *document, const char *path, const struct runs *runs,
		 const struct assumptions *assumptions)
{
	struct report report = { document, assumptions, runs,
				 xcalloc(runs->count, sizeof(*report.rankings)),
				 xcalloc(runs->count, sizeof(*report.names)) };
	enum grouping by = document->by_given ? document->by : NR_GROUPINGS;
	bool has_counts = false, has_rows = false;

	name_runs(&report);
	for (size_t run = 0; run < runs->count; run++) {
		ranking_init(&report.rankings[run], runs->list[run].table, by, assumptions);
		has_counts |= can_rank(&report.rankings[run]);
		has_rows |= report.rankings[run].rows->nr_rows > 0;
	}
	if (!has_counts) {
		diag_error("'%s' holds no cycles, time or other count to rank by", path);
		diag_fix("'taskpmu import FILE' shows what it holds");
	} else if (!has_rows) {
		diag_error("'%s' has no rows of the kind that --by asks for", path);
		diag_fix("leave out --by");
	} else {
		show(&report, path);
	}
	for (size_t run = 0; run < runs->count; run++) {
		ranking_free(&report.rankings[run]);
		free(report.names[run]);
	}
	free(report.rankings);
	free(report.names);
	return has_counts && has_rows;
}
