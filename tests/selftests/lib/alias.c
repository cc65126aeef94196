// SPDX-License-Identifier: GPL-2.0-only
#include "alias.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

size_t alias_events(uint32_t aliases, struct taskpmu_event *events)
{
	static struct taskpmu_event increment;
	static size_t parsed;
	size_t count = 0;

	if (!parsed)
		REQUIRE(!taskpmu_events_parse(NULL, "r0:k", &increment, 1, &parsed, NULL, 0));
	for (unsigned int bit = 0; bit < 32; bit++) {
		struct taskpmu_event *event = &events[count];

		if (!(aliases >> bit & 1))
			continue;
		*event = increment;
		event->modes = bit < 16 ? TASKPMU_COUNT_KERNEL : TASKPMU_COUNT_USER;
		snprintf(event->name, sizeof(event->name), "%c%u", bit < 16 ? 'k' : 'u', bit % 16);
		for (uint32_t i = 0; i < event->nr_encodings; i++)
			event->encodings[i].config2 = bit % 16;
		count++;
	}
	return count;
}

size_t alias_cpus(uint32_t cpus, unsigned int *list)
{
	size_t count = 0;

	for (unsigned int cpu = 0; cpu < 32; cpu++) {
		if (cpus & ON_CPU(cpu))
			list[count++] = cpu;
	}
	return count;
}

int alias_try(struct taskpmu *handle, uint32_t aliases, uint32_t cpus, unsigned int flags)
{
	struct taskpmu_event events[32];
	unsigned int list[32];

	return taskpmu_start(handle, events, alias_events(aliases, events), list,
			     alias_cpus(cpus, list), flags);
}

struct taskpmu *alias_join(uint32_t aliases, uint32_t cpus, unsigned int flags)
{
	struct taskpmu *handle = taskpmu_new();

	REQUIRE(handle);
	if (alias_try(handle, aliases, cpus, flags))
		errx(1, "%s", taskpmu_error(handle));
	return handle;
}

int alias_free_counters(int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_RAW, .pinned = 1 };
	int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0), count = 0;
	uint64_t value;

	if (fd < 0)
		err(1, "perf_event_open");
	if (read(fd, &value, sizeof(value)) == sizeof(value))
		count = 1 + alias_free_counters(cpu);
	close(fd);
	return count;
}
