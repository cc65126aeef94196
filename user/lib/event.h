/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the event*.c files share. None of it is exported. */
#ifndef TASKPMU_LIB_EVENT_H
#define TASKPMU_LIB_EVENT_H

#include <taskpmu/events.h>

/* The longest spelling of one event, before it is shortened to a name. */
#define EVENT_SPEC_SIZE 256

/* Where a function leaves the reason for its failure. */
struct event_error {
	char *text;
	size_t size;
};

int event_fail(const struct event_error *err, int code, const char *fmt, ...)
	__attribute__((format(printf, 3, 4)));

/* event_name.c: what a name means on every machine */

struct event_generic {
	char name[32];
	const char *description;
	uint32_t type;
	uint64_t config;
};

bool event_generic_at(size_t index, struct event_generic *generic);
bool event_generic_find(const char *name, struct event_generic *generic);
uint32_t event_name_split(char spec[EVENT_SPEC_SIZE]);
void event_name_dotted(const char *name, char dotted[EVENT_SPEC_SIZE]);
void event_name_set(struct taskpmu_event *event, const char *base, uint32_t modes);

/* event_table.c: the CPU tables */

enum cpu_line_kind {
	CPU_LINE_CPU,
	CPU_LINE_LIKE,
	CPU_LINE_CORES,
	CPU_LINE_MATCH,
	CPU_LINE_PMU,
	CPU_LINE_COUNTERS,
	CPU_LINE_FIXED,
	CPU_LINE_FORMAT,
	CPU_LINE_PERF,
	CPU_LINE_LIBPFM,
	CPU_LINE_RESTRICT,
	CPU_LINE_PAIR,
	CPU_LINE_REGISTER,
	CPU_LINE_REFUSE,
	CPU_LINE_COMMON,
	CPU_LINE_EVENT,
	CPU_LINE_ALIAS,
	CPU_LINE_SET,
	CPU_LINE_NOTE,
	CPU_LINE_DEFINE,
	CPU_LINE_METRIC,
};

#define CPU_LINE_WORDS 5

/* One line of a table: its words after the keyword, and its quoted text or formula. */
struct cpu_line {
	enum cpu_line_kind kind;
	const char *cpu;
	const char *word[CPU_LINE_WORDS];
	const char *text;
	const char *file;
	unsigned int number;
};

static inline bool cpu_line_names_event(const struct cpu_line *line)
{
	return line->kind == CPU_LINE_EVENT || line->kind == CPU_LINE_ALIAS;
}

struct cpu_tables {
	struct cpu_line *lines;
	size_t nr_lines;
	char **buffers; /* the memory that the lines point into */
	size_t nr_buffers;
};

/* The CPU that all others are like. */
#define CPU_ANY "any"

extern const char cpu_tables_builtin[];

int cpu_tables_load(struct cpu_tables *tables, const struct event_error *err);
void cpu_tables_free(struct cpu_tables *tables);
const struct cpu_line *cpu_tables_find(const struct cpu_tables *tables, const char *cpu,
				       enum cpu_line_kind kind);
const char *cpu_tables_match(const struct cpu_tables *tables, const char *cpuid, const char *pmu);
int cpu_line_fail(const struct cpu_line *line, const struct event_error *err, const char *fmt, ...)
	__attribute__((format(printf, 3, 4)));

/* event_core.c: core types, which event_machine.c finds */

/* A file in a PMU's events/ or format/ folder. */
struct pmu_file {
	char *name;
	char *value;
};

struct pmu_folder {
	struct pmu_file *files;
	size_t count;
};

struct event_core {
	struct taskpmu_core info; /* first: callers hold pointers to it */
	const struct taskpmu_machine *machine;
	char *pmu;
	char *cpus;
	char *width; /* caps/slots */
	char cpuid[64];
	bool pmuv3;
	struct pmu_folder events;
	struct pmu_folder formats;
	const struct cpu_line **lines; /* of its CPU; a later line overrides */
	size_t nr_lines;
	struct perf_table *perf[2]; /* as listed, and mended; only event_perf.c knows them */
};

struct taskpmu_machine {
	struct cpu_tables tables;
	struct event_core cores[TASKPMU_EVENT_ENCODINGS];
	size_t nr_cores;
	char *root;    /* in front of /sys and /proc */
	bool modelled; /* known from the tables alone */
	bool local;
};

const char *pmu_folder_find(const struct pmu_folder *folder, const char *name);
const struct cpu_line *event_core_line(const struct event_core *core, enum cpu_line_kind kind,
				       const char *name);
const char *event_core_perf_pmu(const struct event_core *core);

/* event_terms.c: "event=0x24,umask=0x3f" */

bool event_bits_parse(const char *list, uint64_t *bits);
bool event_format_valid(const char *format);
uint64_t event_config_mask(const struct event_core *core);
bool event_ignores_config1(const struct event_core *core);
int event_terms_encode(const struct event_core *core, const char *terms,
		       struct taskpmu_event_encoding *encoding, const struct event_error *err);
int event_terms_match(const struct event_core *core, const char *terms,
		      const struct taskpmu_event_encoding *encoding, const struct event_error *err);

/* event_resolve.c: a name on one core type */

int event_resolve(const struct event_core *core, const char *name,
		  struct taskpmu_event_encoding *encoding, const struct event_error *err);
int event_resolve_terms(const struct event_core *core, const char *terms,
			struct taskpmu_event_encoding *encoding, const struct event_error *err);

/* event_list.c */

typedef int (*event_visit_fn)(const struct taskpmu_list_item *item, void *data);

int event_list(const struct taskpmu_machine *machine, enum taskpmu_list what, event_visit_fn visit,
	       void *data);
bool event_nearest(const struct taskpmu_machine *machine, enum taskpmu_list what, const char *name,
		   char nearest[EVENT_SPEC_SIZE]);

/* event_perf.c: vendors' names */

int event_perf_encode(const struct event_core *core, const char *name,
		      struct taskpmu_event_encoding *encoding, const struct event_error *err);
int event_perf_list(const struct event_core *core, event_visit_fn visit, void *data);
const char *event_perf_pmu_of(const struct event_core *core, const char *name);
bool event_perf_missing(const struct event_core *core, const struct event_error *why);
void event_perf_release(struct event_core *core);

/* event_perf_read.c */

struct perf_entry {
	const char *name, *description, *pmu, *terms;
	uint64_t config, config1; /* the code, if there are no terms */
	bool is_cut;		  /* the code is known only in part */
};

struct perf_listing {
	char *text; /* that the entries point into */
	struct perf_entry *entries;
	size_t count;
};

int event_perf_read(const struct event_core *core, bool mended, struct perf_listing *listing,
		    const struct event_error *err);

/* event_perf_run.c */

int event_perf_run(const struct event_core *core, const char *const *args, int stream,
		   char **output, const struct event_error *err);

/* event_pfm.c: those that perf lacks */

int event_pfm_encode(const struct event_core *core, const char *name,
		     struct taskpmu_event_encoding *encoding, const struct event_error *err);
int event_pfm_list(const struct event_core *core, event_visit_fn visit, void *data);

#endif /* TASKPMU_LIB_EVENT_H */
