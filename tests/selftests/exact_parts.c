// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task that changes its cgroup, user or name is split exactly there.
 *
 * ci: --arch arm64 --smp 4
 * stress: --arch x86 --pmu skylake --smp 4 --kernel all
 * stress: --arch arm64 --smp 4 --kernel rt
 */
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"

#include "lib/alias.h"
#include "lib/cgroups.h"

#define THREADS 3
#define CROWD	150

FIXTURE(parts)
{
	struct taskpmu *handle;
};

FIXTURE_SETUP(parts)
{
	cgroups_mount();
	rig_pin(0);
	self->handle = alias_join(ALIAS(0), ON_ALL, TASKPMU_START_SPLIT);
	ASSERT_EQ(0, taskpmu_watch(self->handle, TASKPMU_SCOPE_ALL, 0));
}

FIXTURE_TEARDOWN(parts)
{
}

static const char *parts_of(struct taskpmu *handle, pid_t tid)
{
	struct taskpmu_snapshot *dump = life_dump(handle);

	REQUIRE(!dump->nr_unsplit);
	return cgroups_parts(dump, tid);
}

TEST_F(parts, a_task_that_moves_itself)
{
	struct taskpmu *whole = life_watch("r0:k", TASKPMU_SCOPE_ALL, 0);
	pid_t child = rig_fork();

	if (!child) {
		rig_increment(1);
		cgroups_move("/a", 0);
		rig_increment(20);
		cgroups_move("/a", 0);
		rig_increment(2);
		cgroups_move("/a/b", 0);
		rig_increment(300);
		cgroups_move("/a", 0);
		rig_increment(4000);
		_exit(0);
	}
	rig_reap(child);
	/* Before the module has named them. */
	cgroups_remove("/a/b");
	cgroups_remove("/a");
	EXPECT_STREQ("/=1 /a=22 /a/b=300 /a=4000", parts_of(self->handle, child));
	EXPECT_EQ(4323, life_count(life_dump(whole), child, 0));
}

TEST_F(parts, a_sleeping_task_in_consecutive_windows)
{
	struct taskpmu_snapshot *last = life_dump(self->handle), *window;
	pid_t child = rig_fork();

	if (!child) {
		for (int amount = 1; amount <= 100; amount *= 10) {
			rig_increment(amount);
			raise(SIGSTOP);
		}
		rig_increment(1000);
		_exit(0);
	}
	life_await_stop(child);
	cgroups_move("/a", child);
	life_step(child);
	window = life_window(self->handle, &last);
	EXPECT_STREQ("/=1 /a=10", cgroups_parts(window, child));
	EXPECT_TRUE(rig_balanced(window));

	life_step(child);
	cgroups_move("/b", child);
	life_finish(child);
	window = life_window(self->handle, &last);
	EXPECT_STREQ("/a=100 /b=1000", cgroups_parts(window, child));
	EXPECT_TRUE(rig_balanced(window));
}

struct relay {
	atomic_int done, allowed;
};

/* It never leaves its CPU, so no switch brings its record up to date. */
static void add_and_spin(struct relay *relay, uint64_t amount, int step)
{
	rig_increment(amount);
	relay->done++;
	while (relay->allowed < step)
		;
}

static void await(const struct relay *relay, int done)
{
	while (relay->done < done)
		usleep(1000);
}

TEST_F(parts, a_task_that_runs_on_another_cpu)
{
	struct relay *relay = life_shared(sizeof(*relay));
	pid_t child = rig_fork();

	if (!child) {
		rig_pin(1);
		for (int step = 1; step <= 5; step++)
			add_and_spin(relay, step, step);
		_exit(0);
	}
	for (int step = 1; step <= 5; step++) {
		await(relay, step);
		cgroups_move(step % 2 ? "/a" : "/b", child);
		relay->allowed = step;
	}
	rig_reap(child);
	EXPECT_STREQ("/=1 /a=2 /b=3 /a=4 /b=5 /a=0", parts_of(self->handle, child));
}

static struct relay threads_relay;
static pid_t tids[THREADS];

/* Two of them share a CPU, so at the move one runs and one waits to. */
static void *thread_main(void *argument)
{
	long index = (long)argument;

	tids[index] = gettid();
	rig_pin(1 + index % 2);
	add_and_spin(&threads_relay, 1 + index, 1);
	add_and_spin(&threads_relay, 10 * (1 + index), 2);
	rig_increment(100 * (1 + index));
	return NULL;
}

TEST_F(parts, a_whole_process_and_then_one_thread)
{
	struct taskpmu_snapshot *dump;
	pthread_t threads[THREADS];

	for (long i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, thread_main, (void *)i));
	await(&threads_relay, THREADS);
	cgroups_move("/a", 0);
	threads_relay.allowed = 1;
	await(&threads_relay, 2 * THREADS);
	cgroups_make("/a/t");
	rig_write(CGROUPS "/a/t/cgroup.type", "threaded");
	rig_write(CGROUPS "/a/t/cgroup.threads", "%d", tids[1]);
	threads_relay.allowed = 2;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	dump = life_dump(self->handle);
	EXPECT_STREQ("/=1 /a=110", cgroups_parts(dump, tids[0]));
	EXPECT_STREQ("/=2 /a=20 /a/t=200", cgroups_parts(dump, tids[1]));
	EXPECT_STREQ("/=3 /a=330", cgroups_parts(dump, tids[2]));
	EXPECT_STREQ("/=0 /a=0", cgroups_parts(dump, getpid()));
}

TEST_F(parts, a_thread_that_is_renamed_while_it_runs_on_another_cpu)
{
	struct taskpmu *kept = alias_join(ALIAS(0), ON_ALL, TASKPMU_START_KEEP);
	pthread_t thread;

	ASSERT_EQ(0, pthread_setname_np(pthread_self(), "first"));
	ASSERT_EQ(0, pthread_create(&thread, NULL, thread_main, (void *)0));
	for (int step = 1; step <= 2; step++) {
		await(&threads_relay, step);
		ASSERT_EQ(0, pthread_setname_np(thread, step == 1 ? "second" : "third"));
		threads_relay.allowed = step;
	}
	pthread_join(thread, NULL);
	EXPECT_STREQ("first=1 second=10 third=100",
		     cgroups_totals(life_groups(kept, TASKPMU_BY_PAST_NAME)));
	EXPECT_EQ(0, taskpmu_stop(kept));
}

static void *crowd_main(void *barrier)
{
	rig_increment(1);
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	rig_increment(2);
	return NULL;
}

/* They all move under one lock, and need more records than the module has to spare. */
TEST_F(parts, a_process_with_many_threads)
{
	struct taskpmu *kept = alias_join(ALIAS(0), ON_ALL, TASKPMU_START_KEEP);
	struct taskpmu_snapshot *groups;
	pthread_barrier_t barrier;
	pthread_t threads[CROWD];

	pthread_barrier_init(&barrier, NULL, CROWD + 1);
	for (int i = 0; i < CROWD; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, crowd_main, &barrier));
	pthread_barrier_wait(&barrier);
	cgroups_move("/a", 0);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < CROWD; i++)
		pthread_join(threads[i], NULL);

	groups = life_groups(kept, TASKPMU_BY_CGROUP);
	EXPECT_STREQ("/=150 /a=300", cgroups_totals(groups));
	EXPECT_EQ(0, groups->nr_unsplit);
	EXPECT_EQ(0, taskpmu_stop(kept));
}

TEST_F(parts, a_new_real_user_id_without_an_exec)
{
	pid_t child = rig_fork();

	if (!child) {
		rig_increment(1);
		life_act_as(OTHER);
		rig_increment(2);
		life_act_as(ROOT);
		REQUIRE(!setresuid(USER, ROOT, ROOT));
		rig_increment(40);
		cgroups_move("/a", 0);
		rig_increment(500);
		life_become(OTHER);
		rig_increment(6000);
		_exit(0);
	}
	rig_reap(child);
	EXPECT_STREQ("/=3 /:1000=40 /a:1000=500 /a:1001=6000", parts_of(self->handle, child));
}

/* Its maker pays for all that a user namespace has. */
TEST_F(parts, a_new_payer_with_the_same_user_id)
{
	pid_t child = rig_fork();

	if (!child) {
		rig_increment(300);
		REQUIRE(!setresuid(USER, ROOT, ROOT));
		rig_increment(1);
		REQUIRE(!unshare(CLONE_NEWUSER));
		rig_increment(20);
		_exit(0);
	}
	rig_reap(child);
	EXPECT_STREQ("/=300 /:1000=1 /:1000=20", parts_of(self->handle, child));
}

TEST_F(parts, a_task_that_is_born_in_another_cgroup)
{
	struct clone_args args = { .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD };
	pid_t child;

	cgroups_make("/a");
	args.cgroup = open(CGROUPS "/a", O_RDONLY);
	child = syscall(SYS_clone3, &args, sizeof(args));
	if (!child) {
		rig_increment(5);
		_exit(0);
	}
	ASSERT_LT(0, child);
	rig_reap(child);
	cgroups_remove("/a");
	EXPECT_STREQ("/a=5", parts_of(self->handle, child));
}

TEST_F(parts, a_path_that_is_too_long_says_so)
{
	char path[2 * TASKPMU_PATH_SIZE] = "", *end = path;
	const struct taskpmu_row *row;
	pid_t child;

	for (int level = 0; level < 6; level++) {
		end += sprintf(end, "/%0199d", level);
		cgroups_make(path);
	}
	cgroups_move(path, 0);
	child = life_finish(life_incrementer(5));
	row = rig_task(life_dump(self->handle), child);
	strcpy(path + 1000, "/...");
	EXPECT_STREQ(path, row->cgroup);
	EXPECT_EQ(5, row->own.count[0]);
}

TEST_F(parts, a_cgroup_namespace_sees_only_its_subtree)
{
	static const char *const paths[] = { "/a", "/a/x", "/ab" };
	pid_t child = rig_fork();
	struct taskpmu *inside, *kept;

	if (!child) {
		raise(SIGSTOP);
		for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
			cgroups_move(paths[i], 0);
			rig_increment(1 + i);
		}
		_exit(0);
	}
	life_await_stop(child);
	cgroups_move("/a", 0);
	ASSERT_EQ(0, unshare(CLONE_NEWCGROUP));
	kept = alias_join(ALIAS(0), ON_ALL, TASKPMU_START_KEEP);
	inside = alias_join(ALIAS(0), ON_ALL, TASKPMU_START_SPLIT);
	ASSERT_EQ(0, taskpmu_watch(inside, TASKPMU_SCOPE_ALL, 0));
	life_finish(child);

	EXPECT_STREQ("unknown=0 /=1 /x=2 unknown=3", parts_of(inside, child));
	EXPECT_STREQ("/=1 /x=2", cgroups_totals(life_groups(kept, TASKPMU_BY_CGROUP)));
	EXPECT_STREQ("/=0 /a=1 /a/x=2 /ab=3", parts_of(self->handle, child));
	EXPECT_EQ(0, taskpmu_stop(kept));
}

int main(int argc, char **argv)
{
	rig_shell("modprobe sw_incr && chmod 222 /proc/sw_incr");
	/* One set for all tests, since a set is slow to start. */
	alias_join(ALIAS(0), ON_ALL, 0);
	return test_harness_run(argc, argv);
}
