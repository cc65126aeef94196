/* SPDX-License-Identifier: GPL-2.0-only */
/* What perf prints beside a count: the metrics of -M, and a rate or ratio of its own accord. */
#ifndef CLI_PERF_RATIOS_H
#define CLI_PERF_RATIOS_H

#include "perf/readings.h"

struct ratio {
	double value; /* NAN for a metric that has none */
	int decimals;
	bool has_percent_sign; /* in text, right after the value */
	char unit[2 * TASKPMU_EVENT_NAME_SIZE];
};

/* A new array of those that have a value. */
GArray *ratios_beside(const struct readings *readings, const struct place *place, size_t counter);
struct ratio ratio_of_metric(const struct readings *readings, const struct place *place,
			     size_t metric);

#endif
