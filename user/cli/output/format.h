/* SPDX-License-Identifier: GPL-2.0-only */
/* What a format implements, and the parts that formats share. */
#ifndef CLI_FORMAT_H
#define CLI_FORMAT_H

#include <string.h>

#include "output/document.h"

struct counts {
	const struct table *source; /* before grouping */
	const struct table *rows;   /* grouped as --by asks */
	const struct table *total;  /* one row */
};

/* A column of a listing for people, with its cells spelled out but not escaped. */
struct shown_column {
	const char *title;
	GString *cells; /* each ends with a null byte */
	bool is_text, has_value;
	bool is_last; /* of the whole listing, where a long text pushes nothing aside */
};

/* The cell at *@cursor, which starts at a column's cells->str and moves on to the next. */
static inline const char *next_cell(const char **cursor)
{
	const char *cell = *cursor;

	*cursor += strlen(cell) + 1;
	return cell;
}

/* A cell of a listing for programs. */
struct data_cell {
	const char *name; /* of its column */
	const char *text; /* not escaped; NULL for NA */
	bool is_number;
	bool starts_row, ends_row, in_first_row;
};

/* A format leaves out what it cannot do, and commands that need it refuse the format. */
struct format {
	const char *name;
	bool takes_separator;

	/* Counts. end_counts() finds the whole run's total and metadata in output->sum. */
	void (*write_counts)(struct output *output, const struct counts *counts);
	void (*end_counts)(struct output *output);
	bool total_only;  /* it has no place for rows or flags, */
	bool has_cpus;	  /* or only for those of CPUs, cores and sockets */
	bool monotonic;	  /* it holds only a kept set's totals, which must never go back */
	bool each_run;	  /* with -r it gets the runs, and not their summary */
	bool own_remarks; /* it says notes and balances itself, and leaves the command its output */
	bool keys_only;	  /* it holds the schema's 17 keys and no other event */

	/* Documents, in a format for people. Such a format also says notes and balances itself. */
	void (*say)(FILE *stream, enum line_role role, const char *text);
	void (*show)(FILE *stream, const struct shown_column *columns, size_t count, size_t rows);
	bool holds_warnings; /* its readers do not see stderr */

	/* Documents, in a format for programs: one listing, a cell at a time. */
	void (*begin_data)(const struct output *output, const struct listing_column *columns,
			   size_t count, const char *result);
	void (*write_data)(const struct output *output, const struct data_cell *cell);
	void (*end_data)(const struct output *output);
};

static inline bool is_for_people(const struct format *format)
{
	return format->say;
}

/* The flags of all its rows. */
static inline unsigned int flags_in(const struct table *table)
{
	unsigned int flags = 0;

	for (size_t row = 0; row < table->nr_rows; row++)
		flags |= table->rows[row].flags;
	return flags;
}

/* cell.c: a count or ratio as every format for programs has it, or "NA". */
const char *cell_number(char buffer[NUMBER_SIZE], const struct table *table, size_t row,
			int column);
/* A field of the row itself, unescaped, or NULL for NA. */
const char *cell_field(char buffer[FLAGS_SIZE], const struct row *row, enum row_field field);

/* format/csv.c: one field, or NA for NULL, and the separator before it unless it is the @first. */
void csv_put_plain(const struct output *output, const char *text, bool first);
/* The same for users' text, which is escaped and kept from reading as a formula. */
void csv_put_text(const struct output *output, const char *text, bool first);

/* html.c: one page that needs no other file and runs no script. The title starts it. */
void html_say(FILE *page, enum line_role role, const char *text);
void html_show(FILE *page, const struct shown_column *columns, size_t count, size_t rows);
void html_end(FILE *page, char *const *notes);
/* Escapes @text, and puts it between two pieces of markup. */
void html_text(FILE *page, const char *before, const char *text, const char *after);

/* remarks.c: one line, escaped for the terminal. */
#define MESSAGE_PREFIX "taskpmu: "

void remark(FILE *stream, const char *fmt, ...) __printf(2, 3);
/* Sentences about counts, each line starting with @prefix. */
void remark_notes(FILE *stream, const char *prefix, const struct table *table, size_t first);
void remark_flags(FILE *stream, const char *prefix, unsigned int flags);
void remark_balance(FILE *stream, const char *prefix, const struct table *table);
/* On stderr: what the format had no place for. */
void remark_left_out(const struct output *output);

#endif
