/* SPDX-License-Identifier: GPL-2.0-only */
/* The runs that a path holds: a file, an exported table, a dataset or a folder of files. */
#ifndef CLI_COMPARE_RUNS_H
#define CLI_COMPARE_RUNS_H

#include "dataset/dataset.h"
#include "import/import.h"

struct runs_options {
	struct import_options import;
	struct tags tags;
	const char *workload; /* of a suite, only this one; or NULL */
};

struct run {
	struct table *table;
	char *workload;
	char *name;   /* the workload, and the tags in which its runs differ */
	char *origin; /* a file, or a run's id */
};

struct runs {
	struct run *list; /* by workload, then by name */
	size_t count;
	bool is_suite; /* more than a single file */
	bool has_tags; /* some come from a dataset or its export */
	GArray *array; /* holds @list */
};

/* Fills @runs with at least one run, or returns false after saying why. */
bool runs_load(struct runs *runs, const char *path, const struct runs_options *options);
/* Takes @table and @name. @runs may be all zeroes, and @origin NULL. */
void runs_add(struct runs *runs, struct table *table, char *name, const char *origin);
void runs_free(struct runs *runs);

/* variants.c */

/* The runs of one workload. Those that differ in a tag measure different things. */
struct variants {
	const struct runs *runs;
	size_t first, end;
};

/* Where the runs that are named as @first end. */
size_t runs_name_end(const struct runs *runs, size_t first);
struct variants runs_variants(const struct runs *runs, size_t first);
/* Appends to each run's name the tags in which the runs differ. */
void variants_name(const struct variants *variants);
/* How many of @ours fit run number @run of @theirs best. *@best is the first run of one. */
size_t variants_match(const struct variants *ours, const struct variants *theirs, size_t run,
		      size_t *best);

#endif
