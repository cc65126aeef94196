// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "events/trial.h"

/* More than any PMU has counters. */
#define TRIAL_MAX 33
/* In place of a number of counters, which is negative if too few are there. */
#define UNKNOWN INT_MAX

static struct perf_event_attr attr_of(const struct taskpmu_event_encoding *encoding, uint32_t modes)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = encoding->type,
		.config = encoding->config,
		.config1 = encoding->config1,
		.config2 = encoding->config2,
		.exclude_user = !(modes & TASKPMU_COUNT_USER),
		.exclude_kernel = !(modes & TASKPMU_COUNT_KERNEL),
		.exclude_hv = 1,
		.exclude_guest = 1,
	};
}

static int open_attr(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	int fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int trial_open(const struct taskpmu_event_encoding *encoding, uint32_t modes, pid_t pid, int cpu,
	       bool pinned)
{
	struct perf_event_attr attr = attr_of(encoding, modes);

	attr.pinned = pinned;
	attr.disabled = !pinned;
	return open_attr(&attr, pid, cpu, -1);
}

/* How perf says that a PMU has no such event. */
static bool is_refusal(int error)
{
	return error == -ENOENT || error == -EINVAL || error == -EOPNOTSUPP;
}

bool trial_allowed(const struct taskpmu_machine *machine)
{
	const struct taskpmu_event_encoding dummy = { .type = PERF_TYPE_SOFTWARE,
						      .config = PERF_COUNT_SW_DUMMY };
	const struct taskpmu_core *core = taskpmu_machine_core(machine, 0);
	int fd;

	if (!core || !core->cpus)
		return false;
	fd = trial_open(&dummy, TASKPMU_COUNT_KERNEL, -1, sched_getcpu(), false);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

bool trial_has(const struct taskpmu_core *core, const struct taskpmu_event *event)
{
	const struct taskpmu_event_encoding *encoding = taskpmu_core_encoding(core, event);
	/* The library has checked what can be checked of a PMU's own codes. */
	int cpu = encoding && encoding->type != core->type ? core_cpu(core, NULL) : -1, fd;

	if (cpu < 0)
		return encoding;
	/* An event of a task slows every context switch for a second, so that comes last. */
	fd = trial_open(encoding, TASKPMU_COUNT_USER, -1, cpu, false);
	if (fd == -EACCES || fd == -EPERM)
		fd = trial_open(encoding, TASKPMU_COUNT_USER, 0, cpu, false);
	if (fd >= 0)
		close(fd);
	return !is_refusal(fd);
}

bool machine_has(const struct taskpmu_machine *machine, const struct taskpmu_event *event)
{
	for_each_core(core, machine) {
		if (trial_has(core, event))
			return true;
	}
	return false;
}

bool trial_is_running(int fd)
{
	uint64_t count;

	return read(fd, &count, sizeof(count)) == sizeof(count);
}

size_t trial_run(const struct taskpmu_core *core, int cpu,
		 const struct taskpmu_event *const *events, size_t count)
{
	size_t nr_fds = 0, fitted;
	int fds[TRIAL_MAX];
	bool fits = true;

	for (fitted = 0; fitted < count && nr_fds < TRIAL_MAX; fitted++) {
		const struct taskpmu_event *event = events[fitted];
		int fd;

		if (!trial_has(core, event))
			continue;
		fd = trial_open(taskpmu_core_encoding(core, event), event->modes, -1, cpu, true);
		if (fd < 0)
			die(is_refusal(fd) ? "'taskpmu list' shows what this machine counts" : NULL,
			    "perf cannot count '%s' on CPU %d: %s", event->name, cpu,
			    strerror(-fd));
		fds[nr_fds++] = fd;
		for (size_t i = 0; i < nr_fds; i++)
			fits = fits && trial_is_running(fds[i]);
		if (!fits)
			break;
	}
	while (nr_fds)
		close(fds[--nr_fds]);
	return fitted;
}

unsigned int trial_copies(const struct taskpmu_core *core, int cpu,
			  const struct taskpmu_event *event)
{
	const struct taskpmu_event *copies[TRIAL_MAX - 1];

	if (!trial_has(core, event))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(copies); i++)
		copies[i] = event;
	return trial_run(core, cpu, copies, ARRAY_SIZE(copies));
}

static bool find_event(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
		       const char *name, struct taskpmu_event *event)
{
	return machine_find(machine, name, event) && trial_has(core, event);
}

/* An event for which no PMU has a fixed counter. */
static bool find_general(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
			 struct taskpmu_event *event)
{
	return find_event(machine, core, "branch-instructions", event) ||
	       find_event(machine, core, "branch-misses", event) ||
	       find_event(machine, core, "sw_incr", event);
}

unsigned int trial_general(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
			   int cpu)
{
	struct taskpmu_event event;

	return find_general(machine, core, &event) ? trial_copies(core, cpu, &event) : 0;
}

/*
 * Adds copies of @filler to a group of @taken until the driver refuses one. The group never runs:
 * a pinned event of ours would take the counter of a guest or a task for good.
 */
static int left_by_driver(int cpu, const struct taskpmu_event_encoding *const *taken, size_t count,
			  const struct taskpmu_event_encoding *filler)
{
	int fds[TRIAL_MAX], fd = 0;
	size_t opened = 0;

	while (fd >= 0 && opened < TRIAL_MAX) {
		struct perf_event_attr attr = attr_of(opened < count ? taken[opened] : filler,
						      TASKPMU_COUNT_USER);

		/* Arm's driver overlooks a disabled leader that would never be enabled. */
		attr.disabled = attr.enable_on_exec = !opened;
		fd = open_attr(&attr, -1, cpu, opened ? fds[0] : -1);
		if (fd >= 0)
			fds[opened++] = fd;
	}
	for (size_t i = opened; i--;)
		close(fds[i]);
	if (fd != -EINVAL || !opened)
		return UNKNOWN;
	return (int)opened - (int)count;
}

static int left_by_tables(const struct taskpmu_core *core,
			  const struct taskpmu_event_encoding *const *taken, size_t count)
{
	struct taskpmu_needs needs[TRIAL_MAX];
	int left = (int)core->counters;

	for (size_t i = 0; i < count; i++) {
		bool has_fixed;

		taskpmu_core_needs(core, taken[i], &needs[i]);
		has_fixed = needs[i].fixed;
		for (size_t j = 0; j < i; j++)
			has_fixed = has_fixed && needs[j].fixed != needs[i].fixed;
		if (!has_fixed && needs[i].counters)
			left -= (int)needs[i].width;
	}
	return core->counters ? left : UNKNOWN;
}

static int left_beside(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
		       const struct taskpmu_event *events, size_t count)
{
	const struct taskpmu_event_encoding *taken[TRIAL_MAX];
	struct taskpmu_event watchdog, filler;
	size_t nr_taken = 0;
	int left = UNKNOWN;

	if (nmi_watchdog_on() && find_event(machine, core, "cycles", &watchdog))
		taken[nr_taken++] = taskpmu_core_encoding(core, &watchdog);
	for (size_t i = 0; i < count && nr_taken < TRIAL_MAX; i++) {
		if (trial_has(core, &events[i]))
			taken[nr_taken++] = taskpmu_core_encoding(core, &events[i]);
	}
	if (find_general(machine, core, &filler))
		left = left_by_driver(core_cpu(core, NULL), taken, nr_taken,
				      taskpmu_core_encoding(core, &filler));
	return left == UNKNOWN ? left_by_tables(core, taken, nr_taken) : left;
}

int trial_left(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
	       const struct taskpmu_event *events, size_t count)
{
	int left = left_beside(machine, core, events, count);

	return left == UNKNOWN ? -1 : MAX(left, 0);
}

bool trial_overflows(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
		     const struct taskpmu_event *events, size_t count)
{
	return left_beside(machine, core, events, count) < 0;
}
