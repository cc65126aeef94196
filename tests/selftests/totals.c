// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kept set's totals by cgroup, user and name are exact, and never go back.
 *
 * ci: --arch arm64 --smp 4
 * stress: --arch x86 --pmu zen4 --smp 4 --append LONG=1
 * stress: --arch arm64 --smp 4 --append LONG=1
 * stress: --arch arm64 --smp 4 --kernel rt
 * timeout: 1500
 */
#include <sched.h>
#include <sys/prctl.h>

#include "kselftest_harness.h"

#include "lib/alias.h"
#include "lib/cgroups.h"
#include "vm/modules/irq_source.h"

#define MOVERS 2

static struct taskpmu *keep(void)
{
	return alias_join(ALIAS(0), ON_ALL, TASKPMU_START_KEEP);
}

static const char *totals_by(struct taskpmu *handle, enum taskpmu_by by)
{
	struct taskpmu_snapshot *groups = life_groups(handle, by);

	REQUIRE(rig_balanced(groups) && !groups->nr_unsplit);
	return cgroups_totals(groups);
}

static void add_as(const char *name, uint64_t amount)
{
	prctl(PR_SET_NAME, name);
	rig_increment(amount);
}

/* Adds 1000 at once. After SIGCONT it adds 1, 2, 4 and 8 in different places, and stops again. */
static pid_t start_wanderer(void)
{
	pid_t child = rig_fork();

	if (child)
		return life_await_stop(child);
	cgroups_move("/a", 0);
	add_as("one", 1000);
	raise(SIGSTOP);
	add_as("one", 1);
	add_as("two", 2);
	cgroups_move("/b", 0);
	add_as("two", 4);
	life_become(USER);
	add_as("three", 8);
	raise(SIGSTOP);
	_exit(0);
}

static void run_in(const char *cgroup, uid_t uid, const char *name, uint64_t amount)
{
	pid_t child = rig_fork();

	if (!child) {
		cgroups_move(cgroup, 0);
		life_become(uid);
		add_as(name, amount);
		_exit(0);
	}
	rig_reap(child);
}

FIXTURE(totals){};

FIXTURE_VARIANT(totals)
{
	unsigned int max_exited;
	bool again;
};

FIXTURE_VARIANT_ADD(totals, with_room){ 1000 };
FIXTURE_VARIANT_ADD(totals, past_max_exited){ 1 };
FIXTURE_VARIANT_ADD(totals, kept_a_second_time){ 1, true };

FIXTURE_SETUP(totals)
{
	life_reset();
	life_limit("max_exited", variant->max_exited);
	cgroups_mount();
}

FIXTURE_TEARDOWN(totals)
{
}

/* What was done before the set was kept is in none of them. */
TEST_F(totals, are_exact)
{
	struct taskpmu *handle = variant->again ? keep() : NULL;
	pid_t wanderer = start_wanderer();

	run_in("/old", OTHER, "old", 2000);
	if (handle)
		ASSERT_EQ(0, taskpmu_stop(handle));
	handle = keep();

	life_step(wanderer);
	run_in("/b", OTHER, "two", 16);
	/* Another cgroup with the same path goes on with its totals. */
	for (int i = 0; i < 2; i++) {
		run_in("/a/c", USER, "one", 32);
		cgroups_remove("/a/c");
	}
	for (int live = 1; live >= 0; live--) {
		EXPECT_STREQ("/a/c=64 /a=3 /b=28", totals_by(handle, TASKPMU_BY_CGROUP));
		EXPECT_STREQ("0=7 1000=72 1001=16", totals_by(handle, TASKPMU_BY_USER));
		EXPECT_STREQ("one=64 three=15 two=16", totals_by(handle, TASKPMU_BY_NAME));
		EXPECT_STREQ("one=65 three=8 two=22", totals_by(handle, TASKPMU_BY_PAST_NAME));
		if (live)
			life_finish(wanderer);
	}
}

TEST(a_late_keep_leaves_out_what_came_before_and_disturbs_nobody)
{
	struct taskpmu *handle;
	pid_t wanderer;

	life_reset();
	cgroups_mount();
	rig_start("r0:k");
	wanderer = start_wanderer();
	handle = keep();
	EXPECT_STREQ("", totals_by(handle, TASKPMU_BY_CGROUP));
	life_step(wanderer);
	life_finish(wanderer);
	EXPECT_STREQ("/a=3 /b=12", totals_by(handle, TASKPMU_BY_CGROUP));
	EXPECT_STREQ("three=15", totals_by(handle, TASKPMU_BY_NAME));
	EXPECT_EQ(1015, life_count(rig_window(), wanderer, 0));
}

TEST(interrupts_stay_apart)
{
	struct taskpmu_snapshot *groups;
	struct taskpmu *handle;
	uint64_t hit = 0;

	life_reset();
	cgroups_mount();
	handle = keep();
	cgroups_move("/a", 0);
	rig_increment(5);
	rig_write("/proc/irq_source", "hard 2");
	cgroups_move("/b", 0);
	rig_write("/proc/irq_source", "hard 1");

	groups = life_groups(handle, TASKPMU_BY_CGROUP);
	EXPECT_STREQ("/a=5", cgroups_totals(groups));
	EXPECT_TRUE(rig_balanced(groups));
	rig_for_each_row(row, groups) {
		if (row->cgroup && !strcmp(row->cgroup, "/a"))
			hit = row->hit[TASKPMU_CLASS_HARDIRQ].count[0];
	}
	EXPECT_EQ(2 * AMOUNT_HARD, hit);
}

static void hop(int times)
{
	while (times--)
		rig_pin(!sched_getcpu());
}

/* The first two precede the set. */
TEST(migrations_are_exact_in_tasks_parts_and_groups)
{
	struct taskpmu *splitter;
	struct taskpmu_snapshot *last, *window;
	uint64_t of_group[2] = {}, of_part[3] = {};
	struct taskpmu *handle;
	pid_t child;

	life_reset();
	cgroups_mount();
	rig_pin(0);
	child = rig_fork();
	if (!child) {
		hop(2);
		raise(SIGSTOP);
		cgroups_move("/a", 0);
		hop(3);
		raise(SIGSTOP);
		hop(4);
		cgroups_move("/b", 0);
		hop(5);
		_exit(0);
	}
	life_await_stop(child);
	handle = keep();
	splitter = alias_join(ALIAS(0), ON_ALL, TASKPMU_START_SPLIT);
	life_step(child);
	last = life_dump(handle);
	EXPECT_EQ(3, life_task(last, child)->migrations);
	life_finish(child);
	window = life_window(handle, &last);
	EXPECT_EQ(12, life_task(last, child)->migrations);
	EXPECT_EQ(9, life_task(window, child)->migrations);
	EXPECT_EQ(TASKPMU_NONE, life_kind(last, TASKPMU_KIND_IDLE)->migrations);

	last = life_dump(splitter);
	rig_for_each_row(row, last) {
		if (row->tid == child && row->part < ARRAY_SIZE(of_part))
			of_part[row->part] = row->migrations;
	}
	last = life_groups(handle, TASKPMU_BY_CGROUP);
	rig_for_each_row(row, last) {
		if (row->cgroup && (!strcmp(row->cgroup, "/a") || !strcmp(row->cgroup, "/b")))
			of_group[row->cgroup[1] - 'a'] = row->migrations;
	}
	EXPECT_EQ(7, of_part[1]);
	EXPECT_EQ(5, of_part[2]);
	EXPECT_EQ(7, of_group[0]);
	EXPECT_EQ(5, of_group[1]);
}

struct race {
	volatile bool stop;
	uint64_t rounds[MOVERS];
};

static int add_4(void *unused)
{
	add_as("brief", 4);
	return 0;
}

static pid_t start_mover(struct race *race, int index)
{
	pid_t child = rig_fork();

	if (child)
		return child;
	rig_pin(1 + index);
	for (; !race->stop; race->rounds[index]++) {
		cgroups_move("/a", 0);
		REQUIRE(!setresuid(ROOT, ROOT, ROOT));
		add_as("one", 1);
		cgroups_move("/b", 0);
		REQUIRE(!setresuid(USER, ROOT, ROOT));
		add_as("two", 2);
		life_brief(add_4, NULL);
	}
	_exit(0);
}

static bool never_back(const struct taskpmu_snapshot *window)
{
	rig_for_each_row(row, window) {
		if (row->cpu < 0 && (int64_t)(row->own.count[0] | row->own.time_ns |
					      row->own.calls | row->faults) < 0)
			return false;
	}
	return true;
}

TEST(under_moves_and_exits_they_balance_and_never_go_back)
{
	static const enum taskpmu_by bys[] = { TASKPMU_BY_CGROUP, TASKPMU_BY_USER,
					       TASKPMU_BY_PAST_NAME };
	struct race *race = life_shared(sizeof(*race));
	struct taskpmu *handle;
	unsigned long rounds = 0;
	pid_t movers[MOVERS];
	char known[128];

	life_reset();
	life_limit("max_exited", 16);
	cgroups_mount();
	rig_pin(0);
	handle = keep();
	for (int i = 0; i < MOVERS; i++)
		movers[i] = start_mover(race, i);
	while (race->rounds[0] < 2)
		usleep(10000);
	for (size_t i = 0; i < ARRAY_SIZE(bys); i++) {
		struct taskpmu_snapshot *last = life_groups(handle, bys[i]), *dump, *window;

		for (int left = life_size(15, 500); left; left--) {
			dump = life_groups(handle, bys[i]);
			ASSERT_EQ(0, taskpmu_window(last, dump, &window));
			ASSERT_TRUE(never_back(window));
			ASSERT_TRUE(rig_balanced(window));
			taskpmu_snapshot_free(window);
			taskpmu_snapshot_free(last);
			last = dump;
		}
	}
	race->stop = true;
	for (int i = 0; i < MOVERS; i++) {
		rig_reap(movers[i]);
		rounds += race->rounds[i];
	}

	snprintf(known, sizeof(known), "/a=%lu /b=%lu", rounds, 6 * rounds);
	EXPECT_STREQ(known, totals_by(handle, TASKPMU_BY_CGROUP));
	snprintf(known, sizeof(known), "0=%lu 1000=%lu", rounds, 6 * rounds);
	EXPECT_STREQ(known, totals_by(handle, TASKPMU_BY_USER));
	snprintf(known, sizeof(known), "brief=%lu one=%lu two=%lu", 4 * rounds, rounds, 2 * rounds);
	EXPECT_STREQ(known, totals_by(handle, TASKPMU_BY_PAST_NAME));
}

int main(int argc, char **argv)
{
	rig_shell("modprobe irq_source && chmod 222 /proc/sw_incr");
	return test_harness_run(argc, argv);
}
