/* SPDX-License-Identifier: GPL-2.0-only */
/* What perf would print a line or a metric for, and where each is in our tables. */
#ifndef CLI_PERF_COUNTERS_H
#define CLI_PERF_COUNTERS_H

#include "perf/perf.h"

enum counter_kind {
	COUNTER_HARDWARE,
	COUNTER_SOFTWARE,
	COUNTER_CLOCK,
	COUNTER_NEVER, /* a software event, in a mode in which it cannot happen */
	COUNTER_ELAPSED,
	COUNTER_USER_TIME,
	COUNTER_SYSTEM_TIME,
	COUNTER_UNSUPPORTED,
	COUNTER_FORBIDDEN, /* a default event that the shared set does not allow */
	COUNTER_METRIC,	   /* a derived column; without one, @host divided by @divisor */
};

struct counter {
	enum counter_kind kind;
	const char *name;   /* as typed */
	const char *column; /* or NULL */
	const char *event;  /* of hardware, in the library's spelling and without a modifier */
	enum event_mode mode;
	const char *cgroup, *path; /* as typed and resolved; or NULL */

	/* Of a metric. */
	size_t host, divisor; /* it is printed beside the first of these counters */
	bool is_percentage;
};

struct counters {
	struct counter *list;
	size_t count;
	GPtrArray *notes; /* why something is missing, and the caveats of metrics */
	GStringChunk *texts;
};

/* Also gives request->counting the events and metrics to count. Dies of a bad name. */
void counters_choose(struct counters *counters, struct perf_request *request);
void counters_free(struct counters *counters);

static inline bool counter_is_time(const struct counter *counter)
{
	return counter->kind >= COUNTER_ELAPSED && counter->kind <= COUNTER_SYSTEM_TIME;
}

#endif
