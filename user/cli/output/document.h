/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A result that is no table of counts, between output_open() and output_close(). Lines and
 * listings for people go to the readable table and to the HTML page alike, and charts to the
 * page alone. -f csv and -f json get the notes and one listing. All text is escaped here.
 */
#ifndef CLI_DOCUMENT_H
#define CLI_DOCUMENT_H

#include "output/listing.h"

enum line_role { LINE_TITLE, LINE_HEADING, LINE_TEXT };

/* People see the first 20 plain notes and warnings, unless --rows is more, and all the others. */
enum note_kind {
	NOTE_PLAIN,
	NOTE_WARNING, /* is called so, and always goes to stderr */
	NOTE_FLAG,
	NOTE_FACT, /* is a note only for programs: people get it as a line, in its place */
	NR_NOTE_KINDS
};

/* Whether people will see it, as the readable table or as a page. */
bool document_is_read(const struct output *output);
/* @rows, unless --rows says otherwise. */
size_t document_limit(const struct output *output, size_t rows);

void document_say(struct output *output, enum line_role role, const char *fmt, ...) __printf(3, 4);
#define document_title(output, ...)   document_say(output, LINE_TITLE, __VA_ARGS__)
#define document_heading(output, ...) document_say(output, LINE_HEADING, __VA_ARGS__)
#define document_line(output, ...)    document_say(output, LINE_TEXT, __VA_ARGS__)
void document_blank_line(struct output *output);

/* A note is said once, at the end, or on stderr where the format has no place for it. */
void document_add_note(struct output *output, enum note_kind kind, const char *fmt, ...)
	__printf(3, 4);
#define document_note(output, ...)  document_add_note(output, NOTE_PLAIN, __VA_ARGS__)
#define document_fact(output, ...)  document_add_note(output, NOTE_FACT, __VA_ARGS__)
#define document_warn(output, text) document_add_note(output, NOTE_WARNING, "warning: %s", text)
void document_notes_of(struct output *output, const char *prefix, const struct table *table);
/* A note on the meaning of each of @flags. */
void document_flags(struct output *output, unsigned int flags);

/* For output_close(): the notes that end the document, and those for stderr. */
void document_end(struct output *output);
void document_remark_left_out(const struct output *output);

#endif
