// SPDX-License-Identifier: GPL-2.0-only
/*
 * 500,000 exits in 5,000 cgroups that are made and removed: kernel memory is flat
 * after the first quarter, and the totals are exact.
 *
 * A removed cgroup keeps its totals, so memory grows until max_groups is reached.
 * That is lowered so that the warm-up reaches it, as it does max_exited. Later
 * cgroups alternate between the paths of early ones, whose rows go on, and new
 * paths, which go to the row for what found no room.
 *
 * stress: --arch arm64 --no-icount --append LONG=1
 * timeout: 3000
 */
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"

#include "lib/alias.h"
#include "lib/cgroups.h"

/* What the kernel's caches and the module's spare records may vary by. */
#define NOISE_KB 1024
#define EXITS	 100 /* for each cgroup */
#define RENAMED	 10  /* of those */

static int increments;

static int add_1(void *unused)
{
	return write(increments, "1", 1) != 1;
}

static int add_1_renamed(void *unused)
{
	return prctl(PR_SET_NAME, "renamed") || add_1(NULL);
}

/* The C library's setresuid() would change our parent too. */
static int add_1_as_user(void *unused)
{
	return syscall(SYS_setresuid, USER, USER, USER) || add_1(NULL);
}

/* The user's task runs in the root, so that each other cgroup has one user's totals. */
static void use_cgroup(long number)
{
	char path[32];

	snprintf(path, sizeof(path), "/%ld", number);
	cgroups_move(path, 0);
	for (int i = 0; i < EXITS - 1; i++)
		life_brief(i < RENAMED ? add_1_renamed : add_1, NULL);
	cgroups_move("/", 0);
	cgroups_remove(path);
	life_brief(add_1_as_user, NULL);
}

/* Takes each row's count from what is known of its cgroup. Returns what has no row. */
static uint64_t check_rows(const struct taskpmu_snapshot *groups, uint64_t *known, long count)
{
	uint64_t rest = 0;

	rig_for_each_row(row, groups) {
		long number;

		if (row->kind != TASKPMU_KIND_GROUP)
			continue;
		REQUIRE(!row->own.gap && !row->own.partial);
		if (sscanf(row->cgroup, "/%ld", &number) != 1) {
			REQUIRE(row->own.count[0] == count);
			continue;
		}
		REQUIRE(number < count && row->own.count[0] == known[number]);
		known[number] = 0;
	}
	for (long number = 0; number < count; number++) {
		REQUIRE(number >= count / 8 || !known[number]);
		rest += known[number];
	}
	return rest;
}

TEST(memory_is_flat_and_the_totals_are_exact)
{
	const long count = life_size(200, 5000), warm_up = count / 4;
	uint64_t *known = life_shared(count * sizeof(*known));
	struct taskpmu_snapshot *groups;
	struct taskpmu *handle;
	long before = 0, growth;
	char text[64];

	life_limit("max_groups", warm_up);
	life_limit("max_exited", life_size(2048, 65536));
	cgroups_mount();
	increments = open("/proc/sw_incr", O_WRONLY);
	prctl(PR_SET_NAME, "plain");
	handle = alias_join(ALIAS(0), ON_ALL, TASKPMU_START_KEEP);

	for (long i = 0; i < count; i++) {
		long number = i >= warm_up && i % 2 ? i / 2 % (count / 8) : i;

		use_cgroup(number);
		known[number] += EXITS - 1;
		if (i % 50 == 49)
			taskpmu_snapshot_free(life_groups(handle, TASKPMU_BY_CGROUP));
		if (i == warm_up - 1)
			before = life_kernel_kb();
	}
	growth = life_kernel_kb() - before;
	TH_LOG("%ld exits in %ld cgroups: after the warm-up, kernel memory grew by %ld kB",
	       count * EXITS, count, growth);
	if (!life_has_checkers())
		EXPECT_GT(NOISE_KB, growth);
	EXPECT_EQ(0, life_figure(CGROUPS "/cgroup.stat", "nr_dying_descendants"));

	groups = life_groups(handle, TASKPMU_BY_CGROUP);
	EXPECT_EQ(check_rows(groups, known, count),
		  rig_sum(groups, TASKPMU_KIND_DROPPED, "*", 0).count);
	EXPECT_EQ(0, groups->nr_untracked + groups->nr_unsplit);
	EXPECT_TRUE(rig_balanced(groups));

	snprintf(text, sizeof(text), "0=%ld 1000=%ld", count * (EXITS - 1), count);
	EXPECT_STREQ(text, cgroups_totals(life_groups(handle, TASKPMU_BY_USER)));
	snprintf(text, sizeof(text), "plain=%ld renamed=%ld", count * (EXITS - RENAMED),
		 count * RENAMED);
	for (int by = TASKPMU_BY_NAME; by <= TASKPMU_BY_PAST_NAME; by++)
		EXPECT_STREQ(text, cgroups_totals(life_groups(handle, by)));
}

int main(int argc, char **argv)
{
	rig_shell("modprobe sw_incr");
	return test_harness_run(argc, argv);
}
