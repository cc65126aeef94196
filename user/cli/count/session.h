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
/* A handle that counts one group of a plan, or death. */
struct taskpmu *setup_group(const struct plan_group *group, const struct count_options *options);
void setup_close(struct setup *setup);

/* holders.c: "perf (pid 12), qemu (pid 34)", to be freed, or NULL if none has perf events open. */
char *holders_describe(void);

/* session.c: as count_begin(), with a @handle that it takes. The selection is not applied. */
struct count *session_begin(const struct count_options *options, const struct selection *selection,
			    struct taskpmu *handle);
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
};

/* A sorted table of @snapshot, with its notes and balances, and no other metadata. */
struct table *rows_table(const struct rows_source *source, const struct taskpmu_snapshot *snapshot);

/* describe.c: both are to be freed. */
char *set_events_text(const struct taskpmu_info *set); /* "cycles:u,cycles:k", or "time alone" */
char *set_cpus_text(const struct taskpmu_info *set);   /* "CPUs 0-3,6", or "all CPUs" */
/* Fills in the machine, the command and the target. */
void describe_run(struct table *table, const struct count_options *options,
		  const struct taskpmu_info *set);

/* passes.c */
struct table *passes_run(const struct count_options *options, const struct setup *setup);

#endif
