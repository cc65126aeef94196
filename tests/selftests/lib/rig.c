// SPDX-License-Identifier: GPL-2.0-only
#include "rig.h"

#include <err.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MODEL_PARAMETERS "/sys/module/pmu_model/parameters/"

static struct taskpmu *watcher;
static struct taskpmu_snapshot *last_dump, *last_window;

int rig_try(struct taskpmu *handle, const char *list)
{
	struct taskpmu_event events[TASKPMU_MAX_EVENTS];
	char why[TASKPMU_EVENT_ERROR_SIZE];
	size_t count = 0;

	if (taskpmu_events_parse(NULL, list, events, TASKPMU_MAX_EVENTS, &count, why, sizeof(why)))
		errx(1, "%s", why);
	return taskpmu_start(handle, events, count, NULL, 0, 0);
}

struct taskpmu *rig_start(const char *events)
{
	watcher = taskpmu_new();
	if (!watcher)
		err(1, "taskpmu_new");
	if (rig_try(watcher, events) || taskpmu_watch(watcher, TASKPMU_SCOPE_ALL, 0) ||
	    taskpmu_dump(watcher, 0, &last_dump))
		errx(1, "%s", taskpmu_error(watcher));
	return watcher;
}

const struct taskpmu_snapshot *rig_window(void)
{
	struct taskpmu_snapshot *dump;

	if (taskpmu_dump(watcher, TASKPMU_DUMP_SETTLE, &dump))
		errx(1, "%s", taskpmu_error(watcher));
	taskpmu_snapshot_free(last_window);
	if (taskpmu_window(last_dump, dump, &last_window))
		errx(1, "two dumps make no window");
	taskpmu_snapshot_free(last_dump);
	last_dump = dump;
	return last_window;
}

const struct taskpmu_row *rig_task(const struct taskpmu_snapshot *window, pid_t tid)
{
	rig_for_each_row(row, window) {
		if (row->kind == TASKPMU_KIND_TASK && row->tid == tid)
			return row;
	}
	errx(1, "thread %d has no row", tid);
}

struct rig_sum rig_sum(const struct taskpmu_snapshot *window, enum taskpmu_kind kind,
		       const char *name, unsigned int event)
{
	struct rig_sum sum = {};

	rig_for_each_row(row, window) {
		if (row->kind != kind || fnmatch(name, row->name, 0))
			continue;
		sum.rows++;
		sum.calls += row->own.calls;
		sum.count += row->own.count[event];
		sum.time_ns += row->own.time_ns;
		sum.gap |= row->own.gap >> event & 1;
		sum.partial |= row->own.partial >> event & 1;
	}
	return sum;
}

static bool balances(const struct taskpmu_snapshot *window, int cpu)
{
	uint64_t counter = 0, buckets = 0;

	for (unsigned int event = 0; event < window->nr_events; event++) {
		if (!taskpmu_balance(window, cpu, event, &counter, &buckets) && counter == buckets)
			continue;
		fprintf(stderr, "# CPU %d, event %u: counter %" PRIu64 ", rows %" PRIu64 "\n", cpu,
			event, counter, buckets);
		return false;
	}
	return true;
}

bool rig_balanced(const struct taskpmu_snapshot *window)
{
	bool balanced = balances(window, TASKPMU_ALL_CPUS);

	rig_for_each_row(row, window) {
		if (row->kind == TASKPMU_KIND_CPU_TOTAL)
			balanced &= balances(window, row->cpu);
	}
	return balanced;
}

bool rig_gapless(const struct taskpmu_snapshot *window, unsigned int event)
{
	bool gapless = true;

	rig_for_each_row(row, window) {
		if (!(row->own.gap >> event & 1))
			continue;
		fprintf(stderr, "# gap %#x in '%s', kind %u, CPU %d\n", row->own.gap, row->name,
			row->kind, row->cpu);
		gapless = false;
	}
	return gapless;
}

bool rig_unflagged(const struct taskpmu_snapshot *window)
{
	bool unflagged = true;

	rig_for_each_row(row, window) {
		uint32_t gap = row->own.gap, partial = row->own.partial;

		for (int i = 0; i < TASKPMU_NR_CLASSES; i++) {
			gap |= row->hit[i].gap;
			partial |= row->hit[i].partial;
		}
		if (!gap && !partial)
			continue;
		fprintf(stderr, "# gap %#x, partial %#x in '%s', kind %u, CPU %d\n", gap, partial,
			row->name, row->kind, row->cpu);
		unflagged = false;
	}
	return unflagged;
}

void rig_increment(uint64_t amount)
{
	rig_write("/proc/sw_incr", "%" PRIu64, amount);
}

void rig_pin(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "moving to CPU %d", cpu);
}

int rig_nr_cpus(void)
{
	return sysconf(_SC_NPROCESSORS_CONF);
}

void rig_set_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	rig_write(path, "%d", online);
}

pid_t rig_fork(void)
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	/* A child holds its parent's set, and must not outlive a failed test. */
	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

void rig_reap(pid_t child)
{
	int status;

	if (waitpid(child, &status, 0) < 0)
		err(1, "waitpid");
	if (status)
		errx(1, "child %d ended with status %#x", child, status);
}

static pid_t start_loop(struct taskpmu *handle, uint64_t length)
{
	pid_t child = rig_fork();
	char text[32];

	if (!child) {
		snprintf(text, sizeof(text), "%" PRIu64, length);
		raise(SIGSTOP);
		execlp("loop", "loop", text, NULL);
		err(1, "loop");
	}
	waitpid(child, NULL, WUNTRACED);
	if (taskpmu_watch(handle, TASKPMU_SCOPE_COMMAND, child))
		errx(1, "%s", taskpmu_error(handle));
	return child;
}

static bool loop_exact(struct taskpmu *handle, pid_t child, uint64_t length,
		       const unsigned int *rate)
{
	struct taskpmu_snapshot *dump;
	const struct taskpmu_row *row;
	bool exact = true;

	if (taskpmu_dump(handle, TASKPMU_DUMP_SETTLE, &dump))
		errx(1, "%s", taskpmu_error(handle));
	row = rig_task(dump, child);
	for (unsigned int event = 0; event < dump->nr_events; event++) {
		if (!rate[event] ||
		    (row->own.count[event] == length * rate[event] && !row->own.gap))
			continue;
		fprintf(stderr, "# loop %" PRIu64 ", event %u: %" PRIu64 ", gap %#x\n", length,
			event, row->own.count[event], row->own.gap);
		exact = false;
	}
	taskpmu_snapshot_free(dump);
	return exact;
}

bool rig_loops_exact(const char *events, const unsigned int *rate, int count, uint64_t shortest)
{
	uint64_t step = shortest / 10 + 1;
	struct taskpmu *handles[count];
	pid_t children[count];
	bool exact = true;

	for (int i = 0; i < count; i++) {
		handles[i] = taskpmu_new();
		if (!handles[i] || rig_try(handles[i], events))
			errx(1, "cannot count %s", events);
		children[i] = start_loop(handles[i], shortest + i * step);
	}
	for (int i = 0; i < count; i++)
		kill(children[i], SIGCONT);
	for (int i = 0; i < count; i++) {
		rig_reap(children[i]);
		exact &= loop_exact(handles[i], children[i], shortest + i * step, rate);
		taskpmu_free(handles[i]);
	}
	return exact;
}

bool rig_turns_exact(int turns, uint64_t amount, const struct taskpmu_snapshot **window)
{
	enum { TASKS = 3 };
	pid_t children[TASKS];
	bool exact = true;

	for (int i = 0; i < TASKS; i++) {
		children[i] = rig_fork();
		if (children[i])
			continue;
		for (int turn = 0; turn < turns; turn++) {
			rig_increment(amount + i);
			sched_yield();
		}
		_exit(0);
	}
	for (int i = 0; i < TASKS; i++)
		rig_reap(children[i]);

	*window = rig_window();
	for (int i = 0; i < TASKS; i++) {
		const struct taskpmu_tally *own = &rig_task(*window, children[i])->own;

		if (own->count[0] == turns * (amount + i) && !own->gap)
			continue;
		fprintf(stderr, "# wrote %lu, counted %lu, gap %#x\n", turns * (amount + i),
			own->count[0], own->gap);
		exact = false;
	}
	return exact;
}

void rig_shell(const char *format, ...)
{
	char command[512];
	va_list args;

	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	if (system(command))
		errx(1, "failed: %s", command);
}

void rig_write(const char *path, const char *format, ...)
{
	int fd = open(path, O_WRONLY), size;
	char text[64];
	va_list args;

	va_start(args, format);
	size = vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (fd < 0 || write(fd, text, size) != size)
		err(1, "writing '%s' to %s", text, path);
	close(fd);
}

bool rig_has_pmu(const char *pattern)
{
	return !fnmatch(pattern, getenv("GUEST_PMU") ?: "", 0);
}

void rig_model_load(const char *parameters)
{
	/* The previous test's set ends a moment after its process. */
	rig_shell("until rmmod taskpmu 2>/dev/null; do usleep 10000; done;"
		  "rmmod sw_incr 2>/dev/null;"
		  "until rmmod pmu_model 2>/dev/null; do usleep 10000; done;"
		  "insmod /modules/pmu_model.ko %s && modprobe sw_incr && modprobe taskpmu",
		  parameters);
}

void rig_model_set(const char *parameter, long value)
{
	char path[128];

	snprintf(path, sizeof(path), MODEL_PARAMETERS "%s", parameter);
	rig_write(path, "%ld", value);
}

uint64_t rig_model_get(const char *parameter)
{
	char path[128], text[32];
	FILE *file;

	snprintf(path, sizeof(path), MODEL_PARAMETERS "%s", parameter);
	file = fopen(path, "r");
	if (!file || !fgets(text, sizeof(text), file))
		err(1, "%s", path);
	fclose(file);
	return strtoull(text, NULL, 10);
}
