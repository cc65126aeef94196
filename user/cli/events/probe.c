// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "events/probe.h"
#include "table/cost.h"

#define LOAD_PAGES  61 /* a prime, so that every stride visits them all */
#define LOAD_ROUNDS 8

static void evict(const char *address)
{
#ifdef __aarch64__
	__asm__ volatile("dc civac, %0; dsb ish" : : "r"(address) : "memory");
#else
	__asm__ volatile("clflush (%0); mfence" : : "r"(address) : "memory");
#endif
}

/* Stores, in loops whose lengths no branch predictor can learn. */
static void mispredict(unsigned int *seed)
{
	for (int i = 0; i < 32; i++) {
		for (volatile int left = rand_r(seed) % 16; left; left--)
			;
	}
}

/* Reads lines that are in no cache and no TLB, from user mode and from kernel mode in turn. */
static bool run_load(void)
{
	size_t page = getpagesize(), size = LOAD_PAGES * page;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	bool done = pages != MAP_FAILED;
	unsigned int seed = 1;

	for (size_t round = 0; done && round < LOAD_ROUNDS; round++) {
		for (size_t i = 0; i < LOAD_PAGES; i++)
			evict(pages + i * page);
		done = !mprotect(pages, size, PROT_NONE) && !mprotect(pages, size, PROT_READ);
		for (size_t i = 0; done && i < LOAD_PAGES; i++) {
			const char *line = pages + i * (17 + round) % LOAD_PAGES * page;

			/* The line is zeros, and so an empty path. */
			done = round % 2 ? access(line, F_OK) : !*(const volatile char *)line;
			mispredict(&seed);
		}
	}
	if (pages != MAP_FAILED)
		munmap(pages, size);
	return done;
}

/* The events that were counted throughout the load, and did not move. */
static uint32_t unmoved_here(const struct taskpmu_info *set)
{
	int device = open(DEVICE_PATH, O_RDONLY | O_CLOEXEC);
	struct taskpmu_self before = {}, after = {};
	uint32_t unmoved = 0;

	if (device < 0)
		return 0;
	if (!ioctl(device, TASKPMU_IOC_READ, &before) && run_load() &&
	    !ioctl(device, TASKPMU_IOC_READ, &after) && after.time_ns > before.time_ns) {
		for (uint32_t i = 0; i < set->nr_events; i++) {
			uint32_t index = set->index[i];

			if (index < after.nr_counts && !(after.gap & 1U << index) &&
			    after.count[index] == before.count[index])
				unmoved |= 1U << i;
		}
	}
	close(device);
	return unmoved;
}

struct search {
	const struct taskpmu_machine *machine;
	const struct taskpmu_core *core;
	const struct taskpmu_info *set;
	uint32_t common;
};

static int visit_common(const struct taskpmu_list_item *item, void *data)
{
	struct search *search = data;
	g_autofree char *spec = g_strdup_printf("%s/%s/", search->core->pmu, item->name);
	struct taskpmu_event named;

	/* Another type of core's name would have perf run in the middle of a count. */
	if ((*item->detail && strcmp(item->detail, search->core->pmu)) ||
	    !machine_find(search->machine, spec, &named))
		return 0;
	for (uint32_t i = 0; i < search->set->nr_events; i++) {
		const struct taskpmu_event *event = &search->set->events[i];

		if (core_counts_alike(search->core, event, &named) &&
		    trial_has(search->core, event))
			search->common |= 1U << i;
	}
	return 0;
}

uint32_t probe_dead(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
		    unsigned int cpu, const struct taskpmu_info *set, uint32_t events)
{
	struct search search = { machine, core, set };
	struct affinity before = {};

	taskpmu_machine_list(machine, TASKPMU_LIST_COMMON, visit_common, &search);
	events &= search.common;
	sched_getaffinity(0, sizeof(before), before.sets);
	if (!events || affinity_move_to(cpu))
		return 0;
	events &= unmoved_here(set);
	sched_setaffinity(0, sizeof(before), before.sets);
	return events;
}

/* Another CPU than ours may be busy with a real-time task. */
static int nearest_cpu(const struct taskpmu_core *core, const struct cpu_choice *usable)
{
	unsigned int here = sched_getcpu();

	if (cpu_is_chosen(usable, here) && core_cpu(core, &(struct cpu_choice){ &here, 1 }) >= 0)
		return (int)here;
	return core_cpu(core, usable);
}

static uint32_t dead_on_some_type(const struct taskpmu_machine *machine,
				  const struct taskpmu_info *set, uint32_t events)
{
	g_autofree unsigned int *cpus = NULL;
	size_t nr_cpus = affinity_cpus(&(struct cpu_choice){ set->cpus, set->nr_cpus }, &cpus);
	uint32_t dead = 0;

	for_each_core(core, machine) {
		int cpu = nr_cpus ? nearest_cpu(core, &(struct cpu_choice){ cpus, nr_cpus }) : -1;

		if (cpu >= 0)
			dead |= probe_dead(machine, core, cpu, set, events & ~dead);
	}
	return dead;
}

static bool has_counts(const struct table *table, int column)
{
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (!table_is_na(table, row, column) && table_get(table, row, column))
			return true;
	}
	return false;
}

static void withdraw(struct table *table, const struct taskpmu_event *event)
{
	int column = table_find_column(table, event->column);

	/* A type of core on which it is alive may have counted since. */
	if (column == NO_COLUMN || has_counts(table, column))
		return;
	table_reset_column(table, column, COLUMN_COUNT);
	for (int i = 0; i < NR_INTERRUPT_CLASSES; i++) {
		int cost = table_find_cost_column(table, column, i);

		if (cost != NO_COLUMN)
			table_reset_column(table, cost, COLUMN_COUNT);
	}
	table_note(
		table,
		"warning: %s stays at 0 under a load that must move it, so it is NA; a hypervisor may filter it: see 'taskpmu doctor'",
		event->column);
}

void probe_table(struct probe_state *state, const struct taskpmu_machine *machine,
		 const struct taskpmu_info *set, struct table *table)
{
	if (!state->probed && has_counts(table, COL_TIME_NS)) {
		uint32_t zeros = 0;

		for (uint32_t i = 0; i < set->nr_events; i++) {
			if (!has_counts(table, table_find_column(table, set->events[i].column)))
				zeros |= 1U << i;
		}
		state->dead = zeros ? dead_on_some_type(machine, set, zeros) : 0;
		state->probed = true;
	}
	for (uint32_t i = 0; i < set->nr_events; i++) {
		if (state->dead & 1U << i)
			withdraw(table, &set->events[i]);
	}
}
