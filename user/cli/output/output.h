/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where a command's result goes, and in which format. A result is either tables of counts:
 *
 *	option_parse(...);			with { &output_argp, &output }
 *	output_open(&output);			before anything is counted
 *	output_write(&output, table);		once, or once per interval
 *	if (output_close(&output))
 *		...
 *
 * or a document of words, listings and charts, which document.h describes.
 */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <stdio.h>

#include "table/group.h"

/* Each is a file in format/, and a line in options.c. */
extern const struct format table_format, csv_format, json_format, shell_format, perf_format,
	runs_format, prometheus_format;
/* Only where a command offers it. */
extern const struct format markdown_format;

/* options.c. Each fills a struct output. */
extern const struct argp output_argp;	      /* for counts: -f, -o, -x, --by and --rows */
extern const struct argp output_columns_argp; /* with that: --trials and --all-columns */
extern const struct argp format_argp;	      /* for a document: -f, -o and -x */
extern const struct argp document_argp;	      /* for one with rows: also --by, --rows and --html */

struct output {
	/* What -f offers, ending with NULL. By default, every format that can hold the result. */
	const struct format *const *formats;
	bool is_document;
	bool is_kept; /* the counts are a kept set's totals */

	/* From the flags. All zeroes is the default; a command may preset its own. */
	const struct format *format;
	enum grouping by;
	const char *path, *html_path;
	const char *separator;
	uint64_t trials;
	size_t max_rows;
	bool all_columns;
	bool format_given, by_given;

	/* Set before opening. */
	bool has_command;	       /* the readable table then goes to stderr */
	bool intervals;		       /* output_write() will be called for each interval */
	struct json_object *json_runs; /* for -f json: the runs that the rows come from */

	/* For the formats. A caller that has its own @sink sets that before opening. */
	struct sink *sink, *html_sink;
	FILE *stream;
	FILE *html; /* NULL without --html */

	/* Of counts. */
	size_t nr_tables, nr_rows; /* written so far */
	struct table *sum;	   /* one row: the total of all intervals */
	struct table *interrupts;  /* one row: the sum of their interrupt rows */
	time_t batch_started;
	bool hid_rows;

	/* Of a document. */
	GPtrArray *notes;  /* their texts, in order */
	GHashTable *kinds; /* from each text to its enum note_kind */
	bool has_lines;
};

/* output.c */

/* Checks the flags together and that every destination is writable, or dies. */
void output_open(struct output *output);
/* Once open: if true, the command's stdout must be sent to stderr. */
bool output_takes_stdout(const struct output *output);
/* Ends the output and puts its files in place. Returns 0, or -1 after saying what failed. */
int output_close(struct output *output);
/* Instead, when there is no result: earlier files stay as they are. */
void output_discard(struct output *output);

/* counts.c */

/* Groups and writes @table. Every table of one output has the same columns. */
void output_write(struct output *output, const struct table *table);
/* Instead, for -r: groups each run and writes their summary, or one line each for -f runs. */
void output_write_repeats(struct output *output, struct table *const *runs, size_t count);

/* remarks.c: says on stderr what a reader of @table must know: its notes, flags and balance. */
void output_remarks(const struct table *table);

/* format/csv.c: @table as CSV with all its columns, and nothing else. */
void output_csv(FILE *stream, const struct table *table);

#endif
