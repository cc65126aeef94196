// SPDX-License-Identifier: GPL-2.0-only
/* Finding and reading a dataset's runs. */
#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dataset/dataset.h"
#include "import/import.h"
#include "table/cost.h"

#define DAMAGED_FIX	"copy that run again, or move its folder out of the dataset"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static struct json_object *typed_member(struct json_object *object, const char *key,
					enum json_type type)
{
	struct json_object *member = NULL;

	json_object_object_get_ex(object, key, &member);
	return json_object_is_type(member, type) ? member : NULL;
}

char *dataset_text(struct json_object *object, const char *key)
{
	struct json_object *member = NULL;
	char *text;

	if (!json_object_object_get_ex(object, key, &member) || !member)
		return NULL;
	text = g_strdup(json_object_get_string(member));
	text_unescape(text);
	return text;
}

static struct json_object *parse(const char *path)
{
	enum json_tokener_error error = json_tokener_error_parse_eof;
	struct json_object *object = NULL;
	FILE *file = fopen(path, "re");
	size_t mark = strlen(BYTE_ORDER_MARK);
	char *text = NULL;

	if (!file)
		die(DAMAGED_FIX, "cannot read '%s': %s", path, strerror(errno));
	if (getdelim(&text, &(size_t){ 0 }, '\0', file) > 0)
		object = json_tokener_parse_verbose(
			strncmp(text, BYTE_ORDER_MARK, mark) ? text : text + mark, &error);
	if (!object)
		die(DAMAGED_FIX, "'%s' is not valid JSON: %s", path,
		    json_tokener_error_desc(error));
	free(text);
	fclose(file);
	return object;
}

static void check_description(const char *path, struct json_object *description)
{
	static const struct {
		const char *key;
		enum json_type type;
	} needed[] = {
		{ "dataset_version", json_type_int }, { "run", json_type_string },
		{ "workload", json_type_string },     { "tags", json_type_object },
		{ "nr_rows", json_type_int },
	};
	int version = json_object_get_int(typed_member(description, needed[0].key, json_type_int));

	if (version > DATASET_VERSION)
		die("read it with the taskpmu that wrote it",
		    "'%s' has dataset version %d, and this taskpmu knows %d", path, version,
		    DATASET_VERSION);
	for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
		if (!typed_member(description, needed[i].key, needed[i].type))
			die(DAMAGED_FIX, "'%s' does not describe a run: it has no %s \"%s\"", path,
			    json_type_to_name(needed[i].type), needed[i].key);
	}
}

static void add_if_run(struct dataset *dataset, const char *folder)
{
	char *path = g_strdup_printf("%s/" DATASET_DESCRIPTION, folder);
	char *counts = g_strdup_printf("%s/" DATASET_COUNTS, folder);
	const char *name = strrchr(folder, '/');
	bool is_run = !access(path, F_OK);
	struct dataset_run *run;
	struct tm date;

	/* Someone's own counts.csv is none of our business, but half a run is. */
	if (!is_run && name && strptime(name, "/%Y%m%dT%H%M%S.", &date) && !access(counts, F_OK))
		die(DAMAGED_FIX, "the run in '%s' has no " DATASET_DESCRIPTION, folder);
	if (is_run) {
		dataset->runs = xgrow(dataset->runs, &dataset->capacity, dataset->nr_runs,
				      sizeof(*dataset->runs));
		run = &dataset->runs[dataset->nr_runs++];
		run->folder = g_strdup(folder);
		run->description = parse(path);
		check_description(path, run->description);
		run->id = json_object_get_string(json_object_object_get(run->description, "run"));
	}
	free(counts);
	free(path);
}

static int compare_runs(const void *left, const void *right)
{
	const struct dataset_run *a = left, *b = right;
	int order = strcmp(a->id, b->id);

	return order ? order : strcmp(a->folder, b->folder);
}

static void free_run(struct dataset_run *run)
{
	json_object_put(run->description);
	free(run->folder);
}

/* Datasets that were merged more than once hold some runs twice. */
static void drop_copies(struct dataset *dataset)
{
	struct dataset_run *runs = dataset->runs;
	size_t kept = 1;

	qsort(runs, dataset->nr_runs, sizeof(*runs), compare_runs);
	for (size_t i = 1; i < dataset->nr_runs; i++) {
		if (strcmp(runs[kept - 1].id, runs[i].id))
			runs[kept++] = runs[i];
		else if (json_object_equal(runs[kept - 1].description, runs[i].description))
			free_run(&runs[i]);
		else
			die("remove the one that is wrong",
			    "'%s' and '%s' are one run, described differently",
			    runs[kept - 1].folder, runs[i].folder);
	}
	dataset->nr_runs = kept;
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

static bool has_text(struct json_object *object, const char *key, const char *wanted)
{
	char *text = dataset_text(object, key);
	bool same = text && !strcmp(text, wanted);

	free(text);
	return same;
}

/* Every key must match, in any one of its values. */
static bool is_wanted(const struct dataset_run *run, const char *workload,
		      const struct tags *wanted)
{
	struct json_object *tags = json_object_object_get(run->description, "tags");
	const struct tag *list = wanted->list;

	for (size_t i = 0; i < wanted->count; i++) {
		bool found = false;

		for (size_t j = 0; j < wanted->count; j++)
			found |= !strcmp(list[i].key, list[j].key) &&
				 has_text(tags, list[j].key, list[j].value);
		if (!found)
			return false;
	}
	return !workload || has_text(run->description, "workload", workload);
}

void dataset_select(struct dataset *dataset, const char *workload, const struct tags *tags)
{
	size_t kept = 0;

	for (size_t i = 0; i < dataset->nr_runs; i++) {
		if (is_wanted(&dataset->runs[i], workload, tags))
			dataset->runs[kept++] = dataset->runs[i];
		else
			free_run(&dataset->runs[i]);
	}
	if (!kept)
		die("'taskpmu export DIR --by total' shows each run's workload and tags",
		    "no run of the %zu has %s", dataset->nr_runs,
		    !workload	? "those tags" :
		    tags->count ? "that name and those tags" :
				  "that name");
	dataset->nr_runs = kept;
}

/* CSV does not say which columns are shown only on request. */
static void mark_details(struct table *table)
{
	for (int column = 0; column < table->nr_columns; column++) {
		for (int i = 0; i < NR_INTERRUPT_CLASSES; i++) {
			if (table_find_cost_column(table, column, i) != NO_COLUMN)
				table_add_cost_column(table, column, i);
		}
	}
}

struct table *dataset_read(const struct dataset_run *run)
{
	uint64_t nr_rows =
		json_object_get_uint64(json_object_object_get(run->description, "nr_rows"));
	char *path = g_strdup_printf("%s/" DATASET_COUNTS, run->folder);
	char *workload = dataset_text(run->description, "workload");
	struct json_object_iter member;
	struct import_error error;
	const char *broken;
	struct table *table = import_path(path, &(struct import_options){ .format = "csv" },
					  &error);

	if (!table)
		die(DAMAGED_FIX, "cannot read '%s': %s", path, error.message);
	if (table->nr_rows != nr_rows)
		die(DAMAGED_FIX, "'%s' has %zu rows, but %" PRIu64 " were recorded", path,
		    table->nr_rows, nr_rows);
	json_object_object_foreachC(run->description, member)
		import_description(table, member.key, member.val);
	broken = dataset_restore_metrics(table,
					 json_object_object_get(run->description, "metrics"));
	if (broken)
		die(DAMAGED_FIX, "the formula of %s in '%s/" DATASET_DESCRIPTION "' is not valid",
		    broken, run->folder);
	mark_details(table);
	table->meta.workload = table_intern(table, workload);
	table->meta.run_id = table_intern(table, run->id);
	free(workload);
	free(path);
	return table;
}

void dataset_free(struct dataset *dataset)
{
	for (size_t i = 0; i < dataset->nr_runs; i++)
		free_run(&dataset->runs[i]);
	free(dataset->runs);
}
