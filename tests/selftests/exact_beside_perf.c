// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf starts and stops beside a running set, and both tools stay right.
 *
 * ci: --arch arm64
 * ci: --arch x86 --pmu skylake
 * stress: --arch x86 --pmu zen3
 */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"

#include "lib/rig.h"

#define EVENTS "r0:k,instructions:u,cycles:k"
enum { SW_INCR, INSTRUCTIONS };

#define LENGTH 40000001
#define AMOUNT 4321
#define WORK   "sh -c 'echo 4321 >/proc/sw_incr'"
#define LOOP   "loop 40000001"

#ifdef __aarch64__
#define TOO_MANY "r8,r8,r8,r8"
#else
#define TOO_MANY "r21,r22,r23,r24"
#endif

/* The number that a shell command prints. */
static uint64_t number_from(const char *command)
{
	FILE *output = popen(command, "r");
	char text[32] = "";

	if (!fgets(text, sizeof(text), output))
		text[0] = 0;
	pclose(output);
	return strtoull(text, NULL, 10);
}

/*
 * Counts the loop from its exec, inside a command that @perf runs. The shell first
 * adds AMOUNT to r0:k.
 */
static uint64_t loop_beside(const char *perf)
{
	rig_shell("%s -- sh -c 'echo %d >/proc/sw_incr; taskpmu stat -e instructions:u -f perf "
		  "-o ours -- " LOOP " && :' >log 2>&1 || { cat log; exit 1; }",
		  perf, AMOUNT);
	return number_from("cat ours");
}

FIXTURE(perf){};

FIXTURE_VARIANT(perf)
{
	const char *flags, *pinned;
};

FIXTURE_VARIANT_ADD(perf, per_task){ "", "" };
FIXTURE_VARIANT_ADD(perf, system_wide){ "-a", "" };
FIXTURE_VARIANT_ADD(perf, pinned){ "", "D" };
FIXTURE_VARIANT_ADD(perf, pinned_system_wide){ "-a", "D" };

FIXTURE_SETUP(perf)
{
	rig_shell("modprobe sw_incr");
	rig_start(EVENTS);
}

FIXTURE_TEARDOWN(perf)
{
}

#define EXPECT_BOOKS_RIGHT(amount)                                                              \
	do {                                                                                    \
		const struct taskpmu_snapshot *window = rig_window();                           \
                                                                                                \
		EXPECT_EQ(amount, rig_sum(window, TASKPMU_KIND_TASK, "sh", SW_INCR).count);     \
		EXPECT_EQ(amount, rig_sum(window, TASKPMU_KIND_CPU_TOTAL, "*", SW_INCR).count); \
		EXPECT_TRUE(rig_balanced(window));                                              \
		EXPECT_TRUE(rig_gapless(window, SW_INCR));                                      \
		EXPECT_TRUE(rig_gapless(window, INSTRUCTIONS));                                 \
	} while (0)

TEST_F(perf, stat)
{
	char perf[128];

	snprintf(perf, sizeof(perf), "perf stat -x, -o theirs %s -e r0:k%s,instructions:u%s",
		 variant->flags, variant->pinned, variant->pinned);
	EXPECT_EQ(LENGTH, loop_beside(perf));
	EXPECT_EQ(AMOUNT, number_from("grep r0: theirs"));
	EXPECT_LT(LENGTH, number_from("grep instructions theirs"));
	if (!*variant->flags) {
		rig_shell("%s -- " LOOP, perf);
		EXPECT_EQ(LENGTH, number_from("grep instructions theirs"));
	}
	EXPECT_BOOKS_RIGHT(AMOUNT);
}

TEST_F(perf, record)
{
	char perf[128];

	snprintf(perf, sizeof(perf),
		 "perf record -qBN --no-bpf-event -o samples %s -c 10000000 -e cycles:u%s",
		 variant->flags, variant->pinned);
	EXPECT_EQ(LENGTH, loop_beside(perf));
	/* A cycle is one instruction on arm64, and half of one on x86. */
	uint64_t due = (RIG_X86 ? 2 : 1) * LENGTH / 10000000;
	uint64_t samples = number_from("perf script -i samples -F comm | grep -c loop");

	EXPECT_LE(due - 1, samples);
	EXPECT_GE(due + 1, samples);
	EXPECT_BOOKS_RIGHT(AMOUNT);
}

/* More events than counters: perf rotates its own, and ours are pinned. */
TEST(perf_multiplexes)
{
	rig_shell("modprobe sw_incr");
	rig_start(EVENTS);
	EXPECT_EQ(LENGTH, loop_beside("perf stat -o theirs -a -e " TOO_MANY " -e " TOO_MANY));
	EXPECT_LT(0, number_from("grep -c '%)' theirs"));
	EXPECT_BOOKS_RIGHT(AMOUNT);
}

/* A pinned counter on CPU 0, or -1 if none was free. */
static int take_counter(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_RAW, .pinned = 1 };
	int fd = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	uint64_t count;

	if (fd < 0 || read(fd, &count, sizeof(count)) == sizeof(count))
		return fd;
	close(fd);
	return -1;
}

static int take_all(int *fds)
{
	int taken = 0;

	while ((fds[taken] = take_counter()) >= 0)
		taken++;
	return taken;
}

TEST(all_counters_are_taken_before_the_start)
{
	struct taskpmu *handle = taskpmu_new();
	int fds[32], taken = take_all(fds);

	ASSERT_LE(4, taken);
	EXPECT_EQ(-ENOSPC, rig_try(handle, "r0:k"));
	EXPECT_NE(0, system("taskpmu stat -e r0:k -- touch ran 2>refusal"));
	EXPECT_NE(0, access("ran", F_OK));
	EXPECT_EQ(0, system("grep -qi watchdog refusal && grep -q perf refusal"));

	/* A refusal gives back what it had already claimed. */
	close(fds[--taken]);
	EXPECT_EQ(-ENOSPC, rig_try(handle, "r0:k,r0:u"));
	EXPECT_EQ(0, rig_try(handle, "r0:k"));
}

TEST(latecomers_cannot_take_our_counters)
{
	int fds[32], taken;
	uint64_t theirs;

	rig_shell("modprobe sw_incr");
	rig_start(EVENTS);
	taken = take_all(fds);
	ASSERT_LT(0, taken);
	rig_shell(WORK);
	while (taken--) {
		ASSERT_EQ(sizeof(theirs), read(fds[taken], &theirs, sizeof(theirs)));
		EXPECT_EQ(AMOUNT, theirs);
		close(fds[taken]);
	}
	rig_shell(WORK);
	EXPECT_BOOKS_RIGHT(2 * AMOUNT);
}

TEST_HARNESS_MAIN
