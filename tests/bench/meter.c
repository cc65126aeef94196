// SPDX-License-Identifier: GPL-2.0-only
/* The instruments: the clock and, on hardware, two counters for the whole CPU. */
#include <err.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

static int meters[NR_UNITS] = { -1, -1, -1 };

int counter_open(const struct taskpmu_event *event, struct perf_event_attr attr, int pid, int cpu,
		 int group)
{
	const uint64_t config1 = attr.config1;
	unsigned int i;
	int fd;

	attr.size = sizeof(attr);
	attr.exclude_user = !(event->modes & TASKPMU_COUNT_USER);
	attr.exclude_kernel = !(event->modes & TASKPMU_COUNT_KERNEL);
	attr.exclude_hv = 1;
	attr.exclude_guest = 1;
	/* A hybrid machine has an encoding for each type of core. */
	for (i = 0; i < event->nr_encodings; i++) {
		attr.type = event->encodings[i].type;
		attr.config = event->encodings[i].config;
		attr.config1 = event->encodings[i].config1 | config1;
		attr.config2 = event->encodings[i].config2;
		fd = syscall(SYS_perf_event_open, &attr, pid, cpu, group, PERF_FLAG_FD_CLOEXEC);
		if (fd >= 0)
			return fd;
	}
	err(1, "cannot open a counter for %s", event->name);
}

int counter_pin(const struct taskpmu_event *event, int cpu)
{
	return counter_open(event, (struct perf_event_attr){ .pinned = 1 }, -1, cpu, -1);
}

/* Where they do not fit, perf would take turns among the events, at another cost. */
static bool events_fit(const struct trial *trial)
{
	int fds[MAX_EVENTS];
	bool fit = true;
	uint64_t count;
	size_t i;

	for (i = 0; i < trial->nr_events; i++)
		fds[i] = counter_pin(&trial->events[i], trial->cpu);
	for (i = 0; i < trial->nr_events; i++)
		fit &= read(fds[i], &count, sizeof(count)) == sizeof(count);
	for (i = 0; i < trial->nr_events; i++)
		close(fds[i]);
	return fit;
}

void meter_open(const struct trial *trial)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];
	struct taskpmu_event events[2];
	size_t count = 0;
	int unit;

	if (taskpmu_events_parse(NULL, "cycles:uk,instructions:uk", events, ARRAY_SIZE(events),
				 &count, why, sizeof(why)))
		errx(1, "%s", why);
	for (unit = UNIT_CYCLES; unit < trial->nr_units; unit++)
		meters[unit] = counter_pin(&events[unit - UNIT_CYCLES], trial->cpu);
}

int meter_units(const struct trial *wanted)
{
	struct trial trial = *wanted;
	bool fit;
	int unit;

	for (trial.nr_units = NR_UNITS; trial.nr_units; trial.nr_units--) {
		meter_open(&trial);
		fit = events_fit(&trial);
		for (unit = UNIT_CYCLES; unit < trial.nr_units; unit++) {
			close(meters[unit]);
			meters[unit] = -1;
		}
		if (fit)
			break;
	}
	return trial.nr_units;
}

struct reading meter_read(void)
{
	struct reading reading = {};
	struct timespec now;
	uint64_t count;
	int unit;

	for (unit = 0; unit < NR_UNITS; unit++) {
		if (meters[unit] < 0)
			continue;
		if (read(meters[unit], &count, sizeof(count)) != sizeof(count))
			errx(1, "no counter is free for the meter");
		reading.of[unit] = count;
	}
	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	reading.of[UNIT_NS] = now.tv_sec * 1e9 + now.tv_nsec;
	return reading;
}

struct reading reading_less(struct reading a, struct reading b)
{
	int unit;

	for (unit = 0; unit < NR_UNITS; unit++)
		a.of[unit] -= b.of[unit];
	return a;
}

struct reading meter_since(struct reading start, double operations)
{
	struct reading used = reading_less(meter_read(), start);
	int unit;

	for (unit = 0; unit < NR_UNITS; unit++)
		used.of[unit] /= operations;
	return used;
}

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

struct reading reading_median(const struct reading *readings, size_t count)
{
	double *values = calloc(count, sizeof(*values));
	struct reading median;
	size_t i;
	int unit;

	if (!values)
		err(1, "calloc");
	for (unit = 0; unit < NR_UNITS; unit++) {
		for (i = 0; i < count; i++)
			values[i] = readings[i].of[unit];
		qsort(values, count, sizeof(*values), compare);
		median.of[unit] = values[count / 2];
	}
	free(values);
	return median;
}

void spin(uint64_t turns)
{
#ifdef __aarch64__
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}
