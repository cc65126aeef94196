// SPDX-License-Identifier: GPL-2.0-only
/*
 * With as many probes as there can be, counts stay within their errors. Beyond the
 * memory for rows, they are flagged.
 *
 * stress: --arch arm64 --kernel 6.12 --driver overlay
 * timeout: 600
 */
#include <errno.h>
#include <pthread.h>

#include "kselftest_harness.h"
#include "lib/probed.h"

#define SPACING 64

__asm__(".pushsection .text\n .balign 64\n crowd:\n .rept 16384\n ret\n .balign 64\n .endr\n"
	".popsection");
extern const char crowd[] __attribute__((visibility("hidden")));

static void (*member(size_t i))(long)
{
	return (void (*)(long))(crowd + i * SPACING);
}

static void *call_all(void *unused)
{
	for (size_t i = 0; i < TASKPMU_MAX_SITES - 2; i++)
		member(i)(0);
	return NULL;
}

TEST(sites_and_rows_are_limited)
{
	struct probes probes = probes_open(TASKPMU_SCOPE_PROCESS, getpid());
	struct taskpmu_function extra = probes_describe("extra", outer, 0);
	struct taskpmu_region sum;
	pthread_t thread;

	PROBE(probes, leaf_jump, 0);
	for (size_t i = 0; i < TASKPMU_MAX_SITES - 2; i++)
		probes_add(probes, "crowd", member(i), member(i), 0);
	EXPECT_EQ(-E2BIG, taskpmu_functions_add(probes.functions, &extra));

	for (int i = 0; i < 100; i++)
		leaf_jump(0);
	call_all(NULL);
	EXPECT_STREQ("calls=16382 own=16382 all=16382", probes_text(probes, "crowd"));
	EXPECT_STREQ("calls=100 own=200100 all=200100", probes_text(probes, "leaf_jump"));
	sum = probes_sum(probes, "leaf_jump");
	EXPECT_LE(sum.exclusive.count[0],
		  sum.exclusive_error.count[0] + PROBES_LEAK * sum.exclusive.interrupts);

	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, pthread_create(&thread, NULL, call_all, NULL));
		pthread_join(thread, NULL);
	}
	sum = probes_sum(probes, "crowd");
	EXPECT_NE(0, sum.exclusive.gap);
	EXPECT_EQ(4 * 16382, sum.calls + taskpmu_functions_faults(probes.functions,
								  TASKPMU_FUNCTION_NO_MEMORY));
}

TEST_HARNESS_MAIN
