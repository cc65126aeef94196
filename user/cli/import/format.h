/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the reader of one format works with. A new format is a file that defines a
 * struct import_format, and its entry in IMPORT_FORMATS.
 *
 * A failure is recorded in the importer, and import_line() then gives no more lines.
 * So a reader may carry on after one, with whatever row or value it was handed.
 */
#ifndef CLI_IMPORT_FORMAT_H
#define CLI_IMPORT_FORMAT_H

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "import/import.h"
#include "import/scan.h"
#include "import/source.h"

#define IMPORT_MAX_ROWS	      4000000
#define IMPORT_MAX_COLUMNS    4096
#define IMPORT_MAX_CELLS      256000000
#define IMPORT_MAX_NAME_BYTES (512 << 20)

struct importer {
	struct import_options options;
	struct table *table;
	struct source source;
	char decimal_mark; /* see numeral_parse() */
	bool any_decimals; /* a count may have been given three decimals, so 1.000 is unclear */
	uint64_t nr_dumps;
	bool is_whole; /* the reader has met what ends its format, so no line is missing */
	bool crashed;  /* perf has said that a signal killed the command */

	/* Private. */
	struct import_error *error;
	struct json_tokener *tokener;
	GHashTable *perf_events; /* by name and unit */
	GHashTable *row_index;
	size_t name_bytes;
	bool has_metrics; /* a line above the data names one of perf's metrics */
};

struct import_format {
	const char *name;
	void (*read)(struct importer *importer);

	/* Any of these recognises the format. Reading then starts with that text. */
	const char *line; /* a pattern for matches(), of a line that no other format has */
	bool (*probe)(const char *line); /* the same, where a pattern cannot tell */
	const char *head; /* a pattern of import_head(), for JSON: it may be one endless line */
};

/* In the order in which a file is tried. FORMAT(a_b) is a_b_import, and has the name "a-b". */
#define IMPORT_FORMATS                                                                \
	FORMAT(csv), FORMAT(json), FORMAT(gem5), FORMAT(valgrind), FORMAT(champsim),  \
		FORMAT(sniper), FORMAT(qemu), FORMAT(perf_json), FORMAT(perf_report), \
		FORMAT(perf_script), FORMAT(perf_text), FORMAT(perf_csv), FORMAT(champsim_json)

#define FORMAT(name) name##_import
extern const struct import_format IMPORT_FORMATS;
#undef FORMAT

/* importer.c: text, numbers and failures */

#define IMPORT_HEAD_SIZE 256

void importer_open(struct importer *importer, FILE *stream, struct import_error *error);
void importer_close(struct importer *importer);
/* Fills @head with the start of the unread text. */
const char *import_head(struct importer *importer, char head[IMPORT_HEAD_SIZE]);
char *import_line(struct importer *importer);
/* Blames the latest line. Only the first failure is kept; @fix may be NULL. */
void import_fail(struct importer *importer, const char *fix, const char *fmt, ...) __printf(3, 4);
bool import_failed(const struct importer *importer);
/* For a file that may be whole or not, where only the user can tell. */
void import_doubt_end(struct importer *importer, const char *why);
/* Reads one value from the unread text, to be put. NULL after a failure, and for null. */
struct json_object *import_json_value(struct importer *importer);

/* @text as a number of @what. Both fail if it is none, and the count is then 0. */
bool import_numeral(struct importer *importer, const char *text, const char *what,
		    enum numeral_guess guess, struct numeral *numeral);
uint64_t import_count(struct importer *importer, const char *text, const char *what);
/* NA is skipped, and a sum beyond 64 bits is a failure. */
uint64_t import_sum(struct importer *importer, uint64_t a, uint64_t b, const char *what);

/* 0 for what is no array. */
static inline size_t array_length(struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

/* rows.c: the table and its limits */

/* Clears the fields that the caller's grouping ignores. False if it merges no such rows. */
bool import_reduce(const struct importer *importer, struct row *fields);
/* The row with these fields and this @key, such as an interval's time. Made on first use. */
size_t import_row(struct importer *importer, struct row fields, uint64_t key);
/* The row of a CPU that has only a number; for ID_NA, of what the CPUs share. */
size_t import_cpu_row(struct importer *importer, int cpu);
size_t import_new_row(struct importer *importer, const struct row *fields);
int import_column(struct importer *importer, const char *name, enum column_type type,
		  enum column_merge merge);
/* As table_add(), but a sum beyond 64 bits is a failure. */
void import_add(struct importer *importer, size_t row, int column, uint64_t value);
/* The same for a count that has no key, and gets a column on first use. */
void import_add_named(struct importer *importer, size_t row, const char *name, uint64_t value);

/* Call at the start of each dump or part. Returns whether --dump lets it count. */
bool import_next_dump(struct importer *importer);
/* The same for separate runs in one file, which cannot be added up: --dump must choose. */
bool import_next_run(struct importer *importer);

#endif
