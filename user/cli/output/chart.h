/* SPDX-License-Identifier: GPL-2.0-only */
/* Charts for the HTML page, which is output->html. */
#ifndef CLI_CHART_H
#define CLI_CHART_H

#include <stdbool.h>
#include <stdio.h>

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
	size_t count;
};

/* Takes over @label. The item moves when another is added. */
struct chart_item *chart_add(struct chart *chart, char *label);
void chart_point(struct chart *chart, char *label, size_t series, double x, double y);

/* Each of these frees the chart's contents. Without a @page that is all it does. */

/* A stacked bar for each item. */
void chart_bars(FILE *page, struct chart *chart);
/* A stacked column from each item's x to its y, in seconds. */
void chart_timeline(FILE *page, struct chart *chart);
/* Points on logarithmic axes: beside the line x = y, or else joined by series. */
void chart_points(FILE *page, struct chart *chart, bool diagonal);

#endif
