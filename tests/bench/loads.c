// SPDX-License-Identifier: GPL-2.0-only
/* The loads. They run on one CPU, and know nothing of who counts. */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

/* A batch is far shorter than a timer tick, so the median batch holds none. */
#define BATCHES		   41
#define HARDWARE_BATCHES   401
#define BATCH_SIZE	   50
#define STACK_SIZE	   4096
#define MANY_TASKS	   1000
#define MANY_TASKS_BATCHES 5

#define SETTLE_US   200000
#define TIMER_NS    4000
#define FORK_PIDS   2048
#define FORK_ROUNDS 3
#define FORKS	    1000

#define TRIPS		5000
#define HARDWARE_TRIPS	200000
#define HARDWARE_ROUNDS 11

static int timer, gate[2];

/* Turns of spin() that outlast the timer, and the kernel's deferred work. */
static uint64_t timer_turns(const struct trial *trial)
{
	return trial->emulated ? 4000 : 60000;
}

static uint64_t settle_turns(const struct trial *trial)
{
	return trial->emulated ? 20000000 : 100000000;
}

/* With SCHED_FIFO nothing else runs, and sched_yield() goes round in a fixed order. */
static void become_realtime(void)
{
	const struct sched_param param = { .sched_priority = 1 };

	/* Let the kernel finish what this process's start has left for later. */
	usleep(SETTLE_US);
	if (sched_setscheduler(0, SCHED_FIFO, &param))
		err(1, "cannot use SCHED_FIFO");
}

/* While ksoftirqd waits behind us, a softirq stays pending and lengthens every path. */
static bool is_softirq_starved(int cpu)
{
	char wanted[32], line[128];
	bool starved = false;
	glob_t paths;
	FILE *file;
	size_t i;

	snprintf(wanted, sizeof(wanted), " (ksoftirqd/%d) R ", cpu);
	if (glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &paths))
		errx(1, "cannot list /proc");
	for (i = 0; i < paths.gl_pathc; i++) {
		file = fopen(paths.gl_pathv[i], "re");
		if (!file)
			continue;
		starved |= fgets(line, sizeof(line), file) && strstr(line, wanted);
		fclose(file);
	}
	globfree(&paths);
	return starved;
}

/* The threads share one errno and have little stack, so they call no more of libc than this. */
static int yield_forever(void *unused)
{
	char byte;

	syscall(SYS_read, gate[0], &byte, 1);
	for (;;)
		sched_yield();
	return 0;
}

/*
 * Makes the load's other tasks, which sleep until gate[1] is closed. They are bare threads,
 * because 10,000 pthreads take long to make under emulation.
 */
static void start_threads(const struct trial *trial)
{
	const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
	char *stack = mmap(NULL, (size_t)trial->tasks * STACK_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned int i;
	pid_t thread;

	if (stack == MAP_FAILED || pipe2(gate, O_CLOEXEC))
		err(1, "cannot prepare for threads");
	for (i = 1; i < trial->tasks; i++) {
		stack += STACK_SIZE;
		thread = clone(yield_forever, stack, flags, NULL);
		if (thread < 0)
			err(1, "cannot create a thread");
		if (trial->cgroups > 1)
			cgroups_place(thread, i % trial->cgroups);
	}
	usleep(SETTLE_US);
}

static unsigned int nr_batches(const struct trial *trial, unsigned int weight)
{
	if (weight >= MANY_TASKS)
		return trial->emulated ? MANY_TASKS_BATCHES : BATCHES;
	return trial->emulated ? BATCHES : HARDWARE_BATCHES;
}

/* The median cost of @step, which is @weight operations. */
static struct reading repeat(const struct trial *trial, void (*step)(const struct trial *),
			     unsigned int weight)
{
	unsigned int batches = nr_batches(trial, weight);
	unsigned int steps = (BATCH_SIZE + weight - 1) / weight, batch, i;
	struct reading readings[HARDWARE_BATCHES], start;

	step(trial);
	for (batch = 0; batch < batches; batch++) {
		start = meter_read();
		for (i = 0; i < steps; i++)
			step(trial);
		readings[batch] = meter_since(start, steps * weight);
	}
	if (is_softirq_starved(trial->cpu))
		return (struct reading){ { NAN } };
	return reading_median(readings, batches);
}

static void step_yield(const struct trial *trial)
{
	sched_yield();
}

static void start_yielders(const struct trial *trial)
{
	become_realtime();
	start_threads(trial);
	close(gate[1]);
}

struct reading load_switch(const struct trial *trial)
{
	start_yielders(trial);
	return repeat(trial, step_yield, trial->tasks);
}

static uint64_t count_interrupts(void)
{
	FILE *file = fopen("/proc/stat", "re");
	uint64_t count = 0;
	char *line = NULL;
	size_t size;

	if (!file)
		err(1, "/proc/stat");
	while (getline(&line, &size, file) > 0)
		if (!strncmp(line, "intr ", 5))
			count = strtoull(line + 5, NULL, 10);
	free(line);
	fclose(file);
	return count;
}

/* The timer interrupts the loop in user mode. It wakes nobody and raises no softirq. */
static void step_interrupt(const struct trial *trial)
{
	static const struct itimerspec soon = { .it_value.tv_nsec = TIMER_NS };

	timerfd_settime(timer, 0, &soon, NULL);
	spin(timer_turns(trial));
}

static struct reading repeat_interrupts(const struct trial *trial,
					void (*step)(const struct trial *))
{
	unsigned int timers = nr_batches(trial, 1) * BATCH_SIZE;
	uint64_t count = count_interrupts();
	struct reading cost;

	timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (timer < 0)
		err(1, "timerfd_create");
	cost = repeat(trial, step, 1);
	count = count_interrupts() - count;
	/* A timer that falls due with the tick shares its interrupt. */
	if (count < timers * 98 / 100)
		errx(1, "%u timers gave only %llu interrupts", timers, (unsigned long long)count);
	return cost;
}

struct reading load_interrupt(const struct trial *trial)
{
	become_realtime();
	return repeat_interrupts(trial, step_interrupt);
}

static void step_interrupt_yield(const struct trial *trial)
{
	step_interrupt(trial);
	sched_yield();
}

/* An interrupt and two switches, less two switches. */
struct reading load_interrupt_switch(const struct trial *trial)
{
	struct reading one_switch = load_switch(trial);
	struct reading all = repeat_interrupts(trial, step_interrupt_yield);

	return reading_less(reading_less(all, one_switch), one_switch);
}

/* A pid's cost depends on its size and its neighbours. On hardware, noise hides that. */
static void choose_pids(const struct trial *trial, int last)
{
	if (trial->emulated)
		write_setting("/proc/sys/kernel/ns_last_pid", "%d", last);
}

static int exit_at_once(void *unused)
{
	return 0;
}

/*
 * The child shares our memory and descriptors, of which each contender has its own number.
 *
 * After the last exit the task spins, so that workers and RCU callbacks run
 * inside the measurement. Sleeping would stop the emulator's clock from
 * counting instructions.
 */
static struct reading fork_round(const struct trial *trial, unsigned int forks)
{
	static _Alignas(16) char stack[STACK_SIZE];
	struct reading start;
	pid_t pid;

	if (trial->contender->discard) {
		trial->contender->discard();
		spin(settle_turns(trial));
	}
	choose_pids(trial, FORK_PIDS);
	start = meter_read();
	while (forks--) {
		pid = clone(exit_at_once, stack + STACK_SIZE,
			    CLONE_VM | CLONE_FILES | CLONE_VFORK | SIGCHLD, NULL);
		if (pid < 0 || waitpid(pid, NULL, 0) != pid)
			err(1, "fork");
	}
	if (trial->contender->collect)
		trial->contender->collect();
	spin(settle_turns(trial));
	return meter_since(start, FORKS);
}

struct reading load_fork(const struct trial *trial)
{
	struct reading rounds[FORK_ROUNDS], none;
	int i;

	fork_round(trial, FORKS);
	for (i = 0; i < FORK_ROUNDS; i++)
		rounds[i] = fork_round(trial, FORKS);
	none = fork_round(trial, 0);
	choose_pids(trial, 1);
	return reading_less(reading_median(rounds, FORK_ROUNDS), none);
}

static void step_read(const struct trial *trial)
{
	if (trial->contender->read)
		trial->contender->read();
}

struct reading load_read(const struct trial *trial)
{
	become_realtime();
	return repeat(trial, step_read, 1);
}

static void step_yield_read(const struct trial *trial)
{
	sched_yield();
	step_read(trial);
}

/* The worst case for a read without a system call: each follows a switch away and one back. */
struct reading load_switch_read(const struct trial *trial)
{
	start_yielders(trial);
	return repeat(trial, step_yield_read, 1);
}

static unsigned int count_task_rows(const char *path)
{
	FILE *file = fopen(path, "re");
	unsigned int rows = 0;
	char *line = NULL;
	size_t size;

	if (!file)
		err(1, "%s", path);
	while (getline(&line, &size, file) > 0)
		rows += !strncmp(line, "task,", 5);
	free(line);
	fclose(file);
	return rows;
}

/* All that the command takes, its start included. */
struct reading load_csv(const struct trial *trial)
{
	static const char *const dump[] = {
		"taskpmu", "dump", "-f", "csv", "-o", "dump.csv", NULL
	};
	struct reading start, used;
	unsigned int rows;

	start_threads(trial);
	start = meter_read();
	run_command(dump);
	used = meter_since(start, 1);
	rows = count_task_rows("dump.csv");
	unlink("dump.csv");
	if (rows < trial->tasks)
		errx(1, "the dump has only %u rows of tasks", rows);
	return reading_over(used, rows);
}

/* A whole workload has the fair scheduler, and its ticks and deferred work are included. */
static struct reading repeat_whole(const struct trial *trial, void (*step)(const struct trial *),
				   unsigned int steps)
{
	unsigned int rounds = trial->emulated ? 1 : HARDWARE_ROUNDS, round, i;
	struct reading readings[HARDWARE_ROUNDS], start;

	usleep(SETTLE_US);
	for (round = 0; round < rounds; round++) {
		start = meter_read();
		for (i = 0; i < steps; i++)
			step(trial);
		readings[round] = meter_since(start, steps);
	}
	return reading_median(readings, rounds);
}

static int ping[2], pong[2];

static void step_trip(const struct trial *trial)
{
	char byte = 0;

	if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
		errx(1, "the byte did not come back");
}

struct reading load_pipe(const struct trial *trial)
{
	struct reading cost;
	pid_t echo;
	char byte;

	/* Otherwise it is chance how often a waker is preempted, which moves the cost by 3%. */
	if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){}))
		err(1, "cannot use SCHED_BATCH");
	if (pipe2(ping, O_CLOEXEC) || pipe2(pong, O_CLOEXEC))
		err(1, "pipe");
	echo = fork();
	if (echo < 0)
		err(1, "fork");
	if (!echo) {
		close(ping[1]);
		while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	close(pong[1]);
	cgroups_place(echo, 1);
	step_trip(trial);
	cost = repeat_whole(trial, step_trip, trial->emulated ? TRIPS : HARDWARE_TRIPS);
	close(ping[1]);
	waitpid(echo, NULL, 0);
	return cost;
}

/* bench.mk puts some of the tests' own programs into the folder. */
static void step_build(const struct trial *trial)
{
	run_command((const char *const[]){ "make", "-sB", "-j4", "-C", "project", NULL });
}

struct reading load_build(const struct trial *trial)
{
	/* The first build of all fills the kernel's caches. */
	run_command((const char *const[]){ "make", "-s", "-C", "project", NULL });
	return repeat_whole(trial, step_build, 1);
}
