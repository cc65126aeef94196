/* SPDX-License-Identifier: GPL-2.0-only */
/* What the readers of perf's formats share. */
#ifndef CLI_IMPORT_PERF_H
#define CLI_IMPORT_PERF_H

#include "import/format.h"
#include "table/index.h"

#define FIX_METRIC_ONLY "run perf stat again without --metric-only, which --topdown implies"

/* perf_word.c */

/* "./solver: Segmentation fault", which perf prints above the counts. */
bool perf_is_crash(const char *line);
/* Whether @line has the title of a common metric, as the header of --metric-only does. */
bool perf_names_metric(const char *line);
/* Those that "taskpmu perf stat" has marked @line with. An unknown one counts as a gap. */
unsigned int perf_flags_in(const char *line);
bool perf_is_missing(const char *value);
bool perf_is_cpu(const char *text);
/* A socket, die, core, cache or node, which the number of its CPUs follows. */
bool perf_is_cpu_group(const char *text);
bool perf_is_thread(const char *text);
bool perf_parse_time(const char *text, uint64_t *ns);

/* perf_event.c: event names */

struct perf_event {
	int column;
	uint64_t pmu; /* a hash, which tells the core types of a hybrid CPU apart */
	bool is_clock;
	bool spans_run; /* enabled for as long as the other such events of its PMU */
};

/* Whether @name is a generic hardware or software event, in any of perf's spellings. */
bool perf_event_known(const char *name);
bool perf_is_modifier(const char *text);
/* Whether values in @unit have decimals and no fixed scale, as energy has. */
bool perf_unit_is_real(const char *unit);
const struct perf_event *perf_event_get(struct importer *importer, const char *name,
					const char *unit);
/* Call when the file is read. */
void perf_events_finish(struct importer *importer);

/* perf_stat.c: the meaning of perf stat's lines, whichever way they are written */

struct perf_count {
	uint64_t time_ns;  /* the interval's end, or COUNT_NA */
	const char *place; /* "CPU3", "S0-D0-C1", "comm-tid" or NULL */
	const char *value, *unit, *event;
	const char *cgroup;  /* or NULL */
	uint64_t running_ns; /* or COUNT_NA */
	double percent;
	bool is_mean;
	unsigned int flags;
};

enum perf_target { TARGET_UNKNOWN, TARGET_TASKS, TARGET_CPUS };

struct perf_stat {
	struct importer *importer;
	enum perf_target target;
	bool wanted; /* --dump takes the present run */

	/* Private. */
	GArray *cells;		/* the present interval */
	GHashTable *cell_index; /* by perf_cell_key() */
	uint64_t time_ns, clock_ns;
	bool started, failed;
	size_t nr_lines, last_nr_lines; /* in the present interval, and in the one before */
};

static inline struct perf_count perf_count_at(uint64_t time_ns)
{
	return (struct perf_count){ time_ns, .unit = "", .running_ns = COUNT_NA, .percent = 100 };
}

void perf_stat_init(struct perf_stat *stat, struct importer *importer);
/* Handles "# started on" and word of a crash; returns whether @line is a comment. */
bool perf_stat_comment(struct perf_stat *stat, const char *line);
/* A title, which starts a new run unless it only sums up the intervals above it. */
void perf_stat_title(struct perf_stat *stat);
void perf_stat_add(struct perf_stat *stat, const struct perf_count *count);
void perf_stat_finish(struct perf_stat *stat);

/* perf_cell.c: what the lines of one interval say about one event in one place */

#define MAX_CORE_TYPES 4

struct perf_part {
	const struct perf_event *event;
	uint64_t value, running_ns;
	double percent;
	enum {
		PART_UNSUPPORTED,
		PART_MISSED, /* it never got a counter */
		PART_IDLE,   /* nothing ran, so there was nothing to count */
		PART_COUNTED,
	} state;
};

struct perf_cell {
	uint64_t place;	    /* a hash */
	const char *cgroup; /* its path without outer slashes: "" for the root, NULL for none */
	int column;
	size_t row;
	enum perf_target target;
	struct perf_part parts[MAX_CORE_TYPES];
	int nr_parts;
	uint64_t value, nested; /* its count, and that of the listed cgroups inside it */
};

static inline uint64_t perf_cell_key(uint64_t place, int column, const char *cgroup)
{
	return hash_text(hash_u64(place, column), cgroup);
}

void perf_cell_add(struct importer *importer, struct perf_cell *cell, const struct perf_part *part);
/* Adds the present interval's cells to the table. */
void perf_cells_store(struct perf_stat *stat);

#endif
