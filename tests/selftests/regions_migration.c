// SPDX-License-Identifier: GPL-2.0-only
/*
 * A region's counts continue when its thread moves between CPUs.
 *
 * ci: --arch arm64 --smp 4
 * ci: --arch x86 --pmu zen4 --smp 4
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>

#include <taskpmu/region.h>

#include "kselftest_harness.h"

#define THREADS 6
#define MOVES	40

static void *wander(void *arg)
{
	int fd = open("/proc/sw_incr", O_WRONLY), number = (long)arg, move;
	char amount[16];
	cpu_set_t cpus;

	snprintf(amount, sizeof(amount), "%d", 100 + number);
	taskpmu_region_begin(amount);
	for (move = 0; move < MOVES; move++) {
		CPU_ZERO(&cpus);
		CPU_SET((number + move) % 4, &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus) ||
		    write(fd, amount, strlen(amount)) < 0)
			abort();
	}
	taskpmu_region_end();
	close(fd);
	return NULL;
}

/* Each region is named for the amount that it adds on every CPU. */
static int count_exact(const struct taskpmu_region *region, void *arg)
{
	printf("# %s: %llu\n", region->name, (unsigned long long)region->exclusive.count[0]);
	*(int *)arg += region->exclusive.count[0] == MOVES * strtoull(region->name, NULL, 10) &&
		       region->exclusive.switches >= MOVES - 1 && !region->exclusive.gap;
	return 0;
}

TEST(each_thread_has_what_it_wrote)
{
	struct taskpmu_regions *regions;
	struct taskpmu_meter *meter;
	pthread_t threads[THREADS];
	int exact = 0;
	long i;

	ASSERT_EQ(0, system("modprobe sw_incr"));
	ASSERT_EQ(0, taskpmu_meter_open(&meter, "r0:k", NULL, 0));
	ASSERT_EQ(0,
		  taskpmu_regions_open(&regions, taskpmu_joined(taskpmu_meter_handle(meter)), 0));
	ASSERT_EQ(0, taskpmu_regions_attach(regions));
	for (i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, wander, (void *)i));
	for (i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(0, taskpmu_regions_read(regions, count_exact, &exact));
	EXPECT_EQ(THREADS, exact);
}

static int keep_partial(const struct taskpmu_region *region, void *arg)
{
	((uint32_t *)arg)[atoi(region->name)] = region->exclusive.partial;
	return 0;
}

static void move_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		abort();
}

/* The inner region, "3", runs on both CPUs, and must not pass its flag to a later caller. */
TEST(only_what_ran_on_an_uncounted_cpu_is_partial)
{
	const char *const names[] = { "0", "1", "2" };
	struct taskpmu *handle = taskpmu_new();
	struct taskpmu_reading before, after;
	struct taskpmu_regions *regions;
	struct taskpmu_sample window;
	struct taskpmu_meter *meter;
	struct taskpmu_event event;
	uint32_t partial[4] = {};
	unsigned int cpu = 0;
	size_t count = 0;

	ASSERT_EQ(0, taskpmu_events_parse(NULL, "cycles", &event, 1, &count, NULL, 0));
	move_to(0);
	ASSERT_EQ(0, taskpmu_start(handle, &event, 1, &cpu, 1, 0));
	ASSERT_EQ(0, taskpmu_meter_open(&meter, NULL, NULL, 0));
	ASSERT_EQ(0, taskpmu_regions_open(&regions, taskpmu_joined(handle), 0));
	ASSERT_EQ(0, taskpmu_regions_attach(regions));
	for (int i = 0; i < 3; i++) {
		uint32_t expected = i == 1 ? TASKPMU_GAP_TIME | 1 : 0;

		move_to(i % 2);
		ASSERT_EQ(0, taskpmu_meter_take(meter, &before));
		taskpmu_region_begin(names[i]);
		taskpmu_region_begin("3");
		taskpmu_region_end();
		taskpmu_region_end();
		ASSERT_EQ(0, taskpmu_meter_take(meter, &after));
		taskpmu_meter_window(&before, &after, &window);
		EXPECT_EQ(expected, window.partial);
		ASSERT_EQ(0, taskpmu_regions_read(regions, keep_partial, partial));
		EXPECT_EQ(expected, partial[i]);
	}
	EXPECT_EQ(TASKPMU_GAP_TIME | 1, partial[3]);
	EXPECT_EQ(TASKPMU_GAP_TIME | 1, after.sample.partial);
}

TEST_HARNESS_MAIN
