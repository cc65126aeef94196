/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The output of compare and report. What is said to people goes to the readable table and
 * to the HTML page alike; charts go to the page alone; -f csv and -f json get one sheet.
 */
#ifndef CLI_DOCUMENT_H
#define CLI_DOCUMENT_H

#include "output/output.h"
#include "output/sheet.h"

#define DOCUMENT_FORMATS (1 << FORMAT_TABLE | 1 << FORMAT_CSV | 1 << FORMAT_JSON)

/* options.c. Fills a struct document: output_argp's flags, and --html. */
extern const struct argp document_argp;

/* All zeroes is the default. */
struct document {
	struct output output;
	const char *html_path;
	FILE *html; /* NULL without --html */

	/* Private. */
	struct sink *html_sink;
	FILE *text;
	struct table *notes;
};

/* Dies unless every destination can be written. */
void document_open(struct document *document);
/* Returns 0, or -1 after saying what failed. */
int document_close(struct document *document);
/* Instead, when there is no result: earlier files stay as they are. */
void document_discard(struct document *document);

void document_title(struct document *document, const char *fmt, ...) __printf(2, 3);
void document_heading(struct document *document, const char *fmt, ...) __printf(2, 3);
void document_line(struct document *document, const char *fmt, ...) __printf(2, 3);
/* @rows, unless --rows says otherwise. */
size_t document_limit(const struct document *document, size_t rows);
/* Shows as many rows as document_limit() allows. */
void document_sheet(struct document *document, const struct sheet *sheet, size_t rows);
/* Kept for the end, or for stderr where the format has no place for it. Each is said once. */
void document_note(struct document *document, const char *fmt, ...) __printf(2, 3);
/* The same, but called a warning and always on stderr. */
void document_warn(struct document *document, const char *text);
void document_notes_of(struct document *document, const char *prefix, const struct table *table);
/* A note on the meaning of each of @flags. */
void document_flags(struct document *document, unsigned int flags);
/* Writes @sheet as CSV or JSON, if that is the format. Call it once, after the last note. */
void document_data(struct document *document, const char *result, const struct sheet *sheet);

#endif
