// SPDX-License-Identifier: GPL-2.0-only
#include "table/software.h"

const struct software_event software_events[NR_SOFTWARE] = {
	[SOFTWARE_TASK_CLOCK] = { "task-clock", NULL, "TIME_NS" },
	[SOFTWARE_CPU_CLOCK] = { "cpu-clock", NULL, "TIME_NS" },
	[SOFTWARE_SWITCHES] = { "context-switches", "cs", "SWITCHES", MODE_KERNEL },
	[SOFTWARE_MIGRATIONS] = { "cpu-migrations", "migrations", MIGRATIONS_COLUMN, MODE_KERNEL },
	[SOFTWARE_FAULTS] = { "page-faults", "faults", "FAULTS", MODE_BOTH },
};

enum software software_find(const char *name)
{
	enum software which;

	for (which = 0; which < NR_SOFTWARE; which++) {
		const struct software_event *event = &software_events[which];

		if (!strcasecmp(name, event->name) ||
		    (event->short_name && !strcasecmp(name, event->short_name)))
			break;
	}
	return which;
}
