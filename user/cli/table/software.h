/* SPDX-License-Identifier: GPL-2.0-only */
/* Those of perf's software events that a table has a column for. They take no counter. */
#ifndef CLI_TABLE_SOFTWARE_H
#define CLI_TABLE_SOFTWARE_H

#include "table/schema.h"

/* Only if it was asked for. */
#define MIGRATIONS_COLUMN "MIGRATIONS"

/* A set of them has bit n for software_events[n]. */
enum software {
	SOFTWARE_TASK_CLOCK,
	SOFTWARE_CPU_CLOCK,
	SOFTWARE_SWITCHES,
	SOFTWARE_MIGRATIONS,
	SOFTWARE_FAULTS,
	NR_SOFTWARE
};

struct software_event {
	const char *name, *short_name;
	const char *column;
	enum event_mode mode; /* in which it happens; 0 for a clock, which knows no modes */
};

extern const struct software_event software_events[NR_SOFTWARE];

/* NR_SOFTWARE if @name, which has no modifier, is none of them. */
enum software software_find(const char *name);

#endif
