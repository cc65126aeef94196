/* SPDX-License-Identifier: GPL-2.0-only */
/* The command: forked, held until it is watched, then run and reaped. */
#ifndef CLI_COUNT_CHILD_H
#define CLI_COUNT_CHILD_H

#include "count/regions.h"

struct child {
	const char *name;
	pid_t pid;
	int channel; /* carries the word to go, and back the errno of a failed exec */
	int status;  /* as a shell gives it */
	bool ended, never_ran;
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
/* A child that still runs is left running. */
void child_close(struct child *child);

#endif
