/* SPDX-License-Identifier: GPL-2.0-only */
/* What the readable table shows of a result: which rows, in what order and under which. */
#ifndef CLI_VIEW_H
#define CLI_VIEW_H

#include "output/writer.h"

struct view_line {
	size_t row;    /* in the view's table; NO_ROW for a heading */
	size_t parent; /* the line that it hangs from, or NO_ROW */
	char *label;   /* ready for the terminal */
	char *id;
	bool is_sum;
};

struct view {
	struct table *table;
	struct view_line *lines;
	size_t nr_lines, capacity;
	size_t nr_hidden; /* rows that appear only in a sum */
};

/* view.c: @total is the total of @rows, of which at most @max_rows are listed by name. */
void view_build(struct view *view, const struct table *rows, const struct table *total,
		size_t max_rows);
void view_free(struct view *view);

/* grid.c: a view, split into blocks of columns where it is wider than the terminal. */
void grid_print(const struct output *output, const struct view *view);
/* The one row of @total, a column to a line, with the range of repeated runs. */
void grid_print_total(const struct output *output, const struct table *total);

#endif
