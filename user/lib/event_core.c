// SPDX-License-Identifier: LGPL-2.1-or-later
/* Looks a name up in what is known of one type of core. */
#include <strings.h>

#include "event.h"

const char *pmu_folder_find(const struct pmu_folder *folder, const char *name)
{
	for (size_t i = 0; i < folder->count; i++) {
		if (!strcasecmp(folder->files[i].name, name))
			return folder->files[i].value;
	}
	return NULL;
}

/* The line of one kind that is in force for @name, or for any name if that is NULL. */
const struct cpu_line *event_core_line(const struct event_core *core, enum cpu_line_kind kind,
				       const char *name)
{
	for (size_t i = core->nr_lines; i--;) {
		const struct cpu_line *line = core->lines[i];

		if (line->kind == kind && (!name || !strcasecmp(line->word[0], name)))
			return line;
	}
	return NULL;
}

/* The name that perf sees for @core's PMU. */
const char *event_core_perf_pmu(const struct event_core *core)
{
	const struct cpu_line *line;

	if (!core->machine->modelled)
		return core->info.pmu;
	line = event_core_line(core, CPU_LINE_PERF, NULL);
	return line && line->word[1] ? line->word[1] : "cpu";
}
