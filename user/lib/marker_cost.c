// SPDX-License-Identifier: LGPL-2.1-or-later
/* Measuring what markers cost, by running them with nothing in between. */
#include <signal.h>
#include <sys/mman.h>

#include "marker.h"

/* The median leaves out the first, cold run, and those that were interrupted. */
#define RUNS 15

struct marker_trial {
	unsigned int run;
	int64_t samples[2][2][MAX_VALUES][RUNS];
};

static const struct marker_cost *costs;

/* Not beside the hooks, so that in the shared library it calls them as a program does. */
void taskpmu_marker_function_probe(void)
{
	__cyg_profile_func_enter(NULL, NULL);
	__cyg_profile_func_enter(NULL, NULL);
	__cyg_profile_func_exit(NULL, NULL);
	__cyg_profile_func_enter(NULL, NULL);
	__cyg_profile_func_exit(NULL, NULL);
	__cyg_profile_func_exit(NULL, NULL);
	__asm__ __volatile__("");
}

/* For callers that bring no probe. */
static void plain_probe(void)
{
	taskpmu_region_enter(NULL, NULL);
	taskpmu_region_enter(NULL, NULL);
	taskpmu_region_leave();
	taskpmu_region_enter(NULL, NULL);
	taskpmu_region_leave();
	taskpmu_region_end();
}

/* A later sample replaces an earlier one, and so the way into the probe is not kept. */
void taskpmu_marker_sample(struct marker_thread *thread, enum mark mark)
{
	struct marker_trial *trial = thread->trial;
	int64_t values[MAX_VALUES] = {};
	unsigned int i;

	taskpmu_marker_advance(thread, values);
	for (i = 0; i < MAX_VALUES; i++)
		trial->samples[thread->previous != MARK_BEGIN][mark != MARK_BEGIN][i][trial->run] =
			values[i];
	thread->previous = mark;
}

/* Sorts in place; qsort() may allocate. */
static int64_t median(int64_t *samples)
{
	int64_t sample;
	int i, j;

	for (i = 1; i < RUNS; i++) {
		sample = samples[i];
		for (j = i; j && samples[j - 1] > sample; j--)
			samples[j] = samples[j - 1];
		samples[j] = sample;
	}
	return samples[RUNS / 2];
}

static void measure(struct marker_cost *cost, struct marker_trial *trial)
{
	struct marker_thread stand_in = { .depth = 1, .previous = MARK_END, .trial = trial };
	struct marker_thread *thread = taskpmu_marker_self;
	void (*probe)(void) = cost->probe ? cost->probe : plain_probe;
	unsigned int from, to, i;
	sigset_t all, old;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	taskpmu_marker_self = &stand_in;
	for (trial->run = 0; trial->run < RUNS; trial->run++)
		probe();
	taskpmu_marker_self = thread;
	pthread_sigmask(SIG_SETMASK, &old, NULL);

	/* Switches, interrupts and faults are no part of the cost, however common. */
	for (from = 0; from < 2; from++)
		for (to = 0; to < 2; to++)
			for (i = 0; i < MAX_VALUES; i++)
				if (i == VALUE_TIME || i >= VALUE_EVENTS)
					cost->between[from][to][i] =
						median(trial->samples[from][to][i]);
}

/* Threads that race here each add a cost, which does no harm. */
const struct marker_cost *taskpmu_marker_cost(void (*probe)(void))
{
	const struct marker_cost *known = __atomic_load_n(&costs, __ATOMIC_ACQUIRE);
	struct marker_trial *trial;
	struct marker_cost *cost;

	for (; known; known = known->next)
		if (known->probe == probe)
			return known;

	trial = taskpmu_marker_map(sizeof(*trial));
	if (!trial)
		return NULL;
	cost = taskpmu_marker_map(sizeof(*cost));
	if (cost) {
		cost->probe = probe;
		measure(cost, trial);
		while (!__atomic_compare_exchange_n(&costs, &cost->next, cost, true,
						    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
			;
	}
	munmap(trial, sizeof(*trial));
	return cost;
}
