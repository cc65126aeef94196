/* SPDX-License-Identifier: GPL-2.0-only */
/* A machine's types of core, their events and their CPUs. None of it opens a counter. */
#ifndef CLI_EVENTS_CORES_H
#define CLI_EVENTS_CORES_H

#include <sched.h>

#include <taskpmu/events.h>

#include "lib/sysfile.h"
#include "util/util.h"

#define for_each_core(core, machine)                                            \
	for (const struct taskpmu_core *core = core_after(machine, NULL); core; \
	     core = core_after(machine, core))

/* Opens this machine, or the CPU @model of the tables, or dies. */
struct taskpmu_machine *machine_open(const char *model);
/* Parses one event, and says nothing if it cannot. */
bool machine_find(const struct taskpmu_machine *machine, const char *name,
		  struct taskpmu_event *event);

/* The next type of core, or the first for NULL; NULL after the last. */
const struct taskpmu_core *core_after(const struct taskpmu_machine *machine,
				      const struct taskpmu_core *core);
/* Whether two events have one encoding on @core, whatever their modes. */
bool core_counts_alike(const struct taskpmu_core *core, const struct taskpmu_event *a,
		       const struct taskpmu_event *b);
/* The same for @event and the one that is called @name. */
bool core_counts_as(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
		    const struct taskpmu_event *event, const char *name);

/* Some CPUs. An empty choice, and NULL, stand for all. */
struct cpu_choice {
	const unsigned int *cpus;
	size_t count;
};

bool cpu_is_chosen(const struct cpu_choice *choice, unsigned int cpu);
/* The first CPU of @core that is above @cpu, online and @among those; or -1. */
int core_cpu_after(const struct taskpmu_core *core, const struct cpu_choice *among, int cpu);

static inline int core_cpu(const struct taskpmu_core *core, const struct cpu_choice *among)
{
	return core_cpu_after(core, among, -1);
}

/* An affinity, with room for as many CPUs as a kernel can have. */
#define MAX_CPUS 8192

struct affinity {
	cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
};

struct affinity affinity_of(unsigned int cpu);
/* Moves the calling thread. Returns 0 or a negative errno. */
int affinity_move_to(unsigned int cpu);
/* The number of CPUs that we may run on and are @among those. *@cpus is to be freed. */
size_t affinity_cpus(const struct cpu_choice *among, unsigned int **cpus);

#endif
