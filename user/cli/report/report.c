// SPDX-License-Identifier: GPL-2.0-only
/* What a report says, and in which order. */
#include <stdlib.h>

#include "report/report.h"

/* People see up to ALL_SHOWN runs whole. Of more, they see a summary and those that lose most. */
#define ALL_SHOWN      50
#define RUNS_LISTED    20
#define RUNS_IN_DETAIL 5

static GPtrArray *rank_runs(const struct runs *runs, enum grouping by,
			    const struct assumptions *assumptions)
{
	GPtrArray *rankings = g_ptr_array_new_with_free_func((GDestroyNotify)ranking_free);

	for (size_t first = 0, end; first < runs->count; first = end) {
		end = runs_name_end(runs, first);
		for (size_t i = first; i < end; i++) {
			struct ranking *ranking = ranking_new(&runs->list[i], by, assumptions);

			if (end - first > 1)
				list_append(&ranking->name, " ", "(run %zu)", i - first + 1);
			g_ptr_array_add(rankings, ranking);
		}
	}
	return rankings;
}

static bool has_counts(const struct ranking *ranking)
{
	return !isnan(ranking_total(ranking, LOSS_SIZE)) ||
	       !isnan(ranking_total(ranking, LOSS_LOST));
}

static bool can_show(const struct ranking *ranking)
{
	return ranking->rows->nr_rows && has_counts(ranking);
}

static bool check_rankings(const GPtrArray *rankings, const char *path)
{
	bool any_counts = false, any_rows = false;

	for (size_t i = 0; i < rankings->len; i++) {
		const struct ranking *ranking = rankings->pdata[i];

		any_counts |= has_counts(ranking);
		any_rows |= ranking->rows->nr_rows > 0;
	}
	if (!any_counts) {
		diag_error("'%s' holds no cycles, time or other count to rank by", path);
		diag_fix("'taskpmu import FILE' shows what it holds");
	} else if (!any_rows) {
		diag_error("'%s' has no rows of the kind that --by asks for", path);
		diag_fix("leave out --by");
	}
	return any_counts && any_rows;
}

/* The largest first, and NA last. */
static int compare_totals(const struct ranking *a, const struct ranking *b, int column)
{
	return COMPARE(table_get(b->total, 0, column) + 1, table_get(a->total, 0, column) + 1);
}

static int by_loss(const void *left, const void *right)
{
	const struct ranking *a = *(struct ranking *const *)left,
			     *b = *(struct ranking *const *)right;

	return compare_totals(a, b, LOSS_LOST) ?: compare_totals(a, b, LOSS_SIZE);
}

static void show(struct output *output, const GPtrArray *rankings,
		 const struct assumptions *assumptions)
{
	g_autoptr(GPtrArray) order = g_ptr_array_new();
	size_t count = rankings->len, detailed = count;

	g_ptr_array_extend(order, (GPtrArray *)rankings, NULL, NULL);
	if (count > MAX(ALL_SHOWN, output->max_rows)) {
		detailed = document_limit(output, RUNS_IN_DETAIL);
		g_ptr_array_sort(order, by_loss);
		report_show_summary(output, order);
		document_heading(output, "Runs by cycles lost, then by size");
		report_show_runs(output, order, document_limit(output, RUNS_LISTED));
	} else if (count > 1) {
		document_heading(output, "Runs");
		report_show_runs(output, order, count);
	}
	for (size_t i = 0; i < detailed; i++) {
		if (can_show(order->pdata[i]))
			report_show_run(output, order->pdata[i], assumptions, count == 1);
	}
	if (detailed < count) {
		document_blank_line(output);
		document_line(output, "... and the rows of %zu more runs; --rows all shows them",
			      count - detailed);
	}
}

static void report(struct output *output, const char *path, const GPtrArray *rankings,
		   const struct assumptions *assumptions)
{
	const struct ranking *first = rankings->pdata[0];
	const char *command = rankings->len == 1 ? first->total->meta.command : NULL;

	document_title(output, "Report on %s%s%s", path, command ? ": " : "", command ?: "");
	if (document_is_read(output))
		show(output, rankings, assumptions);
	for (size_t i = 0; i < rankings->len; i++) {
		const struct ranking *ranking = rankings->pdata[i];

		if (can_show(ranking))
			document_notes_of(output, "", ranking->total);
		else
			document_note(output, "%s has no such rows or no counts", ranking->name);
		document_flags(output, ranking->flags);
	}
	if (output->format != &table_format)
		report_write_data(output, rankings, assumptions);
}

int report_path(struct output *output, const char *path, const struct runs_options *loading,
		const struct assumptions *assumptions)
{
	struct runs_options options = *loading;
	struct runs runs;
	bool done;

	options.import.intervals = true;
	options.import.functions = true;
	/* Other groupings wait until each row's percentages have become cycles. */
	if (output->by == BY_FUNCTION || grouping_is_counted(output->by))
		options.import.by = output->by;
	output_open(output);
	done = runs_load(&runs, path, &options);
	if (done) {
		g_autoptr(GPtrArray) rankings =
			rank_runs(&runs, output->by_given ? output->by : NR_GROUPINGS, assumptions);

		done = check_rankings(rankings, path);
		if (done)
			report(output, path, rankings, assumptions);
	}
	runs_free(&runs);
	if (!done)
		output_discard(output);
	return !done || output_close(output) ? EXIT_USAGE : EXIT_SUCCESS;
}
