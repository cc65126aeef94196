// SPDX-License-Identifier: GPL-2.0-only
/*
 * A run is a series of steps, each the loop and then one system call. From its counts we take
 * those of a run with one iteration per step, whose system calls neither switch nor migrate.
 * That removes our own instructions, and however this CPU counts a system call.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "count/count.h"
#include "doctor/loop.h"
#include "events/probe.h"

#define QUIET_RUNS	 12
#define QUIET_UNIT_NS	 (2 * NS_PER_MS)
#define BUSY_RUNS	 6
#define BUSY_STEPS	 32
#define BUSY_UNIT_NS	 30000
#define BASELINE_RUNS	 7
#define RIVAL_ITERATIONS 5000

#define COST_BATCHES 21
#define COST_ROUNDS  40

static __attribute__((noinline)) void spin(uint64_t iterations)
{
	static const uint64_t word;
	uint64_t scratch;

#ifdef __aarch64__
	__asm__ volatile("1: ldr %1, [%2]; subs %0, %0, #1; b.ne 1b"
			 : "+r"(iterations), "=&r"(scratch)
			 : "r"(&word)
			 : "cc");
#else
	__asm__ volatile("1: mov (%2), %1; dec %0; jnz 1b"
			 : "+r"(iterations), "=&r"(scratch)
			 : "r"(&word)
			 : "cc");
#endif
}

/* A thread on our CPU that answers each byte after a loop of its own. */
struct rival {
	pthread_t thread;
	int ask[2], answer[2];
	uint64_t iterations;
};

static void *rival_main(void *context)
{
	const struct rival *rival = context;
	char byte;

	while (read(rival->ask[0], &byte, 1) == 1) {
		spin(rival->iterations);
		if (write(rival->answer[1], &byte, 1) != 1)
			break;
	}
	return NULL;
}

static void rival_start(struct rival *rival, uint64_t iterations)
{
	rival->iterations = iterations;
	if (pipe2(rival->ask, O_CLOEXEC) || pipe2(rival->answer, O_CLOEXEC) ||
	    pthread_create(&rival->thread, NULL, rival_main, rival))
		die("raise the limits on open files and on threads", "cannot start a thread");
}

static void rival_stop(struct rival *rival)
{
	close(rival->ask[1]);
	pthread_join(rival->thread, NULL);
	close(rival->ask[0]);
	close(rival->answer[0]);
	close(rival->answer[1]);
}

int loop_time_switch(unsigned int cpu, double *ns)
{
	double batches[COST_BATCHES];
	int err = affinity_move_to(cpu);
	struct rival rival;
	char byte = 0;

	if (err)
		return err;
	rival_start(&rival, 1);
	for (size_t batch = 0; batch < COST_BATCHES; batch++) {
		uint64_t began = count_now();

		for (size_t i = 0; !err && i < COST_ROUNDS; i++) {
			if (write(rival.ask[1], &byte, 1) != 1 ||
			    read(rival.answer[0], &byte, 1) != 1)
				err = -errno;
		}
		batches[batch] = (double)(count_now() - began) / (2 * COST_ROUNDS);
	}
	rival_stop(&rival);
	*ns = median_of(batches, COST_BATCHES);
	return err;
}

struct call {
	long number, arguments[3];
};

struct bench {
	const struct loop_request *request;
	int device;
	struct call *calls, *idle_calls;
	size_t nr_steps;
	struct rival rival;
	struct affinity *affinities; /* of each CPU of the request */
	char byte;
};

struct run {
	struct taskpmu_self self[2];
	uint64_t perf[2];
	uint64_t hits;
};

/* Not inlined, so that every run has the very same instructions. */
static __attribute__((noinline)) int steps(const struct bench *bench, const struct call *calls,
					   uint64_t iterations, struct run *run)
{
	int perf = bench->request->perf_counter ? *bench->request->perf_counter : -1;
	ssize_t size = read(perf, &run->perf[0], sizeof(run->perf[0]));
	long status = ioctl(bench->device, TASKPMU_IOC_READ, &run->self[0]);

	for (const struct call *call = calls; call < calls + bench->nr_steps; call++) {
		spin(iterations);
		status |= syscall(call->number, call->arguments[0], call->arguments[1],
				  call->arguments[2]);
	}
	status |= ioctl(bench->device, TASKPMU_IOC_READ, &run->self[1]);
	if (status < 0)
		return -errno;
	size += read(perf, &run->perf[1], sizeof(run->perf[1]));
	return perf < 0 || size == sizeof(run->perf) ? 0 : -ENOSPC;
}

/* Only a row tells hard interrupts from softirqs. */
static int read_hits(const struct bench *bench, uint64_t *hits)
{
	struct taskpmu_row *row;
	int err = taskpmu_get(bench->request->handle, gettid(), &row);

	if (err)
		return err;
	*hits = row->hit[TASKPMU_CLASS_HARDIRQ].calls + row->hit[TASKPMU_CLASS_NMI].calls;
	taskpmu_row_free(row);
	return 0;
}

static int run_once(const struct bench *bench, const struct call *calls, uint64_t iterations,
		    struct run *run)
{
	uint64_t before = 0, after = 0;
	int err = read_hits(bench, &before);

	*run = (struct run){};
	if (!err)
		err = steps(bench, calls, iterations, run);
	if (!err)
		err = read_hits(bench, &after);
	run->hits = after - before + run->self[1].faults - run->self[0].faults;
	return err;
}

static int64_t count_of(const struct bench *bench, const struct run *run, unsigned int event)
{
	const struct loop_request *request = bench->request;
	const struct taskpmu_info *set = taskpmu_joined(request->handle);
	uint32_t index = set->index[event == LOOP_PERF_EXCESS ? request->perf_event : event];
	int64_t count = (int64_t)(run->self[1].count[index] - run->self[0].count[index]);

	return event == LOOP_PERF_EXCESS ? (int64_t)(run->perf[1] - run->perf[0]) - count : count;
}

static void add_samples(const struct bench *bench, const struct run *baselines,
			const struct run *run, uint64_t iterations, struct loop_result *result)
{
	const struct taskpmu_info *set = taskpmu_joined(bench->request->handle);

	for (unsigned int event = 0; event <= LOOP_PERF_EXCESS; event++) {
		struct grade *grade = &result->events[event];
		double counts[BASELINE_RUNS];

		if (event >= set->nr_events && event != LOOP_PERF_EXCESS)
			continue;
		for (size_t i = 0; i < BASELINE_RUNS; i++)
			counts[i] = (double)count_of(bench, &baselines[i], event);
		grade->samples[grade->nr_samples++] = (struct sample){
			.iterations = (iterations - 1) * bench->nr_steps,
			.count = count_of(bench, run, event) -
				 (int64_t)median_of(counts, BASELINE_RUNS),
			.hits = run->hits,
		};
		if (event != LOOP_PERF_EXCESS && run->self[1].gap & 1U << set->index[event])
			grade->gap = true;
	}
	result->switches_counted += run->self[1].switches - run->self[0].switches;
	result->hits += run->hits;
}

static uint64_t own_switches(void)
{
	struct rusage usage = {};

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static int run_all(const struct bench *bench, struct loop_result *result)
{
	enum loop_kind kind = bench->request->kind;
	bool quiet = kind == LOOP_QUIET || kind == LOOP_LONG;
	uint64_t unit = count_spins(spin, quiet ? QUIET_UNIT_NS : BUSY_UNIT_NS), switches;
	size_t nr_runs = quiet ? QUIET_RUNS : BUSY_RUNS;
	struct run baselines[BASELINE_RUNS], run;
	int err = 0;

	for (size_t i = 0; !err && i < BASELINE_RUNS; i++)
		err = run_once(bench, bench->idle_calls, 1, &baselines[i]);
	switches = own_switches();
	for (size_t i = 0; !err && i < nr_runs; i++) {
		uint64_t iterations = unit * (1 + i % 4) + i;

		if (kind == LOOP_LONG && i == nr_runs - 1)
			iterations += UINT32_MAX / LOOP_INSTRUCTIONS;
		err = run_once(bench, bench->calls, iterations, &run);
		if (!err)
			add_samples(bench, baselines, &run, iterations, result);
	}
	result->switches_at_most = own_switches() - switches;
	if (!quiet)
		result->switches_caused = nr_runs * bench->nr_steps /
					  (1 + (kind == LOOP_SWITCHING));
	return err;
}

static struct call move_call(const struct bench *bench, size_t index)
{
	return (struct call){ SYS_sched_setaffinity,
			      { 0, sizeof(struct affinity), (long)&bench->affinities[index] } };
}

static struct call byte_call(struct bench *bench, long number, int fd)
{
	return (struct call){ number, { fd, (long)&bench->byte, 1 } };
}

static void plan_step(struct bench *bench, size_t step)
{
	struct call *call = &bench->calls[step], *idle = &bench->idle_calls[step];
	const struct rival *rival = &bench->rival;

	if (bench->request->kind == LOOP_MIGRATING) {
		*call = move_call(bench, (step + 1) % bench->request->cpus.count);
		*idle = move_call(bench, 0);
	} else if (bench->request->kind != LOOP_SWITCHING) {
		*call = *idle = (struct call){ SYS_getppid };
	} else if (step % 2) {
		*call = *idle = byte_call(bench, SYS_read, rival->answer[0]);
	} else {
		*call = byte_call(bench, SYS_write, rival->ask[1]);
		*idle = byte_call(bench, SYS_write, rival->answer[1]);
	}
}

int loop_run(const struct loop_request *request, struct loop_result *result)
{
	struct bench bench = { .request = request, .nr_steps = 1 };
	int err = affinity_move_to(request->cpus.cpus[0]);

	*result = (struct loop_result){};
	if (err)
		return err;
	bench.device = open(DEVICE_PATH, O_RDONLY | O_CLOEXEC);
	if (bench.device < 0)
		return -errno;

	if (request->kind == LOOP_SWITCHING) {
		bench.nr_steps = BUSY_STEPS;
		rival_start(&bench.rival, RIVAL_ITERATIONS);
	} else if (request->kind == LOOP_MIGRATING) {
		bench.nr_steps = roundup(BUSY_STEPS, request->cpus.count);
	}
	bench.affinities = g_new(struct affinity, request->cpus.count);
	for (size_t i = 0; i < request->cpus.count; i++)
		bench.affinities[i] = affinity_of(request->cpus.cpus[i]);
	bench.calls = g_new0(struct call, 2 * bench.nr_steps);
	bench.idle_calls = bench.calls + bench.nr_steps;
	for (size_t step = 0; step < bench.nr_steps; step++)
		plan_step(&bench, step);

	err = run_all(&bench, result);

	if (request->kind == LOOP_SWITCHING)
		rival_stop(&bench.rival);
	g_free(bench.affinities);
	g_free(bench.calls);
	close(bench.device);
	return err;
}
