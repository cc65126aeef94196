/* SPDX-License-Identifier: GPL-2.0-only */
/* "taskpmu perf stat": our counts, with perf's defaults and in perf's formats. */
#ifndef CLI_PERF_H
#define CLI_PERF_H

#include "count/count.h"
#include "table/topology.h"

/* What has lines of its own. */
enum perf_split { SPLIT_NONE, SPLIT_THREADS, SPLIT_CPUS, SPLIT_UNITS };

struct perf_request {
	struct count_options counting; /* its events and metrics are filled in from those below */
	char *events, *metrics;	       /* comma-separated, as typed */
	GPtrArray *cgroups;  /* for the events in turn, with "" for none; NULL without -G */
	unsigned int detail; /* how often -d was given */
	bool topdown;
	const char *cpu_list;

	enum perf_split split;
	enum topology_unit unit;
	const char *noun; /* for one such part, in headings and JSON: "cpu", "core" */

	const char *separator; /* NULL without -x */
	bool json;
	const char *path;
	bool append;
	int log_fd; /* 0 without --log-fd */
};

/* run.c: returns the exit status. */
int perf_run(struct perf_request *request);

/* advice.c: each is an option_group.advise for perf's flags, where a command lacks them. */
char *perf_advise_stat(const char *name, int letter);
char *perf_advise_perf(const char *name, int letter);

#endif
