// SPDX-License-Identifier: GPL-2.0-only
/*
 * 16 clients join and leave at random, with random events and CPUs, while perf comes
 * and goes and so does a CPU. Every known count is exact; only work on that CPU may
 * be flagged instead. $SEED picks what each client does.
 *
 * ci: --arch arm64 --smp 4
 * ci: --arch x86 --pmu alderlake --smp 4
 * stress: --arch arm64 --smp 4 --append LONG=1
 * stress: --arch x86 --pmu all --smp 4 --append LONG=1
 * stress: --arch arm64 --smp 4 --kernel debug
 * timeout: 3000
 */
#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>

#include "kselftest_harness.h"

#include "lib/alias.h"

#define MAX_TASK_BYTES 768

#define CLIENTS	 16
#define UNSTEADY 3 /* the CPU that comes and goes; those below it stay */

static struct {
	atomic_bool stop;
	atomic_uint exact, flagged, refusals, hotplugs, perfs;
} * shared;

struct visit {
	struct taskpmu *handle;
	struct taskpmu_event events[4];
	size_t nr_events;
	uint32_t cpus;
	uint64_t amounts[UNSTEADY + 1]; /* to add on each CPU */
	uint64_t loop; /* if not 0, the last event is instructions:u, and a loop is the work */
};

static void choose(struct visit *visit)
{
	static const uint32_t lists[] = { ON_CPU(0) | ON_CPU(1), ON_CPU(1) | ON_CPU(2),
					  ON_CPU(2) | ON_CPU(UNSTEADY) };
	uint32_t aliases = ALIAS(life_below(6));

	for (int more = life_below(3); more; more--)
		aliases |= life_below(3) ? ALIAS(life_below(6)) : USER_ALIAS(life_below(2));
	visit->nr_events = alias_events(aliases, visit->events);
	visit->cpus = life_below(4) ? ON_ALL : lists[life_below(ARRAY_SIZE(lists))];
	for (int cpu = 0; cpu < UNSTEADY; cpu++)
		visit->amounts[cpu] = life_below(5000);
	/* When its CPU leaves, a task may go to any other. */
	if (visit->cpus == ON_ALL && !life_below(3))
		visit->amounts[UNSTEADY] = 1 + life_below(5000);

	/* With several CPUs, only the x86 guests count instructions. */
	if (RIG_X86 && visit->cpus == ON_ALL && !life_below(3)) {
		visit->loop = 1000 + life_below(1000000);
		REQUIRE(!taskpmu_events_parse(NULL, "instructions:u", visit->events,
					      ARRAY_SIZE(visit->events), &visit->nr_events, NULL,
					      0));
	}
}

static void join(struct visit *visit)
{
	unsigned int cpus[4], flags = life_below(4) ? 0 : TASKPMU_START_SPLIT;
	size_t nr_cpus = alias_cpus(visit->cpus, cpus);
	int error;

	visit->handle = taskpmu_new();
	error = taskpmu_start(visit->handle, visit->events, visit->nr_events, cpus, nr_cpus, flags);
	if (error == -ENOSPC) {
		shared->refusals++;
		error = taskpmu_start_wait(visit->handle, visit->events, visit->nr_events, cpus,
					   nr_cpus, flags, -1);
	}
	if (error)
		errx(1, "%s", taskpmu_error(visit->handle));
	REQUIRE(taskpmu_joined(visit->handle)->task_bytes <= MAX_TASK_BYTES);
}

static void work(const struct visit *visit)
{
	cpu_set_t cpus;

	for (int cpu = UNSTEADY; cpu >= 0; cpu--) {
		if (!visit->amounts[cpu])
			continue;
		CPU_ZERO(&cpus);
		CPU_SET(cpu, &cpus);
		REQUIRE(!sched_setaffinity(0, sizeof(cpus), &cpus) || cpu == UNSTEADY);
		rig_increment(visit->amounts[cpu]);
	}
	rig_pin(0);
}

static uint64_t known_count(const struct visit *visit, size_t event)
{
	uint64_t sum = 0;

	if (visit->loop)
		return event == visit->nr_events - 1 ? visit->loop : 0;
	for (int cpu = 0; cpu <= UNSTEADY; cpu++) {
		if (visit->cpus == ON_ALL || visit->cpus & ON_CPU(cpu))
			sum += visit->amounts[cpu];
	}
	return visit->events[event].modes == TASKPMU_COUNT_KERNEL ? sum : 0;
}

static void check(const struct visit *visit, const struct taskpmu_snapshot *window, pid_t tid)
{
	for (size_t event = 0; event < visit->nr_events; event++) {
		const struct taskpmu_tally *own = &rig_task(window, tid)->own;
		uint64_t count = life_count(window, tid, event), known = known_count(visit, event);

		if (count == known)
			shared->exact++;
		else if (count == TASKPMU_NONE && visit->amounts[UNSTEADY] && !visit->loop)
			shared->flagged++;
		else
			errx(1,
			     "%s on CPUs %#x: %" PRIu64 ", not %" PRIu64 "; gap %#x, partial %#x",
			     visit->events[event].name, visit->cpus, own->count[event], known,
			     own->gap, own->partial);
	}
}

/* Returns the thread that did it. */
static pid_t have_it_done(const struct visit *visit, bool itself)
{
	char length[32];
	pid_t child;

	if (visit->loop) {
		snprintf(length, sizeof(length), "%" PRIu64, visit->loop);
		child = life_spawn(ROOT, "loop", length);
		REQUIRE(!taskpmu_watch(visit->handle, TASKPMU_SCOPE_COMMAND, child));
		return life_finish(child);
	}
	child = itself ? 0 : rig_fork();
	if (child) {
		rig_reap(child);
		return child;
	}
	work(visit);
	if (!itself)
		_exit(0);
	return getpid();
}

static void one_visit(void)
{
	struct taskpmu_snapshot *last = NULL, *window;
	bool whole_machine = !life_below(3);
	struct visit visit = {};
	pid_t worker;

	choose(&visit);
	rig_pin(life_below(UNSTEADY));
	usleep(life_below(100000));
	join(&visit);
	if (!visit.loop) {
		REQUIRE(whole_machine ?
				!taskpmu_watch(visit.handle, TASKPMU_SCOPE_ALL, 0) :
				!taskpmu_watch(visit.handle, TASKPMU_SCOPE_PROCESS, getpid()));
		last = life_dump(visit.handle);
	}
	worker = have_it_done(&visit, life_below(2));
	window = last ? life_window(visit.handle, &last) : life_dump(visit.handle);
	check(&visit, window, worker);
	REQUIRE(!whole_machine || visit.loop || rig_balanced(window));

	taskpmu_snapshot_free(window);
	taskpmu_snapshot_free(last);
	taskpmu_free(visit.handle);
}

static void cycle_cpu(void)
{
	rig_set_online(UNSTEADY, false);
	usleep(50000);
	rig_set_online(UNSTEADY, true);
	shared->hotplugs++;
}

static void run_perf(void)
{
	rig_shell("perf stat -o theirs %s -e r0:k,r0:u -- sh -c 'echo 4321 >/proc/sw_incr; sleep 1'"
		  " 2>log || ! cat log",
		  shared->perfs++ % 2 ? "" : "-C 0-2");
}

static pid_t repeat(void (*disturb)(void))
{
	pid_t child = rig_fork();

	if (child)
		return child;
	do {
		disturb();
		usleep(300000);
	} while (!shared->stop);
	_exit(0);
}

TEST(every_known_count_is_exact)
{
	const long visits = life_size(2, 12);
	pid_t clients[CLIENTS], hotplug, perf;

	shared = life_shared(sizeof(*shared));
	life_seed(0);
	rig_pin(0);
	hotplug = repeat(cycle_cpu);
	perf = repeat(run_perf);
	for (int i = 0; i < CLIENTS; i++) {
		clients[i] = rig_fork();
		if (clients[i])
			continue;
		life_seed(1 + i);
		for (int visit = 0; visit < visits; visit++)
			one_visit();
		_exit(0);
	}
	for (int i = 0; i < CLIENTS; i++)
		rig_reap(clients[i]);
	shared->stop = true;
	rig_reap(hotplug);
	rig_reap(perf);

	TH_LOG("%u counts exact, %u flagged; %u refusals, %u hotplugs, %u runs of perf",
	       shared->exact, shared->flagged, shared->refusals, shared->hotplugs, shared->perfs);
	EXPECT_LT(CLIENTS * visits, (long)shared->exact);
	EXPECT_EQ(0, life_status()->set_id);
}

int main(int argc, char **argv)
{
	rig_shell("modprobe sw_incr");
	return test_harness_run(argc, argv);
}
