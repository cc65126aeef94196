/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of counting share. Each file calls only those that are named before it. */
#ifndef CLI_COUNT_SESSION_H
#define CLI_COUNT_SESSION_H

#include "count/count.h"
#include "events/plan.h"

/* options.c */
bool options_have_command(const struct count_options *options);
enum table_scope options_scope(const struct count_options *options);
/* TASKPMU_START_SPLIT, if cgroups or users matter. */
unsigned int options_split_flag(const struct count_options *options);
/* The part of count_options_check() that concerns them. */
void options_check_places(const struct count_options *options);
/* How long one pass lasts; COUNT_FOREVER if a command decides. */
uint64_t options_window(const struct count_options *options);
/* Whether something before the end may go uncounted. */
bool options_have_windows(const struct count_options *options);

/* handle.c: taskpmu_start() as @options ask. */
int handle_start(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events,
		 const struct count_options *options, unsigned int flags);
/* Whether asking again may succeed after @err. */
bool handle_may_pass(int err);
/* Queues after such a failure, as --wait allows. It has explained -EINTR and -ETIMEDOUT. */
int handle_wait(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events,
		const struct count_options *options, unsigned int flags);
/* A handle for @events, whose counters we hold or have reserved; or NULL after saying why not. */
struct taskpmu *handle_join(const struct taskpmu_event *events, size_t nr_events,
			    const struct count_options *options);

struct setup {
	struct selection *selection;
	struct taskpmu *handle; /* with a @plan, it only reserves the counters */
	struct plan *plan;	/* with --passes, when the events do not fit together */
};

/* refusal.c: the handle has found no room for events that @may_fit once others have left. */
void refusal_die(const struct setup *setup, const struct count_options *options,
		 bool may_fit) __noreturn;

/* setup.c: from the options to counters, or death. @flags are TASKPMU_START_*. */
void setup_open(struct setup *setup, const struct count_options *options, unsigned int flags);
void setup_close(struct setup *setup);

/* What a table's rows are made with. */
struct calibration;

struct rows_source {
	const struct count_options *options;
	const struct taskpmu_info *set;
	const struct taskpmu_machine *machine;
	const struct calibration *calibration; /* NULL for raw counts */
	enum table_scope scope;
	uint32_t partial_events; /* those that flag a row which ran on a CPU without them */
	unsigned int software;	 /* those of enum software that -e named, and that rows can have */
	bool chooses; /* of all tasks, only those of the filter or our cgroup namespace count */
	bool lacks_children; /* some that --children asked for */
};

/* monotonic.c: dies of options with which @format's totals could go back, on any machine. */
void monotonic_check(const struct count_options *options, const char *format);
/* Together these fill RANK_COLUMN, STAMP_COLUMN and meta.kept_ns. */
void monotonic_mark_row(const struct rows_source *source, struct table *table, size_t row,
			const struct taskpmu_row *from);
void monotonic_finish(struct table *table, const struct taskpmu_snapshot *snapshot);

/* The row of the cgroups, users or names that found no room in the module. */
#define OTHER_GROUPS "other"

/* omissions.c: notes and flags what @table lacks. Its tasks have become rows of the kind @work. */
void omissions_add(const struct rows_source *source, const struct taskpmu_snapshot *snapshot,
		   struct table *table, enum row_kind work, bool has_stretch_missing);

/* rows.c: a sorted table of @snapshot, with its notes and balances, and no other metadata. */
struct table *rows_table(const struct rows_source *source, const struct taskpmu_snapshot *snapshot);

/* describe.c: these three are to be freed. */
char *set_events_text(const struct taskpmu_info *set);	/* "cycles:u,cycles:k", or "time alone" */
char *set_allowed_text(const struct taskpmu_info *set); /* NULL if users may add nothing */
char *set_cpus_text(const struct taskpmu_info *set);	/* "CPUs 0-3,6", or "all CPUs" */
/* A table without rows, whose metadata has the machine, the command and the target. */
struct table *describe_run(const struct rows_source *source);
/* Notes the columns that are NA because of -C, or because a kept set chose the events. */
void describe_absent_keys(struct table *table, const struct rows_source *source);

/* session.c: as count_begin(), with a @handle that it takes. The selection is not applied. */
struct count *session_begin(const struct count_options *options, const struct selection *selection,
			    struct taskpmu *handle);
/* When the delay ends, or else the count began. Intervals and the timeout run from then. */
uint64_t session_origin_ns(const struct count *count);
/* From then to the latest count_read(), or to session_stop(). */
uint64_t session_elapsed_ns(const struct count *count);
/* Closes the last window, and asks the command to end, which is then no failure. */
void session_stop(struct count *count);
/* Nobody reads the results: asks the command to end, or without one ends the count. */
void session_abandon(struct count *count);
/* Counts for @limit_ns after the delay, unless it has *@ended before, and frees @count. */
struct table *session_run(struct count *count, uint64_t limit_ns, bool *ended);
/* The totals of the kept set. Reads @by, @filter, @monotonic, @no_ipi and @correct. */
struct table *session_totals(const struct count_options *options);

/* passes.c: a new table of the first @count of @plan's passes, which is at least one. */
struct table *passes_join(const struct plan *plan, struct table *const *passes, size_t count,
			  enum grouping by);

/* series.c: @wanted runs with the same events and input. */
struct series {
	const struct count_options *options;
	struct setup setup;
	size_t wanted, begun;
	bool refused; /* it said why it cannot go on: no counters, or a failure of --pre or --post */
};

/* Between runs, the caller may change the command in @options. */
void series_open(struct series *series, const struct count_options *options, size_t wanted);
/* Makes the runs of --warmup. Returns 0, or the status to end with after saying why. */
int series_warm_up(struct series *series);
/* As count_run(), or NULL if the run could not begin. One that was refused may lack passes. */
struct table *series_next(struct series *series);
/* For a live count of the one run; NULL as above. End it with series_end(), as count_end(). */
struct count *series_begin(struct series *series);
int series_end(struct series *series, struct count *count);
void series_close(struct series *series);

#endif
