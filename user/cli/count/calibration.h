/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The leak: what an interrupt leaves in the counts of the task that it hits, because its
 * entry and exit code lie outside the module's hooks, or because the CPU overcounts.
 */
#ifndef CLI_COUNT_CALIBRATION_H
#define CLI_COUNT_CALIBRATION_H

#include "count/count.h"

/* The tasks' column of taskpmu_row.preemptions, which only a corrected table has. */
#define PREEMPTIONS_COLUMN "PREEMPTIONS"
/* The same, on x86 alone: their hard interrupts, but for those that came in kernel mode. */
#define USER_HITS_COLUMN "USER_INTERRUPTS"

/* Each is per occurrence, and NAN if it could not be measured. */
struct leak {
	double hard, soft, fault;
	double preemption; /* a switch that an interrupt forces, and the way back */
	double whole;	   /* all of one timer interrupt, inside and outside the hooks */
	double noise;	   /* between equal stretches of work that nothing interrupted */
};

/* Of one counter set. */
struct calibration {
	uint64_t hooks; /* a hash of what the hooks read, for whomever, when it was obtained */
	struct leak time;
	struct leak events[TASKPMU_MAX_EVENTS]; /* by taskpmu_info.index */
};

/* leak.c: measures with @handle's events, or dies. It takes a fraction of a second. */
void leak_measure(struct taskpmu *handle, struct calibration *calibration);
/* What a whole timer interrupt costs according to perf, or NAN. It needs a free counter. */
double leak_measure_bare(const struct taskpmu_event *event);

/*
 * calibration.c: the stored calibration of this CPU, kernel and the set that @user has joined.
 * Without one, or to @renew it, it is measured and stored. Returns where it is stored, to be
 * freed, or NULL after saying why it is not.
 */
char *calibration_obtain(struct calibration *calibration, struct taskpmu *user, bool renew);
/* Notes if others have added or removed events since then. */
void calibration_check(const struct calibration *calibration, struct taskpmu *user,
		       struct table *table);

/* correct.c: moves the leak from the tasks of @table, which counted @set, to its interrupts. */
void calibration_apply(const struct calibration *calibration, const struct taskpmu_info *set,
		       struct table *table);

#endif
