/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads our own files, perf's and simulators' into a table. The content tells the format. */
#ifndef CLI_IMPORT_H
#define CLI_IMPORT_H

#include <json-c/json.h>
#include <stdio.h>

#include "table/group.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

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

/* What an exported table says of each row's run. */
#define WORKLOAD_COLUMN "WORKLOAD"
#define RUN_COLUMN	"RUN"
#define TAG_PREFIX	"TAG_"

/* All zeroes is the default. */
struct import_options {
	const char *format; /* from import_choose_format(); NULL to recognise it */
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

/*
 * These print nothing: they return NULL and fill in @error. "-" is standard input, and
 * @options may be NULL.
 */
struct table *import_path(const char *path, const struct import_options *options,
			  struct import_error *error);
struct table *import_stream(FILE *stream, const struct import_options *options,
			    struct import_error *error);
/* Prints @error and frees its message. */
void import_complain(const char *path, struct import_error *error);

/* The value that a JSON file starts with, to be put. Fails as import_path() does. */
struct json_object *import_json_path(const char *path, struct import_error *error);

/* convert.c: writes a file's counts to @output, and returns the exit status. */
struct output;
int import_convert(const char *path, struct import_options *options, struct output *output);

/* description.c: sets the metadata, events or notes that one member of our JSON describes. */
void import_description(struct table *table, const char *key, struct json_object *value);
/* Users' text in our JSON, unescaped and to be freed. NULL for null. */
char *import_json_text(struct json_object *value);

/* The value of --from. Dies on a bad one. */
const char *import_choose_format(const char *text);

#endif
