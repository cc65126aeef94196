/* SPDX-License-Identifier: GPL-2.0-only */
/* The work of the commands that use the module. An int is the program's exit status. */
#ifndef CLI_COUNT_DRIVER_H
#define CLI_COUNT_DRIVER_H

#include "count/count.h"
#include "output/output.h"

/* Where runs go besides the output. */
struct count_store {
	/* Once the flags are known to be good, and before anything is counted. */
	void (*prepare)(void *context);
	/* Sees each run as it ends; with -I, all intervals as one. False fails and ends the count. */
	bool (*add)(void *context, struct table *run);
	void *context;
};

/*
 * Counts once, or as -r or -I say. Either of @output and @store may be NULL. If intervals go to
 * a pipe that nobody reads, the command is terminated.
 */
int count_stat(struct count_options *options, struct output *output,
	       const struct count_store *store);

/* Writes the totals of the set that 'taskpmu start' began. Reads what session_totals() does. */
int count_dump(struct count_options *options, struct output *output);

/* kept.c: "taskpmu start" and "taskpmu stop". */
void kept_start(const struct count_options *options, bool share);
void kept_stop(void);

/* status.c: what the module is counting, and for whom. */
void status_print(struct output *output);

/* calibrate.c: measures, stores and prints the leaks. False after saying why none are stored. */
bool calibrate(struct output *output, const struct count_options *options);

#endif
