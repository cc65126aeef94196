// SPDX-License-Identifier: GPL-2.0-only
/* Adding a run to a dataset. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dataset/dataset.h"
#include "output/describe.h"
#include "output/output.h"
#include "output/sink.h"
#include "table/group.h"

#define NAME_BYTES	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define MAX_NAME_LENGTH 64
#define WRITABLE_FIX	"name a folder that you may write with -d"

/* The workload's folder has a name that is safe on any system; run.json has the real one. */
static char *workload_folder(const struct dataset_entry *entry)
{
	char *name = g_strndup(entry->workload, MAX_NAME_LENGTH), *folder;
	int length = (int)strlen(entry->folder);

	for (char *byte = name; *byte; byte++) {
		if (!strchr(NAME_BYTES, *byte) || (*byte == '.' && (byte == name || !byte[1])))
			*byte = '_';
	}
	while (length && entry->folder[length - 1] == '/')
		length--;
	folder = g_strdup_printf("%.*s/%s", length, entry->folder, name);
	free(name);
	return folder;
}

/* Sorts by time. The random part keeps machines and concurrent runs apart. */
static char *new_run_id(void)
{
	char date[NUMBER_SIZE];
	struct timespec now;
	uint32_t noise;
	struct tm utc;

	clock_gettime(CLOCK_REALTIME, &now);
	/* Early in boot, getrandom() would otherwise wait. */
	if (getrandom(&noise, sizeof(noise), GRND_INSECURE) != sizeof(noise))
		noise = (uint32_t)hash_u64(getpid(), now.tv_nsec);
	strftime(date, sizeof(date), "%Y%m%dT%H%M%S", gmtime_r(&now.tv_sec, &utc));
	return g_strdup_printf("%s.%06ldZ-%08" PRIx32, date, now.tv_nsec / 1000, noise);
}

/* As mkdir -p. Returns 0 or an errno. */
static int make_folders(const char *path)
{
	char *copy = g_strdup_printf("%s/", path);
	int error = 0;

	for (char *slash = copy; !error && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (access(copy, F_OK) && mkdir(copy, 0777) && errno != EEXIST)
			error = errno;
	}
	free(copy);
	return error;
}

void dataset_prepare(const struct dataset_entry *entry)
{
	char *folder = workload_folder(entry), *id = new_run_id();
	char *trial = g_strdup_printf("%s/.%s", folder, id);
	int error = make_folders(trial);

	if (error)
		die(WRITABLE_FIX, "cannot add a run to '%s': %s", folder, strerror(error));
	rmdir(trial);
	free(trial);
	free(id);
	free(folder);
}

static struct json_object *describe_run(const struct dataset_entry *entry, const char *id,
					const struct table *rows)
{
	struct json_object *run = xcheck(json_object_new_object());
	struct json_object *tags = xcheck(json_object_new_object());

	for (const struct tag *tag = entry->tags.list; tag < entry->tags.list + entry->tags.count;
	     tag++)
		json_object_object_add(tags, tag->key, describe_text(tag->value));
	json_object_object_add(run, "dataset_version", json_object_new_int(DATASET_VERSION));
	json_object_object_add(run, "run", describe_text(id));
	json_object_object_add(run, "workload", describe_text(entry->workload));
	json_object_object_add(run, "tags", tags);
	json_object_object_add(run, "failed", json_object_new_boolean(rows->meta.exit_status > 0));
	json_object_object_add(run, "by", describe_text(grouping_names[entry->by]));
	json_object_object_add(run, "nr_rows", json_object_new_uint64(rows->nr_rows));
	describe_setup(run, rows);
	json_object_object_add(run, "metrics", dataset_describe_metrics(rows));
	describe_outcome(run, rows);
	return run;
}

/* Where the file cannot even be opened, its content goes to stderr. */
static struct sink *open_part(const char *folder, const char *name, int *status)
{
	char *path = g_strdup_printf("%s/%s", folder, name);
	struct sink *sink = sink_open(path);

	free(path);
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
	fprintf(sink_stream(sink), "%s\n",
		json_object_to_json_string_ext(run, DESCRIBE_FLAGS | JSON_C_TO_STRING_PRETTY));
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
	for (size_t row = 0; row < rows->nr_rows; row++)
		rows->rows[row].flags |= FLAG_FAILED;
	return rows;
}

char *dataset_add(const struct dataset_entry *entry, const struct table *table)
{
	char *folder = workload_folder(entry), *id = new_run_id();
	char *hidden = g_strdup_printf("%s/.%s", folder, id),
	     *path = g_strdup_printf("%s/%s", folder, id);
	struct table *rows = stored_rows(entry, table);
	struct json_object *run = describe_run(entry, id, rows);
	int error = make_folders(hidden), status;

	if (error)
		diag_error("cannot create '%s': %s", hidden, strerror(error));
	status = write_parts(hidden, rows, run);
	sync_folder(hidden);
	if (!status && rename(hidden, path)) {
		diag_error("cannot rename '%s': %s", hidden, strerror(errno));
		status = -1;
	}
	sync_folder(folder);
	if (status) {
		if (rmdir(hidden) && errno == ENOTEMPTY)
			diag_error("the run was not recorded; what could be written is in '%s'",
				   hidden);
		else
			diag_error("the run was not recorded");
		free(path);
		path = NULL;
	}
	json_object_put(run);
	table_free(rows);
	free(hidden);
	free(id);
	free(folder);
	return path;
}
