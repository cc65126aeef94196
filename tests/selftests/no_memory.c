// SPDX-License-Identifier: GPL-2.0-only
/*
 * Allocations fail, one after another and at random. The result is an error or a
 * flagged row, and a failed request loses nothing. Only the debug kernel has fault
 * injection.
 *
 * stress: --arch arm64 --kernel debug
 * timeout: 3000
 */
#include <fcntl.h>
#include <linux/perf_event.h>

#include "kselftest_harness.h"

#include "lib/life.h"
#include "lib/wire.h"

#define FAILSLAB "/sys/kernel/debug/failslab/"
#define CHILDREN 100

/* Send the request, with its @nth allocation failing. False if it made fewer. */
static bool send_failing(struct wire *wire, int nth, int *error)
{
	int control = open("/proc/thread-self/fail-nth", O_RDWR), socket;
	char text[16] = {};
	ssize_t sent;

	socket = mnl_socket_get_fd(wire->socket);
	REQUIRE(write(control, text, snprintf(text, sizeof(text), "%d", nth)) > 0);
	sent = send(socket, wire->request, wire->request->nlmsg_len, 0);
	*error = sent < 0 ? errno : 0;
	REQUIRE(pread(control, text, sizeof(text) - 1, 0) > 0 && write(control, "0", 1) == 1);
	close(control);

	if (!*error)
		*error = wire_receive(wire);
	/* ENOBUFS is netlink's own: it could not hold the request or the answer. */
	if (*error && *error != ENOMEM && *error != ENOBUFS)
		errx(1, "allocation %d gave '%s': %s", nth, strerror(*error), wire->text);
	return text[0] == '0';
}

static void begin_start(struct wire *wire)
{
	wire_begin(wire, TASKPMU_CMD_START);
	wire_put_event(wire, TASKPMU_MODE_KERNEL, PERF_TYPE_RAW, 0);
}

/* It joins the set that runs, whose first event is r0:k. */
static void expect_exact(void)
{
	struct taskpmu_snapshot *before, *after, *window;
	struct taskpmu *handle = taskpmu_new();
	pid_t child;

	REQUIRE(!taskpmu_start(handle, NULL, 0, NULL, 0, TASKPMU_START_JOIN));
	REQUIRE(!taskpmu_watch(handle, TASKPMU_SCOPE_ALL, 0));
	before = life_dump(handle);
	child = life_finish(life_incrementer(17));
	after = life_dump(handle);
	REQUIRE(!taskpmu_window(before, after, &window) && rig_balanced(window));
	REQUIRE(rig_task(window, child)->own.count[0] == 17 && !after->nr_untracked);
	taskpmu_free(handle);
}

TEST(each_allocation_of_start)
{
	int nth = 1, refused = 0, error;

	for (bool failed = true; failed; nth++) {
		struct wire *wire = wire_open();

		begin_start(wire);
		failed = send_failing(wire, nth, &error);
		refused += !!error;
		if (!error)
			expect_exact();
		else if (error == ENOMEM)
			ASSERT_EQ(0, life_status()->set_id);
		wire_close(wire);
		ASSERT_EQ(0, life_status()->set_id);
	}
	TH_LOG("%d allocations, %d refusals", nth - 2, refused);
	EXPECT_EQ(0, error);
	EXPECT_LT(50, refused);
}

TEST(each_allocation_of_join_watch_get_and_status)
{
	static const int commands[] = { TASKPMU_CMD_START, TASKPMU_CMD_WATCH, TASKPMU_CMD_GET,
					TASKPMU_CMD_STATUS };

	life_join("r0:k");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		int nth = 1, refused = 0, error;

		for (bool failed = true; failed; nth++) {
			struct wire *wire = wire_open();

			if (commands[i] != TASKPMU_CMD_START)
				ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_START));
			wire_begin(wire, commands[i]);
			if (commands[i] == TASKPMU_CMD_WATCH)
				mnl_attr_put_u32(wire->request, TASKPMU_A_SCOPE,
						 TASKPMU_SCOPE_COMMAND);
			if (commands[i] == TASKPMU_CMD_WATCH || commands[i] == TASKPMU_CMD_GET)
				mnl_attr_put_u32(wire->request, TASKPMU_A_PID, getpid());
			failed = send_failing(wire, nth, &error);
			if (error == ENOMEM) {
				refused++;
				wire->request->nlmsg_seq = ++wire->sequence;
				EXPECT_EQ(0, wire_call(wire));
			}
			wire_close(wire);
		}
		EXPECT_LT(0, refused);
	}
	EXPECT_EQ(1, life_status()->nr_users);
	expect_exact();
}

TEST(each_allocation_of_adding_events)
{
	int nth = 1, refused = 0, error;

	rig_start("r0:k");
	for (bool failed = true; failed; nth++) {
		struct wire *wire = wire_open();

		begin_start(wire);
		wire_put_event(wire, TASKPMU_MODE_USER, PERF_TYPE_RAW, 0);
		wire_put_event(wire, TASKPMU_MODE_USER | TASKPMU_MODE_KERNEL, PERF_TYPE_RAW, 0);
		wire_put_flag(wire, TASKPMU_A_WAIT);
		failed = send_failing(wire, nth, &error);
		refused += error == ENOMEM;
		if (!error || error == ENOMEM)
			EXPECT_EQ(error ? 1 : 4, life_status()->nr_events);
		rig_increment(nth);
		wire_close(wire);
		EXPECT_EQ(nth, life_count(rig_window(), getpid(), 0));
		ASSERT_EQ(1, life_status()->nr_events);
	}
	EXPECT_LT(5, refused);
}

/* A set is split once, so each try needs a new one. */
TEST(each_allocation_of_split)
{
	int nth = 1, refused = 0, error;

	for (bool failed = true; failed; nth++) {
		struct taskpmu *other = life_join("r0:k");
		struct wire *wire = wire_open();

		begin_start(wire);
		wire_put_flag(wire, TASKPMU_A_SPLIT);
		failed = send_failing(wire, nth, &error);
		if (error == ENOMEM) {
			refused++;
			EXPECT_EQ(1, life_status()->nr_users);
			wire->request->nlmsg_seq = ++wire->sequence;
			EXPECT_EQ(0, wire_call(wire));
		}
		expect_exact();
		wire_close(wire);
		taskpmu_free(other);
	}
	EXPECT_LT(3, refused);
}

TEST(each_allocation_of_totals)
{
	struct taskpmu *other = life_join("r0:k");
	int refused = 0, error;
	uint64_t total = 0;

	ASSERT_EQ(0, life_keep("r0:k", 0));
	for (int by = TASKPMU_BY_CGROUP; by <= TASKPMU_BY_PAST_NAME; by++) {
		bool failed = true;

		for (int nth = 1; failed; nth++) {
			struct taskpmu_snapshot *groups;
			struct wire *wire = wire_open();

			ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_START));
			life_finish(life_incrementer(1));
			mnl_attr_put_u32(wire_begin(wire, TASKPMU_CMD_DUMP), TASKPMU_A_BY, by);
			failed = send_failing(wire, nth, &error);
			refused += error == ENOMEM;
			wire_close(wire);

			groups = life_groups(other, by);
			total++;
			EXPECT_EQ(total, rig_sum(groups, TASKPMU_KIND_GROUP, "*", 0).count);
			EXPECT_TRUE(rig_balanced(groups));
			taskpmu_snapshot_free(groups);
		}
	}
	EXPECT_EQ(0, taskpmu_stop(other));
	EXPECT_LT(8, refused);
}

/* Keeping a set that runs takes a dump, and adds to the records of users' tasks. */
TEST(each_allocation_of_a_late_keep)
{
	struct taskpmu *other = life_join("r0:k");
	pid_t users = life_spawn(USER, "sleep", "100000");
	int nth = 1, refused = 0, error;

	kill(users, SIGCONT);
	sleep(1);
	for (bool failed = true; failed; nth++) {
		struct wire *wire = wire_open();

		wire_begin(wire, TASKPMU_CMD_START);
		wire_put_flag(wire, TASKPMU_A_KEEP);
		wire_put_flag(wire, TASKPMU_A_SHARE);
		wire_put_allowed(wire, TASKPMU_MODE_USER, PERF_TYPE_RAW, 0);
		failed = send_failing(wire, nth, &error);
		if (error == ENOMEM) {
			refused++;
			EXPECT_FALSE(life_status()->kept);
			EXPECT_EQ(1, life_status()->nr_users);
		}
		taskpmu_stop(other);
		wire_close(wire);
	}
	EXPECT_LT(10, refused);
	life_kill(users);
	expect_exact();
}

/* A final row is in the failed dump, in the next one, or in DROPPED. */
TEST(each_allocation_of_a_dump)
{
	struct taskpmu *other = life_join("r0:k");
	int nth = 1, error;

	for (bool failed = true; failed; nth++) {
		struct wire *wire = wire_open();
		unsigned int finals;

		ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_START));
		ASSERT_EQ(0, wire_watch(wire, TASKPMU_SCOPE_PROCESS, getpid()));
		life_finish(life_incrementer(1));
		taskpmu_snapshot_free(life_dump(other));

		wire_begin(wire, TASKPMU_CMD_DUMP);
		failed = send_failing(wire, nth, &error);
		finals = error ? 0 : wire->nr_tasks[TASKPMU_STATE_EXITED];
		ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_DUMP)) TH_LOG("allocation %d", nth);
		finals += wire->nr_tasks[TASKPMU_STATE_EXITED];
		EXPECT_EQ(1, finals) TH_LOG("allocation %d gave error %d", nth, error);
		wire_close(wire);
	}
	EXPECT_LT(10, nth);
	expect_exact();
}

/* Fail this share of the allocations that the module makes, in any context. */
static void fail_in_module(int percent)
{
	rig_shell("cd " FAILSLAB "; set -- $(grep '^taskpmu ' /proc/modules);"
		  "text=$(cat /sys/module/taskpmu/sections/.text);"
		  "echo $text >require-start; printf '0x%%x' $((text + $2)) >require-end;"
		  "echo 8 >stacktrace-depth; echo -1 >times; echo %d >probability",
		  percent);
}

TEST(records_and_rows_that_cannot_be_allocated)
{
	const struct taskpmu_snapshot *window;
	uint64_t sums[TASKPMU_KIND_DROPPED + 1] = {};
	static const int percents[] = { 100, 50 };
	pid_t children[CHILDREN];

	rig_start("r0:k");
	for (size_t i = 0; i < ARRAY_SIZE(percents); i++) {
		fail_in_module(percents[i]);
		/* All at once, or they would pass a few spare records around. */
		for (int child = 0; child < CHILDREN; child++)
			children[child] = life_incrementer(1);
		for (int child = 0; child < CHILDREN; child++)
			life_finish(children[child]);
		/* The exits are queued within a second. */
		sleep(2);
		fail_in_module(0);

		window = rig_window();
		EXPECT_TRUE(rig_balanced(window));
		EXPECT_NE(NULL, strstr(window->untracked_cause ?: "", "out of memory"));
		for (size_t kind = 0; kind < ARRAY_SIZE(sums); kind++)
			sums[kind] += rig_sum(window, kind, "*", 0).count;
	}
	EXPECT_LT(0, sums[TASKPMU_KIND_UNTRACKED]);
	EXPECT_LT(0, sums[TASKPMU_KIND_DROPPED]);
	EXPECT_EQ(2 * CHILDREN, sums[TASKPMU_KIND_TASK] + sums[TASKPMU_KIND_UNTRACKED] +
					sums[TASKPMU_KIND_DROPPED]);

	life_finish(life_incrementer(5));
	EXPECT_EQ(5, rig_sum(rig_window(), TASKPMU_KIND_TASK, "*", 0).count);
}

/* Linux itself leaks a cache's name when sysfs_slab_add() fails, so that is spared. */
static void spare_sysfs(void)
{
	rig_shell("cd " FAILSLAB "; set -- $(grep -A 1 ' sysfs_slab_add$' /proc/kallsyms);"
		  "echo 0x$1 >reject-start && echo 0x$4 >reject-end && echo 32 >stacktrace-depth");
}

int main(int argc, char **argv)
{
	int status;

	if (access(FAILSLAB, F_OK))
		errx(1, "this kernel has no fault injection; use --kernel debug");
	rig_shell("modprobe sw_incr; cd " FAILSLAB "; echo 0 >verbose; echo N >ignore-gfp-wait");
	rig_shell("cd " FAILSLAB "../fail_page_alloc; echo 0 >verbose");
	spare_sysfs();
	status = test_harness_run(argc, argv);
	rig_write(FAILSLAB "probability", "0");
	return status;
}
