// SPDX-License-Identifier: GPL-2.0-only
/* Counts through the common driver, whose tables come here as to a format. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "count/driver.h"
#include "output/format.h"
#include "output/sink.h"
#include "perf/style.h"

struct run {
	struct output output; /* first, since a format gets only this */
	struct counters counters;
	struct readings readings;
};

static void write_counts(struct output *output, const struct counts *counts)
{
	struct readings *readings = &((struct run *)output)->readings;

	readings_add(readings, counts->source);
	if (!output->intervals)
		return;
	perf_print(output->stream, readings, output->nr_tables);
	readings_clear(readings);
}

/* Whether a program may be reading the result from there, and would trip over other words. */
static bool stderr_is_taken(const struct output *output)
{
	struct stat own, standard;

	return !isatty(STDERR_FILENO) && !fstat(sink_fd(output->sink), &own) &&
	       !fstat(STDERR_FILENO, &standard) && own.st_dev == standard.st_dev &&
	       own.st_ino == standard.st_ino;
}

static void end_counts(struct output *output)
{
	const struct run *run = (struct run *)output;
	unsigned int flags = run->readings.flags & ~FLAG_FAILED;
	const GPtrArray *notes = run->counters.notes;

	if (!output->intervals)
		perf_print(output->stream, &run->readings, 0);
	fflush(output->stream);
	if (stderr_is_taken(output))
		return;
	for (size_t i = 0; i < notes->len; i++)
		diag_note("%s", (const char *)notes->pdata[i]);
	remark_flags(stderr, MESSAGE_PREFIX "flagged ", flags);
	remark_notes(stderr, MESSAGE_PREFIX, output->sum, 0);
	if (flags & FLAG_GAP)
		remark_balance(stderr, MESSAGE_PREFIX, output->sum);
}

static const struct format format = {
	.name = "perf stat",
	.write_counts = write_counts,
	.end_counts = end_counts,
	.each_run = true,
	.own_remarks = true,
};

/* A script may hold the file open or follow it, so it is not replaced but written in place. */
static struct sink *open_sink(const struct perf_request *request)
{
	int fd = request->log_fd ?: STDERR_FILENO, mode = fcntl(fd, F_GETFL);
	char started[NUMBER_SIZE];
	time_t now = time(NULL);
	struct sink *sink;

	if (request->log_fd && (mode < 0 || (mode & O_ACCMODE) == O_RDONLY))
		die("open it in the shell, as with 3>FILE for --log-fd 3",
		    "--log-fd: descriptor %d is not open for writing", fd);
	if (!request->path || g_str_equal(request->path, "-"))
		return sink_open_fd(fd);
	sink = sink_open_in_place(request->path, request->append);
	if (!sink)
		exit(diag_failure_status());
	if (!request->json)
		fprintf(sink_stream(sink), "# started on %s\n", ctime_r(&now, started));
	return sink;
}

/* Only rows by CPU have the faults and migrations of some CPUs. */
static enum grouping grouping_of(const struct perf_request *request)
{
	if (request->cgroups)
		return BY_CGROUP;
	if (request->split == SPLIT_THREADS)
		return BY_THREAD;
	return request->split != SPLIT_NONE || request->cpu_list ? BY_CPU : BY_TOTAL;
}

int perf_run(struct perf_request *request)
{
	struct run run = { .output = { .format = &format, .by = grouping_of(request) } };
	int status;

	request->counting.by = run.output.by;
	count_options_check(&request->counting);
	counters_choose(&run.counters, request);
	readings_init(&run.readings, request, &run.counters);
	run.output.sink = open_sink(request);
	status = count_stat(&request->counting, &run.output, NULL);
	readings_free(&run.readings);
	counters_free(&run.counters);
	return status;
}
