/* SPDX-License-Identifier: GPL-2.0-only */
/* What the readable table shows of counts: which rows, in what order and under which. */
#ifndef CLI_OUTLINE_H
#define CLI_OUTLINE_H

#include "output/grid.h"

struct outline_line {
	size_t row;	   /* in the outline's table; NO_ROW for a heading */
	size_t parent;	   /* the line that it hangs from, or NO_ROW */
	const char *label; /* ready for the terminal */
	const char *id;
	enum grid_style style;
};

struct outline {
	struct table *table;
	GArray *lines;
	bool hides_rows; /* some appear only in a sum */
};

static inline struct outline_line *outline_line(const struct outline *outline, size_t line)
{
	return &g_array_index(outline->lines, struct outline_line, line);
}

/* outline.c: @total is the total of @rows, of which at most @max_rows are listed by name. */
void outline_build(struct outline *outline, const struct table *rows, const struct table *total,
		   size_t max_rows);
void outline_free(struct outline *outline);

/* outline_print.c: in blocks of columns, where it is wider than the terminal. */
void outline_print(const struct output *output, const struct outline *outline);
/* The one row of @total, a column to a line, with the range of repeated runs. */
void outline_print_total(const struct output *output, const struct table *total);

#endif
