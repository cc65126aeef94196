/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Rows of finished cells in a document, which every format shows alike:
 *
 *	listing = listing_for_people(output, columns, ARRAY_SIZE(columns), 20);
 *	for (...) {
 *		if (!listing_row(listing))
 *			continue;
 *		listing_text(listing, name);
 *		listing_number(listing, STYLE_COUNT, count);
 *	}
 *	listing_end(listing);
 */
#ifndef CLI_LISTING_H
#define CLI_LISTING_H

#include "output/output.h"

enum cell_style {
	STYLE_ID,
	STYLE_COUNT,
	STYLE_MEAN, /* of counts: people see one decimal */
	STYLE_RATIO,
	STYLE_PERCENT,
	/* Differences, which people see with a sign. */
	STYLE_COUNT_CHANGE,
	STYLE_RATIO_CHANGE,
	STYLE_PERCENT_CHANGE,
};

struct listing_column {
	const char *name;  /* for programs; NULL to leave it out there */
	const char *title; /* for people; the same */
	bool always;	   /* people see it even if no row has a value in it */
};

/* It holds the text of the rows that document_limit() allows, and shows them at its end. */
struct listing *listing_for_people(struct output *output, const struct listing_column *columns,
				   size_t count, size_t max_rows);
/* It is written as it comes. A document has one, after its last note. @result names it in JSON. */
struct listing *listing_for_programs(struct output *output, const struct listing_column *columns,
				     size_t count, const char *result);
/* @to must outlive the listing. */
void listing_retitle(struct listing *listing, const char *from, const char *to);
/* Frees @listing. */
void listing_end(struct listing *listing);

/* Starts a row. If nobody will see it, returns false; its cells may then be left out. */
bool listing_row(struct listing *listing);
/* Counts further rows that nobody will see. */
void listing_omit(struct listing *listing, size_t rows);

/* A row's cells, one for each column in turn. NULL, NAN and ID_NA are NA. */
void listing_text(struct listing *listing, const char *text);
/* The same, and frees @text. */
void listing_take(struct listing *listing, char *text);
void listing_printf(struct listing *listing, const char *fmt, ...) __printf(2, 3);
/* A long double holds any count, and any difference of two, exactly. */
void listing_number(struct listing *listing, enum cell_style style, long double number);
/* A pid or CPU. */
void listing_id(struct listing *listing, int id);

#endif
