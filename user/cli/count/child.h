/* SPDX-License-Identifier: GPL-2.0-only */
/* The command: forked, held until it is watched, then run and reaped. */
#ifndef CLI_COUNT_CHILD_H
#define CLI_COUNT_CHILD_H

#include <sys/resource.h>

#include "count/regions.h"

struct child {
	const char *name;
	pid_t pid;
	int channel; /* carries the word to go, and back the errno of a failed exec */
	int status;  /* as a shell gives it */
	struct rusage usage;
	bool ended, never_ran;
	bool stopped; /* by child_stop() */
};

/* If the parent ends before child_release(), so does the child. @regions may be NULL. */
void child_fork(struct child *child, const struct count_options *options,
		const struct regions *regions);
void child_release(struct child *child);
/* Reaps the child if it has ended, and says so if it could not be executed. */
bool child_has_ended(struct child *child);
int child_status(const struct child *child);
/* Sends SIGTERM to the child and its descendants. */
void child_terminate(const struct child *child);
/* The same for one whose time is up. However it then ends, its status is 0. */
void child_stop(struct child *child);
/* Returns once the child has executed the command, or has failed to. */
void child_await_exec(const struct child *child);
/* A child that still runs is left running. */
void child_close(struct child *child);

/* Has the shell run @line, which may be NULL, without input. False after saying that it failed. */
bool child_run_hook(const struct count_options *options, const char *flag, const char *line);

#endif
