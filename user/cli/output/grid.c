// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "output/grid.h"

#define BOLD	   "\033[1m"
#define PLAIN	   "\033[0m"
#define TEXT_WIDTH 48
/* A line of a grid takes about a kilobyte, so a long listing is laid out in parts. */
#define PART_LINES 1000

struct libscols_table *grid_new(void)
{
	struct libscols_table *grid = xcheck(scols_new_table());

	scols_table_set_termforce(grid, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_noheadings(grid, true);
	scols_table_enable_noencoding(grid, true);
	scols_table_set_column_separator(grid, GRID_GAP);
	return grid;
}

void grid_add_column(struct libscols_table *grid, int flags, size_t width)
{
	xcheck(scols_table_new_column(grid, "", (double)width, flags));
}

struct libscols_line *grid_add_line(struct libscols_table *grid, enum grid_style style)
{
	struct libscols_line *line = xcheck(scols_table_new_line(grid, NULL));

	scols_line_set_userdata(line, GINT_TO_POINTER(style));
	return line;
}

void grid_print(FILE *stream, struct libscols_table *grid, bool embolden)
{
	struct libscols_iter *lines = xcheck(scols_new_iter(SCOLS_ITER_FORWARD));
	struct libscols_line *line;
	char *text = NULL, *rest;

	scols_print_table_to_string(grid, &text);
	rest = xcheck(text);
	/* A tree reorders only plain lines, so the styles still go by position. */
	for (size_t i = 0; rest && !scols_table_next_line(grid, lines, &line); i++) {
		enum grid_style style = GPOINTER_TO_INT(scols_line_get_userdata(line));
		bool bold = embolden && style != GRID_PLAIN;

		fprintf(stream, "%s%s%s%s\n", style == GRID_HEADING && i ? "\n" : "",
			bold ? BOLD : "", g_strchomp(strsep(&rest, "\n")), bold ? PLAIN : "");
	}
	free(text);
	scols_free_iter(lines);
	scols_unref_table(grid);
}

/* Line 0 has the titles. The lines are to be taken in turn. */
static char *cell_at(const struct shown_column *column, size_t line, const char **cursor)
{
	if (line)
		return text_display(next_cell(cursor), column->is_last ? 0 : TEXT_WIDTH);
	*cursor = column->cells->str;
	return text_display(column->title, 0);
}

void grid_print_listing(FILE *stream, const struct shown_column *columns, size_t count, size_t rows)
{
	g_autofree const char **cursors = g_new(const char *, count);
	g_autofree size_t *widths = g_new0(size_t, count);
	size_t nr_lines = 1 + rows;

	for (size_t i = 0; i < count; i++) {
		for (size_t line = 0; line < nr_lines; line++) {
			g_autofree char *cell = cell_at(&columns[i], line, &cursors[i]);
			size_t width = text_width(cell);

			widths[i] = MAX(widths[i], width);
		}
	}
	for (size_t line = 0; line < nr_lines;) {
		struct libscols_table *grid = grid_new();

		for (size_t i = 0; i < count; i++)
			grid_add_column(grid, columns[i].is_text ? 0 : SCOLS_FL_RIGHT, widths[i]);
		for (size_t end = MIN(line + PART_LINES, nr_lines); line < end; line++) {
			struct libscols_line *own = grid_add_line(grid, GRID_PLAIN);

			for (size_t i = 0; i < count; i++)
				scols_line_refer_data(own, i,
						      cell_at(&columns[i], line, &cursors[i]));
		}
		grid_print(stream, grid, false);
	}
}
