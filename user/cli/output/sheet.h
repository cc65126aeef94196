/* SPDX-License-Identifier: GPL-2.0-only */
/* The finished cells of a comparison or a ranking, which every format shows alike. */
#ifndef CLI_PRESENT_SHEET_H
#define CLI_PRESENT_SHEET_H

#include "table/table.h"

enum sheet_style {
	SHEET_TEXT,
	SHEET_ID,
	SHEET_COUNT,
	SHEET_RATIO,
	SHEET_PERCENT,
	/* Differences, which people see with a sign. */
	SHEET_COUNT_CHANGE,
	SHEET_RATIO_CHANGE,
	SHEET_PERCENT_CHANGE,
};

/* A long double holds any count, and any difference of two, exactly. NAN is NA. */
struct sheet_cell {
	enum sheet_style style;
	long double number;
	char *text;
};

struct sheet_column {
	const char *name;  /* in CSV and JSON; NULL to leave it out there */
	const char *title; /* for people; the same */
};

/* Set the columns, then add the cells row by row. */
struct sheet {
	const struct sheet_column *columns;
	size_t nr_columns;
	struct sheet_cell *cells;
	size_t nr_cells, capacity;
	size_t nr_omitted; /* further rows, which nobody will see */
};

#define SHEET_OF(array)                                             \
	{                                                           \
		.columns = (array), .nr_columns = ARRAY_SIZE(array) \
	}

/* NULL is NA. */
void sheet_text(struct sheet *sheet, const char *text);
/* The same, and frees @text. */
void sheet_take(struct sheet *sheet, char *text);
void sheet_number(struct sheet *sheet, enum sheet_style style, long double number);
/* A pid or CPU, or ID_NA. */
void sheet_id(struct sheet *sheet, int id);
void sheet_free(struct sheet *sheet);

size_t sheet_rows(const struct sheet *sheet);
const struct sheet_cell *sheet_cell(const struct sheet *sheet, size_t row, size_t column);
/* Whether people see @column: it has a title, and a value in one of the first @rows. */
bool sheet_shows(const struct sheet *sheet, size_t column, size_t rows);
/* A cell for people, unescaped and to be freed. */
char *sheet_readable(const struct sheet_cell *cell);
/* A number for programs, or NULL for NA. */
const char *sheet_plain(char buffer[NUMBER_SIZE], const struct sheet_cell *cell);


#endif
