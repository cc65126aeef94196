// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "events/cores.h"

struct taskpmu_machine *machine_open(const char *model)
{
	char error[TASKPMU_EVENT_ERROR_SIZE];
	struct taskpmu_machine *machine;
	const struct taskpmu_core *core;

	if (taskpmu_machine_open(&machine, model, error, sizeof(error)))
		die(NULL, "%s", error);
	/* libpfm4 reads this when it is first used, and only then knows other machines' CPUs. */
	core = taskpmu_machine_core(machine, 0);
	if (core && !core->cpus)
		setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	return machine;
}

bool machine_find(const struct taskpmu_machine *machine, const char *name,
		  struct taskpmu_event *event)
{
	return !taskpmu_events_parse(machine, name, event, 1, &(size_t){ 0 }, NULL, 0);
}

const struct taskpmu_core *core_after(const struct taskpmu_machine *machine,
				      const struct taskpmu_core *core)
{
	size_t next = 0;

	while (core && taskpmu_machine_core(machine, next++) != core)
		;
	return taskpmu_machine_core(machine, next);
}

bool core_counts_alike(const struct taskpmu_core *core, const struct taskpmu_event *a,
		       const struct taskpmu_event *b)
{
	const struct taskpmu_event_encoding *first = taskpmu_core_encoding(core, a);
	const struct taskpmu_event_encoding *second = taskpmu_core_encoding(core, b);

	return first && second && !memcmp(first, second, sizeof(*first));
}

bool core_counts_as(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
		    const struct taskpmu_event *event, const char *name)
{
	struct taskpmu_event named;

	return machine_find(machine, name, &named) && core_counts_alike(core, event, &named);
}

bool cpu_is_chosen(const struct cpu_choice *choice, unsigned int cpu)
{
	if (!choice || !choice->count)
		return true;
	for (size_t i = 0; i < choice->count; i++) {
		if (choice->cpus[i] == cpu)
			return true;
	}
	return false;
}

int core_cpu_after(const struct taskpmu_core *core, const struct cpu_choice *among, int cpu)
{
	g_autofree unsigned int *cpus = NULL;
	size_t count;

	if (!core->cpus || !parse_cpu_list(core->cpus, &cpus, &count))
		return -1;
	for (size_t i = 0; i < count; i++) {
		if ((int)cpus[i] > cpu && cpu_is_chosen(among, cpus[i]) &&
		    !sysfile_has("0", SYS_CPUS "/cpu%u/online", cpus[i]))
			return (int)cpus[i];
	}
	return -1;
}

struct affinity affinity_of(unsigned int cpu)
{
	struct affinity affinity = {};

	CPU_SET_S(cpu, sizeof(affinity), affinity.sets);
	return affinity;
}

int affinity_move_to(unsigned int cpu)
{
	struct affinity affinity = affinity_of(cpu);

	return sched_setaffinity(0, sizeof(affinity), affinity.sets) ? -errno : 0;
}

size_t affinity_cpus(const struct cpu_choice *among, unsigned int **cpus)
{
	struct affinity allowed = {};
	size_t count = 0;

	sched_getaffinity(0, sizeof(allowed), allowed.sets);
	*cpus = g_new(unsigned int, MAX_CPUS);
	for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (CPU_ISSET_S(cpu, sizeof(allowed), allowed.sets) && cpu_is_chosen(among, cpu))
			(*cpus)[count++] = cpu;
	}
	return count;
}
