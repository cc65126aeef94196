// SPDX-License-Identifier: GPL-2.0-only
/* Finding and choosing a dataset's runs. */
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dataset/dataset.h"

static void add_if_run(struct dataset *dataset, const char *folder)
{
	g_autofree char *path = g_strconcat(folder, "/" DATASET_DESCRIPTION, NULL);
	g_autofree char *counts = g_strconcat(folder, "/" DATASET_COUNTS, NULL);
	const char *name = strrchr(folder, '/');
	struct tm date;

	if (!access(path, F_OK)) {
		dataset->runs = g_renew(struct dataset_run, dataset->runs, dataset->nr_runs + 1);
		dataset_run_open(&dataset->runs[dataset->nr_runs++], folder);
	} else if (name && strptime(name, "/%Y%m%dT%H%M%S.", &date) && !access(counts, F_OK)) {
		/* Someone's own counts.csv is none of our business, but half a run is. */
		die(DATASET_DAMAGED_FIX, "the run in '%s' has no " DATASET_DESCRIPTION, folder);
	}
}

static int compare_runs(const void *left, const void *right)
{
	const struct dataset_run *a = left, *b = right;

	return strcmp(a->id, b->id) ?: strcmp(a->folder, b->folder);
}

static bool same_description(const struct dataset_run *a, const struct dataset_run *b)
{
	g_autoptr(json_object) left = dataset_describe(a), right = dataset_describe(b);

	return json_object_equal(left, right);
}

/* Datasets that were merged more than once hold some runs twice. */
static void drop_copies(struct dataset *dataset)
{
	struct dataset_run *runs = dataset->runs;
	size_t count = 1;

	qsort(runs, dataset->nr_runs, sizeof(*runs), compare_runs);
	for (size_t i = 1; i < dataset->nr_runs; i++) {
		if (strcmp(runs[count - 1].id, runs[i].id))
			runs[count++] = runs[i];
		else if (same_description(&runs[count - 1], &runs[i]))
			dataset_run_free(&runs[i]);
		else
			die("remove the one that is wrong",
			    "'%s' and '%s' are one run, described differently",
			    runs[count - 1].folder, runs[i].folder);
	}
	dataset->nr_runs = count;
}

static FTS *start_walk(const char *folder)
{
	FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_LOGICAL, NULL);

	if (!walk)
		die(NULL, "cannot read '%s': %s", folder, strerror(errno));
	return walk;
}

/* Runs that are being written are hidden, as is .git. */
static FTSENT *next_visible(FTS *walk)
{
	FTSENT *entry;

	while ((entry = fts_read(walk)) && entry->fts_level && *entry->fts_name == '.')
		fts_set(walk, entry, FTS_SKIP);
	return entry;
}

bool dataset_exists(const char *folder)
{
	FTS *walk = start_walk(folder);
	bool found = false;
	FTSENT *entry;

	while (!found && (entry = next_visible(walk)))
		found = entry->fts_level && !strcmp(entry->fts_name, DATASET_DESCRIPTION);
	fts_close(walk);
	return found;
}

void dataset_open(struct dataset *dataset, const char *folder)
{
	FTS *walk = start_walk(folder);
	size_t known = dataset->nr_runs;
	FTSENT *entry;

	while ((entry = next_visible(walk))) {
		if (entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR ||
		    entry->fts_info == FTS_ERR)
			die(entry->fts_level ? NULL :
					       "name the folder that you gave to 'record -d'",
			    "cannot read '%s': %s", entry->fts_path, strerror(entry->fts_errno));
		else if (!entry->fts_level && entry->fts_info == FTS_F)
			die("convert a single file with 'taskpmu import'", "'%s' is not a folder",
			    folder);
		else if (entry->fts_info == FTS_D)
			add_if_run(dataset, entry->fts_path);
	}
	fts_close(walk);
	if (dataset->nr_runs == known)
		die("add one with 'taskpmu record -d DIR --name WORKLOAD -- COMMAND'",
		    "'%s' holds no runs", folder);
	drop_copies(dataset);
}

void dataset_select(struct dataset *dataset, const char *workload, const struct tags *tags)
{
	size_t count = 0;

	for (size_t i = 0; i < dataset->nr_runs; i++) {
		struct dataset_run *run = &dataset->runs[i];

		if (tags_match(tags, &run->tags) && (!workload || !strcmp(workload, run->workload)))
			dataset->runs[count++] = *run;
		else
			dataset_run_free(run);
	}
	if (!count)
		die("'taskpmu export DIR --by total' shows each run's workload and tags",
		    "no run of the %zu has %s", dataset->nr_runs,
		    !workload	? "those tags" :
		    tags->count ? "that name and those tags" :
				  "that name");
	dataset->nr_runs = count;
}

void dataset_free(struct dataset *dataset)
{
	for (size_t i = 0; i < dataset->nr_runs; i++)
		dataset_run_free(&dataset->runs[i]);
	free(dataset->runs);
}
