// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "events/trial.h"
#include "util/util.h"

/* More than any PMU has counters. */
#define TRIAL_MAX 33

int trial_open(const struct taskpmu_event_encoding *encoding, uint32_t modes, pid_t pid, int cpu,
	       bool pinned)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = encoding->type,
		.config = encoding->config,
		.config1 = encoding->config1,
		.config2 = encoding->config2,
		.pinned = pinned,
		.disabled = !pinned,
		.exclude_user = !(modes & TASKPMU_COUNT_USER),
		.exclude_kernel = !(modes & TASKPMU_COUNT_KERNEL),
		.exclude_hv = 1,
		.exclude_guest = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* Whether a file starts with @digit. */
static bool reads(const char *path, char digit)
{
	FILE *file = fopen(path, "re");
	bool found = file && fgetc(file) == digit;

	if (file)
		fclose(file);
	return found;
}

bool nmi_watchdog_on(void)
{
	return reads("/proc/sys/kernel/nmi_watchdog", '1');
}

bool trial_online(int cpu)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return !reads(path, '0');
}

int trial_cpu(const struct taskpmu_core *core)
{
	unsigned int *cpus;
	size_t count;
	int cpu = -1;

	if (!core->cpus || !parse_cpu_list(core->cpus, &cpus, &count))
		return -1;
	for (size_t i = 0; cpu < 0 && i < count; i++) {
		if (trial_online((int)cpus[i]))
			cpu = (int)cpus[i];
	}
	free(cpus);
	return cpu;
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
	int fd;

	/* The library has checked what can be checked of a PMU's own codes. */
	if (!encoding || encoding->type == core->type || trial_cpu(core) < 0)
		return encoding;

	/* An event of a task slows every context switch for a second, so that comes last. */
	fd = trial_open(encoding, TASKPMU_COUNT_USER, -1, trial_cpu(core), false);
	if (fd == -EACCES || fd == -EPERM)
		fd = trial_open(encoding, TASKPMU_COUNT_USER, 0, trial_cpu(core), false);
	if (fd >= 0)
		close(fd);
	return !is_refusal(fd);
}

/* A pinned event that found no counter reads as end of file. */
static bool is_running(int fd)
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
			fits = fits && is_running(fds[i]);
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

unsigned int trial_general(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
			   int cpu)
{
	/* No PMU has a fixed counter for these. */
	static const char *const names[] = { "branch-instructions", "branch-misses", "sw_incr" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct taskpmu_event event;
		size_t count = 0;

		if (!taskpmu_events_parse(machine, names[i], &event, 1, &count, NULL, 0) &&
		    trial_has(core, &event))
			return trial_copies(core, cpu, &event);
	}
	return 0;
}
