// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "count/cpu_events.h"
#include "events/cores.h"

struct reading {
	uint64_t count, enabled_ns;
};

/* Those of one CPU. */
struct counters {
	bool opened;
	int fds[NR_SOFTWARE];
	struct reading last[NR_SOFTWARE];
	uint32_t nr_gaps;
};

static const enum perf_sw_ids configs[NR_SOFTWARE] = {
	[SOFTWARE_SWITCHES] = PERF_COUNT_SW_CONTEXT_SWITCHES,
	[SOFTWARE_MIGRATIONS] = PERF_COUNT_SW_CPU_MIGRATIONS,
	[SOFTWARE_FAULTS] = PERF_COUNT_SW_PAGE_FAULTS,
};

static struct counters *counters_of(struct cpu_events *events, unsigned int cpu)
{
	if (cpu >= events->counters->len)
		g_array_set_size(events->counters, cpu + 1);
	return &g_array_index(events->counters, struct counters, cpu);
}

static void close_counters(void *data)
{
	struct counters *counters = data;

	for (enum software which = 0; counters->opened && which < NR_SOFTWARE; which++) {
		if (counters->fds[which] >= 0)
			close(counters->fds[which]);
	}
}

static void open_counters(struct cpu_events *events, unsigned int cpu)
{
	struct counters *counters = counters_of(events, cpu);

	counters->opened = true;
	for (enum software which = 0; which < NR_SOFTWARE; which++) {
		struct perf_event_attr attr = {
			.size = sizeof(attr),
			.type = PERF_TYPE_SOFTWARE,
			.config = configs[which],
			.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		};

		counters->fds[which] = -1;
		if (!(events->counted & 1U << which))
			continue;
		counters->fds[which] = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1,
						    PERF_FLAG_FD_CLOEXEC);
		if (counters->fds[which] < 0 && errno != ENODEV)
			events->error = errno;
	}
}

void cpu_events_open(struct cpu_events *events, unsigned int wanted, const struct taskpmu_info *set)
{
	g_autofree char *online = sysfile_line(SYS_CPUS "/online");
	struct cpu_choice choice = { set->cpus, set->nr_cpus };
	g_autofree unsigned int *cpus = NULL;
	struct rlimit files;
	size_t count;

	*events = (struct cpu_events){
		.counted = wanted & ~(1U << SOFTWARE_TASK_CLOCK | 1U << SOFTWARE_CPU_CLOCK),
		.counters = g_array_new(false, true, sizeof(struct counters)),
	};
	g_array_set_clear_func(events->counters, close_counters);
	/* Three descriptors for each CPU pass the usual limit on a large machine. */
	if (events->counted && !getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	if (!parse_cpu_list(online ?: "", &cpus, &count) && events->counted)
		events->error = ENOENT;
	for (size_t i = 0; events->counted && !events->error && i < count; i++) {
		if (cpu_is_chosen(&choice, cpus[i]))
			open_counters(events, cpus[i]);
	}
	if (events->error)
		cpu_events_close(events);
}

/* A counter's time stands still for good once its CPU has been offline. */
static bool advance(struct counters *counters, enum software which)
{
	struct reading now;

	if (!counters->opened || read(counters->fds[which], &now, sizeof(now)) != sizeof(now) ||
	    now.enabled_ns == counters->last[which].enabled_ns)
		return false;
	counters->last[which] = now;
	return true;
}

static void fill_row(struct cpu_events *events, struct taskpmu_row *row)
{
	struct counters *counters = counters_of(events, row->cpu);
	uint64_t *totals[NR_SOFTWARE] = {
		[SOFTWARE_SWITCHES] = &row->own.calls,
		[SOFTWARE_MIGRATIONS] = &row->migrations,
		[SOFTWARE_FAULTS] = &row->faults,
	};

	for (enum software which = 0; which < NR_SOFTWARE; which++) {
		if (!totals[which] || !(events->counted & 1U << which))
			continue;
		counters->nr_gaps += !advance(counters, which);
		*totals[which] = counters->last[which].count;
	}
	if (counters->nr_gaps)
		row->own.gap |= TASKPMU_GAP_TIME;
	row->own_causes.gaps += counters->nr_gaps;
}

void cpu_events_read(struct cpu_events *events, struct taskpmu_snapshot *snapshot)
{
	for (size_t i = 0; events->counted && i < snapshot->nr_rows; i++) {
		if (snapshot->rows[i]->kind == TASKPMU_KIND_CPU_TASKS)
			fill_row(events, snapshot->rows[i]);
	}
}

void cpu_events_close(struct cpu_events *events)
{
	events->counted = 0;
	g_clear_pointer(&events->counters, g_array_unref);
}
