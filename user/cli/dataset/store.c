// SPDX-License-Identifier: GPL-2.0-only
/* Adding a run to a dataset. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "dataset/dataset.h"
#include "output/describe.h"
#include "output/output.h"
#include "output/sink.h"

#define WRITABLE_FIX "name a folder that you may write with -d"

/* The workload's folder has a name that is safe on any system; run.json has the real one. */
static char *workload_folder(const struct dataset_entry *entry)
{
	g_autofree char *name = g_strcanon(g_strndup(entry->workload, DATASET_MAX_NAME),
					   DATASET_NAME_BYTES, '_');

	if (*name == '.')
		*name = '_';
	if (g_str_has_suffix(name, "."))
		name[strlen(name) - 1] = '_';
	return g_build_filename(*entry->folder ? entry->folder : "/", name, NULL);
}

/* Sorts by time. The random part keeps machines and concurrent runs apart. */
static char *new_run_id(void)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *date = g_date_time_format(now, "%Y%m%dT%H%M%S.%fZ");
	uint32_t noise;

	/* Early in boot, other sources would wait. */
	if (getrandom(&noise, sizeof(noise), GRND_INSECURE) != sizeof(noise))
		noise = g_random_int();
	return g_strdup_printf("%s-%08x", date, noise);
}

void dataset_prepare(const struct dataset_entry *entry)
{
	g_autofree char *folder = workload_folder(entry), *id = new_run_id();
	g_autofree char *trial = g_strdup_printf("%s/.%s", folder, id);

	if (g_mkdir_with_parents(trial, 0777))
		die(WRITABLE_FIX, "cannot add a run to '%s': %s", folder, strerror(errno));
	rmdir(trial);
}

static struct json_object *describe_run(const struct dataset_entry *entry, const char *id,
					const struct table *rows)
{
	struct json_object *run = json_new_object(), *tags;

	json_add_int(run, "dataset_version", DATASET_VERSION);
	json_add_text(run, "run", id);
	json_add_text(run, "workload", entry->workload);
	tags = json_add_object(run, "tags");
	for (size_t i = 0; i < entry->tags.count; i++)
		json_add_text(tags, entry->tags.list[i].key, entry->tags.list[i].value);
	json_add_bool(run, "failed", rows->meta.exit_status > 0);
	json_add_text(run, "by", grouping_names[entry->by]);
	json_add_count(run, "nr_rows", rows->nr_rows);
	describe_setup(run, rows);
	json_object_object_add(run, "metrics", dataset_describe_metrics(rows));
	describe_outcome(run, rows);
	return run;
}

/* Where the file cannot even be opened, its content goes to stderr. */
static struct sink *open_part(const char *folder, const char *name, int *status)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	struct sink *sink = sink_open(path);

	if (sink)
		return sink;
	*status = -1;
	diag_error("so that it is not lost, here is %s:", name);
	return sink_open_fd(STDERR_FILENO);
}

static int write_parts(const char *folder, const struct table *rows, struct json_object *run)
{
	int status = 0;
	struct sink *sink = open_part(folder, DATASET_COUNTS, &status);

	output_csv(sink_stream(sink), rows);
	status |= sink_close(sink);
	sink = open_part(folder, DATASET_DESCRIPTION, &status);
	json_print(sink_stream(sink), run);
	return status | sink_close(sink);
}

/* So that names, like the data, outlast a power cut. Not every file system can. */
static void sync_folder(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return;
	fsync(fd);
	close(fd);
}

static struct table *stored_rows(const struct dataset_entry *entry, const struct table *table)
{
	struct table *rows = table_group(table, entry->by);

	if (table->meta.exit_status <= 0)
		return rows;
	/* A command that never ran still gets a row, or no table would show its failure. */
	if (!rows->nr_rows)
		table_add_row(rows, ROW_TOTAL, NULL);
	table_flag_rows(rows, FLAG_FAILED);
	return rows;
}

char *dataset_add(const struct dataset_entry *entry, const struct table *table)
{
	g_autofree char *folder = workload_folder(entry), *id = new_run_id();
	g_autofree char *hidden = g_strdup_printf("%s/.%s", folder, id);
	g_autofree char *path = g_build_filename(folder, id, NULL);
	g_autoptr(table_t) rows = stored_rows(entry, table);
	g_autoptr(json_object) run = describe_run(entry, id, rows);
	int status;

	if (g_mkdir_with_parents(hidden, 0777))
		diag_error("cannot create '%s': %s", hidden, strerror(errno));
	status = write_parts(hidden, rows, run);
	sync_folder(hidden);
	if (!status && rename(hidden, path)) {
		diag_error("cannot rename '%s': %s", hidden, strerror(errno));
		status = -1;
	}
	sync_folder(folder);
	if (!status)
		return g_steal_pointer(&path);
	if (rmdir(hidden) && errno == ENOTEMPTY)
		diag_error("the run was not recorded; what could be written is in '%s'", hidden);
	else
		diag_error("the run was not recorded");
	return NULL;
}
