// SPDX-License-Identifier: GPL-2.0-only
/*
 * Past max_tasks and max_exited, counts move to other rows and none is lost.
 *
 * ci: --arch arm64
 * stress: --arch arm64 --smp 4
 * stress: --arch x86 --pmu skylake
 * stress: --arch arm64 --kernel rt
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "kselftest_harness.h"

#include "lib/life.h"
#include "lib/wire.h"

#define ROOM	 20
#define CHILDREN 40
#define AMOUNT	 10

/* Leave room for about ROOM more tasks than there are. */
static void shrink_pool(void)
{
	struct taskpmu *handle;

	life_reset();
	handle = life_join(LIFE_EVENTS);
	life_limit("max_tasks", life_status()->nr_tasks + ROOM);
	taskpmu_free(handle);
}

static void run_children(int count)
{
	while (count--)
		life_finish(life_incrementer(AMOUNT));
}

static uint64_t sum_of(const struct taskpmu_snapshot *dump, enum taskpmu_kind kind)
{
	return rig_sum(dump, kind, "*", 0).count;
}

TEST(a_full_pool_sums_the_rest_and_recovers)
{
	const struct taskpmu_snapshot *window;
	unsigned int untracked = 0;
	struct taskpmu *handle;
	pid_t children[CHILDREN];
	struct taskpmu_row *row;

	shrink_pool();
	handle = rig_start(LIFE_EVENTS);
	for (int i = 0; i < CHILDREN; i++)
		children[i] = life_incrementer(AMOUNT);
	EXPECT_GE(life_status()->max_tasks, life_status()->nr_tasks);
	for (int i = 0; i < CHILDREN; i++)
		untracked += taskpmu_get(handle, children[i], &row) == -ENOBUFS;
	for (int i = 0; i < CHILDREN; i++)
		life_finish(children[i]);

	window = rig_window();
	EXPECT_LT(0, untracked);
	EXPECT_LE(untracked, window->nr_untracked);
	EXPECT_EQ(untracked * AMOUNT, sum_of(window, TASKPMU_KIND_UNTRACKED));
	EXPECT_EQ((CHILDREN - untracked) * AMOUNT, sum_of(window, TASKPMU_KIND_TASK));
	EXPECT_TRUE(rig_balanced(window));

	run_children(ROOM / 4);
	window = rig_window();
	EXPECT_EQ(ROOM / 4 * AMOUNT, sum_of(window, TASKPMU_KIND_TASK));
	EXPECT_TRUE(rig_balanced(window));
}

static void expect_no_record(void)
{
	int device = open("/dev/" TASKPMU_DEVICE_NAME, O_RDONLY);
	struct taskpmu *handle = life_join(LIFE_EVENTS);
	struct taskpmu_self self;
	struct taskpmu_row *row;

	for (int scope = TASKPMU_SCOPE_COMMAND; scope <= TASKPMU_SCOPE_THREAD; scope++)
		REQUIRE(taskpmu_watch(handle, scope, getpid()) == -ENOBUFS);
	REQUIRE(taskpmu_get(handle, getpid(), &row) == -ENOBUFS);
	REQUIRE(strstr(taskpmu_error_fix(handle), "max_tasks"));
	REQUIRE(ioctl(device, TASKPMU_IOC_READ, &self) && errno == ENOBUFS);
}

TEST(a_pool_that_is_too_small_from_the_start)
{
	const struct taskpmu_snapshot *window;

	life_reset();
	life_limit("max_tasks", 1);
	rig_start(LIFE_EVENTS);
	expect_no_record();
	rig_increment(5);
	run_children(3);

	window = rig_window();
	EXPECT_EQ(1, rig_sum(window, TASKPMU_KIND_TASK, "*", 0).rows);
	EXPECT_EQ(5 + 3 * AMOUNT, sum_of(window, TASKPMU_KIND_UNTRACKED));
	EXPECT_LT(10, life_status()->nr_untracked);
	EXPECT_TRUE(rig_balanced(window));
}

TEST(a_watch_is_told_of_its_own_missing_tasks_only)
{
	struct taskpmu *ours, *idle;
	struct taskpmu_snapshot *dump;
	pid_t children[CHILDREN];

	shrink_pool();
	idle = life_watch(LIFE_EVENTS, TASKPMU_SCOPE_PROCESS, 1);
	ours = life_watch(LIFE_EVENTS, TASKPMU_SCOPE_PROCESS, getpid());
	for (int i = 0; i < CHILDREN; i++)
		children[i] = life_incrementer(AMOUNT);
	for (int i = 0; i < CHILDREN; i++)
		life_finish(children[i]);

	dump = life_dump(ours);
	EXPECT_LT(0, dump->nr_untracked);
	EXPECT_EQ(CHILDREN + 1, rig_sum(dump, TASKPMU_KIND_TASK, "*", 0).rows + dump->nr_untracked);
	EXPECT_EQ(0, life_dump(idle)->nr_untracked);
}

TEST(exited_tasks_do_not_fill_a_small_pool)
{
	struct taskpmu *handle;

	shrink_pool();
	handle = life_watch(LIFE_EVENTS, TASKPMU_SCOPE_PROCESS, getpid());
	run_children(CHILDREN);
	EXPECT_EQ(CHILDREN * AMOUNT, sum_of(life_dump(handle), TASKPMU_KIND_TASK));
}

TEST(a_full_queue_sums_the_rest_and_recovers)
{
	const struct taskpmu_snapshot *window;
	struct taskpmu_snapshot *dump;
	struct taskpmu *handle;

	life_reset();
	life_limit("max_exited", ROOM);
	rig_start(LIFE_EVENTS);
	handle = life_watch(LIFE_EVENTS, TASKPMU_SCOPE_PROCESS, getpid());
	run_children(CHILDREN);
	/* The library's wait for exiting tasks would make room in the queue. */
	life_dump(life_join(LIFE_EVENTS));

	dump = life_dump(handle);
	ASSERT_NE(NULL, life_kind(dump, TASKPMU_KIND_DROPPED));
	EXPECT_EQ(CHILDREN - ROOM, life_kind(dump, TASKPMU_KIND_DROPPED)->id);
	EXPECT_EQ((CHILDREN - ROOM) * AMOUNT, sum_of(dump, TASKPMU_KIND_DROPPED));
	EXPECT_EQ(ROOM * AMOUNT, sum_of(dump, TASKPMU_KIND_TASK));
	EXPECT_TRUE(rig_balanced(rig_window()));

	run_children(ROOM / 2);
	window = rig_window();
	EXPECT_EQ(ROOM / 2 * AMOUNT, sum_of(window, TASKPMU_KIND_TASK));
	EXPECT_EQ(0, sum_of(window, TASKPMU_KIND_DROPPED));
	EXPECT_TRUE(rig_balanced(window));
}

/* Its whole totals go into DROPPED, of which the window must take only the new part. */
TEST(a_task_that_is_dropped_after_a_dump_has_shown_it)
{
	const struct taskpmu_snapshot *window;
	pid_t child;

	life_reset();
	life_limit("max_exited", 1);
	rig_start(LIFE_EVENTS);
	child = rig_fork();
	if (!child) {
		rig_increment(1000);
		raise(SIGSTOP);
		rig_increment(1);
		_exit(0);
	}
	life_await_stop(child);
	EXPECT_EQ(1000, rig_task(rig_window(), child)->own.count[0]);
	run_children(2);
	life_finish(child);
	life_dump(life_join(LIFE_EVENTS));

	window = rig_window();
	EXPECT_EQ(NULL, life_task(window, child));
	EXPECT_EQ(AMOUNT + 1, sum_of(window, TASKPMU_KIND_DROPPED));
	EXPECT_TRUE(rig_balanced(window));
}

TEST(a_reader_that_answers_notifications_loses_nothing)
{
	struct pollfd ready = { .events = POLLIN };
	struct taskpmu *handle;

	life_reset();
	life_limit("max_exited", ROOM);
	handle = life_watch(LIFE_EVENTS, TASKPMU_SCOPE_PROCESS, getpid());
	ready.fd = taskpmu_fd(handle);
	for (int i = 0; i < CHILDREN; i++) {
		run_children(1);
		/* Let the module's worker run. */
		usleep(10000);
		if (poll(&ready, 1, 0))
			ASSERT_EQ(0, taskpmu_drain(handle));
	}
	EXPECT_EQ(CHILDREN * AMOUNT, sum_of(life_dump(handle), TASKPMU_KIND_TASK));
}

TEST(a_kept_set_retains_the_newest)
{
	struct taskpmu_snapshot *dump;
	pid_t first, last;

	life_reset();
	life_limit("max_exited", ROOM);
	ASSERT_EQ(0, life_keep(LIFE_EVENTS, 0));
	first = life_finish(life_incrementer(AMOUNT));
	run_children(CHILDREN - 2);
	last = life_finish(life_incrementer(AMOUNT));

	dump = life_dump(life_join(LIFE_EVENTS));
	EXPECT_EQ(ROOM, life_status()->nr_exited);
	EXPECT_EQ(NULL, life_task(dump, first));
	EXPECT_EQ(AMOUNT, life_count(dump, last, 0));
	EXPECT_LE((CHILDREN - ROOM) * AMOUNT, sum_of(dump, TASKPMU_KIND_DROPPED));
	EXPECT_EQ(CHILDREN * AMOUNT,
		  sum_of(dump, TASKPMU_KIND_TASK) + sum_of(dump, TASKPMU_KIND_DROPPED));
	EXPECT_TRUE(rig_balanced(dump));
}

/* An earlier dump has shown all that they did. */
TEST(tasks_that_are_pushed_out_are_in_no_later_window)
{
	struct taskpmu_snapshot *last, *window;
	struct taskpmu *handle;

	life_reset();
	life_limit("max_exited", ROOM);
	ASSERT_EQ(0, life_keep(LIFE_EVENTS, 0));
	handle = life_join(LIFE_EVENTS);
	run_children(ROOM);
	last = life_dump(handle);
	run_children(ROOM / 2);

	window = life_window(handle, &last);
	EXPECT_EQ(ROOM / 2 * AMOUNT, sum_of(window, TASKPMU_KIND_TASK));
	EXPECT_EQ(0, sum_of(window, TASKPMU_KIND_DROPPED));
	EXPECT_TRUE(rig_balanced(window));
}

/* It would count them a second time, in DROPPED. */
TEST(a_client_that_does_not_expect_that_gets_a_flag)
{
	struct wire *wire = wire_open();

	life_reset();
	life_limit("max_exited", 2);
	ASSERT_EQ(0, life_keep("r0:k", 0));
	ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_START));
	run_children(4);
	ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_DUMP));
	EXPECT_EQ(TASKPMU_GAP_TIME | 1, wire->dropped_gap);

	wire_begin(wire, TASKPMU_CMD_DUMP);
	wire_put_flag(wire, TASKPMU_A_EVICTION);
	ASSERT_EQ(0, wire_call(wire));
	EXPECT_EQ(0, wire->dropped_gap);
}

/* The kernel limits the number of pid namespaces, and they last as long as any of their pids. */
TEST(a_kept_set_does_not_use_up_pid_namespaces)
{
	const char *limit = "/proc/sys/user/max_pid_namespaces";
	long before = life_figure(limit, "");
	struct taskpmu *handle;
	int made = 0;

	life_reset();
	ASSERT_EQ(0, life_keep(LIFE_EVENTS, 0));
	handle = life_join(LIFE_EVENTS);
	rig_write(limit, "4");
	/* A namespace is freed some grace periods after its last task. */
	for (int tries = 0; tries < 60 && made < 8; tries++) {
		made += !system("/usr/bin/unshare --pid --fork true 2>/dev/null");
		taskpmu_drain(handle);
		usleep(50000);
	}
	rig_write(limit, "%ld", before);
	EXPECT_EQ(8, made);
}

TEST(the_limits_have_bounds_and_apply_from_the_next_set)
{
	int file = open("/sys/module/taskpmu/parameters/max_tasks", O_WRONLY);
	struct taskpmu *handle;

	life_reset();
	EXPECT_EQ(-1, write(file, "0", 1));
	EXPECT_EQ(-1, write(file, "4194305", 7));
	life_limit("max_tasks", 4194304);
	handle = life_join(LIFE_EVENTS);
	life_limit("max_tasks", 1000);
	EXPECT_EQ(4194304, life_status()->max_tasks);
	taskpmu_free(handle);
	EXPECT_EQ(1000, life_status()->max_tasks);
}

int main(int argc, char **argv)
{
	rig_shell("modprobe sw_incr");
	return test_harness_run(argc, argv);
}
