// SPDX-License-Identifier: GPL-2.0-only
/*
 * The machine sleeps while a set runs: in RAM on x86, which clears every
 * counter, and idle on arm64.
 *
 * ci: --arch arm64 --smp 4
 * stress: --arch x86 --pmu skylake --smp 2 --s3
 * stress: --arch x86 --pmu alderlake --smp 2 --s3 --kernel 6.12
 * stress: --arch x86 --pmu zen4 --smp 2 --s3 --kernel latest
 */
#include "kselftest_harness.h"

#include "lib/rig.h"

#define MAX_CPUS 8
#define ALARM	 "/sys/class/rtc/rtc0/wakealarm"

/* A task that adds @amount on @cpu, stops, and adds it again once it is continued. */
static pid_t straddle(int cpu, uint64_t amount)
{
	pid_t child = rig_fork();

	if (!child) {
		rig_pin(cpu);
		rig_increment(amount);
		raise(SIGSTOP);
		rig_pin(cpu);
		rig_increment(amount);
		_exit(0);
	}
	waitpid(child, NULL, WUNTRACED);
	return child;
}

/*
 * An alarm that rings before the machine is asleep would never wake it, and a busy
 * host can cause that. Writing back the count of wake-ups makes it abort instead,
 * except in the last steps of a suspend to RAM: that gets a wide margin.
 */
static void sleep_a_moment(void)
{
	rig_shell("for delay in %s 40 80; do echo 0 >" ALARM ";"
		  "cat /sys/power/wakeup_count >/sys/power/wakeup_count && echo +$delay >" ALARM
		  " && echo mem >/sys/power/state && exit; done; exit 1",
		  RIG_X86 ? "20" : "2 5 10 20");
}

/* Goes through the motions up to @level, and turns back, as a failed suspend does. */
static void turn_back_at(const char *level)
{
	rig_write("/sys/module/suspend/parameters/pm_test_delay", "0");
	rig_write("/sys/power/pm_test", "%s", level);
	rig_shell(
		"echo mem >/sys/power/state; status=$?; echo none >/sys/power/pm_test; exit $status");
}

FIXTURE(suspend){};

FIXTURE_VARIANT(suspend)
{
	const char *level;
};

FIXTURE_VARIANT_ADD(suspend, completed){ NULL };
FIXTURE_VARIANT_ADD(suspend, abandoned){ "freezer" };

FIXTURE_SETUP(suspend)
{
	rig_shell("modprobe sw_incr");
}

FIXTURE_TEARDOWN(suspend)
{
}

TEST_F(suspend, counting_goes_on)
{
	const struct taskpmu_snapshot *window;
	const struct taskpmu_info *info;
	int cpus = rig_nr_cpus();
	pid_t children[MAX_CPUS];
	struct taskpmu *handle;

	if (access(variant->level ? "/sys/power/pm_test" : ALARM, F_OK))
		SKIP(return, "this kernel cannot test suspend");
	ASSERT_GE(MAX_CPUS, cpus);
	handle = rig_start(RIG_EVENTS);
	for (int cpu = 0; cpu < cpus; cpu++)
		children[cpu] = straddle(cpu, 1000 + cpu);
	if (variant->level)
		turn_back_at(variant->level);
	else
		sleep_a_moment();
	for (int cpu = 0; cpu < cpus; cpu++) {
		kill(children[cpu], SIGCONT);
		rig_reap(children[cpu]);
	}

	window = rig_window();
	for (int cpu = 0; cpu < cpus; cpu++) {
		EXPECT_EQ(2 * (1000 + cpu), rig_task(window, children[cpu])->own.count[0]);
		EXPECT_EQ(0, rig_task(window, children[cpu])->own.gap & 1);
	}
	/* A counter that came back as 0 would show as a leap. */
	EXPECT_EQ(cpus * (2000 + cpus - 1), rig_sum(window, TASKPMU_KIND_CPU_TOTAL, "*", 0).count);
	rig_for_each_row(row, window)
		EXPECT_GT(1000000000000ULL, row->own.time_ns);
	EXPECT_TRUE(rig_balanced(window));

	/* Whoever ran during the suspend, and so was not counted, says so. */
	EXPECT_TRUE(rig_sum(window, TASKPMU_KIND_TASK, "sh", 0).gap);

	children[0] = straddle(0, 7);
	window = rig_window();
	EXPECT_EQ(7, rig_task(window, children[0])->own.count[0]);
	/* The flags belong to the window of the suspend. */
	EXPECT_TRUE(rig_unflagged(window));
	ASSERT_EQ(0, taskpmu_status(handle, &info));
	EXPECT_TRUE(info->direct);
}

TEST_HARNESS_MAIN
