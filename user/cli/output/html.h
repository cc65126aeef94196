/* SPDX-License-Identifier: GPL-2.0-only */
/* One page that needs no other file and runs no script. All text is escaped here. */
#ifndef CLI_HTML_H
#define CLI_HTML_H

#include <stdio.h>

#include "output/sheet.h"

/* html.c */

void html_begin(FILE *page, const char *title);
void html_text(FILE *page, const char *text);
void html_element(FILE *page, const char *tag, const char *text);
void html_sheet(FILE *page, const struct sheet *sheet, size_t rows);
void html_end(FILE *page, const char *const *notes, size_t nr_notes);

/* chart.c: each of these frees the chart's contents. Without a @page that is all it does. */

#define CHART_SERIES 9
/* More points would only slow the browser down. */
#define CHART_POINTS 5000

struct chart_item {
	char *label;
	double x, y;		    /* a point, or the span of a timeline's column */
	double parts[CHART_SERIES]; /* of a bar or column; NAN is none */
	size_t series;		    /* of a point */
	bool is_point;
};

struct chart {
	const char *title, *x_title, *y_title;
	const char *series[CHART_SERIES]; /* their names; NULL after the last */
	bool grey_last;			  /* the last series is "the rest" */
	bool as_shares;			  /* every bar has the full length */
	struct chart_item *items;
	size_t count, capacity;
};

/* Takes over @label. The item moves when another is added. */
struct chart_item *chart_add(struct chart *chart, char *label);
void chart_point(struct chart *chart, char *label, size_t series, double x, double y);

/* A stacked bar for each item. */
void chart_bars(FILE *page, struct chart *chart);
/* A stacked column from each item's x to its y, in seconds. */
void chart_timeline(FILE *page, struct chart *chart);
/* Points on logarithmic axes: beside the line x = y, or else joined by series. */
void chart_points(FILE *page, struct chart *chart, bool diagonal);

#endif
