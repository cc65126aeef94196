// SPDX-License-Identifier: GPL-2.0-only
/*
 * On PREEMPT_RT a fork cannot allocate a record, and a burst can outrun the worker.
 *
 * ci: --arch arm64 --kernel rt
 */
#include <sched.h>

#include "kselftest_harness.h"

#include "lib/life.h"

#define SPARES 2048

static int leave(void *unused)
{
	return 0;
}

TEST(running_out_of_spares_is_not_blamed_on_the_limit)
{
	struct taskpmu *handle = life_watch("r0:k", TASKPMU_SCOPE_PROCESS, getpid());
	struct taskpmu_snapshot *dump;

	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	for (int i = 0; i < SPARES + 100; i++)
		life_brief(leave, NULL);
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 }));

	dump = life_dump(handle);
	ASSERT_LT(0, dump->nr_untracked);
	ASSERT_NE(NULL, dump->untracked_cause);
	EXPECT_NE(NULL, strstr(dump->untracked_cause, "2048 spare records"));
	EXPECT_EQ(NULL, strstr(dump->untracked_fix, "max_tasks"));

	usleep(100000);
	life_brief(leave, NULL);
	EXPECT_EQ(dump->nr_untracked, life_dump(handle)->nr_untracked);
}

TEST_HARNESS_MAIN
