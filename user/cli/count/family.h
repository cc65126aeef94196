/* SPDX-License-Identifier: GPL-2.0-only */
/* Which running processes are whose children, as /proc shows it. */
#ifndef CLI_COUNT_FAMILY_H
#define CLI_COUNT_FAMILY_H

#include <sys/types.h>

#include "util/util.h"

/* All zeroes is an empty list. */
struct pids {
	pid_t *list;
	size_t count, capacity;
};

void pids_add(struct pids *pids, pid_t pid);

/* The live children of the processes that have these threads, except ourselves; free .list. */
struct pids family_children(const pid_t *ids, size_t nr_ids);

/*
 * Calls @visit for every descendant, parents first. A process's children are looked for
 * after its visit, so none that it had before is missed.
 */
void family_walk(const pid_t *ids, size_t nr_ids, void (*visit)(void *context, pid_t pid),
		 void *context);

#endif
