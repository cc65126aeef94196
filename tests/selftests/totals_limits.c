// SPDX-License-Identifier: GPL-2.0-only
/*
 * Past max_groups, totals go to one row, and none is lost. What they cost depends
 * neither on the exits so far nor on the number of cgroups.
 *
 * ci: --arch arm64
 * stress: --arch arm64 --append LONG=1
 * timeout: 1500
 */
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"

#include "lib/alias.h"
#include "lib/cgroups.h"

#define DEFAULT_EVENTS "cycles:u,instructions:u,cycles:k,instructions:k"
#define ROUND_TRIPS    20

static struct taskpmu *keep_with_room_for(unsigned int max_groups)
{
	life_reset();
	life_limit("max_groups", max_groups);
	cgroups_mount();
	return alias_join(ALIAS(0), ON_ALL, TASKPMU_START_KEEP);
}

/* One user may have four times what is left: here 4 of 5, of which / has one. */
TEST(cgroups_that_find_no_room_share_one_row)
{
	struct taskpmu *handle = keep_with_room_for(5);
	struct taskpmu_snapshot *groups;
	char path[16];

	for (int i = 0; i < 6; i++) {
		snprintf(path, sizeof(path), "/%d", i);
		cgroups_move(path, 0);
		rig_increment(1 << i);
	}
	cgroups_move("/0", 0);
	rig_increment(100);
	cgroups_move("/5", 0);
	rig_increment(1000);

	groups = life_groups(handle, TASKPMU_BY_CGROUP);
	EXPECT_STREQ("/0=101 /1=2 /2=4 dropped=1056", cgroups_totals(groups));
	EXPECT_TRUE(rig_balanced(groups));
	EXPECT_STREQ("0=1163", cgroups_totals(life_groups(handle, TASKPMU_BY_USER)));
}

/* A task of @uid, with no work as root, that adds @amount in each of /@first to /@last. */
static void visit_as(uid_t uid, int first, int last, uint64_t amount)
{
	pid_t child = rig_fork();
	char path[16];

	if (!child) {
		REQUIRE(!setresuid(uid, ROOT, ROOT));
		for (int i = first; i <= last; i++) {
			snprintf(path, sizeof(path), "/%d", i);
			cgroups_move(path, 0);
			rig_increment(amount);
		}
		_exit(0);
	}
	rig_reap(child);
}

static const struct taskpmu_row *group_of(const struct taskpmu_snapshot *groups, const char *path)
{
	rig_for_each_row(row, groups) {
		if (row->cgroup && !strcmp(row->cgroup, path))
			return row;
	}
	errx(1, "%s has no row", path);
}

TEST(a_user_cannot_use_up_the_groups_of_others)
{
	struct taskpmu *handle = keep_with_room_for(20);
	struct taskpmu_snapshot *groups;

	visit_as(USER, 1, 20, 1);
	visit_as(OTHER, 20, 21, 100);

	groups = life_groups(handle, TASKPMU_BY_CGROUP);
	EXPECT_EQ(100, group_of(groups, "/21")->own.count[0]);
	EXPECT_EQ(0, group_of(groups, "/1")->own.partial);
	/* It lacks what the first user did there. */
	EXPECT_EQ(100, group_of(groups, "/20")->own.count[0]);
	EXPECT_NE(0, group_of(groups, "/20")->own.partial & 1);
	EXPECT_EQ(220, rig_sum(groups, TASKPMU_KIND_GROUP, "*", 0).count +
			       rig_sum(groups, TASKPMU_KIND_DROPPED, "*", 0).count);
}

static void take_names(uid_t uid, const char *prefix, int count)
{
	pid_t child = rig_fork();
	char name[16];

	if (!child) {
		life_become(uid);
		for (int i = 0; i < count; i++) {
			snprintf(name, sizeof(name), "%s%d", prefix, i);
			prctl(PR_SET_NAME, name);
			rig_increment(1);
		}
		_exit(0);
	}
	rig_reap(child);
}

TEST(a_user_cannot_use_up_the_names_of_others)
{
	struct taskpmu *handle = keep_with_room_for(200);
	struct taskpmu_snapshot *groups;

	take_names(USER, "greedy", 250);
	take_names(OTHER, "modest", 10);
	groups = life_groups(handle, TASKPMU_BY_PAST_NAME);
	EXPECT_EQ(10, rig_sum(groups, TASKPMU_KIND_GROUP, "modest*", 0).count);
	EXPECT_EQ(250, rig_sum(groups, TASKPMU_KIND_GROUP, "greedy*", 0).count +
			       rig_sum(groups, TASKPMU_KIND_DROPPED, "*", 0).count);
	EXPECT_GE(200, rig_sum(groups, TASKPMU_KIND_GROUP, "*", 0).rows);
}

/* All instructions of the only CPU, as perf counts them. */
static uint64_t instructions(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = PERF_COUNT_HW_INSTRUCTIONS };
	static int counter;
	uint64_t count;

	counter = counter ?: syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	REQUIRE(read(counter, &count, sizeof(count)) == sizeof(count));
	return count;
}

/* The least of some tries, which has no tick or other task in it. */
static uint64_t cost_of(void (*action)(void *), void *argument, int tries)
{
	uint64_t least = UINT64_MAX, cost;

	while (tries--) {
		cost = instructions();
		action(argument);
		cost = instructions() - cost;
		least = cost < least ? cost : least;
	}
	return least;
}

static void dump_by_cgroup(void *handle)
{
	taskpmu_snapshot_free(life_groups(handle, TASKPMU_BY_CGROUP));
}

static void dump_by_name(void *handle)
{
	taskpmu_snapshot_free(life_groups(handle, TASKPMU_BY_NAME));
}

static int leave(void *unused)
{
	return 0;
}

TEST(a_dump_costs_no_more_after_many_exits)
{
	const long exits = life_size(1000, 70000);
	uint64_t by_cgroup[2], by_name[2];
	struct taskpmu *handle;

	if (life_has_checkers())
		SKIP(return, "the checkers' instructions would be counted too");
	life_reset();
	ASSERT_EQ(0, life_keep(DEFAULT_EVENTS, 0));
	handle = life_join(DEFAULT_EVENTS);
	for (int after = 0; after < 2; after++) {
		for (long i = 0; after && i < exits; i++)
			life_brief(leave, NULL);
		by_cgroup[after] = cost_of(dump_by_cgroup, handle, 5);
		by_name[after] = cost_of(dump_by_name, handle, 5);
	}
	TH_LOG("instructions after 0 and %ld exits: by cgroup %lu and %lu, by name %lu and %lu",
	       exits, by_cgroup[0], by_cgroup[1], by_name[0], by_name[1]);
	/* A few more kinds of interrupt and kernel thread have rows by then. */
	EXPECT_GT(by_cgroup[0] * 5 / 4, by_cgroup[1]);
	EXPECT_GT(by_name[0] * 5 / 4, by_name[1]);
}

static void play(void *argument)
{
	const int *fds = argument;
	char ball = 0;

	for (int i = 0; i < ROUND_TRIPS; i++)
		REQUIRE(write(fds[1], &ball, 1) == 1 && read(fds[0], &ball, 1) == 1);
}

/* What the kept set adds to a switch between two cgroups, once tasks have run in @count more. */
static long cost_of_a_switch(const char *ours, const char *theirs, int count)
{
	int there[2], back[2], fds[2];
	uint64_t with, without;
	struct taskpmu *handle;
	char path[16], ball;
	pid_t partner;

	REQUIRE(!pipe(there) && !pipe(back));
	partner = rig_fork();
	while (!partner)
		REQUIRE(read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1);
	fds[0] = back[0];
	fds[1] = there[1];

	REQUIRE(!life_keep(DEFAULT_EVENTS, 0));
	for (int i = 0; i < count; i++) {
		snprintf(path, sizeof(path), "/%d", i);
		cgroups_move(path, 0);
	}
	cgroups_move(ours, 0);
	cgroups_move(theirs, partner);
	handle = life_join(DEFAULT_EVENTS);
	REQUIRE(rig_sum(life_groups(handle, TASKPMU_BY_CGROUP), TASKPMU_KIND_GROUP, "*", 0).rows >
		count);
	taskpmu_free(handle);

	with = cost_of(play, fds, 50);
	life_reset();
	without = cost_of(play, fds, 50);
	life_kill(partner);
	return (long)(with - without) / (2 * ROUND_TRIPS);
}

TEST(a_thousand_cgroups_add_nothing_to_a_switch)
{
	long none, many;

	if (life_has_checkers())
		SKIP(return, "the checkers' instructions would be counted too");
	life_reset();
	cgroups_mount();
	none = cost_of_a_switch("/", "/", 0);
	many = cost_of_a_switch("/1", "/2", 1000);
	TH_LOG("instructions added to a switch: %ld with no cgroups, %ld with 1,000", none, many);
	EXPECT_LT(0, none);
	/* The scheduler's own path varies by a few. */
	EXPECT_GE(none + 5, many);
	cgroups_move("/", 0);
	cgroups_remove_all();
}

int main(int argc, char **argv)
{
	rig_shell("modprobe sw_incr && chmod 222 /proc/sw_incr");
	return test_harness_run(argc, argv);
}
