/* SPDX-License-Identifier: GPL-2.0-only */
/* A text file as UTF-8 lines, whatever its line ends and byte order mark, in fixed memory. */
#ifndef CLI_IMPORT_SOURCE_H
#define CLI_IMPORT_SOURCE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define SOURCE_MAX_LINE (1 << 20)
#define SOURCE_CHUNK	(16 << 10)

struct source {
	uint64_t line_number; /* of the latest line */
	uint64_t offset;      /* bytes consumed */
	bool line_had_nul;    /* the latest line ended at a NUL byte */
	bool line_is_open;    /* the text ended in the latest line, with no line end */
	bool keep_spaces;     /* leave no-break spaces as they are */
	const char *error;    /* why the text ended early */

	/* Private. */
	FILE *stream;
	char raw[SOURCE_CHUNK]; /* read, and not yet decoded */
	size_t raw_length;
	GIConv converter; /* NULL where the bytes are taken as they are */
	GString *text;
	char *next, *end, *line; /* in @text */
	bool at_end, repeat;
};

void source_open(struct source *source, FILE *stream);
void source_close(struct source *source);

/* The next line, without colour codes; the caller may change it. NULL at the end. */
char *source_line(struct source *source);
/* Makes source_line() give the latest line again. */
void source_repeat(struct source *source);

/* For formats that have no lines: the unread text, NUL-terminated. Empty only at the end. */
const char *source_peek(struct source *source, size_t wanted, size_t *length);
void source_skip(struct source *source, size_t length);

#endif
