/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A dataset is a folder of runs, with no index to keep in step:
 *
 *	DIR/WORKLOAD/RUN/counts.csv
 *	DIR/WORKLOAD/RUN/run.json
 *
 * A run is written under a hidden name and renamed, so it is there whole or not at all.
 * Only run.json says what a run is; readers find runs at any depth.
 */
#ifndef CLI_DATASET_H
#define CLI_DATASET_H

#include "import/import.h"

#define DATASET_VERSION	    1
#define DATASET_COUNTS	    "counts.csv"
#define DATASET_DESCRIPTION "run.json"
#define DATASET_DAMAGED_FIX "copy that run again, or move its folder out of the dataset"
/* What is safe in a name on any system. */
#define DATASET_NAME_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."
#define DATASET_MAX_NAME   64

struct tag {
	char *key, *value;
};

struct tags {
	struct tag *list;
	size_t count;
};

/* tags.c */

void tags_put(struct tags *tags, const char *key, const char *value);
/* Adds the value of --tag, or dies. */
void tags_add(struct tags *tags, const char *text);
/* The first value of @key, or NULL. */
const char *tags_find(const struct tags *tags, const char *key);
/* Whether every key of @wanted has one of its values in @tags, or in an exported @row. */
bool tags_match(const struct tags *wanted, const struct tags *tags);
bool tags_match_row(const struct tags *wanted, const struct table *table, size_t row);
void tags_free(struct tags *tags);
/* --tag, to choose runs. Fills a struct tags. */
extern const struct argp tags_argp;

/* metrics.c: the formulas of @table's metric columns, by column. */
struct json_object *dataset_describe_metrics(const struct table *table);
/* Returns NULL, or the name of a metric whose formula is not valid. */
const char *dataset_restore_metrics(struct table *table, struct json_object *metrics);

/* store.c */

struct dataset_entry {
	const char *folder;
	const char *workload;
	struct tags tags;
	enum grouping by;
};

/* Creates the dataset if need be, and dies unless a run can be added to it. */
void dataset_prepare(const struct dataset_entry *entry);
/* Returns the new run's folder, to be freed, or NULL after saying where the counts are. */
char *dataset_add(const struct dataset_entry *entry, const struct table *table);

/* record.c: as count_stat(), and adds each run. @output is written only if a flag asks for it. */
struct count_options;
struct output;
int dataset_record(const struct dataset_entry *entry, struct count_options *options,
		   struct output *output);

/* run.c: these die on a run that is damaged or too new. */

/* Only what is needed to choose a run, since a dataset may have very many. */
struct dataset_run {
	char *folder, *id, *workload;
	struct tags tags;
};

void dataset_run_open(struct dataset_run *run, const char *folder);
void dataset_run_free(struct dataset_run *run);
/* The content of run.json, to be put. */
struct json_object *dataset_describe(const struct dataset_run *run);
/* A new table of the run's rows and metadata. */
struct table *dataset_read(const struct dataset_run *run);
/* Gives the first row of @table the run's tags, in the columns of an exported table. */
void dataset_add_tags(struct table *table, const struct dataset_run *run);

/* find.c */

struct dataset {
	struct dataset_run *runs; /* oldest first, each once */
	size_t nr_runs;
};

/* Whether @folder is a folder with any run under it. */
bool dataset_exists(const char *folder);
/* Adds the runs under @folder, or dies. All zeroes is an empty dataset. */
void dataset_open(struct dataset *dataset, const char *folder);
/* Leaves the runs of @workload (NULL: any) that have @tags. Dies if none is left. */
void dataset_select(struct dataset *dataset, const char *workload, const struct tags *tags);
void dataset_free(struct dataset *dataset);

/* export.c: writes the chosen runs under @folders to @output, and returns the exit status. */
int dataset_export(char **folders, const char *workload, const struct tags *tags,
		   struct output *output);

#endif
