// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "events/probe.h"
#include "table/cost.h"

#define MAX_CPUS  8192
#define MASK_SIZE CPU_ALLOC_SIZE(MAX_CPUS)

#define LOAD_PAGES  61 /* a prime, so that every stride visits them all */
#define LOAD_ROUNDS 8

static cpu_set_t *own_affinity(void)
{
	cpu_set_t *mask = xcalloc(1, MASK_SIZE);

	sched_getaffinity(0, MASK_SIZE, mask);
	return mask;
}

size_t probe_cpus(const struct taskpmu_info *set, unsigned int **cpus)
{
	struct cpu_choice counted = { set->cpus, set->nr_cpus };
	cpu_set_t *allowed = own_affinity();
	size_t count = 0;

	*cpus = xcalloc(MAX_CPUS, sizeof(**cpus));
	for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (CPU_ISSET_S(cpu, MASK_SIZE, allowed) && cpu_is_chosen(&counted, cpu))
			(*cpus)[count++] = cpu;
	}
	free(allowed);
	return count;
}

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
	int device = open("/dev/" TASKPMU_DEVICE_NAME, O_RDONLY | O_CLOEXEC);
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
	const struct taskpmu_event_encoding *wanted;
	struct search *search = data;
	struct taskpmu_event named;
	size_t count = 0;

	if (taskpmu_events_parse(search->machine, item->name, &named, 1, &count, NULL, 0))
		return 0;
	wanted = taskpmu_core_encoding(search->core, &named);
	for (uint32_t i = 0; wanted && i < search->set->nr_events; i++) {
		const struct taskpmu_event *event = &search->set->events[i];
		const struct taskpmu_event_encoding *own = taskpmu_core_encoding(search->core,
										 event);

		if (own && !memcmp(own, wanted, sizeof(*own)) && trial_has(search->core, event))
			search->common |= 1U << i;
	}
	return 0;
}

uint32_t probe_dead(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
		    unsigned int cpu, const struct taskpmu_info *set, uint32_t events)
{
	struct search search = { machine, core, set };
	cpu_set_t *before, *one;
	uint32_t dead = 0;

	taskpmu_machine_list(machine, TASKPMU_LIST_COMMON, visit_common, &search);
	events &= search.common;
	if (!events)
		return 0;
	before = own_affinity();
	one = xcalloc(1, MASK_SIZE);
	CPU_SET_S(cpu, MASK_SIZE, one);
	if (!sched_setaffinity(0, MASK_SIZE, one)) {
		dead = events & unmoved_here(set);
		sched_setaffinity(0, MASK_SIZE, before);
	}
	free(one);
	free(before);
	return dead;
}

/* Another CPU than ours may be busy with a real-time task. */
static int nearest_cpu(const struct taskpmu_core *core, const struct cpu_choice *usable)
{
	unsigned int here = sched_getcpu();

	if (cpu_is_chosen(usable, here) && trial_cpu(core, &(struct cpu_choice){ &here, 1 }) >= 0)
		return (int)here;
	return trial_cpu(core, usable);
}

static uint32_t dead_on_some_type(const struct taskpmu_machine *machine,
				  const struct taskpmu_info *set, uint32_t events)
{
	const struct taskpmu_core *core;
	unsigned int *cpus;
	size_t nr_cpus = probe_cpus(set, &cpus);
	uint32_t dead = 0;

	for (size_t i = 0; nr_cpus && (core = taskpmu_machine_core(machine, i)); i++) {
		int cpu = nearest_cpu(core, &(struct cpu_choice){ cpus, nr_cpus });

		if (cpu >= 0)
			dead |= probe_dead(machine, core, cpu, set, events & ~dead);
	}
	free(cpus);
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
