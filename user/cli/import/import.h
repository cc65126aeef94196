/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads our own files, perf's and simulators' into a table. The content tells the format. */
#ifndef CLI_IMPORT_H
#define CLI_IMPORT_H

#include <stdio.h>

#include "table/group.h"

#define IMPORT_LAST_DUMP UINT64_MAX

#define SAMPLES_COLUMN "SAMPLES"
/* Starts the note on a file whose end is in doubt. */
#define CUT_SHORT_NOTE "the file may be cut short: "

/* What simulators give beside the keys; see compare/meaning.c. */
#define L1_FILLS_COLUMN	   "L1_FILLS"
#define L2_FILLS_COLUMN	   "L2_FILLS"
#define L3_FILLS_COLUMN	   "L3_FILLS"
#define CACHE_FILLS_COLUMN "CACHE_FILLS"
#define TLB_WALKS_COLUMN   "TLB_WALKS"
#define MPKI_COLUMN	   "BRANCH_MPKI"

/* All zeroes is the default. */
struct import_options {
	const char *format; /* one of import_format_name(); NULL to recognise it */
	uint64_t dump;	    /* only this dump, run or part of the file, from 1 */
	/*
	 * The grouping that the caller will apply. Rows that it would merge may be merged
	 * while reading, which bounds memory; the caller still has to call table_group().
	 */
	enum grouping by;
	bool intervals; /* keep perf's intervals apart */
	bool functions; /* give a profile's functions as well as its total */
};

/* --from and --dump. Fills a struct import_options. */
extern const struct argp import_argp;

struct import_error {
	char *message;	   /* to be freed; starts with the line, if one is to blame */
	const char *fix;   /* or NULL */
	bool unrecognised; /* the file is in none of the formats */
	bool empty;
};

/* Returns NULL after saying why. "-" is standard input, and @options may be NULL. */
struct table *import_file(const char *path, const struct import_options *options);
/* These print nothing: they return NULL and fill in @error. */
struct table *import_path(const char *path, const struct import_options *options,
			  struct import_error *error);
struct table *import_stream(FILE *stream, const struct import_options *options,
			    struct import_error *error);
/* Prints @error and frees its message. */
void import_complain(const char *path, struct import_error *error);

/* Sets the metadata, events or notes that one member of our JSON describes; see describe.h. */
struct json_object;
void import_description(struct table *table, const char *key, struct json_object *value);

/* NULL past the last one. */
const char *import_format_name(size_t index);
/* The values of --from and --dump. These die on a bad one. */
const char *import_option_format(const char *text);
uint64_t import_option_dump(const char *text);

#endif
