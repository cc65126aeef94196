// SPDX-License-Identifier: GPL-2.0-only
/* The instruments: the clock, and two counters for the whole CPU or the emulator's census. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

static int meters[UNIT_CENSUS] = { -1, -1, -1 };
static const volatile uint64_t *census;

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

static void census_open(void)
{
	int fd = open(CENSUS_DEVICE "/resource2", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		errx(1, "--emulated needs a guest of 'tests/vm/run --census'");
	census = mmap(NULL, CENSUS_SIZE, PROT_READ, MAP_SHARED, fd, 0);
	if (census == MAP_FAILED)
		err(1, "cannot map the census");
	close(fd);
}

void meter_open(const struct trial *trial)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];
	struct taskpmu_event events[2];
	size_t count = 0;
	int unit;

	if (trial->emulated)
		census_open();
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

	for (trial.nr_units = UNIT_CENSUS; trial.nr_units; trial.nr_units--) {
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

	for (unit = 0; census && unit < NR_CENSUS; unit++)
		reading.of[UNIT_CENSUS + unit] = census[unit];
	for (unit = 0; unit < UNIT_CENSUS; unit++) {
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

struct reading reading_over(struct reading a, double divisor)
{
	int unit;

	for (unit = 0; unit < NR_UNITS; unit++)
		a.of[unit] /= divisor;
	return a;
}

struct reading meter_since(struct reading start, double operations)
{
	return reading_over(reading_less(meter_read(), start), operations);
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

static void execute_known_amounts(void)
{
#ifdef __aarch64__
	asm volatile("isb; dmb ish; dsb ish; mrs x0, cntvct_el0; mrs x0, cntvct_el0" : : : "x0");
#else
	asm volatile("lfence; mfence; rdtscp; rdtsc" : : : "rax", "rcx", "rdx");
#endif
}

/* What only the kernel may execute is held to known amounts by tests/bench/ceilings. */
void meter_check_census(void)
{
	static const double wanted[NR_CENSUS] = { [CENSUS_BARRIERS] = 3, [CENSUS_CLOCKS] = 2 };
	struct reading tries[5] = {}, median;
	size_t i;
	int kind;

	census_open();
	write_setting(CENSUS_DEVICE "/enable", "1");
	for (i = 0; i < ARRAY_SIZE(tries); i++) {
		double *counts = &tries[i].of[UNIT_CENSUS];

		for (kind = 0; kind < NR_CENSUS; kind++)
			counts[kind] -= census[kind];
		execute_known_amounts();
		for (kind = 0; kind < NR_CENSUS; kind++)
			counts[kind] += census[kind];
	}
	median = reading_median(tries, ARRAY_SIZE(tries));
	for (kind = 0; kind < NR_CENSUS; kind++)
		if (median.of[UNIT_CENSUS + kind] != wanted[kind])
			errx(1, "the census counted %.0f of kind %d, not %.0f",
			     median.of[UNIT_CENSUS + kind], kind, wanted[kind]);
}

void spin(uint64_t turns)
{
#ifdef __aarch64__
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}
