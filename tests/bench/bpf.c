// SPDX-License-Identifier: GPL-2.0-only
/* The BPF contender: load totals.bpf.o, and check what it counts. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"
#include "totals.h"

#define CHECK_SLICES 20
#define CHECK_TURNS  50000

static int tasks;

/* Only the benchmark's CPU gets counters; the program's cost is the same on each. */
void totals_start(const struct trial *trial)
{
	struct bpf_object *object = bpf_object__open_file("totals.bpf.o", NULL);
	__u32 count = trial->nr_events, i;
	struct bpf_map *counters;

	if (!object)
		err(1, "totals.bpf.o");
	counters = bpf_object__find_map_by_name(object, "counters");
	if (bpf_map__set_max_entries(counters, (trial->cpu + 1) * TOTALS_EVENTS) ||
	    bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata"), &count,
				       sizeof(count)) ||
	    bpf_object__load(object))
		err(1, "cannot load the BPF program");
	for (i = 0; i < count; i++) {
		__u32 fd = counter_pin(&trial->events[i], trial->cpu);
		__u32 key = trial->cpu * TOTALS_EVENTS + i;

		if (bpf_map_update_elem(bpf_map__fd(counters), &key, &fd, BPF_ANY))
			err(1, "cannot give the BPF program a counter");
	}
	if (!bpf_program__attach(bpf_object__find_program_by_name(object, "charge_task")))
		err(1, "cannot attach the BPF program");
	tasks = bpf_object__find_map_fd_by_name(object, "tasks");
}

static __attribute__((noinline)) pid_t start_loop(uint64_t turns)
{
	pid_t pid = fork();
	int i;

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;
	for (i = 0; i < CHECK_SLICES; i++) {
		spin(turns);
		sched_yield();
	}
	_exit(0);
}

static int64_t finish_loop(pid_t pid, size_t event)
{
	struct totals totals;

	if (waitpid(pid, NULL, 0) != pid || bpf_map_lookup_elem(tasks, &pid, &totals))
		err(1, "the BPF program has no totals for task %d", pid);
	return totals.count[event];
}

/* Two competing tasks differ only in the length of a loop, and so must their totals. */
void totals_check(const struct trial *trial)
{
	const int64_t wanted = 2LL * CHECK_SLICES * CHECK_TURNS;
	pid_t shorter, longer;
	int64_t got;
	size_t i;

	/* With thousands of tasks in the ring, each slice would wait for a whole lap. */
	if (trial->tasks > 10)
		return;
	for (i = 0; i < trial->nr_events; i++) {
		const struct taskpmu_event *event = &trial->events[i];

		if (strcmp(event->column, "INSTR"))
			continue;
		sched_yield();
		shorter = start_loop(CHECK_TURNS);
		longer = start_loop(2 * (uint64_t)CHECK_TURNS);
		got = finish_loop(longer, i) - finish_loop(shorter, i);
		if (llabs(got - wanted) > (trial->emulated ? 0 : wanted / 1000))
			errx(1, "the BPF program counted %lld instructions, not %lld",
			     (long long)got, (long long)wanted);
	}
}
