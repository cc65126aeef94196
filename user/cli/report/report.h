/* SPDX-License-Identifier: GPL-2.0-only */
/* A report and its parts. Each array is of struct ranking. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "output/document.h"
#include "report/ranking.h"

/* report.c: ranks and shows the runs in @path. Returns the exit status. */
int report_path(struct output *output, const char *path, const struct runs_options *loading,
		const struct assumptions *assumptions);

/* print.c: one run */

void report_show_run(struct output *output, const struct ranking *ranking,
		     const struct assumptions *assumptions, bool alone);
/* BOTTLENECK, BASIS and FLAGS. */
void report_list_verdict(struct listing *listing, const struct table *losses, size_t row);
/* Every row of every run, for programs. */
void report_write_data(struct output *output, const GPtrArray *rankings,
		       const struct assumptions *assumptions);

/* overview.c: many runs */

/* A line and a bar for each of the first @count. */
void report_show_runs(struct output *output, const GPtrArray *rankings, size_t count);
/* Which runs have each bottleneck, and each flag. @rankings are in order of their loss. */
void report_show_summary(struct output *output, const GPtrArray *rankings);

/* charts.c: these do nothing without a @page. */

/* The largest rows, and the timeline if there are intervals. */
void report_chart_rows(FILE *page, const struct ranking *ranking, size_t bars);
void report_chart_sources(FILE *page, const struct ranking *ranking, size_t bars);
void report_chart_runs(FILE *page, const GPtrArray *rankings, size_t count);

#endif
