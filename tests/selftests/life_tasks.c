// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task keeps one row, with its own counts, whatever happens to its IDs and name.
 *
 * ci: --arch arm64 --smp 4
 * stress: --arch x86 --pmu skylake
 * stress: --arch arm64 --kernel rt
 */
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"

#include "lib/life.h"

#define REUSES	   50
#define NAMESPACES 6

/* This program, run again, adds the amount in its argument. */
static void exec_increment(const char *amount)
{
	execl("/proc/self/exe", "exe", "--add", amount, NULL);
	_exit(1);
}

static void *exec_from_thread(void *unused)
{
	rig_increment(200);
	raise(SIGSTOP);
	exec_increment("30");
	return NULL;
}

static pid_t start_exec_from_thread(void)
{
	pid_t child = rig_fork();
	pthread_t thread;

	if (child)
		return life_await_stop(child);
	rig_increment(1000);
	pthread_create(&thread, NULL, exec_from_thread, NULL);
	for (;;)
		pause();
}

TEST(exec_by_a_thread_that_is_not_the_leader)
{
	struct taskpmu *handle = life_join(LIFE_EVENTS);
	pid_t child = start_exec_from_thread();
	const struct taskpmu_row *leader, *thread;
	struct taskpmu_snapshot *dump;

	ASSERT_EQ(0, taskpmu_watch(handle, TASKPMU_SCOPE_PROCESS, child));
	life_finish(child);
	dump = life_dump(handle);
	ASSERT_EQ(2, rig_sum(dump, TASKPMU_KIND_TASK, "*", 0).rows);
	leader = dump->rows[0];
	thread = dump->rows[1];
	EXPECT_EQ(1000, leader->own.count[0]);
	EXPECT_STREQ("life_tasks", leader->name);
	EXPECT_EQ(230, thread->own.count[0]);
	EXPECT_STREQ("exe", thread->name);
	EXPECT_EQ(leader->id, thread->parent);
	EXPECT_EQ(child, leader->tid);
	EXPECT_EQ(child, thread->tid);
	EXPECT_EQ(TASKPMU_STATE_EXITED, leader->state);
	EXPECT_EQ(TASKPMU_STATE_EXITED, thread->state);
}

static int vfork_child(void *amount)
{
	rig_increment(40);
	if (amount)
		exec_increment(amount);
	return 0;
}

static pid_t run_vfork(char *amount)
{
	static char stack[65536] __attribute__((aligned(16)));
	pid_t child = clone(vfork_child, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD,
			    amount);

	rig_reap(child);
	return child;
}

TEST(vfork_children_count_apart_from_their_parent)
{
	const struct taskpmu_snapshot *window;
	pid_t execs, exits;

	rig_start(LIFE_EVENTS);
	rig_increment(500);
	execs = run_vfork((char[]){ "2" });
	exits = run_vfork(NULL);
	rig_increment(7);

	window = rig_window();
	EXPECT_EQ(507, rig_task(window, getpid())->own.count[0]);
	EXPECT_EQ(42, rig_task(window, execs)->own.count[0]);
	EXPECT_EQ(40, rig_task(window, exits)->own.count[0]);
	EXPECT_EQ(getpid(), rig_task(window, exits)->ppid);
	EXPECT_TRUE(rig_balanced(window));
}

static pid_t run_increment(uint64_t amount)
{
	pid_t child = rig_fork();

	if (!child) {
		rig_increment(amount);
		_exit(0);
	}
	rig_reap(child);
	return child;
}

/* A kernel thread may take the number first, and keep it. */
static bool reuse(pid_t pid, uint64_t amount)
{
	rig_write("/proc/sys/kernel/ns_last_pid", "%d", pid - 1);
	return run_increment(amount) == pid;
}

TEST(a_reused_pid_is_a_new_row)
{
	const struct taskpmu_snapshot *window;
	uint64_t nr_rows = 0, nr_uses = 1;
	pid_t pid;

	rig_start(LIFE_EVENTS);
	pid = run_increment(1);
	for (int i = 0; i < REUSES; i++)
		nr_uses += reuse(pid, nr_uses + 1);
	ASSERT_LT(1, nr_uses);

	window = rig_window();
	rig_for_each_row(row, window) {
		if (row->tid == pid && !(row->flags & TASKPMU_ROW_KTHREAD))
			EXPECT_EQ(++nr_rows, row->own.count[0]);
	}
	EXPECT_EQ(nr_uses, nr_rows);
}

TEST(a_watch_does_not_pass_to_the_next_owner_of_a_pid)
{
	pid_t pid = life_spawn(ROOT, "loop", "1000");
	struct taskpmu *handle = life_watch(LIFE_EVENTS, TASKPMU_SCOPE_PROCESS, pid);
	struct rig_sum sum;

	life_finish(pid);
	if (!reuse(pid, 99))
		SKIP(return, "a kernel thread took the pid");
	sum = rig_sum(life_dump(handle), TASKPMU_KIND_TASK, "*", 0);
	EXPECT_EQ(1, sum.rows);
	EXPECT_EQ(0, sum.count);
}

TEST(a_renamed_task_keeps_its_row)
{
	static const char *const names[] = { "first", "", "a,\"b\"\n\033[0m\xff",
					     "exactly15letter" };
	struct taskpmu *handle = life_join(LIFE_EVENTS);
	const struct taskpmu_row *row;
	uint64_t id = 0;
	pid_t child = rig_fork();

	for (size_t i = 0; !child && i < ARRAY_SIZE(names); i++) {
		prctl(PR_SET_NAME, names[i]);
		rig_increment(10);
		raise(SIGSTOP);
	}
	if (!child) {
		prctl(PR_SET_NAME, "last");
		_exit(0);
	}

	ASSERT_EQ(0, taskpmu_watch(handle, TASKPMU_SCOPE_THREAD, child));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		life_await_stop(child);
		row = rig_task(life_dump(handle), child);
		id = id ?: row->id;
		EXPECT_EQ(id, row->id);
		EXPECT_STREQ(names[i], row->name);
		EXPECT_EQ(10 * (i + 1), row->own.count[0]);
		kill(child, SIGCONT);
	}
	rig_reap(child);
	row = rig_task(life_dump(handle), child);
	EXPECT_EQ(id, row->id);
	EXPECT_STREQ("last", row->name);
}

static pid_t make_zombie(uint64_t amount)
{
	pid_t child = rig_fork();
	siginfo_t info;

	if (!child) {
		rig_increment(amount);
		_exit(0);
	}
	REQUIRE(!waitid(P_PID, child, &info, WEXITED | WNOWAIT));
	return child;
}

TEST(a_zombie_has_its_final_row_before_it_is_reaped)
{
	struct taskpmu *handle = life_watch(LIFE_EVENTS, TASKPMU_SCOPE_ALL, 0);
	pid_t zombie = make_zombie(321);
	const struct taskpmu_row *row = rig_task(life_dump(handle), zombie);
	struct taskpmu_row *none;

	EXPECT_EQ(TASKPMU_STATE_EXITED, row->state);
	EXPECT_EQ(321, row->own.count[0]);
	EXPECT_EQ(-ESRCH, taskpmu_get(handle, zombie, &none));
	EXPECT_EQ(-ESRCH, taskpmu_watch(life_join(LIFE_EVENTS), TASKPMU_SCOPE_PROCESS, zombie));
	rig_reap(zombie);
	EXPECT_EQ(NULL, life_task(life_dump(handle), zombie));
}

TEST(a_zombie_from_before_the_set_is_never_live)
{
	pid_t zombie = make_zombie(5);
	struct taskpmu *handle = life_watch(LIFE_EVENTS, TASKPMU_SCOPE_ALL, 0);
	const struct taskpmu_row *row = life_task(life_dump(handle), zombie);

	/* It has a final row if it was still on its way out. */
	EXPECT_TRUE(!row || (row->state == TASKPMU_STATE_EXITED && !row->own.count[0]));
	EXPECT_EQ(NULL, life_task(life_dump(handle), zombie));
}

static void *outlive_leader(void *leader)
{
	pthread_join(*(pthread_t *)leader, NULL);
	raise(SIGSTOP);
	rig_increment(77);
	_exit(0);
}

TEST(a_process_whose_leader_is_a_zombie)
{
	struct taskpmu *handle = life_join(LIFE_EVENTS);
	static pthread_t leader, thread;
	pid_t child = rig_fork();

	if (!child) {
		leader = pthread_self();
		pthread_create(&thread, NULL, outlive_leader, &leader);
		pthread_exit(NULL);
	}
	ASSERT_EQ(0, taskpmu_watch(handle, TASKPMU_SCOPE_PROCESS, life_await_stop(child)));
	life_finish(child);
	EXPECT_EQ(77, rig_sum(life_dump(handle), TASKPMU_KIND_TASK, "*", 0).count);
}

static void read_as_init(pid_t outsider)
{
	struct taskpmu *handle = life_watch(LIFE_EVENTS, TASKPMU_SCOPE_ALL, 0);
	struct taskpmu_snapshot *dump;
	unsigned int with_ids = 0;
	struct taskpmu_row *self;

	rig_increment(11);
	REQUIRE(run_increment(22) == 2);
	REQUIRE(!taskpmu_get(handle, 1, &self));
	REQUIRE(self->own.count[0] == 11 && self->pid == 1 && self->ppid == -1);
	REQUIRE(taskpmu_get(handle, outsider, &self) == -ESRCH);

	dump = life_dump(handle);
	REQUIRE(rig_task(dump, 2)->own.count[0] == 22 && rig_task(dump, 2)->ppid == 1);
	rig_for_each_row(row, dump)
		with_ids += row->pid != -1 || row->tid != -1;
	REQUIRE(with_ids == 2);
	REQUIRE(rig_sum(dump, TASKPMU_KIND_TASK, "kthreadd", 0).rows == 1);
	_exit(0);
}

TEST(a_reader_in_a_pid_and_a_network_namespace)
{
	const struct taskpmu_snapshot *window;
	pid_t outsider = getpid(), init;

	rig_start(LIFE_EVENTS);
	ASSERT_EQ(0, unshare(CLONE_NEWPID | CLONE_NEWNET));
	init = rig_fork();
	if (!init)
		read_as_init(outsider);
	rig_reap(init);

	/* Outside, the same tasks have their outer IDs, though the namespace is gone. */
	window = rig_window();
	EXPECT_EQ(11, rig_task(window, init)->own.count[0]);
	EXPECT_EQ(outsider, rig_task(window, init)->ppid);
	EXPECT_EQ(33, rig_sum(window, TASKPMU_KIND_TASK, "life_tasks", 0).count);
	EXPECT_EQ(1, life_status()->nr_users);
}

/* The first process of a new pid namespace runs a child, and reads the kept set. */
static void read_kept_as_init(uint64_t amount)
{
	struct taskpmu_snapshot *dump;
	unsigned int with_ids = 0;

	REQUIRE(run_increment(amount) == 2);
	dump = life_dump(life_join(LIFE_EVENTS));
	rig_for_each_row(row, dump)
		with_ids += row->tid != -1;
	REQUIRE(with_ids == 2);
	REQUIRE(rig_task(dump, 2)->own.count[0] == amount && rig_task(dump, 2)->ppid == 1);
	_exit(0);
}

/* A later namespace may well get the address of an earlier one. */
TEST(kept_tasks_have_ids_only_in_their_own_namespace)
{
	struct taskpmu *handle = life_join(LIFE_EVENTS);
	unsigned int with_ids = 0;
	struct taskpmu_snapshot *dump;

	ASSERT_EQ(0, life_keep(LIFE_EVENTS, 0));
	for (int i = 1; i <= NAMESPACES; i++) {
		pid_t init = syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);

		if (!init)
			read_kept_as_init(i);
		rig_reap(init);
		dump = life_dump(handle);
		/* The namespace is freed after some grace periods. */
		usleep(100000);
	}
	rig_for_each_row(row, dump)
		with_ids += row->state == TASKPMU_STATE_EXITED && row->own.count[0] && row->tid > 2;
	EXPECT_EQ(NAMESPACES, with_ids);
	EXPECT_EQ(0, taskpmu_stop(handle));
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "--add")) {
		rig_increment(atol(argv[2]));
		return 0;
	}
	rig_shell("modprobe sw_incr");
	return test_harness_run(argc, argv);
}
