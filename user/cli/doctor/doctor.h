/* SPDX-License-Identifier: GPL-2.0-only */
/* The findings of "taskpmu doctor", and the parts that make and print them. */
#ifndef CLI_DOCTOR_H
#define CLI_DOCTOR_H

#include "doctor/grade.h"
#include "events/held.h"
#include "output/output.h"

enum status { STATUS_OK, STATUS_WARN, STATUS_FAIL, STATUS_SKIP };

struct check {
	const char *name;
	enum status status;
	char *detail;
	char *fix;	    /* or NULL */
	struct grade grade; /* of the loops behind it; it has no samples if there were none */
};

struct graded_event {
	struct taskpmu_event event;
	const struct taskpmu_core *core;
	struct grade grade;
};

struct doctor {
	struct table *description;	 /* for its meta */
	struct taskpmu_machine *machine; /* NULL if a CPU table is faulty */
	struct taskpmu *handle;
	const struct taskpmu_info *module; /* NULL without it */
	struct held *held;		   /* by others, before we count */
	bool permitted;

	struct check *checks;
	size_t nr_checks, nr_setup_checks;
	struct graded_event *events;
	size_t nr_events;
	double bare_switch_ns, added_switch_ns; /* NAN if not measured */
	bool proven;				/* a loop of known length was counted */
};

/* findings.c */

/* The result lasts until the next check is added. */
struct check *doctor_add(struct doctor *doctor, const char *name, enum status status,
			 const char *fix, const char *fmt, ...) __printf(5, 6);
/* A check that failed as @handle's latest request did. */
void doctor_add_error(struct doctor *doctor, const char *name, const struct taskpmu *handle);
size_t doctor_count(const struct doctor *doctor, enum status status);
void doctor_free(struct doctor *doctor);

/* setup.c: what can be learned without counting. It fills in the first part of @doctor. */
void doctor_check_setup(struct doctor *doctor);

/* counting.c: @events is a list to grade, or NULL for the schema's. */
void doctor_check_counting(struct doctor *doctor, const char *events, bool past_32_bits);

/* self_read.c: it needs instructions to be countable. */
void doctor_check_self_read(struct doctor *doctor);

/* print.c */
void doctor_print(struct output *output, const struct doctor *doctor);

#endif
