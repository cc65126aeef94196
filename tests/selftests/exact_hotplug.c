// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPUs leave and come back while a set runs.
 *
 * ci: --arch arm64 --smp 4
 * ci: --arch x86 --pmu alderlake --smp 4
 * stress: --arch x86 --pmu all --smp 4 --kernel all
 * stress: --arch arm64 --smp 4 --kernel rt
 */
#include <stdatomic.h>

#include "kselftest_harness.h"

#include "lib/rig.h"
#include "vm/modules/irq_source.h"

#define WRITERS 4

/* A task that adds @amount on @cpu, and takes one known interrupt there. */
static pid_t visit(int cpu, uint64_t amount)
{
	pid_t child = rig_fork();

	if (!child) {
		rig_pin(cpu);
		rig_increment(amount);
		rig_write("/proc/irq_source", "hard 1");
		_exit(0);
	}
	rig_reap(child);
	return child;
}

static uint64_t total_of(const struct taskpmu_snapshot *window, int cpu)
{
	uint64_t counter, rows;

	return taskpmu_balance(window, cpu, 0, &counter, &rows) ? TASKPMU_NONE : counter;
}

#define EXPECT_EXACT(window, tid, amount)                               \
	do {                                                            \
		EXPECT_EQ(amount, rig_task(window, tid)->own.count[0]); \
		EXPECT_EQ(0, rig_task(window, tid)->own.gap & 1);       \
	} while (0)

FIXTURE(hotplug){};

FIXTURE_SETUP(hotplug)
{
	for (int cpu = 1; cpu < rig_nr_cpus(); cpu++)
		rig_set_online(cpu, true);
	rig_shell("modprobe irq_source");
	rig_pin(0);
}

FIXTURE_TEARDOWN(hotplug)
{
}

TEST_F(hotplug, a_cpu_keeps_its_counts_and_counts_again)
{
	const struct taskpmu_snapshot *window;
	pid_t before, after;

	rig_start(RIG_EVENTS);
	for (int round = 0; round < 2; round++) {
		before = visit(2, 100);
		rig_set_online(2, false);
		/* Once with a dump in between, once without. */
		if (!round) {
			window = rig_window();
			EXPECT_EXACT(window, before, 100);
			EXPECT_EQ(100 + AMOUNT_HARD, total_of(window, 2));
			EXPECT_TRUE(rig_balanced(window));
		}
		rig_set_online(2, true);
		after = visit(2, 2000);

		window = rig_window();
		EXPECT_EXACT(window, after, 2000);
		EXPECT_EQ(2000 + AMOUNT_HARD + round * (100 + AMOUNT_HARD), total_of(window, 2));
		EXPECT_EQ(1 + round, rig_sum(window, TASKPMU_KIND_IRQ, "src-hard", 0).calls);
		EXPECT_TRUE(rig_balanced(window));
	}
}

/* A CPU's hotplug thread runs there while nothing counts. */
TEST_F(hotplug, a_flag_belongs_to_its_window)
{
	rig_start(RIG_EVENTS);
	for (int round = 0; round < 2; round++) {
		rig_set_online(2, false);
		rig_set_online(2, true);
		visit(2, 1);
		EXPECT_TRUE(rig_sum(rig_window(), TASKPMU_KIND_TASK, "cpuhp/2", 0).gap);
		visit(2, 1);
		EXPECT_TRUE(rig_unflagged(rig_window()));
	}
}

TEST_F(hotplug, a_cpu_that_was_offline_at_the_start)
{
	const struct taskpmu_snapshot *window;
	pid_t child;

	rig_set_online(1, false);
	rig_set_online(3, false);
	rig_start(RIG_EVENTS);
	rig_set_online(3, true);
	child = visit(3, 555);

	window = rig_window();
	EXPECT_EXACT(window, child, 555);
	EXPECT_EQ(0, rig_task(window, child)->own.partial);
	EXPECT_EQ(555 + AMOUNT_HARD, total_of(window, 3));
	EXPECT_TRUE(rig_balanced(window));
}

TEST_F(hotplug, a_set_ends_while_a_cpu_is_away)
{
	struct taskpmu *handle = taskpmu_new();
	pid_t child;

	ASSERT_EQ(0, rig_try(handle, "cycles:u"));
	rig_set_online(1, false);
	taskpmu_free(handle);
	rig_set_online(1, true);

	rig_start(RIG_EVENTS);
	child = visit(1, 9);
	EXPECT_EQ(9, rig_task(rig_window(), child)->own.count[0]);
}

TEST_F(hotplug, tasks_that_are_chased_from_cpu_to_cpu)
{
	struct {
		atomic_ulong written[WRITERS];
		atomic_bool stop;
	} *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			 -1, 0);
	uint64_t counted[WRITERS] = {};
	bool flagged[WRITERS] = {};
	pid_t writers[WRITERS], chaser;
	bool chasing = true;

	rig_start(RIG_EVENTS);
	for (int i = 0; i < WRITERS; i++) {
		writers[i] = rig_fork();
		if (writers[i])
			continue;
		/* When its CPU leaves, the kernel finds it another. */
		rig_pin(i);
		while (!shared->stop) {
			rig_increment(100 + i);
			shared->written[i] += 100 + i;
			usleep(2000);
		}
		_exit(0);
	}
	chaser = rig_fork();
	if (!chaser) {
		for (int i = 0; i < 6; i++) {
			rig_set_online(1 + i % 3, false);
			rig_set_online(1 + i % 3, true);
		}
		_exit(0);
	}

	/* Dumps race with the hotplug. */
	while (chasing) {
		const struct taskpmu_snapshot *window;
		int status;

		if (waitpid(chaser, &status, WNOHANG)) {
			EXPECT_EQ(0, status);
			shared->stop = true;
			for (int i = 0; i < WRITERS; i++)
				rig_reap(writers[i]);
			chasing = false;
		}
		window = rig_window();
		EXPECT_TRUE(rig_balanced(window));
		rig_for_each_row(row, window) {
			for (int i = 0; i < WRITERS; i++) {
				if (row->kind != TASKPMU_KIND_TASK || row->tid != writers[i])
					continue;
				counted[i] += row->own.count[0];
				flagged[i] |= row->own.gap & 1;
			}
		}
		usleep(20000);
	}
	for (int i = 0; i < WRITERS; i++) {
		EXPECT_TRUE(counted[i] == shared->written[i] || flagged[i]);
		EXPECT_GE((uint64_t)shared->written[i], counted[i]);
	}
	/* The first writer's CPU never left. */
	EXPECT_FALSE(flagged[0]);
}

TEST_HARNESS_MAIN
