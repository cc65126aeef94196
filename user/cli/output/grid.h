/* SPDX-License-Identifier: GPL-2.0-only */
/* Text in aligned columns, as every readable table has it. libsmartcols lays it out. */
#ifndef CLI_GRID_H
#define CLI_GRID_H

#include <libsmartcols/libsmartcols.h>

#include "output/format.h"

#define GRID_GAP "  "

/* A heading after the first line is set apart. Both it and a sum can be bold. */
enum grid_style { GRID_PLAIN, GRID_HEADING, GRID_SUM };

struct libscols_table *grid_new(void);
/* @flags are SCOLS_FL_*. The column is at least @width wide. */
void grid_add_column(struct libscols_table *grid, int flags, size_t width);
/* The text of its cells must be ready for the terminal: see text_display(). */
struct libscols_line *grid_add_line(struct libscols_table *grid, enum grid_style style);
/* Frees @grid. */
void grid_print(FILE *stream, struct libscols_table *grid, bool embolden);

void grid_print_listing(FILE *stream, const struct shown_column *columns, size_t count,
			size_t rows);

#endif
