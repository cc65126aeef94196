// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Measuring what probes cost, on functions whose instructions are known. CPUs differ in
 * whether a trap counts, and kernels in their trampolines. Each *trial* has one unknown more
 * than those before it. They run in a new process, since its first hit has a cost of its own.
 */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "site.h"

#define ROUNDS	 12
#define OUTLIERS 3 /* rounds at either end */
#define REPEATS	 4
/* The kernel's way is not quite the same in another process, with other probes. */
#define KERNEL_ERROR (1.0 / 16)

/* Each function has a slot, which begins with the distance from there to its return. */
#define SLOT	       64
#define FUNCTION(body) ".balign 64\n .long 9f - .\n" body "\n9: ret\n"

#ifdef __aarch64__
#define PLAIN	    "add x0, x0, 1\n"
#define JUMP	    "b "
#define CONDITIONAL "cbz x0, "
#define PUSH	    PLAIN "str x0, [sp, -16]!\n add sp, sp, 16"
#define CALL(to)    "mov x9, x30\n bl " to "\n mov x30, x9"
#define CALL_ONLY   "mov x9, x30\n bl 1f\n brk 0\n1: mov x30, x9"
#define NEST(to)    "sub sp, sp, 16\n" CALL(to) "\n add sp, sp, 16"
#else
#define PLAIN	    "add $1, %eax\n"
#define JUMP	    "jmp "
#define CONDITIONAL "jz "
#define PUSH	    PLAIN "push %rax\n lea 8(%rsp), %rsp"
#define CALL(to)    PLAIN "call " to "\n" PLAIN
#define CALL_ONLY   PLAIN "call 1f\n int3\n1: lea 8(%rsp), %rsp"
#define NEST(to)    PLAIN CALL(to) PLAIN
#endif

/* clang-format off */
__asm__(".pushsection .rodata\n .balign 64\n taskpmu_trial_code:\n"
	FUNCTION(PLAIN PLAIN)
	FUNCTION(PLAIN JUMP "9f")
	FUNCTION(PLAIN CONDITIONAL "9f")
	FUNCTION(PUSH)
	FUNCTION(CALL_ONLY)
	FUNCTION(CALL("1f")) "1: ret\n"
	FUNCTION(PLAIN)
	FUNCTION(JUMP "9f")
	FUNCTION("2:" PLAIN)
	FUNCTION(NEST("2b"))
	".balign 64\n .popsection");
/* clang-format on */

extern const uint8_t taskpmu_trial_code[] __attribute__((visibility("hidden")));

#define INSN(kind) (TASKPMU_CALL_OWED + TASKPMU_INSN_##kind)

/* In the order of the code. Those before BASE are compared with it. */
static const struct trial {
	int unknown;
	uint8_t runs[TASKPMU_CALL_COUNT]; /* its instructions, but for the last return */
} trials[] = {
	{ INSN(PLAIN), { [INSN(PLAIN)] = 2 } },
	{ INSN(JUMP), { [INSN(PLAIN)] = 1, [INSN(JUMP)] = 1 } },
	{ INSN(CONDITIONAL), { [INSN(PLAIN)] = 1, [INSN(CONDITIONAL)] = 1 } },
	{ INSN(PUSH), { [INSN(PLAIN)] = 2, [INSN(PUSH)] = 1 } },
	{ INSN(CALL), { [INSN(PLAIN)] = 2, [INSN(CALL)] = 1 } },
	{ INSN(RETURN), { [INSN(PLAIN)] = 2, [INSN(CALL)] = 1, [INSN(RETURN)] = 1 } },
	{ TASKPMU_CALL_STEPPED, { [INSN(PLAIN)] = 1 } },
	{ TASKPMU_CALL_EMULATED, { [INSN(JUMP)] = 1 } },
	{ TASKPMU_CALL_RETURNED, { [INSN(PLAIN)] = 1 } },
	{ TASKPMU_CALL_RESUMED, { [INSN(PLAIN)] = 4, [INSN(CALL)] = 1 } },
};

#define NR_TRIALS (sizeof(trials) / sizeof(*trials))
#define CODE_SIZE (NR_TRIALS * SLOT)
#define BASE	  6
#define NESTED	  8 /* it has a return probe, and the next one calls it */

/* What the child leaves: the rows after its first call, and before and after each round. */
struct results {
	struct taskpmu_call_row first, rows[ROUNDS + 1][NR_TRIALS];
	uint64_t call_ns;
};

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Returns how long a call takes. */
static uint64_t call(const uint8_t *code, size_t trial, unsigned int times)
{
	const void *entry = code + trial * SLOT + sizeof(uint32_t);
	void (*function)(long argument) = entry;
	uint64_t start = now_ns();

	for (unsigned int i = 0; i < times; i++)
		function(1);
	return (now_ns() - start) / (times ?: 1);
}

static void read_rows(int sites, struct taskpmu_call_row *by_trial)
{
	struct taskpmu_call_row rows[NR_TRIALS] = {};
	struct taskpmu_call_read request = { .rows = (uintptr_t)rows, .nr_rows = NR_TRIALS };

	if (ioctl(sites, TASKPMU_IOC_READ_CALLS, &request))
		_exit(1);
	for (size_t i = 0; i < request.nr_rows; i++)
		by_trial[rows[i].function] = rows[i];
}

/* The C library does not know of this child, so it takes no lock. */
static _Noreturn void run_trials(const struct taskpmu_info *set, int sites, const uint8_t *code,
				 struct results *results)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (uint32_t i = 0; i < set->nr_cpus; i++)
		CPU_SET(set->cpus[i], &cpus);
	if (set->nr_cpus)
		sched_setaffinity(0, sizeof(cpus), &cpus);

	call(code, BASE, 1);
	read_rows(sites, results->rows[0]);
	results->first = results->rows[0][BASE];
	results->call_ns = UINT64_MAX;
	for (size_t round = 0; round <= ROUNDS; round++) {
		for (size_t trial = 0; trial < NR_TRIALS; trial++) {
			uint64_t ns = trial == NESTED ? 0 : call(code, trial, REPEATS);

			if (trial == BASE && ns < results->call_ns)
				results->call_ns = ns;
		}
		read_rows(sites, results->rows[round]);
	}
	_exit(0);
}

static int fail(struct taskpmu *handle, int error, const char *step)
{
	return client_fail(handle, -error, "check the limits (ulimit -a) and the security policy",
			   "cannot measure what probes cost: %s: %s", step, strerror(error));
}

static int run_child(struct taskpmu *handle, int sites, const uint8_t *code,
		     struct results *results)
{
	sigset_t all, old;
	int status = 0, error;
	pid_t child;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	/* Without an exit signal, it is hidden from the caller's wait(). */
	child = syscall(SYS_clone, 0, 0, 0, 0, 0);
	if (!child)
		run_trials(taskpmu_joined(handle), sites, code, results);
	error = child < 0 || waitpid(child, &status, __WALL) < 0 ? errno : 0;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (error)
		return fail(handle, error, "fork");
	return status ? fail(handle, ECANCELED, "the child has died") : 0;
}

static int add_trials(struct taskpmu *handle, int sites, int fd)
{
	int error = 0;

	for (size_t trial = 0; trial < NR_TRIALS && !error; trial++) {
		uint32_t distance;
		uint64_t exit;

		memcpy(&distance, taskpmu_trial_code + trial * SLOT, sizeof(distance));
		exit = trial * SLOT + distance;
		error = site_add_function(
			handle, sites, trial,
			&(struct taskpmu_function){
				.name = "a trial function",
				.fd = fd,
				.flags = trial == NESTED ? TASKPMU_FUNCTION_RETURN_PROBE : 0,
				.entry = trial * SLOT + sizeof(distance),
				.returns = &exit,
				.nr_returns = 1,
			});
	}
	return error;
}

/* @handle watches this process, and so its child. */
static int probe_and_run(struct taskpmu *handle, struct results *results)
{
	int sites = site_open(handle), fd, error;
	void *code = MAP_FAILED;

	if (sites < 0)
		return sites;
	fd = memfd_create("taskpmu-trials", MFD_CLOEXEC);
	if (fd >= 0 && write(fd, taskpmu_trial_code, CODE_SIZE) == CODE_SIZE)
		code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (code == MAP_FAILED) {
		error = fail(handle, errno, "executable memory");
	} else {
		error = add_trials(handle, sites, fd) ?: run_child(handle, sites, code, results);
		munmap(code, CODE_SIZE);
	}
	if (fd >= 0)
		close(fd);
	close(sites);
	return error;
}

static int collect(struct taskpmu *handle, struct results *results)
{
	const struct taskpmu_info *set = taskpmu_joined(handle);
	struct taskpmu *own = taskpmu_new();
	int error;

	if (!own)
		return client_no_memory(handle);
	error = taskpmu_start(own, set->events, set->nr_events, set->cpus, set->nr_cpus,
			      TASKPMU_START_WATCHED_ONLY);
	if (!error)
		error = taskpmu_watch(own, TASKPMU_SCOPE_PROCESS, getpid());
	if (!error)
		error = probe_and_run(own, results);
	if (error)
		client_fail(handle, error, taskpmu_error_fix(own), "%s", taskpmu_error(own));
	taskpmu_free(own);
	return error;
}

/*
 * One call's share of a value in @round. For a way, that is how often the call has paid its
 * cost; the instructions that it is known to run count as negative ones.
 */
static double amount(const struct results *results, size_t round, size_t trial, int value)
{
	const struct taskpmu_call_row *before = &results->rows[round][trial];
	const struct taskpmu_call_row *after = &results->rows[round + 1][trial];
	double amount = (double)(after->exclusive[value] - before->exclusive[value]) / REPEATS;

	if (value < TASKPMU_CALL_COUNT)
		amount -= trials[trial].runs[value] + (value == INSN(RETURN));
	return amount;
}

static double excess(const struct results *results, size_t round, size_t trial, int value)
{
	return amount(results, round, trial, value) -
	       (trial < BASE ? amount(results, round, BASE, value) : 0);
}

/* False if a trial did not take the way that it is for. */
static bool solve(const struct results *results, size_t round, int value, double *cost)
{
	for (size_t trial = 0; trial < NR_TRIALS; trial++) {
		double rest = excess(results, round, trial, value);
		int unknown = trials[trial].unknown;
		double times = excess(results, round, trial, unknown);

		if (times == 0)
			return false;
		for_each_way(way)
			rest -= excess(results, round, trial, way) * cost[way];
		cost[unknown] = rest / times;
	}
	return true;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static bool estimate(const struct results *results, int value, bool has_kernel,
		     struct site_costs *costs)
{
	double rounds[ROUNDS][TASKPMU_CALL_COUNT] = {}, samples[ROUNDS], first;

	for (size_t round = 0; round < ROUNDS; round++) {
		if (!solve(results, round, value, rounds[round]))
			return false;
	}
	for_each_way(way) {
		double sum = 0;

		for (size_t round = 0; round < ROUNDS; round++)
			samples[round] = rounds[round][way];
		qsort(samples, ROUNDS, sizeof(*samples), compare);
		for (size_t round = OUTLIERS; round < ROUNDS - OUTLIERS; round++)
			sum += samples[round];
		costs->cost[way][value] = sum / (ROUNDS - 2 * OUTLIERS);
		costs->error[way][value] = (samples[ROUNDS - 1 - OUTLIERS] - samples[OUTLIERS]) / 2;
		if (has_kernel && way < TASKPMU_CALL_OWED && sum > 0)
			costs->error[way][value] += costs->cost[way][value] * KERNEL_ERROR;
	}

	/* There is one sample of this, and it depends on the page tables that a process has. */
	first = (double)results->first.exclusive[value] - costs->cost[TASKPMU_CALL_STEPPED][value];
	if (has_kernel && first > 0) {
		costs->cost[TASKPMU_CALL_FIRST][value] = first;
		costs->error[TASKPMU_CALL_FIRST][value] = first / 2;
	}
	return true;
}

static int evaluate(struct taskpmu *handle, const struct results *results, struct site_costs *costs)
{
	const struct taskpmu_info *set = taskpmu_joined(handle);
	bool solved = estimate(results, TASKPMU_CALL_TIME_NS, true, costs);

	for (uint32_t i = 0; i < set->nr_events && solved; i++)
		solved = estimate(results, TASKPMU_CALL_COUNT + set->index[i],
				  set->events[i].modes & TASKPMU_COUNT_KERNEL, costs);
	if (!solved)
		return client_fail(
			handle, -EPROTO,
			"see whether the module has records to spare: taskpmu status",
			"cannot measure what probes cost: they did not fire as expected");

	costs->cost[TASKPMU_CALL_FIRST][TASKPMU_CALL_FAULTS] =
		(double)results->first.exclusive[TASKPMU_CALL_FAULTS];
	for (size_t trial = 0; trial < NR_TRIALS; trial++)
		costs->unknown |= results->rows[ROUNDS][trial].gap |
				  results->rows[ROUNDS][trial].partial;
	costs->call_ns = results->call_ns;
	return 0;
}

int site_measure(struct taskpmu *handle, struct site_costs *costs)
{
	struct results *results = mmap(NULL, sizeof(*results), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int error;

	if (results == MAP_FAILED)
		return client_no_memory(handle);
	error = collect(handle, results) ?: evaluate(handle, results, costs);
	munmap(results, sizeof(*results));
	return error;
}
