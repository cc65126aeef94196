// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each sentence under "Permission" in <linux/taskpmu.h>. The test process makes
 * requests as several users, and its children are their tasks.
 *
 * ci: --arch arm64
 * stress: --arch arm64 --kernel rt
 */
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "kselftest_harness.h"

#include "lib/cgroups.h"
#include "lib/instructions.h"
#include "lib/life.h"
#include "lib/wire.h"

#define EVENTS "instructions:u,instructions:k"
#define OWN    "instructions:u"
#define DEVICE "/dev/" TASKPMU_DEVICE_NAME

/* Start a shared set, with the limits as they are. */
#define SHARE()                                                        \
	do {                                                           \
		int error = life_keep(EVENTS, TASKPMU_START_SHARE);    \
                                                                       \
		if (error == -EOPNOTSUPP)                              \
			SKIP(return, "this kernel cannot share sets"); \
		ASSERT_EQ(0, error);                                   \
	} while (0)

static struct wire *open_as(uid_t uid)
{
	life_act_as(uid);
	return wire_open();
}

static struct wire *join_as(uid_t uid)
{
	struct wire *wire = open_as(uid);

	REQUIRE(!wire_bare(wire, TASKPMU_CMD_START));
	return wire;
}

static struct taskpmu *watch_as(uid_t uid, enum taskpmu_scope scope, pid_t pid)
{
	life_act_as(uid);
	return life_watch(OWN, scope, pid);
}

static struct taskpmu_snapshot *dump_as(uid_t uid)
{
	struct taskpmu_snapshot *dump;
	struct taskpmu *handle;

	life_act_as(uid);
	handle = life_join(OWN);
	dump = life_dump(handle);
	taskpmu_free(handle);
	life_act_as(ROOT);
	return dump;
}

static pid_t run_loop(uid_t uid, const char *length)
{
	return life_finish(life_spawn(uid, "loop", length));
}

/* A copy of this program that has been executed, and has stopped. */
static pid_t start_sleeper(uid_t uid, const char *path)
{
	pid_t pid = life_spawn(uid, path, "--stop");

	kill(pid, SIGCONT);
	return life_await_stop(pid);
}

static int self_read(int device, struct taskpmu_self *self)
{
	return ioctl(device, TASKPMU_IOC_READ, self) ? errno : 0;
}

static void set_capabilities(uint64_t effective, uint64_t permitted)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[] = { { effective, permitted },
						 { effective >> 32, permitted >> 32 } };

	REQUIRE(!syscall(SYS_capset, &header, data));
}

static void expect_only_status(struct wire *wire)
{
	static const int secrets[] = { TASKPMU_A_PRIVILEGED, TASKPMU_A_USER, TASKPMU_A_NR_TASKS,
				       TASKPMU_A_NR_EXITED, TASKPMU_A_NR_UNTRACKED };

	REQUIRE(!wire_bare(wire, TASKPMU_CMD_STATUS));
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++)
		REQUIRE(!wire_attr(wire->first, secrets[i]));
	for (int cmd = TASKPMU_CMD_START; cmd <= TASKPMU_CMD_DUMP; cmd++)
		REQUIRE(wire_bare(wire, cmd) == EPERM && *wire->text && !wire->nr_messages);
}

TEST(nothing_is_shared_by_default)
{
	struct taskpmu_self self;
	struct wire *wire;

	life_reset();
	wire = open_as(USER);
	expect_only_status(wire);
	life_act_as(ROOT);
	ASSERT_EQ(0, life_keep(EVENTS, 0));
	life_watch(EVENTS, TASKPMU_SCOPE_ALL, 0);
	life_become(USER);
	expect_only_status(wire);
	EXPECT_EQ(EPERM, self_read(open(DEVICE, O_RDONLY), &self));
}

TEST(privilege_is_perfmon_or_sys_admin)
{
	const uint64_t enough = 1ULL << CAP_PERFMON | 1ULL << CAP_SYS_ADMIN;
	const uint64_t all = (1ULL << (CAP_PERFMON + 1)) - 1;

	life_reset();
	set_capabilities(all & ~enough, all);
	expect_only_status(wire_open());
	set_capabilities(1ULL << CAP_PERFMON, all);
	EXPECT_EQ(0, wire_bare(wire_open(), TASKPMU_CMD_START));
	set_capabilities(1ULL << CAP_SYS_ADMIN, all);
	EXPECT_EQ(0, wire_bare(wire_open(), TASKPMU_CMD_START));
}

TEST(both_the_opener_and_the_sender_need_it)
{
	struct wire *users, *roots;

	life_reset();
	roots = join_as(ROOT);
	users = open_as(USER);
	expect_only_status(roots);
	life_act_as(ROOT);
	expect_only_status(users);
}

TEST(a_socket_serves_only_the_user_that_opened_it)
{
	struct wire *users, *roots;

	life_reset();
	SHARE();
	roots = join_as(ROOT);
	users = join_as(USER);
	expect_only_status(roots);
	life_act_as(OTHER);
	expect_only_status(users);
}

TEST(a_view_is_fixed_by_the_first_start)
{
	const uint64_t all = (1ULL << (CAP_PERFMON + 1)) - 1;
	struct wire *wire;

	life_reset();
	SHARE();
	wire = wire_open();
	set_capabilities(0, all);
	ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_START));
	set_capabilities(all, all);
	ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_START));
	EXPECT_EQ(EPERM, wire_get(wire, 1));
	ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_DUMP));
	EXPECT_EQ(0, wire->nr_rows);
}

TEST(a_user_namespace_gives_no_privilege)
{
	struct wire *wire;
	pid_t others;

	life_reset();
	others = rig_fork();
	if (!others) {
		life_become(USER);
		REQUIRE(!unshare(CLONE_NEWUSER | CLONE_NEWNET));
		rig_write("/proc/self/uid_map", "0 %d 1", USER);
		expect_only_status(wire_open());
		_exit(0);
	}
	rig_reap(others);

	SHARE();
	others = life_spawn(OTHER, "loop", "1000");
	life_become(USER);
	ASSERT_EQ(0, unshare(CLONE_NEWUSER | CLONE_NEWNET));
	rig_write("/proc/self/uid_map", "0 %d 1", USER);
	wire = wire_open();
	ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_START));
	EXPECT_EQ(EPERM, wire_get(wire, 1));
	EXPECT_EQ(EPERM, wire_get(wire, others));
	EXPECT_EQ(EPERM, wire_bare(wire, TASKPMU_CMD_STOP));
}

TEST(the_group_must_be_the_same_too)
{
	pid_t live, exited;
	struct wire *wire;

	life_reset();
	SHARE();
	live = start_sleeper(USER, "./plain");
	exited = run_loop(USER, "1000");
	EXPECT_NE(NULL, life_task(dump_as(USER), exited));

	ASSERT_EQ(0, setegid(OTHER));
	ASSERT_EQ(0, seteuid(USER));
	wire = wire_open();
	ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_START));
	EXPECT_EQ(EPERM, wire_get(wire, live));
	EXPECT_EQ(EPERM, wire_watch(wire, TASKPMU_SCOPE_PROCESS, live));
	ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_DUMP));
	EXPECT_EQ(0, wire->nr_rows);
}

static pid_t stopped_child(void)
{
	pid_t child = rig_fork();

	if (!child)
		_exit(raise(SIGSTOP));
	return life_await_stop(child);
}

static int get_as_we_are(pid_t pid)
{
	struct wire *wire = wire_open();

	REQUIRE(!wire_bare(wire, TASKPMU_CMD_START));
	return wire_get(wire, pid);
}

TEST(a_user_namespace_is_seen_into_but_not_out_of)
{
	pid_t outside, inside, exited;
	struct taskpmu_snapshot *dump;
	struct wire *from_outside;

	life_reset();
	SHARE();
	exited = run_loop(USER, "1000");
	life_become(USER);
	outside = stopped_child();
	from_outside = wire_open();
	ASSERT_EQ(0, wire_bare(from_outside, TASKPMU_CMD_START));
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	inside = stopped_child();

	EXPECT_EQ(0, wire_get(from_outside, inside));
	EXPECT_EQ(0, get_as_we_are(inside));
	EXPECT_EQ(EPERM, get_as_we_are(outside));
	dump = life_dump(life_join(OWN));
	EXPECT_NE(NULL, life_task(dump, inside));
	EXPECT_EQ(NULL, life_task(dump, outside));
	EXPECT_EQ(NULL, life_task(dump, exited));

	/* Inside, the child has capabilities. */
	set_capabilities(0, 0);
	EXPECT_EQ(EPERM, get_as_we_are(inside));
	EXPECT_EQ(0, get_as_we_are(stopped_child()));
}

TEST(a_user_namespace_that_root_made_is_not_the_users)
{
	char path[64];
	pid_t child;

	life_reset();
	SHARE();
	child = rig_fork();
	if (!child) {
		REQUIRE(!unshare(CLONE_NEWUSER));
		raise(SIGSTOP);
		REQUIRE(!setresgid(0, 0, 0) && !setresuid(0, 0, 0));
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(execl("./plain", "./plain", "--stop", NULL));
	}
	life_await_stop(child);
	for (const char *kind = "ug"; *kind; kind++) {
		snprintf(path, sizeof(path), "/proc/%d/%cid_map", child, *kind);
		rig_write(path, "0 %d 1", USER);
	}
	kill(child, SIGCONT);
	life_await_stop(child);
	EXPECT_EQ(EPERM, wire_get(join_as(USER), child));
}

TEST(a_user_cannot_change_the_set)
{
	struct wire *wire;
	uint32_t offset;

	life_reset();
	SHARE();
	wire = join_as(USER);
	EXPECT_EQ(EPERM, wire_bare(wire, TASKPMU_CMD_STOP));
	wire_begin(wire, TASKPMU_CMD_START);
	wire_put_flag(wire, TASKPMU_A_KEEP);
	EXPECT_EQ(EPERM, wire_call(wire));
	for (uint32_t modes = TASKPMU_MODE_KERNEL; modes <= 3; modes++) {
		wire_begin(wire, TASKPMU_CMD_START);
		offset = wire_put_event(wire, modes, PERF_TYPE_HARDWARE,
					PERF_COUNT_HW_INSTRUCTIONS);
		EXPECT_EQ(EPERM, wire_call(wire));
		EXPECT_EQ(offset, wire->offset);
	}
	wire_begin(wire, TASKPMU_CMD_START);
	wire_put_event(wire, TASKPMU_MODE_USER, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	EXPECT_EQ(EBUSY, wire_call(wire));
	EXPECT_EQ(-1, open("/sys/module/taskpmu/parameters/max_tasks", O_WRONLY));
	wire_close(wire);
	EXPECT_TRUE(life_status()->shared);
}

TEST(a_user_gets_only_task_rows_and_user_mode_counts)
{
	struct wire *wire;
	pid_t live;

	life_reset();
	SHARE();
	run_loop(USER, "20000000");
	live = start_sleeper(USER, "./plain");
	dump_as(ROOT);

	wire = join_as(USER);
	for (int flag = 0; flag < 2; flag++) {
		wire_begin(wire, TASKPMU_CMD_DUMP);
		if (flag)
			wire_put_flag(wire, TASKPMU_A_NO_IPI);
		ASSERT_EQ(0, wire_call(wire));
		EXPECT_EQ(2, wire->nr_rows);
		EXPECT_EQ(1, wire->nr_tasks[TASKPMU_STATE_LIVE]);
		EXPECT_EQ(1, wire->nr_tasks[TASKPMU_STATE_EXITED]);
		EXPECT_EQ(1, wire->most_counts);
	}
	ASSERT_EQ(0, wire_get(wire, live));
	EXPECT_EQ(1, wire->most_counts);
	ASSERT_EQ(0, wire_watch(wire, TASKPMU_SCOPE_PROCESS, live));
	ASSERT_EQ(0, wire_bare(wire, TASKPMU_CMD_DUMP));
	EXPECT_EQ(1, wire->nr_rows);
	EXPECT_EQ(1, wire->most_counts);
}

/* A task of @uid that runs 100,000 instructions in /a and 300,000 in /b, and has stopped. */
static pid_t work_in_two_cgroups(uid_t uid)
{
	pid_t pid = life_spawn(uid, "./plain", "--work");

	cgroups_move("/a", pid);
	life_step(pid);
	cgroups_move("/b", pid);
	life_step(pid);
	return pid;
}

TEST(a_user_gets_only_their_own_parts_and_no_totals)
{
	struct taskpmu *users = taskpmu_new();
	struct taskpmu_snapshot *dump;
	pid_t own;

	life_reset();
	SHARE();
	cgroups_mount();
	own = work_in_two_cgroups(USER);
	work_in_two_cgroups(OTHER);
	life_act_as(USER);
	ASSERT_EQ(0, taskpmu_start(users, NULL, 0, NULL, 0, TASKPMU_START_SPLIT));
	EXPECT_EQ(-EPERM, taskpmu_dump_groups(users, TASKPMU_BY_CGROUP, 0, &dump));

	/* Nor the parts before the exec that made the task theirs. */
	dump = life_dump(users);
	ASSERT_EQ(2, dump->nr_rows);
	EXPECT_EQ(0, dump->nr_unsplit);
	for (int i = 0; i < 2; i++) {
		const struct taskpmu_row *row = dump->rows[i];

		EXPECT_EQ(own, row->tid);
		EXPECT_EQ(USER, row->uid);
		EXPECT_STREQ(i ? "/b" : "/a", row->cgroup);
		EXPECT_EQ(0, row->own.gap | row->own.partial);
	}
	/* The first also has the program's start. */
	EXPECT_LT(100000, dump->rows[0]->own.count[0]);
	EXPECT_EQ(300, dump->rows[1]->own.count[0] / 1000);
}

/* Copies of this program, which stop when they run. "secret" first makes itself not dumpable. */
static const struct {
	const char *path, *install;
	uid_t uid;
} hidden[] = {
	{ "./plain", "true", OTHER },
	{ "./plain", "true", ROOT },
	{ "./setuid", "chmod 4755", USER },
	{ "./setuid-other", "chown other $f && chmod 4755", USER },
	{ "./setuid-user", "chown user $f && chmod 4755", OTHER },
	{ "./setgid", "chmod 2755", USER },
	{ "./unreadable", "chmod 711", USER },
	{ "./secret", "true", USER },
	{ "./capable", "true", USER },
};

static void expect_refused(struct wire *wire, pid_t pid)
{
	REQUIRE(wire_get(wire, pid) == EPERM);
	for (int scope = TASKPMU_SCOPE_COMMAND; scope <= TASKPMU_SCOPE_THREAD; scope++)
		REQUIRE(wire_watch(wire, scope, pid) == EPERM);
}

TEST(tasks_that_are_not_the_users_own_are_hidden)
{
	pid_t pids[ARRAY_SIZE(hidden)], own;
	struct taskpmu_snapshot *dump;
	struct taskpmu *watcher;
	struct wire *wire;

	life_reset();
	SHARE();
	watcher = watch_as(USER, TASKPMU_SCOPE_ALL, 0);
	wire = join_as(USER);
	life_act_as(ROOT);
	own = start_sleeper(USER, "./plain");
	for (size_t i = 0; i < ARRAY_SIZE(hidden); i++)
		pids[i] = start_sleeper(hidden[i].uid, hidden[i].path);

	life_act_as(USER);
	expect_refused(wire, 2);
	for (size_t i = 0; i < ARRAY_SIZE(hidden); i++)
		expect_refused(wire, pids[i]);
	EXPECT_EQ(0, wire_get(wire, own));

	for (int exited = 0; exited < 2; exited++) {
		life_act_as(USER);
		dump = life_dump(watcher);
		ASSERT_EQ(1, dump->nr_rows);
		EXPECT_EQ(own, dump->rows[0]->tid);
		dump = dump_as(USER);
		ASSERT_EQ(1, dump->nr_rows);
		EXPECT_EQ(own, dump->rows[0]->tid);

		dump = dump_as(ROOT);
		for (size_t i = 0; i < ARRAY_SIZE(hidden); i++) {
			EXPECT_NE(NULL, life_task(dump, pids[i]));
			if (!exited)
				life_finish(pids[i]);
		}
		dump_as(ROOT);
	}
}

TEST(a_watched_task_that_turns_secret_is_withheld_and_owned_up_to)
{
	life_reset();
	SHARE();
	for (size_t i = 0; i < ARRAY_SIZE(hidden); i++) {
		struct taskpmu_snapshot *dump;
		struct taskpmu *watcher;
		pid_t pid;

		if (hidden[i].uid != USER)
			continue;
		pid = life_spawn(USER, hidden[i].path, "--stop");
		watcher = watch_as(USER, TASKPMU_SCOPE_COMMAND, pid);
		for (int exited = 0; exited < 2; exited++) {
			life_act_as(ROOT);
			kill(pid, SIGCONT);
			if (exited)
				rig_reap(pid);
			else
				life_await_stop(pid);
			dump_as(ROOT);
			life_act_as(USER);
			dump = life_dump(watcher);
			EXPECT_EQ(0, dump->nr_rows) TH_LOG("%s", hidden[i].path);
			EXPECT_EQ(1, dump->nr_withheld) TH_LOG("%s", hidden[i].path);
		}
		taskpmu_free(watcher);
		life_act_as(ROOT);
	}
}

TEST(a_task_is_counted_for_a_user_from_the_exec_that_made_it_theirs)
{
	pid_t pid;

	life_reset();
	SHARE();
	pid = run_loop(USER, "5000");
	EXPECT_EQ(5000, rig_task(dump_as(USER), pid)->own.count[0]);
	EXPECT_LT(5000, rig_task(dump_as(ROOT), pid)->own.count[0]);
}

TEST(the_self_read_has_the_same_limits)
{
	int roots = open(DEVICE, O_RDONLY), users;
	struct taskpmu_self self;
	pid_t child;

	life_reset();
	SHARE();
	life_become(USER);
	users = open(DEVICE, O_RDONLY);
	/* This task was root's, and has not executed anything since. */
	EXPECT_EQ(EPERM, self_read(users, &self));
	child = rig_fork();
	if (!child) {
		memset(&self, 0xff, sizeof(self));
		REQUIRE(!self_read(users, &self));
		REQUIRE(self.nr_counts == 1 && self.count[1] == UINT64_MAX);
		REQUIRE(!self_read(roots, &self) && self.nr_counts == 2);
		prctl(PR_SET_DUMPABLE, 0);
		REQUIRE(self_read(users, &self) == EPERM);
		_exit(0);
	}
	rig_reap(child);
}

TEST(stop_dismisses_the_users)
{
	struct wire *users, *roots;

	life_reset();
	SHARE();
	users = join_as(USER);
	ASSERT_EQ(0, wire_watch(users, TASKPMU_SCOPE_ALL, 0));
	roots = join_as(ROOT);
	ASSERT_EQ(0, wire_bare(roots, TASKPMU_CMD_STOP));
	EXPECT_EQ(1, life_status()->nr_users);
	life_act_as(USER);
	expect_only_status(users);

	life_act_as(ROOT);
	SHARE();
	life_act_as(USER);
	EXPECT_EQ(ENOTCONN, wire_bare(users, TASKPMU_CMD_DUMP));
	EXPECT_EQ(0, wire_bare(users, TASKPMU_CMD_START));
}

/* How many more sockets @uid can make users of the set. They stay open. */
static int fill_seats(uid_t uid)
{
	int seats = 0, error;

	while (!(error = wire_bare(open_as(uid), TASKPMU_CMD_START)))
		seats++;
	REQUIRE(error == EUSERS);
	return seats;
}

TEST(users_cannot_take_every_seat)
{
	struct taskpmu *handle = taskpmu_new();
	struct wire *first;

	life_reset();
	SHARE();
	first = join_as(USER);
	EXPECT_EQ(7, fill_seats(USER));
	EXPECT_EQ(-EUSERS, rig_try(handle, OWN));
	EXPECT_NE(NULL, strstr(taskpmu_error(handle), "this user ID has its quota of 8"));
	for (int i = 1; i < 6; i++)
		EXPECT_EQ(8, fill_seats(USER + i));
	EXPECT_EQ(0, fill_seats(USER + 6));
	EXPECT_EQ(16, fill_seats(ROOT));
	wire_close(first);
	EXPECT_EQ(1, fill_seats(USER + 6));
}

/* A process of @uid with @count live children, or as many that have exited. */
static pid_t flood(uid_t uid, int count, bool live)
{
	pid_t parent = rig_fork(), child;

	if (parent)
		return life_await_stop(parent);
	closefrom(STDERR_FILENO + 1);
	life_become(uid);
	while (count--) {
		child = rig_fork();
		if (!child)
			_exit(live ? pause() : 0);
		if (!live)
			rig_reap(child);
	}
	raise(SIGSTOP);
	_exit(0);
}

/* Whether a task that is forked with these credentials gets a record: 0, or the error. */
static int record_of_child(uid_t uid, uint64_t capabilities)
{
	pid_t *child = life_shared(sizeof(*child)), parent = rig_fork();
	struct taskpmu_row *row;
	int error;

	if (!parent) {
		prctl(PR_SET_KEEPCAPS, 1);
		life_become(uid);
		set_capabilities(capabilities, capabilities);
		*child = stopped_child();
		raise(SIGSTOP);
		life_finish(*child);
		_exit(0);
	}
	life_await_stop(parent);
	error = taskpmu_get(life_join(EVENTS), *child, &row);
	life_finish(parent);
	return error;
}

TEST(a_user_cannot_take_the_records_of_others)
{
	struct taskpmu_snapshot *dump;
	struct taskpmu *handle;
	pid_t earlier, roots;
	unsigned int limit;

	life_reset();
	handle = life_join(EVENTS);
	limit = 2 * life_status()->nr_tasks + 40;
	taskpmu_free(handle);
	life_limit("max_tasks", limit);
	SHARE();
	earlier = start_sleeper(OTHER, "./plain");
	/* A user of its own, since these may still be dying during the next test. */
	flood(OTHER + 1, limit / 2 + 40, true);
	EXPECT_LT(0, life_status()->nr_untracked);
	EXPECT_GT(limit, life_status()->nr_tasks);
	EXPECT_NE(NULL, strstr(life_status()->untracked_cause ?: "", "quota"));

	EXPECT_EQ(-ENOBUFS, record_of_child(OTHER + 1, 0));
	EXPECT_EQ(0, record_of_child(USER, 0));
	EXPECT_EQ(0, record_of_child(OTHER + 1, 1ULL << CAP_PERFMON));

	roots = run_loop(ROOT, "1000");
	dump = dump_as(ROOT);
	EXPECT_NE(NULL, life_task(dump, roots));
	EXPECT_TRUE(rig_balanced(dump));
	EXPECT_NE(NULL, life_task(dump_as(OTHER), earlier));
}

TEST(a_user_cannot_push_out_the_exited_tasks_of_others)
{
	struct taskpmu *greedy, *watcher;
	struct taskpmu_snapshot *dump;
	pid_t earlier, later, roots;

	life_reset();
	life_limit("max_exited", 64);
	SHARE();
	greedy = watch_as(USER, TASKPMU_SCOPE_ALL, 0);
	watcher = watch_as(OTHER, TASKPMU_SCOPE_ALL, 0);
	life_act_as(ROOT);
	earlier = run_loop(OTHER, "1000");
	flood(USER, 100, false);
	later = run_loop(OTHER, "2000");
	roots = run_loop(ROOT, "3000");

	EXPECT_NE(NULL, life_task(dump_as(ROOT), roots));
	dump = dump_as(OTHER);
	EXPECT_EQ(2, dump->nr_rows);
	EXPECT_EQ(1000, life_count(dump, earlier, 0));
	EXPECT_EQ(2000, life_count(dump, later, 0));

	/* One user may have what the others leave. */
	dump = dump_as(USER);
	EXPECT_EQ(64, life_status()->nr_exited);
	EXPECT_LT(48, rig_sum(dump, TASKPMU_KIND_TASK, "*", 0).rows);
	/* What was dropped is no user's to see, but they are told. */
	ASSERT_NE(NULL, life_kind(dump, TASKPMU_KIND_DROPPED));
	EXPECT_EQ(TASKPMU_NONE, life_kind(dump, TASKPMU_KIND_DROPPED)->id);
	EXPECT_EQ(0, life_kind(dump, TASKPMU_KIND_DROPPED)->own.count[0]);

	life_act_as(OTHER);
	dump = life_dump(watcher);
	EXPECT_EQ(2, dump->nr_rows);
	EXPECT_EQ(2000, rig_task(dump, later)->own.count[0]);

	/* A user's own queue is an eighth of the limit. */
	life_act_as(USER);
	dump = life_dump(greedy);
	EXPECT_EQ(8, rig_sum(dump, TASKPMU_KIND_TASK, "*", 0).rows);
	EXPECT_EQ(92, life_kind(dump, TASKPMU_KIND_DROPPED)->id);
}

/* A dump is held in the kernel until it is read, so a socket may have only one. */
TEST(a_user_cannot_pile_up_dumps)
{
	struct wire *wire;
	long before;

	life_reset();
	SHARE();
	flood(USER, 100, false);
	wire = join_as(USER);
	before = life_figure("/proc/meminfo", "SUnreclaim:");
	for (int i = 0; i < 500; i++) {
		wire_begin(wire, TASKPMU_CMD_DUMP);
		wire_send(wire);
	}
	/* 500 dumps would take 25 MB. The margin is for KASAN's quarantine. */
	EXPECT_GT(before + 8000, life_figure("/proc/meminfo", "SUnreclaim:"));
}

static void install_programs(void)
{
	/* A file capability of revision 2: CAP_NET_RAW is permitted, but not effective. */
	const struct vfs_cap_data capability = { VFS_CAP_REVISION_2, { { 1 << CAP_NET_RAW } } };

	for (size_t i = 0; i < ARRAY_SIZE(hidden); i++)
		rig_shell("f=%s; cp /proc/%d/exe $f && %s $f", hidden[i].path, getpid(),
			  hidden[i].install);
	if (setxattr("capable", "security.capability", &capability, sizeof(capability), 0))
		err(1, "setxattr");
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "--stop")) {
		if (!strcmp(argv[0], "./secret"))
			prctl(PR_SET_DUMPABLE, 0);
		return raise(SIGSTOP);
	}
	if (argc == 2 && !strcmp(argv[1], "--work")) {
		INSTRUCTIONS(100000);
		kill(getpid(), SIGSTOP);
		INSTRUCTIONS(300000);
		return kill(getpid(), SIGSTOP);
	}
	install_programs();
	return test_harness_run(argc, argv);
}
