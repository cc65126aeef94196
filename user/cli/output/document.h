/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A result that is no table of counts, between output_open() and output_close(). Lines and
 * listings for people go to the readable table and to the HTML page alike, and charts to the
 * page alone. -f csv and -f json get the notes and one listing. All text is escaped here.
 */
#ifndef CLI_DOCUMENT_H
#define CLI_DOCUMENT_H

#include "output/listing.h"

/* Whether people will see it, as the readable table or as a page. */
bool document_is_read(const struct output *output);

void document_title(struct output *output, const char *fmt, ...) __printf(2, 3);
void document_heading(struct output *output, const char *fmt, ...) __printf(2, 3);
void document_line(struct output *output, const char *fmt, ...) __printf(2, 3);
void document_blank_line(struct output *output);
/* @rows, unless --rows says otherwise. */
size_t document_limit(const struct output *output, size_t rows);

/*
 * Said once, at the end, or on stderr where the format has no place for it.
 * People see the first 20, unless --rows is more.
 */
void document_note(struct output *output, const char *fmt, ...) __printf(2, 3);
/* A line for people, and a note for programs. */
void document_fact(struct output *output, const char *fmt, ...) __printf(2, 3);
/* A note that is called a warning, and always goes to stderr. */
void document_warn(struct output *output, const char *text);
void document_notes_of(struct output *output, const char *prefix, const struct table *table);
/* A note on the meaning of each of @flags. */
void document_flags(struct output *output, unsigned int flags);

/* For output_close(): the notes that end the document, and those for stderr. */
void document_end(struct output *output);
void document_remark_left_out(const struct output *output);

#endif
