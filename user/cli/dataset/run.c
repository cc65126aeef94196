// SPDX-License-Identifier: GPL-2.0-only
/* Reading one run of a dataset. */
#include <inttypes.h>

#include "dataset/dataset.h"
#include "table/cost.h"

struct json_object *dataset_describe(const struct dataset_run *run)
{
	static const struct {
		const char *key;
		enum json_type type;
	} needed[] = {
		{ "dataset_version", json_type_int }, { "run", json_type_string },
		{ "workload", json_type_string },     { "tags", json_type_object },
		{ "nr_rows", json_type_int },
	};
	g_autofree char *path = g_strconcat(run->folder, "/" DATASET_DESCRIPTION, NULL);
	struct import_error error;
	struct json_object *description = import_json_path(path, &error);
	int version = json_object_get_int(json_object_object_get(description, "dataset_version"));

	if (!description)
		die(DATASET_DAMAGED_FIX,
		    error.unrecognised ? "'%s' is not valid JSON: %s" : "cannot read '%s': %s",
		    path, error.message);
	if (version > DATASET_VERSION)
		die("read it with the taskpmu that wrote it",
		    "'%s' has dataset version %d, and this taskpmu knows %d", path, version,
		    DATASET_VERSION);
	for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
		if (!json_object_is_type(json_object_object_get(description, needed[i].key),
					 needed[i].type))
			die(DATASET_DAMAGED_FIX,
			    "'%s' does not describe a run: it has no %s \"%s\"", path,
			    json_type_to_name(needed[i].type), needed[i].key);
	}
	return description;
}

void dataset_run_open(struct dataset_run *run, const char *folder)
{
	g_autoptr(json_object) description = NULL;
	struct json_object_iter tag;

	*run = (struct dataset_run){ g_strdup(folder) };
	description = dataset_describe(run);
	run->id = g_strdup(json_object_get_string(json_object_object_get(description, "run")));
	run->workload = import_json_text(json_object_object_get(description, "workload"));
	json_object_object_foreachC(json_object_object_get(description, "tags"), tag) {
		g_autofree char *value = import_json_text(tag.val);

		tags_put(&run->tags, tag.key, value);
	}
}

void dataset_run_free(struct dataset_run *run)
{
	tags_free(&run->tags);
	g_free(run->workload);
	g_free(run->id);
	g_free(run->folder);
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
	g_autoptr(json_object) description = dataset_describe(run);
	uint64_t nr_rows = json_object_get_uint64(json_object_object_get(description, "nr_rows"));
	g_autofree char *path = g_strconcat(run->folder, "/" DATASET_COUNTS, NULL);
	struct json_object_iter member;
	struct import_error error;
	const char *broken;
	struct table *table = import_path(path, &(struct import_options){ .format = "csv" },
					  &error);

	if (!table)
		die(DATASET_DAMAGED_FIX, "cannot read '%s': %s", path, error.message);
	if (table->nr_rows != nr_rows)
		die(DATASET_DAMAGED_FIX, "'%s' has %zu rows, but %" PRIu64 " were recorded", path,
		    table->nr_rows, nr_rows);
	json_object_object_foreachC(description, member)
		import_description(table, member.key, member.val);
	broken = dataset_restore_metrics(table, json_object_object_get(description, "metrics"));
	if (broken)
		die(DATASET_DAMAGED_FIX,
		    "the formula of %s in '%s/" DATASET_DESCRIPTION "' is not valid", broken,
		    run->folder);
	mark_details(table);
	table->meta.workload = table_intern(table, run->workload);
	table->meta.run_id = table_intern(table, run->id);
	return table;
}

void dataset_add_tags(struct table *table, const struct dataset_run *run)
{
	for (size_t i = 0; i < run->tags.count; i++) {
		g_autofree char *name = g_strconcat(TAG_PREFIX, run->tags.list[i].key, NULL);
		int column = table_add_column(table, name, COLUMN_TEXT, MERGE_SAME);

		if (table->nr_rows && table->columns[column].type == COLUMN_TEXT)
			table_set_text(table, 0, column, run->tags.list[i].value);
	}
}
