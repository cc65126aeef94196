/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The module as a source of tables. For a whole run:
 *
 *	struct count_options options = {};
 *
 *	options.command = option_parse(...);	with { &count_argp, &options }
 *	table = count_run(&options);
 *
 * For a live count: count_begin(), then count_wait() and count_read() in turn, then count_end().
 * driver.h has -r and -I, and writes the results.
 *
 * Whatever keeps counting from starting ends the program with its cause and fix, before
 * the command runs. Use atexit() for what must be undone then.
 */
#ifndef CLI_COUNT_H
#define CLI_COUNT_H

#include <taskpmu/taskpmu.h>

#include "table/group.h"

/* These fill a struct count_options. */
extern const struct argp count_argp;	     /* -e, -m, -a, -p, -t, --children, and the next four */
extern const struct argp count_filter_argp;  /* -G, -u */
extern const struct argp count_cpus_argp;    /* -C */
extern const struct argp count_wait_argp;    /* --wait */
extern const struct argp count_reading_argp; /* --no-ipi, --correct */
extern const struct argp count_series_argp;  /* --window, -I, and the next two */
extern const struct argp count_runs_argp;    /* --passes, -r, --warmup, --stable */
extern const struct argp count_window_argp;  /* --interval-count, and the next */
extern const struct argp count_edges_argp;   /* -D, --timeout, --control, --pre, --post */
extern const struct argp count_function_argp; /* --function */

#define STOPPED_NOTE "the command was still running when counting ended, and got SIGTERM"

struct count_options {
	/* From the flags. With no events: those of a kept set, or else the default set. */
	char *events;  /* comma-separated */
	char *metrics; /* the same */
	bool all;
	pid_t *ids; /* processes, or threads if @threads */
	size_t nr_ids;
	bool threads, children;
	struct filter *filter; /* NULL without -G and -u */
	unsigned int *cpus;
	size_t nr_cpus;
	GPtrArray *functions; /* NULL without --function; else tables have only their rows */
	bool no_ipi, correct, passes;
	char *allowed;			     /* for ordinary users to add; comma-separated */
	uint64_t wait_ns;		     /* for counters; may be COUNT_FOREVER */
	uint64_t window_ns;		     /* of each pass without a command; 0 for the default */
	uint64_t interval_ns;		     /* 0 without -I */
	size_t repeats;			     /* 0 without -r */
	bool has_wait_flag, has_passes_flag; /* the command has them, so a fix may name them */
	uint64_t delay_ns;		     /* may be COUNT_FOREVER, which leaves it to @control */
	uint64_t timeout_ns;		     /* from the end of the delay; 0 for none */
	size_t max_intervals;		     /* 0 for no limit */
	struct control *control;	     /* from control_open(), or NULL */
	size_t warmups;			     /* runs that come first and are not reported */
	const char *pre, *post;		     /* for the shell, around each run; or NULL */
	char *stable;			     /* the variables to keep; NULL without --stable */

	/* From the caller. */
	char **command;	  /* NULL or empty for none; with @all or @ids it only sets the duration */
	enum grouping by; /* what the table will be grouped by */
	bool stdout_to_stderr; /* the command's; see output_takes_stdout() */
	bool discards_stdout;  /* the command's goes nowhere, and only that of hooks to stderr */
	bool keep_idle;	       /* with @all, also list tasks that did not run */
	bool or_own;	/* with @all, an ordinary user gets their own tasks rather than a refusal */
	bool monotonic; /* for count_dump(): totals that never go back, or a refusal */
	bool keep_signals; /* without a command: the caller handles SIGINT and SIGTERM itself */
	/* May be NULL. Sees the command's process, which waits to exec, and ends if we die here. */
	void (*attach)(void *context, pid_t child);
	void *context;
};

/* What --by means, which --function changes. Dies if the two do not go together. */
enum grouping count_grouping(const struct count_options *options, enum grouping by, bool given);
/* For a parser with other long names: takes -a, -C, -I, -p, -r or -t as those above do. */
error_t count_option(struct count_options *options, int key, char *value);
/* Dies if the options contradict each other. count_run() and count_begin() call it too. */
void count_options_check(const struct count_options *options);
void count_options_free(struct count_options *options);

/*
 * Counts until the command or the chosen tasks end, or until Ctrl-C; with --passes, once
 * for each group of events. The table is sorted, and grouped only by cgroup or user. Its
 * meta.exit_status is the command's. A command that cannot be executed is reported, and gives
 * status 126 or 127 and no rows.
 */
struct table *count_run(const struct count_options *options);

/* Whether @table is that of a command that could not be executed. */
bool count_never_ran(const struct table *table);

/* Whether a signal has asked us to stop, so that no further run should begin. */
bool count_interrupted(void);

struct count;

enum count_wake {
	COUNT_TIMEOUT,
	COUNT_INPUT, /* @fd is readable, or one of the caller's signals was handled */
	COUNT_ENDED, /* the command or the chosen tasks ended, or Ctrl-C */
};

#define COUNT_FOREVER UINT64_MAX

/* Starts counting, and the command. @options must outlive the result, and have no @passes. */
struct count *count_begin(const struct count_options *options);
/*
 * Collects exited tasks, and opens and closes windows, until @deadline_ns on count_now()'s
 * clock. @fd may be -1.
 */
enum count_wake count_wait(struct count *count, uint64_t deadline_ns, int fd);
/*
 * A new table of what happened in the windows since the last call, or since the beginning;
 * meta.wall_ns is that long. All tables of one count have the same columns.
 */
struct table *count_read(struct count *count);
/* Returns the command's status as a shell gives it, or 0 without a command. */
int count_end(struct count *count);

/* CLOCK_MONOTONIC in nanoseconds. */
uint64_t count_now(void);
/* How many iterations of @spin take @ns; at least 2. */
uint64_t count_spins(void (*spin)(uint64_t iterations), uint64_t ns);
/* Tells a terminal, at most once a second, that step @index (from 0) of @total begins. */
void count_progress(const char *step, size_t index, size_t total, uint64_t began_ns);

/* A new handle, or death. */
struct taskpmu *count_connect(void);
/* Ends the program with the cause and fix of @handle's latest failure. */
void count_die(const struct taskpmu *handle) __noreturn;

#endif
