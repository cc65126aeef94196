/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a loop of known length in the calling thread, between two reads of its counts. */
#ifndef CLI_DOCTOR_LOOP_H
#define CLI_DOCTOR_LOOP_H

#include "doctor/grade.h"
#include "events/cores.h"

/* In each iteration. */
#define LOOP_INSTRUCTIONS 3
#define LOOP_BRANCHES	  1

/* After the events of a set: perf's count of one event, less ours. */
#define LOOP_PERF_EXCESS TASKPMU_MAX_EVENTS

enum loop_kind {
	LOOP_QUIET,
	LOOP_LONG,	/* quiet, and one run has over 2^32 instructions */
	LOOP_SWITCHING, /* it stops again and again for another thread's loop */
	LOOP_MIGRATING, /* it goes from CPU to CPU */
};

struct loop_request {
	enum loop_kind kind;
	struct taskpmu *handle;	 /* a user of the set */
	struct cpu_choice cpus;	 /* only a migrating loop uses more than the first */
	const int *perf_counter; /* a descriptor, or NULL */
	unsigned int perf_event;
};

struct loop_result {
	struct grade events[LOOP_PERF_EXCESS + 1]; /* the samples of each, yet to be graded */
	uint64_t switches_caused, switches_counted;
	uint64_t switches_at_most; /* by the scheduler's own count */
	uint64_t hits;
};

/* These leave the thread on one of the CPUs. They return 0 or a negative errno. */
int loop_run(const struct loop_request *request, struct loop_result *result);
int loop_time_switch(unsigned int cpu, double *ns);

#endif
