// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every kind of task has a row that holds what it caused, wherever it ran.
 *
 * ci: --arch arm64 --smp 4
 * ci: --arch x86 --pmu zen4 --smp 4
 * stress: --arch arm64 --smp 4 --kernel rt
 */
#include <dirent.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"

#include "lib/rig.h"

#define TASKS 8
#define MOVES 40

static void *shared(size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static uint64_t get(struct taskpmu *handle, pid_t tid)
{
	struct taskpmu_row *row;
	uint64_t count;

	if (taskpmu_get(handle, tid, &row))
		return TASKPMU_NONE;
	count = row->own.gap & 1 ? TASKPMU_NONE : row->own.count[0];
	taskpmu_row_free(row);
	return count;
}

TEST(tasks_that_move_themselves)
{
	const struct taskpmu_snapshot *window;
	uint64_t on_cpu[CPU_SETSIZE] = {};
	int cpus = rig_nr_cpus();
	pid_t children[TASKS];

	rig_start(RIG_EVENTS);
	for (int i = 0; i < TASKS; i++) {
		children[i] = rig_fork();
		for (int move = 0; move < MOVES; move++) {
			on_cpu[(i + move) % cpus] += 100 * i + move;
			if (children[i])
				continue;
			rig_pin((i + move) % cpus);
			rig_increment(100 * i + move);
		}
		if (!children[i])
			_exit(0);
	}
	for (int i = 0; i < TASKS; i++)
		rig_reap(children[i]);

	window = rig_window();
	for (int i = 0; i < TASKS; i++) {
		const struct taskpmu_row *row = rig_task(window, children[i]);

		EXPECT_EQ(100 * i * MOVES + MOVES * (MOVES - 1) / 2, row->own.count[0]);
		EXPECT_LE(MOVES, row->own.calls);
	}
	rig_for_each_row(row, window) {
		if (row->kind == TASKPMU_KIND_CPU_TASKS)
			EXPECT_EQ(on_cpu[row->cpu], row->own.count[0]);
	}
	EXPECT_TRUE(rig_balanced(window));
	EXPECT_TRUE(rig_gapless(window, 0));
}

struct writer {
	atomic_ulong begun, done;
	atomic_bool stop;
};

static pid_t start_writer(struct writer *writer, int cpu, unsigned int amount)
{
	pid_t child = rig_fork();

	if (child)
		return child;
	rig_pin(cpu);
	do {
		writer->begun += amount;
		rig_increment(amount);
		writer->done += amount;
	} while (!writer->stop);
	_exit(0);
}

TEST(tasks_that_are_moved_as_they_write)
{
	struct writer *writers = shared(TASKS * sizeof(*writers));
	const struct taskpmu_snapshot *window;
	pid_t children[TASKS];
	cpu_set_t cpus;

	rig_start(RIG_EVENTS);
	for (int i = 0; i < TASKS; i++)
		children[i] = start_writer(&writers[i], i % rig_nr_cpus(), 1000 + i);
	for (int move = 0; move < TASKS * MOVES / 4; move++) {
		CPU_ZERO(&cpus);
		CPU_SET((move + move / TASKS) % rig_nr_cpus(), &cpus);
		ASSERT_EQ(0, sched_setaffinity(children[move % TASKS], sizeof(cpus), &cpus));
	}
	for (int i = 0; i < TASKS; i++)
		writers[i].stop = true;
	for (int i = 0; i < TASKS; i++)
		rig_reap(children[i]);

	window = rig_window();
	for (int i = 0; i < TASKS; i++)
		EXPECT_EQ((uint64_t)writers[i].done, rig_task(window, children[i])->own.count[0]);
	EXPECT_TRUE(rig_balanced(window));
	EXPECT_TRUE(rig_gapless(window, 0));
}

TEST(get_follows_a_writer_on_another_cpu)
{
	struct taskpmu *handle = rig_start(RIG_EVENTS);
	struct writer *writer = shared(sizeof(*writer));
	pid_t child = start_writer(writer, 1, 77);

	rig_pin(0);
	for (int i = 0; i < 200 || !writer->done; i++) {
		uint64_t least = writer->done, count = get(handle, child), most = writer->begun;

		ASSERT_LE(least, count);
		ASSERT_GE(most, count);
	}
	writer->stop = true;
	rig_reap(child);
}

TEST(get_is_exact_for_a_task_that_never_leaves_its_cpu)
{
	struct taskpmu *handle = rig_start(RIG_EVENTS);
	atomic_uint *order = shared(sizeof(*order));
	pid_t child = rig_fork();
	uint64_t sum = 0, cycles = 0;
	struct taskpmu_row *row;

	if (!child) {
		for (rig_pin(1);; *order = 0) {
			while (!*order)
				;
			rig_increment(*order);
		}
	}
	rig_pin(0);
	for (unsigned int amount = 1; amount <= 20; amount++) {
		for (*order = amount; *order;)
			usleep(100);
		sum += amount;
		EXPECT_EQ(sum, get(handle, child));

		/* Any interrupt brings kernel events up to date, but not user ones. */
		ASSERT_EQ(0, taskpmu_get(handle, child, &row));
		if (RIG_X86)
			EXPECT_LT(cycles, row->own.count[1]);
		cycles = row->own.count[1];
		taskpmu_row_free(row);
	}
	kill(child, SIGKILL);
}

TEST(tasks_from_before_the_start)
{
	atomic_int *stage = shared(sizeof(*stage));
	const struct taskpmu_snapshot *window;
	pid_t sleeper, spinner;

	sleeper = rig_fork();
	if (!sleeper) {
		rig_increment(1000);
		raise(SIGSTOP);
		rig_increment(123);
		_exit(0);
	}
	spinner = rig_fork();
	if (!spinner) {
		rig_pin(1);
		rig_increment(1000);
		for (*stage = 1; *stage == 1;)
			;
		rig_increment(456);
		_exit(0);
	}
	rig_pin(0);
	waitpid(sleeper, NULL, WUNTRACED);
	while (!*stage)
		usleep(100);

	rig_start(RIG_EVENTS);
	*stage = 2;
	kill(sleeper, SIGCONT);
	rig_reap(sleeper);
	rig_reap(spinner);

	window = rig_window();
	EXPECT_EQ(123, rig_task(window, sleeper)->own.count[0]);
	EXPECT_EQ(456, rig_task(window, spinner)->own.count[0]);
	EXPECT_TRUE(rig_gapless(window, 0));
}

static bool is_kernel_thread(pid_t pid)
{
	char path[32], target[8];

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return readlink(path, target, sizeof(target)) < 0;
}

TEST(every_process_and_kernel_thread_has_a_row)
{
	struct taskpmu *handle = rig_start(RIG_EVENTS);
	DIR *proc = opendir("/proc");
	int nr_kernel = 0, nr_user = 0;
	struct taskpmu_row *row;
	struct dirent *entry;

	while ((entry = readdir(proc))) {
		pid_t pid = atoi(entry->d_name);

		if (!pid)
			continue;
		if (taskpmu_get(handle, pid, &row)) {
			EXPECT_EQ(-1, kill(pid, 0))
			TH_LOG("%d: %s", pid, taskpmu_error(handle));
			continue;
		}
		if (row->flags & TASKPMU_ROW_KTHREAD) {
			EXPECT_TRUE(is_kernel_thread(pid));
			nr_kernel++;
		} else {
			EXPECT_NE(2, row->ppid);
			nr_user++;
		}
		taskpmu_row_free(row);
	}
	closedir(proc);
	EXPECT_LT(20, nr_kernel);
	EXPECT_LT(2, nr_user);
}

static void *map_ring(int ring, size_t size, off_t offset)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, offset);
}

TEST(an_io_uring_worker_has_what_it_wrote)
{
	struct io_uring_params params = {};
	int ring = syscall(SYS_io_uring_setup, 1, &params);
	const struct taskpmu_snapshot *window;
	struct io_uring_sqe *request;
	char *queue;

	if (ring < 0 && errno == ENOSYS)
		SKIP(return, "this kernel has no io_uring");
	ASSERT_LE(0, ring);
	rig_start(RIG_EVENTS);
	queue = map_ring(ring, params.sq_off.array + sizeof(__u32), IORING_OFF_SQ_RING);
	request = map_ring(ring, sizeof(*request), IORING_OFF_SQES);
	*request = (struct io_uring_sqe){ .opcode = IORING_OP_WRITE,
					  .flags = IOSQE_ASYNC,
					  .fd = open("/proc/sw_incr", O_WRONLY),
					  .addr = (uintptr_t) "4321",
					  .len = 4 };
	*(atomic_uint *)(queue + params.sq_off.tail) = 1;
	ASSERT_EQ(1, syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0));

	window = rig_window();
	EXPECT_EQ(4321, rig_sum(window, TASKPMU_KIND_TASK, "iou-wrk-*", 0).count);
	EXPECT_EQ(0, rig_task(window, getpid())->own.count[0]);
}

int main(int argc, char **argv)
{
	rig_shell("modprobe sw_incr");
	return test_harness_run(argc, argv);
}
