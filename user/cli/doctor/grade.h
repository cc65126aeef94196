/* SPDX-License-Identifier: GPL-2.0-only */
/* How well an event's counts follow the length of a loop. */
#ifndef CLI_DOCTOR_GRADE_H
#define CLI_DOCTOR_GRADE_H

#include <taskpmu/taskpmu.h>

#include "table/table.h"

#define GRADE_SAMPLES 16

/* Errors above this share of a count are no longer a blemish. */
#define GRADE_TOLERANCE 1e-4

#define RATE_UNKNOWN (-1)

/* What one run counted beyond a run of the same code with hardly any iterations. */
struct sample {
	uint64_t iterations;
	int64_t count;
	uint64_t hits; /* hard interrupts, NMIs and page faults */
};

enum grade_kind {
	GRADE_EXACT,
	GRADE_CORRECTED, /* exact, but for the same overcount at each hit */
	GRADE_NOISY,
	GRADE_WRONG,	/* every run is off, the module flagged one, or the event is dead */
	GRADE_UNTESTED, /* the loop does not cause the event */
};

struct grade {
	struct sample samples[GRADE_SAMPLES];
	size_t nr_samples;
	bool gap;
	bool dead;	  /* another load, which must cause the event, did not */
	int64_t expected; /* the count per iteration, or RATE_UNKNOWN */

	enum grade_kind kind;
	double rate;	    /* the median count per iteration */
	int64_t per_hit;    /* GRADE_CORRECTED */
	double worst;	    /* the largest error */
	double worst_share; /* the largest error as a share of its count */
};

extern const char *const grade_names[];

/* Grades runs that spent nearly all their time in user mode. */
void grade_quiet(struct grade *grade);
/* Grades runs in which any hit may have come in kernel mode, and so added no @per_hit. */
void grade_busy(struct grade *grade, int64_t per_hit);
/* The evidence for the grade in words, to be freed. */
char *grade_text(const struct grade *grade);

#endif
