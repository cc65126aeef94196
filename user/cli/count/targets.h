/* SPDX-License-Identifier: GPL-2.0-only */
/* The running tasks that -p and -t name. */
#ifndef CLI_COUNT_TARGETS_H
#define CLI_COUNT_TARGETS_H

#include "count/count.h"

/* All zeroes stands for none, which can be noted and closed. */
struct targets {
	const struct count_options *options;
	struct taskpmu *handle;
	/* We wait for all of them, and so for one at a time. */
	size_t nr_gone;
	int *pidfds;
	GArray *children;  /* without --children, the pids of those that are not counted; or NULL */
	size_t nr_refused; /* with it, those that could not be watched */
};

/* Dies if one of the named tasks cannot be watched. */
void targets_watch(struct targets *targets, const struct count_options *options,
		   struct taskpmu *handle);
/* Forgets the children that the @first dump has: they are named too, or were born watched. */
void targets_find_omitted(struct targets *targets, const struct taskpmu_snapshot *first);
void targets_note(const struct targets *targets, struct table *table);
bool targets_have_ended(struct targets *targets);
/* Until they have: what becomes readable when the next one ends, or -1 for a thread. */
int targets_fd(const struct targets *targets);
void targets_close(struct targets *targets);

#endif
