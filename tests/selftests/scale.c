// SPDX-License-Identifier: GPL-2.0-only
/*
 * Many live threads and many exits lose no row, and a task costs at most 768 bytes.
 *
 * ci: --arch arm64
 * stress: --arch arm64 --append LONG=1
 * timeout: 3000
 */
#include <fcntl.h>

#include "kselftest_harness.h"

#include "lib/life.h"

#define FOUR_EVENTS "cycles:u,instructions:u,cycles:k,instructions:k"
#define MAX_BYTES   768

/* Returns once all exist. They exit when *@release is closed. */
static pid_t hold_threads(long count, int *release)
{
	int input[2], output[2];
	char text[32];
	pid_t child;

	rig_write("/proc/sys/kernel/threads-max", "100000");
	rig_write("/proc/sys/kernel/pid_max", "100000");
	REQUIRE(!pipe2(input, O_CLOEXEC) && !pipe2(output, O_CLOEXEC));
	child = rig_fork();
	if (!child) {
		dup2(input[0], STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		snprintf(text, sizeof(text), "%ld", count);
		execlp("threads", "threads", text, "hold", NULL);
		err(1, "threads");
	}
	close(output[1]);
	REQUIRE(read(output[0], text, sizeof(text)) > 0);
	*release = input[1];
	return child;
}

/* The threads in @state, which must all differ. */
static long count_threads(const struct taskpmu_snapshot *dump, enum taskpmu_state state)
{
	uint64_t previous = 0;
	long count = 0;

	rig_for_each_row(row, dump) {
		if (row->kind != TASKPMU_KIND_TASK)
			continue;
		REQUIRE(row->id > previous);
		previous = row->id;
		count += !strcmp(row->name, "short") && row->state == state;
	}
	return count;
}

TEST(live_threads)
{
	const long count = life_size(2000, 20000);
	struct taskpmu *handle = life_watch(FOUR_EVENTS, TASKPMU_SCOPE_ALL, 0);
	struct taskpmu_snapshot *dump;
	long empty, full, bytes;
	int release;
	pid_t child;

	/* Born while a set runs. */
	child = hold_threads(count, &release);
	dump = life_dump(handle);
	EXPECT_EQ(count, count_threads(dump, TASKPMU_STATE_LIVE));
	EXPECT_TRUE(rig_balanced(dump));
	taskpmu_free(handle);

	/* Older than the set. With one record, it has all its fixed parts but the hash table. */
	life_limit("max_tasks", 1);
	handle = life_join(FOUR_EVENTS);
	empty = life_kernel_kb();
	taskpmu_free(handle);
	life_limit("max_tasks", count + 200);
	handle = life_watch(FOUR_EVENTS, TASKPMU_SCOPE_ALL, 0);
	full = life_kernel_kb();
	bytes = (full - empty) * 1024 / life_status()->nr_tasks;
	TH_LOG("%u tasks: records of %u bytes, and %ld bytes of kernel memory each",
	       life_status()->nr_tasks, life_status()->task_bytes, bytes);
	EXPECT_GE(MAX_BYTES, life_status()->task_bytes);
	if (!life_has_checkers())
		EXPECT_GE(MAX_BYTES, bytes);
	EXPECT_EQ(count, count_threads(life_dump(handle), TASKPMU_STATE_LIVE));

	close(release);
	rig_reap(child);
	dump = life_dump(handle);
	EXPECT_EQ(count, count_threads(dump, TASKPMU_STATE_EXITED));
	EXPECT_EQ(0, dump->nr_untracked);
}

/* The queue is far shorter than the run, so the command has to drain it as it goes. */
TEST(exits_with_a_live_reader)
{
	const long count = life_size(3000, 100000);

	life_reset();
	life_limit("max_exited", life_size(1500, 65536));
	rig_shell("taskpmu stat -f csv -o out -- threads %ld 50", count);
	rig_shell("awk -F , '$1 == \"task\" && $6 == \"short\" && $8 == \"exited\" && $9 == \"\""
		  " && !seen[$2]++ { n++ } $1 == \"overflow\" { n = -1e9 }"
		  " END { print n }' out >found");
	EXPECT_EQ(count, life_figure("found", ""));
}

TEST_HARNESS_MAIN
