// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPUs that a set leaves out, and CPUs that a user's reads leave alone.
 *
 * ci: --arch arm64 --smp 4
 */
#include <taskpmu/region.h>

#include "kselftest_harness.h"

#include "lib/life.h"

#define READS 40

static struct taskpmu_sample sample_of(const struct taskpmu_meter *meter)
{
	struct taskpmu_sample sample;

	REQUIRE(!taskpmu_meter_read(meter, &sample));
	return sample;
}

TEST(a_meter_says_when_its_thread_has_left_the_counted_cpus)
{
	const unsigned int cpu = 1;
	struct taskpmu *handle = taskpmu_new();
	struct taskpmu_meter *meter;
	struct taskpmu_event event;
	size_t count = 0;

	life_reset();
	rig_pin(cpu);
	ASSERT_EQ(0, taskpmu_events_parse(NULL, "r0:k", &event, 1, &count, NULL, 0));
	ASSERT_EQ(0, taskpmu_start(handle, &event, 1, &cpu, 1, 0));
	ASSERT_EQ(0, taskpmu_meter_open(&meter, NULL, NULL, 0));
	rig_increment(5);
	EXPECT_EQ(5, sample_of(meter).count[0]);
	EXPECT_EQ(0, sample_of(meter).partial);

	rig_pin(2);
	rig_increment(70);
	EXPECT_EQ(TASKPMU_GAP_TIME | 1, sample_of(meter).partial);
	rig_pin(cpu);
	EXPECT_EQ(5, sample_of(meter).count[0]);
	EXPECT_EQ(TASKPMU_GAP_TIME | 1, sample_of(meter).partial);
}

/* A process of @uid on @cpu, which spins or has stopped. */
static pid_t place(uid_t uid, int cpu, bool spins)
{
	pid_t child = rig_fork();

	if (!child) {
		rig_pin(cpu);
		life_become(uid);
		execl("/proc/self/exe", "placed", NULL);
		err(1, "exec");
	}
	life_await_stop(child);
	if (spins)
		kill(child, SIGCONT);
	return child;
}

static long calls_to(int cpu)
{
	FILE *file = fopen("/proc/interrupts", "re");
	long calls[4];
	char line[256];

	REQUIRE(file);
	while (fgets(line, sizeof(line), file) && !strstr(line, "Function call"))
		;
	fclose(file);
	REQUIRE(sscanf(line, "%*s %ld %ld %ld %ld", calls, calls + 1, calls + 2, calls + 3) == 4);
	return calls[cpu];
}

TEST(a_user_interrupts_only_cpus_that_run_their_tasks)
{
	pid_t running, sleeping, others;
	struct taskpmu_snapshot *dump;
	struct taskpmu_row *row;
	struct taskpmu *handle;
	uint64_t time_ns = 0;
	long before[3];
	int fresh = 0;

	life_reset();
	rig_pin(0);
	ASSERT_EQ(0, life_keep("r0:u", TASKPMU_START_SHARE));
	running = place(USER, 1, true);
	sleeping = place(USER, 2, false);
	/* An idle CPU would be called for every wake-up of a kernel thread. */
	others = place(OTHER, 2, true);
	life_act_as(USER);
	handle = life_join("r0:u");
	do {
		ASSERT_EQ(0, taskpmu_get(handle, running, &row));
		time_ns = time_ns ?: row->own.time_ns;
	} while (row->own.time_ns < time_ns + 50000000);

	for (int cpu = 1; cpu < 3; cpu++)
		before[cpu] = calls_to(cpu);
	for (int i = 0; i < READS; i++) {
		dump = life_dump(handle);
		fresh += rig_task(dump, running)->own.time_ns > time_ns;
		time_ns = rig_task(dump, running)->own.time_ns;
		EXPECT_EQ(0, rig_task(dump, running)->flags);
		ASSERT_EQ(0, taskpmu_get(handle, sleeping, &row));
	}
	/* The kernel makes a few such calls of its own, and may run something else there. */
	EXPECT_LT(READS / 2, fresh);
	EXPECT_LT(READS / 2, calls_to(1) - before[1]);
	EXPECT_GT(READS / 4, calls_to(2) - before[2]);

	life_act_as(ROOT);
	life_kill(running);
	life_kill(sleeping);
	life_kill(others);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[0], "placed")) {
		raise(SIGSTOP);
		for (;;)
			;
	}
	rig_shell("modprobe sw_incr");
	return test_harness_run(argc, argv);
}
