/* SPDX-License-Identifier: GPL-2.0-only */
/* The running processes, as /proc shows them. */
#ifndef CLI_COUNT_PROCESSES_H
#define CLI_COUNT_PROCESSES_H

#include <sys/types.h>

#include "util/util.h"

/* The live children of the processes that have these threads, except ourselves, as pid_t. */
GArray *processes_children(const pid_t *ids, size_t nr_ids);

/*
 * Calls @visit for every descendant, parents first. A process's children are looked for
 * after its visit, so none that it had before is missed.
 */
void processes_walk(const pid_t *ids, size_t nr_ids, void (*visit)(void *context, pid_t pid),
		    void *context);

/*
 * "perf (pid 12), qemu (pid 34)", to be freed, or NULL for none. The kernel does not say who
 * holds the counters, but this is a hint.
 */
char *processes_with_perf_events(void);

#endif
