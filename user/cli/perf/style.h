/* SPDX-License-Identifier: GPL-2.0-only */
/* perf stat's three ways to write a line: as text, for -x and for -j. They are Linux 6.12's. */
#ifndef CLI_PERF_STYLE_H
#define CLI_PERF_STYLE_H

#include <stdio.h>

#include "perf/ratios.h"

struct perf_line {
	FILE *stream;
	const struct readings *readings;
	const struct place *place;
	const char *mark; /* "[flagged=gap]", or "" */
	const struct ratio *ratios;
	size_t nr_ratios;

	/* Of a count. */
	const struct counter *counter;
	const char *absence; /* "<not counted>" or the like, in place of @value; or NULL */
	long double value;
	int decimals;
	const char *unit;
	double variance; /* in percent */
	uint64_t runtime_ns;
};

struct perf_style {
	/* With --topdown, @ratios name the columns. The first and the last may be NULL. */
	void (*heading)(const struct perf_line *line);
	void (*count)(const struct perf_line *line);
	void (*metrics)(const struct perf_line *line); /* all on one line, for --topdown */
	void (*footer)(const struct perf_line *line);
};

extern const struct perf_style perf_text_style, perf_csv_style, perf_json_style;

/* print.c: writes all of @readings. @number counts the intervals, from 0. */
void perf_print(FILE *stream, const struct readings *readings, size_t number);

/* The unit of ratio @index, which need not exist, with the line's mark. To be freed. */
static inline char *perf_marked_unit(const struct perf_line *line, size_t index)
{
	const char *unit = index < line->nr_ratios ? line->ratios[index].unit : "";

	return g_strconcat(unit, *unit && *line->mark ? " " : "", line->mark, NULL);
}

#endif
