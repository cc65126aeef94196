/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The output flags that commands share, and the way from a table to its destination:
 *
 *	struct output output = {};
 *
 *	option_parse(...);			with { &output_argp, &output }
 *	output_open(&output);			before anything is counted
 *	output_write(&output, table);		once, or once per interval
 *	if (output_close(&output))
 *		...
 */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <stdio.h>

#include "table/group.h"

enum output_format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_SHELL,
	FORMAT_PERF,
	FORMAT_RUNS,
	NR_FORMATS
};

extern const char *const format_names[NR_FORMATS];

/* options.c. Both fill a struct output: -f, -o, -x, --by and --rows; --trials and --all-columns. */
extern const struct argp output_argp, output_columns_argp;

struct output {
	unsigned int formats; /* a bit for each that -f offers; 0 for all */

	/* From the flags. All zeroes is the default; a command may preset its own. */
	enum output_format format;
	enum grouping by;
	const char *path;
	const char *separator;
	uint64_t trials;
	size_t max_rows;
	bool all_columns;
	bool format_given, by_given;

	/* Set before output_open(). */
	bool has_command;	       /* the readable table then goes to stderr */
	bool intervals;		       /* output_write() will be called for each interval */
	struct json_object *json_runs; /* for -f json: the runs that the rows come from */

	/* For the writers. */
	struct sink *sink;
	FILE *stream;
	size_t nr_tables, nr_rows; /* written so far */
	struct table *sum;	   /* one row: the total of all intervals */
	struct table *interrupts;  /* one row: the sum of their interrupt rows */
	time_t batch_started;
	bool rows_were_cut;
};

/* Checks the flags together and that the destination is writable, or dies. */
void output_open(struct output *output);
/* After output_open(): if true, the command's stdout must be sent to stderr. */
bool output_takes_stdout(const struct output *output);
/* Groups and writes @table. Every table of one output has the same columns. */
void output_write(struct output *output, const struct table *table);
/* Instead, for -r: groups each run and writes their summary, or one line each for -f runs. */
void output_write_repeats(struct output *output, struct table *const *runs, size_t count);
/* Ends the output and puts a file in place. Returns 0, or -1 after saying what failed. */
int output_close(struct output *output);
/* Instead, when there is no result: an earlier file stays as it is. */
void output_discard(struct output *output);

/* Says on stderr what a reader of @table must know: its notes, flags and balance. */
void output_remarks(const struct table *table);
/* @table as CSV with all its columns, and nothing else. */
void output_csv(FILE *stream, const struct table *table);

#endif
