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

static const struct sheet_column ranking_columns[] = {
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

static const struct sheet_column source_columns[] = {
	{ .title = "SOURCE" }, { .title = "CALLS" },	{ .title = MEASURE_TITLE },
	{ .title = "OF RUN" }, { .title = "PER CALL" },
};

static const struct sheet_column run_columns[] = {
	{ .title = "RUN" },   { .title = "CYCLES" },	 { .title = "INSTR" },
	{ .title = "IPC" },   { .title = "SIZE" },	 { .title = "MEASURE" },
	{ .title = "LOST" },  { .title = "BOTTLENECK" }, { .title = "BASIS" },
	{ .title = "FLAGS" },
};

struct report {
	struct document *document;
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

/* Fills @columns, which has room for them, with @sheet's under the measure's name. */
static void name_measure(struct sheet *sheet, struct sheet_column *columns,
			 const struct ranking *ranking)
{
	for (size_t i = 0; i < sheet->nr_columns; i++) {
		columns[i] = sheet->columns[i];
		if (columns[i].title && !strcmp(columns[i].title, MEASURE_TITLE))
			columns[i].title = measure_name(ranking);
	}
	sheet->columns = columns;
}

static const char *bottleneck_name(const struct table *ledger, size_t row)
{
	enum cause cause = ledger_bottleneck(ledger, row);

	if (table_is_na(ledger, row, LEDGER_LOST))
		return NULL;
	return cause == NR_CAUSES ? "none" : cause_names[cause];
}

static void add_verdict(struct sheet *sheet, const struct table *ledger, size_t row)
{
	char flags[FLAGS_SIZE];

	sheet_text(sheet, bottleneck_name(ledger, row));
	sheet_take(sheet, ledger_basis(ledger, row));
	sheet_text(sheet, row_flags_text(flags, ledger->rows[row].flags));
}

static void add_ranked(const struct report *report, struct sheet *sheet, size_t run, size_t row)
{
	const struct ranking *ranking = &report->rankings[run];
	const struct table *ledger = ranking->rows;
	const struct row *own = &ledger->rows[row];
	char *evidence = ledger_evidence(ledger, row, report->assumptions);
	char flags[FLAGS_SIZE];

	sheet_number(sheet, SHEET_ID, row + 1);
	sheet_text(sheet, row_kind_names[own->kind]);
	sheet_number(sheet, SHEET_ID, own->id == COUNT_NA ? NAN : (long double)own->id);
	sheet_id(sheet, own->pid);
	sheet_id(sheet, own->tid);
	sheet_text(sheet, own->name);
	sheet_id(sheet, own->cpu);
	sheet_take(sheet, row_label(own));
	sheet_number(sheet, SHEET_COUNT,
		     ranking->measure ? table_get_exact(ledger, row, LEDGER_SIZE) : NAN);
	sheet_number(sheet, SHEET_PERCENT, ranking->measure ? share_of(ranking, ledger, row) : NAN);
	for (const int *column = (int[]){ COL_CYCLES, LEDGER_LOST, 0 }; *column; column++) {
		sheet_number(sheet, SHEET_COUNT, table_get_exact(ledger, row, *column));
		sheet_number(sheet, SHEET_PERCENT,
			     percent_of_run(ranking, table_get_exact(ledger, row, *column)));
	}
	add_verdict(sheet, ledger, row);
	for (int i = 0; i < NR_CAUSES; i++)
		sheet_number(sheet, SHEET_COUNT, table_get_exact(ledger, row, LEDGER_CAUSES + i));
	sheet_text(sheet, report->runs->list[run].name);
	sheet_text(sheet, report->runs->list[run].origin);
	/* People have read that in the line above the ranking. */
	sheet_text(sheet, row_flags_text(flags, own->flags & ~FLAG_ESTIMATE));
	sheet_text(sheet, evidence);
	sheet_text(sheet, measure_name(ranking));
	sheet_number(sheet, SHEET_COUNT, table_get_exact(ledger, row, LEDGER_SIZE));
	sheet_number(sheet, SHEET_PERCENT, share_of(ranking, ledger, row));
	sheet_take(sheet, evidence);
}

static void show_size(struct document *document, const struct ranking *ranking)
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

static void show_total(struct document *document, const struct table *total)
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

static void show_sources(struct document *document, const struct ranking *ranking)
{
	const struct table *sources = ranking->sources;
	struct sheet sheet = SHEET_OF(source_columns);
	struct sheet_column columns[ARRAY_SIZE(source_columns)];

	name_measure(&sheet, columns, ranking);
	for (size_t row = 0; row < sources->nr_rows; row++) {
		long double calls = table_get_exact(sources, row, COL_INTERRUPTS);
		long double size = table_get_exact(sources, row, LEDGER_SIZE);

		sheet_take(&sheet, row_label(&sources->rows[row]));
		sheet_number(&sheet, SHEET_COUNT, calls);
		sheet_number(&sheet, SHEET_COUNT, size);
		sheet_number(&sheet, SHEET_PERCENT, share_of(ranking, sources, row));
		sheet_number(&sheet, SHEET_COUNT, size / calls);
	}
	if (sources->nr_rows) {
		document_heading(document, "Interrupts by source");
		document_sheet(document, &sheet, ROWS_OF_ONE_RUN);
		report_chart_sources(document->html, ranking,
				     document_limit(document, ROWS_OF_ONE_RUN));
	}
	sheet_free(&sheet);
}

static void show_run(const struct report *report, size_t run)
{
	const struct ranking *ranking = &report->rankings[run];
	struct sheet sheet = SHEET_OF(ranking_columns);
	struct sheet_column columns[ARRAY_SIZE(ranking_columns)];
	struct document *document = report->document;
	bool alone = report->runs->count == 1;
	size_t rows = document_limit(document, alone ? ROWS_OF_ONE_RUN : ROWS_OF_EACH);

	if (!alone)
		document_heading(document, "%s", report->names[run]);
	if (table_is_na(ranking->total, 0, COL_CYCLES))
		show_size(document, ranking);
	else
		show_total(document, ranking->total);
	if (alone)
		document_heading(document, "Ranking by %s",
				 ranking->by_loss ? "cycles lost" : measure_name(ranking));
	name_measure(&sheet, columns, ranking);
	for (size_t row = 0; row < MIN(rows, ranking->rows->nr_rows); row++)
		add_ranked(report, &sheet, run, row);
	sheet.nr_omitted = ranking->rows->nr_rows - sheet_rows(&sheet);
	document_sheet(document, &sheet, rows);
	if (alone || ranking->rows->nr_rows > 1)
		report_chart_rows(document->html, ranking, rows);
	if (alone)
		show_sources(document, ranking);
	sheet_free(&sheet);
}

static void show_runs(const struct report *report)
{
	struct sheet sheet = SHEET_OF(run_columns);

	for (size_t run = 0; run < report->runs->count; run++) {
		const struct ranking *ranking = &report->rankings[run];
		const struct table *total = ranking->total;

		sheet_text(&sheet, report->names[run]);
		sheet_number(&sheet, SHEET_COUNT, table_get_exact(total, 0, COL_CYCLES));
		sheet_number(&sheet, SHEET_COUNT, table_get_exact(total, 0, COL_INSTR));
		sheet_number(&sheet, SHEET_RATIO, table_get_exact(total, 0, COL_IPC));
		sheet_number(&sheet, SHEET_COUNT,
			     ranking->measure ? table_get_exact(total, 0, LEDGER_SIZE) : NAN);
		sheet_text(&sheet, ranking->measure);
		sheet_number(&sheet, SHEET_PERCENT,
			     percent_of_run(ranking, table_get_exact(total, 0, LEDGER_LOST)));
		add_verdict(&sheet, total, 0);
	}
	document_heading(report->document, "Runs");
	document_sheet(report->document, &sheet, SIZE_MAX);
	report_chart_runs(report->document->html, report->rankings, report->names,
			  report->runs->count);
	sheet_free(&sheet);
}

static bool can_rank(const struct ranking *ranking)
{
	return !table_is_na(ranking->total, 0, LEDGER_SIZE) ||
	       !table_is_na(ranking->total, 0, LEDGER_LOST);
}

static void show(const struct report *report, const char *path)
{
	const char *command = report->runs->list[0].table->meta.command;
	struct sheet data = SHEET_OF(ranking_columns);
	struct document *document = report->document;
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
		for (size_t row = 0;
		     document->output.format != FORMAT_TABLE && row < ranking->rows->nr_rows; row++)
			add_ranked(report, &data, run, row);
	}
	document_data(document, "report", &data);
	sheet_free(&data);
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

bool report_runs(struct document *document, const char *path, const struct runs *runs,
		 const struct assumptions *assumptions)
{
	struct report report = { document, assumptions, runs,
				 xcalloc(runs->count, sizeof(*report.rankings)),
				 xcalloc(runs->count, sizeof(*report.names)) };
	enum grouping by = document->output.by_given ? document->output.by : NR_GROUPINGS;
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
