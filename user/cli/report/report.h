/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "compare/runs.h"
#include "output/document.h"
#include "report/ledger.h"

/* print.c: ranks and shows @runs. Returns false after saying why there is nothing to rank. */
bool report_runs(struct output *document, const char *path, const struct runs *runs,
		 const struct assumptions *assumptions);

/* charts.c: these do nothing without a @page. */

/* The largest rows, and the timeline if there are intervals. */
void report_chart_rows(FILE *page, const struct ranking *ranking, size_t bars);
void report_chart_sources(FILE *page, const struct ranking *ranking, size_t bars);
void report_chart_runs(FILE *page, const struct ranking *rankings, char *const *names,
		       size_t count);

#endif
