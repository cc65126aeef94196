/* SPDX-License-Identifier: GPL-2.0-only */
/* What each counter read in each thread, CPU or group of CPUs: in one interval, or in all runs. */
#ifndef CLI_PERF_READINGS_H
#define CLI_PERF_READINGS_H

#include "perf/counters.h"

struct spread {
	long double sum, squares;
	size_t count;
};

struct reading {
	struct spread value;	/* over the runs that have it */
	long double runtime_ns; /* their sum */
	unsigned int flags;
	bool is_missing; /* tasks ran, but the table has no value */

	/* Private: of the run that is being added. */
	long double run_value, run_ns;
};

struct place {
	char *name; /* "gzip-42", "3" for a CPU, "S0-D0-C1"; NULL for the whole */
	size_t nr_cpus;
	struct reading readings[]; /* one for each counter */
};

struct readings {
	const struct perf_request *request;
	const struct counters *counters;
	GPtrArray *places;
	struct spread wall_ns;	/* its count is that of the runs */
	struct table_meta meta; /* of the latest, without its texts */
	unsigned int flags;	/* of all readings */
	GHashTable *index;
};

#define for_each_place(place, readings)                                                      \
	for (struct place **next_ = (struct place **)(readings)->places->pdata, *place;      \
	     next_ &&                                                                        \
	     next_ < (struct place **)(readings)->places->pdata + (readings)->places->len && \
	     (place = *next_);                                                               \
	     next_++)

void readings_init(struct readings *readings, const struct perf_request *request,
		   const struct counters *counters);
/* Adds one run or interval, whose rows are not yet grouped. */
void readings_add(struct readings *readings, const struct table *table);
/* Ready for the next interval. */
void readings_clear(struct readings *readings);
void readings_free(struct readings *readings);

/* The mean over the runs, or NAN if the counter counted in none. */
long double readings_mean(const struct readings *readings, const struct place *place,
			  size_t counter);
/* The standard error of a mean over @count values, of which those that are absent are 0. */
double spread_error(const struct spread *spread, size_t count);

#endif
