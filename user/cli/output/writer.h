/* SPDX-License-Identifier: GPL-2.0-only */
/* What a format implements. Each is one file in this folder's write/. */
#ifndef CLI_WRITER_H
#define CLI_WRITER_H

#include "output/output.h"

struct result {
	const struct table *source; /* before grouping */
	const struct table *rows;   /* grouped as --by asks */
	const struct table *total;  /* one row */
};

/* Either function may be NULL. end() finds the whole run's total and metadata in output->sum. */
struct writer {
	void (*write)(struct output *output, const struct result *result);
	void (*end)(struct output *output);
	bool shows_flags;
	bool takes_separator;
};

extern const struct writer text_writer, csv_writer, json_writer, shell_writer, perf_writer,
	runs_writer;

/* A count or ratio as every machine format has it, or "NA". */
const char *cell_number(char buffer[NUMBER_SIZE], const struct table *table, size_t row,
			int column);
/* A field of the row itself, unescaped, or NULL for NA. */
const char *cell_field(char buffer[FLAGS_SIZE], const struct row *row, enum row_field field);

/* csv.c: one field, and the separator before it unless it is the @first. */
void csv_put_plain(const struct output *output, const char *text, bool first);
/* The same for users' text, which is escaped and kept from reading as a formula. */
void csv_put_text(const struct output *output, const char *text, bool first);

/* remarks.c: sentences about a result, each line starting with @prefix. */
void remark_notes(FILE *stream, const char *prefix, const struct table *table, size_t first);
void remark_flags(FILE *stream, const char *prefix, unsigned int flags);
void remark_balance(FILE *stream, const char *prefix, const struct table *table);

#endif
