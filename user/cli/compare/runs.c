// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "compare/runs.h"
#include "import/scan.h"
#include "table/index.h"

/* Parts of a file's name that tell its format, and not its workload. */
static const char *const format_words[] = {
	"csv",	    "tsv",	"json",	     "txt",	   "out",    "log",    "stat",
	"stats",    "counts",	"perf",	     "script",	   "gem5",   "sim",    "sniper",
	"champsim", "qemu",	"insn",	     "m5out",	   "stdout", "stderr", "exact",
	"taskpmu",  "valgrind", "callgrind", "cachegrind", NULL,
};

static bool is_format_word(const char *word)
{
	g_autofree char *lower = g_ascii_strdown(word, -1);

	return g_strv_contains(format_words, lower);
}

/* "mcf" from "mcf.stats.txt" or "callgrind.out.mcf"; NULL from "callgrind.out.4242". */
static char *stem_of(const char *file)
{
	g_auto(GStrv) words = g_strsplit(file, ".", 0);
	size_t first = 0, end = g_strv_length(words);
	char *stem = NULL;

	if (end > 2 && ends_with(words[0], "grind") && !strcmp(words[1], "out"))
		first = all_digits(words[2]) ? end : 2;
	while (end > first && is_format_word(words[end - 1]))
		end--;
	for (size_t i = first; i < end; i++)
		list_append(&stem, ".", "%s", words[i]);
	return stem;
}

/* The file's stem, or else the nearest folder that has a telling name. */
static char *workload_of(const char *path)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", 0);
	size_t count = g_strv_length(parts);
	char *name = stem_of(parts[--count]);

	while (!name && count--) {
		if (*parts[count] && *parts[count] != '.' && !is_format_word(parts[count]))
			name = g_strdup(parts[count]);
	}
	return name ?: g_strdup(path);
}

void runs_add(struct runs *runs, struct table *table, char *name, const char *origin)
{
	struct run run = { table, name, g_strdup(name), g_strdup(origin ?: name) };

	if (!runs->array)
		runs->array = g_array_new(false, false, sizeof(struct run));
	runs->list = (struct run *)g_array_append_val(runs->array, run)->data;
	runs->count++;
	/* Not every file that has the status has the flag. */
	if (table->meta.exit_status > 0)
		table_flag_rows(table, FLAG_FAILED);
}

/* What 'taskpmu export' joined. */
static void add_exported(struct runs *runs, const struct table *table, const struct tags *tags)
{
	int workload = table_find_column(table, WORKLOAD_COLUMN),
	    id = table_find_column(table, RUN_COLUMN);
	g_autoptr(GHashTable) index = index_new();

	runs->is_suite = runs->has_tags = true;
	for (size_t row = 0; row < table->nr_rows; row++) {
		const char *name = table_get_text(table, row, workload);
		uint64_t key = hash_text(hash_text(0, name), table_get_text(table, row, id));

		if (!tags_match_row(tags, table, row))
			continue;
		if (index_get(index, key) == NO_ROW) {
			index_put(index, key, runs->count);
			runs_add(runs, table_new_like(table), g_strdup(name ? name : "NA"),
				 table_get_text(table, row, id));
		}
		table_copy_row(runs->list[index_get(index, key)].table, table, row);
	}
}

static bool add_file(struct runs *runs, const char *path, const struct runs_options *options)
{
	struct import_error error;
	struct table *table = import_path(path, &options->import, &error);

	if (!table && error.unrecognised && runs->is_suite) {
		free(error.message);
		return true;
	}
	if (!table) {
		import_complain(path, &error);
		return false;
	}
	if (table_column_has_values(table, table_find_column(table, WORKLOAD_COLUMN))) {
		add_exported(runs, table, &options->tags);
		table_free(table);
	} else {
		runs_add(runs, table, workload_of(path), path);
	}
	return true;
}

static int by_file_name(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static bool add_folder(struct runs *runs, const char *path, const struct runs_options *options)
{
	FTS *tree = fts_open((char *[]){ (char *)path, NULL }, FTS_LOGICAL, by_file_name);
	bool sound = true;
	FTSENT *entry;

	if (!tree)
		die(NULL, "cannot read '%s': %s", path, strerror(errno));
	while (sound && (entry = fts_read(tree))) {
		if (entry->fts_level && *entry->fts_name == '.') {
			fts_set(tree, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_F) {
			sound = add_file(runs, entry->fts_path, options);
		} else if (entry->fts_errno && entry->fts_info != FTS_SLNONE) {
			diag_error("cannot read '%s': %s", entry->fts_path,
				   strerror(entry->fts_errno));
			sound = false;
		}
	}
	fts_close(tree);
	return sound;
}

static void add_dataset(struct runs *runs, const char *path, const struct runs_options *options)
{
	struct dataset dataset = {};

	runs->has_tags = true;
	dataset_open(&dataset, path);
	dataset_select(&dataset, options->workload, &options->tags);
	for (size_t i = 0; i < dataset.nr_runs; i++) {
		struct table *table = dataset_read(&dataset.runs[i]);

		dataset_add_tags(table, &dataset.runs[i]);
		runs_add(runs, table, g_strdup(table->meta.workload), dataset.runs[i].id);
	}
	dataset_free(&dataset);
}

static int by_name(const void *left, const void *right)
{
	const struct run *a = left, *b = right;
	int order = strverscmp(a->workload, b->workload);

	if (!order)
		order = strverscmp(a->name, b->name);
	return order ? order : strverscmp(a->origin, b->origin);
}

static void free_run(struct run *run)
{
	table_free(run->table);
	g_free(run->workload);
	g_free(run->name);
	g_free(run->origin);
}

static void keep_workload(struct runs *runs, const char *workload)
{
	for (size_t i = runs->count; i--;) {
		if (!strcmp(runs->list[i].workload, workload))
			continue;
		free_run(&runs->list[i]);
		runs->count = g_array_remove_index_fast(runs->array, i)->len;
	}
}

bool runs_load(struct runs *runs, const char *path, const struct runs_options *options)
{
	*runs = (struct runs){ .is_suite = g_file_test(path, G_FILE_TEST_IS_DIR) };
	if (runs->is_suite && dataset_exists(path))
		add_dataset(runs, path, options);
	else if (!(runs->is_suite ? add_folder : add_file)(runs, path, options))
		return false;
	if (runs->is_suite && options->workload)
		keep_workload(runs, options->workload);
	if (!runs->count) {
		diag_error("'%s' holds no run%s%s", path, options->workload ? " of that name" : "",
			   options->tags.count ? " with those tags" : "");
		diag_fix("'taskpmu import FILE' says why a file is not read");
		return false;
	}
	for (size_t i = 0; i < runs->count; i++) {
		if (!table_check_grouping(runs->list[i].table, options->import.by,
					  runs->list[i].origin))
			return false;
	}
	g_array_sort(runs->array, by_name);
	for (struct variants variants = {}; variants.end < runs->count;) {
		variants = runs_variants(runs, variants.end);
		variants_name(&variants);
	}
	g_array_sort(runs->array, by_name);
	return true;
}

void runs_free(struct runs *runs)
{
	for (size_t i = 0; i < runs->count; i++)
		free_run(&runs->list[i]);
	g_clear_pointer(&runs->array, g_array_unref);
}
