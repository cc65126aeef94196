// SPDX-License-Identifier: GPL-2.0-only
/*
 * The library's windows add up over the module's parts, groups and evictions.
 *
 * ci: --arch arm64 --smp 4
 */
#include "kselftest_harness.h"
#include "lib/life.h"

static struct taskpmu *keep_and_split(void)
{
	struct taskpmu *handle = taskpmu_new();

	REQUIRE(!life_keep(LIFE_EVENTS, 0));
	REQUIRE(!taskpmu_start(handle, NULL, 0, NULL, 0, TASKPMU_START_JOIN | TASKPMU_START_SPLIT));
	return handle;
}

/* Changes the real ID alone, and so keeps the privilege. */
static void work_as(uid_t uid, uint64_t amount)
{
	REQUIRE(!setresuid(uid, 0, 0));
	rig_increment(amount);
}

static struct taskpmu_snapshot *advance(struct taskpmu_snapshot **last,
					struct taskpmu_snapshot *next)
{
	struct taskpmu_snapshot *window;

	REQUIRE(!taskpmu_window(*last, next, &window));
	REQUIRE(rig_balanced(window) && rig_gapless(window, 0));
	*last = next;
	return window;
}

/* The oracle in the rows of @kind and @uid. */
static uint64_t sum(const struct taskpmu_snapshot *window, enum taskpmu_kind kind, uid_t uid)
{
	uint64_t count = 0;

	rig_for_each_row(row, window)
		count += row->kind == kind && row->uid == uid ? row->own.count[0] : 0;
	return count;
}

static struct taskpmu_snapshot *by_user(struct taskpmu *handle)
{
	struct taskpmu_snapshot *dump;

	REQUIRE(!taskpmu_dump_groups(handle, TASKPMU_BY_USER, 0, &dump));
	return dump;
}

static void check_parts(struct taskpmu *handle, enum taskpmu_kind kind,
			struct taskpmu_snapshot *(*dump)(struct taskpmu *))
{
	struct taskpmu_snapshot *last, *window;

	work_as(ROOT, 7);
	last = dump(handle);
	for (int i = 1; i <= 3; i++) {
		work_as(ROOT, i);
		work_as(USER, 10 * i);
		work_as(OTHER, 100 * i);
		work_as(USER, 1000 * i);
		window = advance(&last, dump(handle));
		REQUIRE(sum(window, kind, ROOT) == i);
		REQUIRE(sum(window, kind, USER) == 1010 * i);
		REQUIRE(sum(window, kind, OTHER) == 100 * i);
		REQUIRE(!window->nr_unsplit);
	}
}

TEST(parts_with_and_without_a_watch_and_groups_agree)
{
	struct taskpmu *handle;

	rig_shell("modprobe sw_incr");
	life_reset();
	handle = keep_and_split();
	check_parts(handle, TASKPMU_KIND_GROUP, by_user);
	check_parts(handle, TASKPMU_KIND_TASK, life_dump);
	ASSERT_EQ(0, taskpmu_watch(handle, TASKPMU_SCOPE_ALL, 0));
	check_parts(handle, TASKPMU_KIND_TASK, life_dump);
	taskpmu_free(handle);
	life_reset();
}

TEST(evicted_tasks_are_in_one_window)
{
	struct taskpmu_snapshot *last, *window;
	struct taskpmu *handle;

	rig_shell("modprobe sw_incr");
	life_reset();
	life_limit("max_exited", 16);
	handle = keep_and_split();
	last = life_dump(handle);
	for (int tasks = 4; tasks <= 32; tasks *= 2) {
		uint64_t count = 0;

		for (int i = 0; i < tasks; i++) {
			pid_t child = rig_fork();

			if (!child) {
				work_as(ROOT, 1);
				work_as(USER, 1000);
				_exit(0);
			}
			rig_reap(child);
		}
		window = advance(&last, life_dump(handle));
		rig_for_each_row(row, window)
			count += row->cpu < 0 ? row->own.count[0] : 0;
		EXPECT_EQ(1001 * tasks, count);
	}
	EXPECT_NE(NULL, life_kind(last, TASKPMU_KIND_DROPPED));
	taskpmu_free(handle);
	life_reset();
}

TEST_HARNESS_MAIN
