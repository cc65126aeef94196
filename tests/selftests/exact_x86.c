// SPDX-License-Identifier: GPL-2.0-only
/*
 * Exact counts under Linux's own Intel and AMD drivers, through their overflow
 * NMIs and beside perf and the watchdog.
 *
 * arch: x86
 * ci: --arch x86 --pmu skylake
 * ci: --arch x86 --pmu alderlake --smp 4
 * ci: --arch x86 --pmu zen4 --smp 4
 * stress: --arch x86 --pmu all --smp 4 --kernel all
 * stress: --arch x86 --pmu skylake,narrow
 */
#include "kselftest_harness.h"

#include "lib/rig.h"

#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"

/* Two that a fixed counter can take, and two that it cannot. */
#define LOOP_EVENTS "instructions:u,cycles:u,r0:k,branches:u"
static const unsigned int loop_rate[] = { 1, 2, 0, 0 };

/* The amount of r0:k after which the driver must reload a counter. */
static uint64_t period(void)
{
	return system("dmesg | grep -q 'max period: *000000007fffffff'") ? 1ULL << 47 : 1ULL << 31;
}

static uint64_t nmis(const struct taskpmu_snapshot *window)
{
	return rig_sum(window, TASKPMU_KIND_NMI, "*", 0).calls;
}

FIXTURE(x86){};

FIXTURE_SETUP(x86)
{
	rig_shell("modprobe sw_incr");
}

FIXTURE_TEARDOWN(x86)
{
}

TEST_F(x86, loops_are_exact_and_read_directly)
{
	const struct taskpmu_info *info;
	struct taskpmu *handle = rig_start(LOOP_EVENTS);

	EXPECT_TRUE(rig_loops_exact(LOOP_EVENTS, loop_rate, 6, 5000001));
	EXPECT_TRUE(rig_balanced(rig_window()));
	ASSERT_EQ(0, taskpmu_status(handle, &info));
	EXPECT_TRUE(info->direct);
}

TEST_F(x86, each_event_has_its_own_count)
{
	const char *memory = rig_has_pmu("zen*") ? "r129,r229" : "r81d0,r82d0";

	rig_shell("taskpmu stat -f perf -o ours -e instructions,branches,%s -- retire", memory);
	rig_shell("[ \"$(cut -d, -f1 ours | xargs)\" = '10005 3000 3000 2000' ] || ! cat ours");
}

TEST_F(x86, tasks_outrun_the_counters)
{
	const struct taskpmu_snapshot *window;

	rig_start("r0:k,instructions:u,cycles:k");
	EXPECT_TRUE(rig_turns_exact(20, period() / 3, &window));
	EXPECT_TRUE(rig_balanced(window));
	EXPECT_TRUE(rig_gapless(window, 0));
	EXPECT_LE(20 - rig_nr_cpus(), nmis(window));
}

TEST_F(x86, samples_of_perf_land_in_the_nmi_bucket)
{
	const struct taskpmu_snapshot *window;
	const struct taskpmu_row *loop = NULL;

	rig_start(LOOP_EVENTS);
	rig_shell(
		"perf record -qBN --no-bpf-event -o samples -c 400000 -e instructions:u -- "
		"taskpmu stat -f perf -o ours -e instructions -- loop 20000001 2>log || ! cat log");
	rig_shell("grep -q ^20000001, ours || ! cat ours");
	window = rig_window();
	rig_for_each_row(row, window)
		if (row->kind == TASKPMU_KIND_TASK && !strcmp(row->name, "loop"))
			loop = row;
	ASSERT_NE(NULL, loop);
	/* A task that moves between two kinds of core leaves part of a period on each. */
	EXPECT_LE(48, loop->hit[TASKPMU_CLASS_NMI].calls);
	EXPECT_LE(48, nmis(window));
	EXPECT_EQ(0, rig_sum(window, TASKPMU_KIND_NMI, "*", 0).count);
	EXPECT_TRUE(rig_balanced(window));
}

/* The watchdog takes a counter, and the driver moves our events to make room. */
TEST_F(x86, the_watchdog_comes_and_goes)
{
	pid_t toggler;

	rig_shell("grep -q 1 " WATCHDOG);
	rig_write(WATCHDOG, "0");
	rig_start(LOOP_EVENTS);
	toggler = rig_fork();
	if (!toggler) {
		for (int on = 1;; on = !on) {
			rig_write(WATCHDOG, "%d", on);
			usleep(2000);
		}
	}
	EXPECT_TRUE(rig_loops_exact(LOOP_EVENTS, loop_rate, 4, 20000001));
	kill(toggler, SIGKILL);
	waitpid(toggler, NULL, 0);
	rig_write(WATCHDOG, "1");
	EXPECT_TRUE(rig_balanced(rig_window()));
}

TEST_HARNESS_MAIN
