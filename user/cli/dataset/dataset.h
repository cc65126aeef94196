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

#include <json-c/json.h>

#include "table/group.h"

#define DATASET_VERSION	    1
#define DATASET_COUNTS	    "counts.csv"
#define DATASET_DESCRIPTION "run.json"

struct tag {
	char *key;
	const char *value;
};

struct tags {
	struct tag *list;
	size_t count, capacity;
};

/* tags.c: adds the value of --tag, which must outlive @tags, or dies. */
void tags_add(struct tags *tags, const char *text);
/* The first value of @key, or NULL. */
const char *tags_find(const struct tags *tags, const char *key);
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

/* load.c: these die on a run that is damaged or too new. */

struct dataset_run {
	char *folder;
	const char *id;
	struct json_object *description;
};

struct dataset {
	struct dataset_run *runs; /* oldest first, each once */
	size_t nr_runs, capacity;
};

/* Whether @folder is a folder with any run under it. */
bool dataset_exists(const char *folder);
/* Adds the runs under @folder. All zeroes is an empty dataset. */
void dataset_open(struct dataset *dataset, const char *folder);
/* Keeps the runs of @workload (NULL: any) that have @tags. Dies if none is left. */
void dataset_select(struct dataset *dataset, const char *workload, const struct tags *tags);
/* A text member of a description or of its "tags", unescaped and to be freed, or NULL. */
char *dataset_text(struct json_object *object, const char *key);
/* A new table of the run's rows and metadata. */
struct table *dataset_read(const struct dataset_run *run);
void dataset_free(struct dataset *dataset);

#endif
