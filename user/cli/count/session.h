/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of counting share. */
#ifndef CLI_COUNT_SESSION_H
#define CLI_COUNT_SESSION_H

#include "count/count.h"
#include "events/plan.h"

/* options.c */
bool options_have_command(const struct count_options *options);
enum table_scope options_scope(const struct count_options *options);
/* How long one pass lasts; COUNT_FOREVER if a command decides. */
uint64_t options_window(const struct count_options *options);

/* setup.c: from the options to a handle that uses a counter set. */
struct setup {
	struct selection *selection;
	struct taskpmu *handle; /* NULL if there is a @plan instead */
	struct plan *plan;	/* with --passes, when the events do not fit together */
};

/* @flags are TASKPMU_START_*. Dies if the events cannot be counted. */
void setup_open(struct setup *setup, const struct count_options *options, unsigned int flags);
void setup_close(struct setup *setup);

/* holders.c: "perf (pid 12), qemu (pid 34)", to be freed, or NULL if none has perf events open. */
char *holders_describe(void);

/*
 * join.c: a handle that counts @events, or NULL after saying why not. If it @waits, another
 * client has some time to give up the counters.
 */
struct taskpmu *session_join(const struct taskpmu_event *events, size_t nr_events,
			     const struct count_options *options, bool waits);

/* session.c: as count_begin(), with a @handle that it takes. The selection is not applied. */
struct count *session_begin(const struct count_options *options, const struct selection *selection,
			    struct taskpmu *handle);
/* When the stretch that the next count_read() covers began. */
uint64_t session_read_ns(const struct count *count);
/* Nobody reads the results: asks the command to end, or without one ends the count. */
void session_abandon(struct count *count);
/* Counts for @limit_ns, unless it has *@ended before, and frees @count. */
struct table *session_run(struct count *count, uint64_t limit_ns, bool *ended);

/* rows.c */
struct calibration;

struct rows_source {
	const struct count_options *options;
	const struct taskpmu_info *set;
	const struct taskpmu_machine *machine;
	const struct calibration *calibration; /* NULL for raw counts */
	enum table_scope scope;
	uint32_t partial_events; /* those that flag a row which ran on a CPU without them */
	bool lacks_children;	 /* some that --children asked for */
};

/* A sorted table of @snapshot, with its notes and balances, and no other metadata. */
struct table *rows_table(const struct rows_source *source, const struct taskpmu_snapshot *snapshot);

/* describe.c: both are to be freed. */
char *set_events_text(const struct taskpmu_info *set); /* "cycles:u,cycles:k", or "time alone" */
char *set_cpus_text(const struct taskpmu_info *set);   /* "CPUs 0-3,6", or "all CPUs" */
/* Fills in the machine, the command and the target. */
void describe_run(struct table *table, const struct rows_source *source);
/* Notes the default keys that are NA because a kept set chose the events. */
void describe_absent_keys(struct table *table, const struct count_options *options,
			  const struct taskpmu_info *set);

/*
 * passes.c: sets *@refused if a pass did not get its counters. The earlier passes are still
 * returned, or NULL if there are none. The first pass @waits as for session_join().
 */
struct table *passes_run(const struct count_options *options, const struct plan *plan, bool waits,
			 bool *refused);

#endif
