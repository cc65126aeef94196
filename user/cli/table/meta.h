/* SPDX-License-Identifier: GPL-2.0-only */
/* What a table knows of the run as a whole. */
#ifndef CLI_TABLE_META_H
#define CLI_TABLE_META_H

#include <stdint.h>
#include <time.h>

enum table_scope {
	SCOPE_COMMAND, /* a command and its descendants; the total is the tasks alone */
	SCOPE_TASKS,   /* chosen tasks, or an imported file; the same */
	SCOPE_SYSTEM,  /* every bucket; the total is all of them */
};

/* What is known of the run. Text comes from table_intern(); NULL or 0 is unknown. */
struct table_meta {
	enum table_scope scope;
	const char *source; /* "taskpmu", "gem5", ... */
	const char *cpu_model, *microcode, *arch, *kernel, *governor, *smt;
	const char *cpu_family;	       /* in the CPU tables; a hybrid's are joined by "+" */
	const char *command;	       /* see text_command() */
	const char *target;	       /* without a command: "process 42", "CPUs 0-3" */
	const char *workload, *run_id; /* of a dataset's run */
	time_t started;
	uint64_t kept_ns; /* for monotonic formats: @started, to the nanosecond */
	uint64_t wall_ns;
	uint64_t end_ns;	     /* with -I: T_NS, also where there is no row */
	uint64_t user_ns, system_ns; /* the command's, by the kernel's own accounts */
	uint64_t trials;
	unsigned int software; /* the set of enum software that -e named */
	unsigned int passes;
	unsigned int repeats;
	int exit_status; /* as a shell gives it; ID_NA without a command */
};

/* What one CPU's counter counted, and what that CPU's buckets add up to. */
struct balance {
	int column;
	int cpu;
	uint64_t counter, buckets;
};

#endif
