/* SPDX-License-Identifier: GPL-2.0-only */
/* What the readers of perf's formats share. */
#ifndef CLI_IMPORT_PERF_H
#define CLI_IMPORT_PERF_H

#include "import/format.h"

#define FIX_METRIC_ONLY "run perf stat again without --metric-only, which --topdown implies"

/* perf_event.c: event names */

struct perf_event {
	char *name, *unit;
	int column;
	uint64_t pmu; /* tells the core types of a hybrid CPU apart */
	bool is_clock;
	bool spans_run; /* enabled for as long as the other such events of its PMU */
};

/* All zeroes is an empty set. */
struct perf_events {
	struct perf_event *events;
	size_t count, capacity;
	struct map index;
};

/* Whether @name is a generic hardware or software event, in any of perf's spellings. */
bool perf_event_known(const char *name);
bool perf_is_modifier(const char *text);
/* Whether values in @unit have decimals and no fixed scale, as energy has. */
bool perf_unit_is_real(const char *unit);
/* Valid until the next call. */
const struct perf_event *perf_event_get(struct importer *importer, struct perf_events *events,
					const char *name, const char *unit);
/* Call when the file is read; frees @events. */
void perf_events_finish(struct importer *importer, struct perf_events *events);

/* perf_stat.c: the meaning of perf stat's lines, whichever way they are written */

struct perf_count {
	uint64_t time_ns;  /* the interval's end, or COUNT_NA */
	const char *place; /* "CPU3", "S0-D0-C1", "comm-tid" or NULL */
	const char *value, *unit, *event;
	const char *cgroup;  /* or NULL */
	uint64_t running_ns; /* or COUNT_NA */
	double percent;
	bool is_mean;
};

enum perf_target { TARGET_UNKNOWN, TARGET_TASKS, TARGET_CPUS };

struct perf_stat {
	struct importer *importer;
	enum perf_target target;
	bool wanted; /* --dump takes the present run */

	/* Private. */
	struct perf_events events;
	struct perf_cell *cells; /* the present interval */
	size_t nr_cells, cell_capacity;
	struct map cell_index;
	uint64_t time_ns, clock_ns;
	bool started, failed;
	size_t nr_lines, last_nr_lines; /* in the present interval, and in the one before */
};

#define PERF_COUNT_INIT                                                                 \
	{                                                                               \
		.time_ns = COUNT_NA, .unit = "", .running_ns = COUNT_NA, .percent = 100 \
	}

void perf_stat_init(struct perf_stat *stat, struct importer *importer);
/* Handles "# started on" and word of a crash; returns whether @line is a comment. */
bool perf_stat_comment(struct perf_stat *stat, const char *line);
/* A title, which starts a new run unless it only sums up the intervals above it. */
void perf_stat_title(struct perf_stat *stat);
void perf_stat_add(struct perf_stat *stat, const struct perf_count *count);
void perf_stat_finish(struct perf_stat *stat);

/* "./solver: Segmentation fault", which perf prints above the counts. */
bool perf_is_crash(const char *line);
/* Whether @line has the title of a common metric, as the header of --metric-only does. */
bool perf_names_metric(const char *line);
bool perf_is_missing(const char *value);
bool perf_is_cpu(const char *text);
/* A socket, die, core, cache or node, which the number of its CPUs follows. */
bool perf_is_cpu_group(const char *text);
bool perf_is_thread(const char *text);
bool perf_parse_time(const char *text, uint64_t *ns);

#endif
