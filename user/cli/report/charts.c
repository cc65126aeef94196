// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "output/chart.h"
#include "report/report.h"
#include "table/index.h"

#define MAX_COLUMNS 240

static struct chart cause_chart(const char *title)
{
	struct chart chart = { .title = title, .grey_last = true };

	for (int i = 0; i < NR_CAUSES; i++)
		chart.series[i] = cause_names[i];
	chart.series[NR_CAUSES] = "the rest";
	return chart;
}

static void add_cycles(struct chart_item *bar, const struct table *losses, size_t row)
{
	for (int i = 0; i < NR_CAUSES; i++)
		bar->parts[i] += fmax(table_get_ratio(losses, row, LOSS_CAUSES + i), 0);
	bar->parts[NR_CAUSES] += fmax(fmax(table_get_ratio(losses, row, COL_CYCLES), 0) -
					      fmax(table_get_ratio(losses, row, LOSS_LOST), 0),
				      0);
}

/* Without cycles, the bars are the losses alone; without those too, they are the sizes. */
static void chart_losses(FILE *page, const char *title, const struct table *losses,
			 const char *measure, size_t bars)
{
	bool by_size = measure && !losses_are_known(losses);
	struct chart chart = by_size ? (struct chart){ title, .series = { measure } } :
				       cause_chart(title);

	if (measure && !by_size) {
		chart.series[NR_CAUSES] = NULL;
		chart.grey_last = false;
	}
	for (size_t row = 0; row < losses->nr_rows; row++) {
		if (row < bars)
			chart_add(&chart, row_label(&losses->rows[row]));
		else if (row == bars)
			chart_add(&chart, g_strdup_printf("%zu more", losses->nr_rows - row));
		if (by_size)
			chart.items[chart.count - 1].parts[0] +=
				fmax(table_get_ratio(losses, row, LOSS_SIZE), 0);
		else
			add_cycles(&chart.items[chart.count - 1], losses, row);
	}
	chart_bars(page, &chart);
}

static int by_time(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Returns how many intervals there are, and their ends in order in @ends. */
static size_t find_intervals(const struct table *history, uint64_t *ends)
{
	size_t count = 0;

	for (size_t row = 0; row < history->nr_rows; row++)
		ends[row] = table_get(history, row, LOSS_TIME);
	qsort(ends, history->nr_rows, sizeof(*ends), by_time);
	for (size_t row = 0; row < history->nr_rows && ends[row] != COUNT_NA; row++) {
		if (ends[row] != (count ? ends[count - 1] : 0))
			ends[count++] = ends[row];
	}
	return count;
}

static void chart_history(FILE *page, const struct ranking *ranking)
{
	const struct table *history = ranking->history;
	g_autoptr(GHashTable) ranks = table_index(ranking->rows, ranking_key);
	g_autofree uint64_t *ends = g_new(uint64_t, history->nr_rows);
	size_t count = find_intervals(history, ends), merged = howmany(count, MAX_COLUMNS);
	size_t named = MIN(ranking->rows->nr_rows, CHART_SERIES - 1);
	g_autofree char *rate = g_strdup_printf("%s per second", ranking->measure ?: "cycles");
	struct chart chart = { "Timeline", "seconds", rate, .grey_last = true };
	char *labels[CHART_SERIES] = {};

	for (size_t i = 0; i < named; i++)
		chart.series[i] = labels[i] = row_label(&ranking->rows->rows[i]);
	chart.series[named] = "others";
	for (size_t i = 0; count > 1 && i < count; i += merged) {
		double end = (double)ends[MIN(i + merged, count) - 1] / NS_PER_SECOND;
		struct chart_item *column = chart_add(&chart, g_strdup_printf("until %.3f s", end));

		column->x = i ? column[-1].y : 0;
		column->y = end;
	}
	for (size_t row = 0; chart.count && row < history->nr_rows; row++) {
		uint64_t end = table_get(history, row, LOSS_TIME);
		size_t rank = index_get(ranks, ranking_key(&history->rows[row]));
		const uint64_t *found = bsearch(&end, ends, count, sizeof(end), by_time);
		struct chart_item *column = found ? &chart.items[(found - ends) / merged] : NULL;

		if (column && column->y > column->x)
			column->parts[MIN(rank, named)] +=
				fmax(table_get_ratio(history, row, LOSS_SIZE), 0) /
				(column->y - column->x);
	}
	chart_timeline(page, &chart);
	for (size_t i = 0; i < named; i++)
		g_free(labels[i]);
}

void report_chart_rows(FILE *page, const struct ranking *ranking, size_t bars)
{
	if (!page)
		return;
	chart_losses(page,
		     !ranking->measure ? "Where the cycles went" :
		     ranking->by_loss  ? "Estimated cycles lost" :
					 "The largest rows",
		     ranking->rows, ranking->measure, bars);
	chart_history(page, ranking);
}

void report_chart_sources(FILE *page, const struct ranking *ranking, size_t bars)
{
	chart_losses(page, ranking->measure ? "The largest sources" : "Cycles in each source",
		     ranking->sources, ranking->measure, bars);
}

void report_chart_runs(FILE *page, const GPtrArray *rankings, size_t count)
{
	struct ranking *const *runs = (struct ranking **)rankings->pdata;

	/* Runs without cycles have no whole to set their losses against. */
	for (size_t i = 0; i < count; i++) {
		if (runs[i]->measure)
			return;
	}
	for (int shares = 0; shares < 2; shares++) {
		struct chart chart = cause_chart(shares ? "Shares of each run" :
							  "Runs side by side");

		chart.as_shares = shares;
		for (size_t i = 0; i < count; i++)
			add_cycles(chart_add(&chart, g_strdup(runs[i]->name)), runs[i]->total, 0);
		chart_bars(page, &chart);
	}
}
