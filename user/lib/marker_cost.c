// SPDX-License-Identifier: LGPL-2.1-or-later
/* Measuring what markers cost, by running them with nothing in between. */
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "marker.h"

#define RUNS 64
/* At either end: the first, cold runs, and those that were interrupted. */
#define OUTLIERS 10

/* Runs that took another way than the wanted one are made again, up to this many. */
#define MAX_STRAYS (4 * RUNS)

struct marker_trial {
	struct marker_thread stand_in;
	unsigned int run, dither;
	enum mark previous;
	bool strayed;
	int64_t inside[MAX_VALUES][RUNS], between[MAX_VALUES][RUNS];
};

static const struct marker_cost *costs, *ways;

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

/* A later sample replaces an earlier one, and so the way into the probe is left out. */
void taskpmu_marker_sample(struct marker_thread *thread, enum mark mark)
{
	const struct marker_stretch *stretch = &thread->reader.stretch;
	struct marker_trial *trial = thread->trial;
	bool was_inside = trial->previous == MARK_BEGIN;
	unsigned int i;

	trial->previous = mark;
	/* Where in the clock's tick a stretch begins must vary, for its time to average out. */
	for (i = trial->dither++ * 7 % 61; i; i--)
		__asm__ __volatile__("");
	if (was_inside == (mark == MARK_BEGIN))
		return;
	trial->strayed |= stretch->way != thread->reader.rehearsed;
	for (i = 0; i < MAX_VALUES; i++)
		(was_inside ? trial->inside : trial->between)[i][trial->run] = stretch->values[i];
}

/* In place; qsort() may allocate. */
static void sort(int64_t *samples)
{
	int64_t sample;
	int i, j;

	for (i = 1; i < RUNS; i++) {
		sample = samples[i];
		for (j = i; j && samples[j - 1] > sample; j--)
			samples[j] = samples[j - 1];
		samples[j] = sample;
	}
}

/*
 * The mean of the samples that are no outliers. A median would be off by up to half a
 * tick of the clock, in every call.
 */
static int64_t typical(int64_t *samples, uint64_t *spread)
{
	int64_t low, high, sum = 0, count = 0;
	int i;

	sort(samples);
	low = samples[OUTLIERS];
	high = samples[RUNS - 1 - OUTLIERS];
	for (i = 0; i < RUNS; i++) {
		if (samples[i] >= low && samples[i] <= high) {
			sum += samples[i];
			count++;
		}
	}
	if (*spread < (uint64_t)(high - low))
		*spread = high - low;
	return count ? (sum + count / 2) / count : 0;
}

/* Whether enough runs took @cost's way. */
static bool run_probe(const struct marker_cost *cost, struct marker_trial *trial)
{
	bool functions = taskpmu_marker_arena->flags & TASKPMU_REGIONS_FUNCTIONS;
	void (*plain)(void) = functions ? taskpmu_marker_function_probe : plain_probe;
	void (*probe)(void) = cost->probe ?: plain;
	struct marker_thread *thread = taskpmu_marker_self;
	unsigned int strays = 0;
	sigset_t all, old;

	trial->stand_in.reader.leasing = cost->way != WAY_CALL;
	trial->stand_in.reader.rehearsed = cost->way;
	trial->stand_in.errno_at = &errno;
	trial->stand_in.depth = 1;
	trial->stand_in.trial = trial;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	taskpmu_marker_self = &trial->stand_in;
	while (trial->run < RUNS && strays < MAX_STRAYS) {
		trial->strayed = false;
		probe();
		strays += trial->strayed;
		trial->run += !trial->strayed;
	}
	taskpmu_marker_self = thread;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return trial->run == RUNS;
}

static bool measure(struct marker_cost *cost, enum marker_way way)
{
	struct marker_trial *trial = taskpmu_marker_map(sizeof(*trial));
	bool measured;
	unsigned int i;

	if (!trial)
		return false;
	cost->way = way;
	measured = run_probe(cost, trial);

	/* Switches, interrupts and faults are no part of the cost, however common. */
	for (i = 0; measured && i < MAX_VALUES; i++) {
		if (i != VALUE_TIME && i < VALUE_EVENTS)
			continue;
		cost->inside[i] = typical(trial->inside[i], &cost->spread[i]);
		cost->between[i] = typical(trial->between[i], &cost->spread[i]);
	}
	munmap(trial, sizeof(*trial));
	return measured;
}

/* The ways differ inside the library only, so they do so alike for all probes. */
const struct marker_cost *taskpmu_marker_ways(void)
{
	const struct marker_cost *known = __atomic_load_n(&ways, __ATOMIC_ACQUIRE);
	struct marker_cost *own;
	unsigned int way = 0;

	if (known)
		return known;
	own = taskpmu_marker_map(NR_WAYS * sizeof(*own));
	if (!own)
		return NULL;
	while (way < NR_WAYS && measure(&own[way], way))
		way++;
	if (way == NR_WAYS && __atomic_compare_exchange_n(&ways, &known, own, false,
							  __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return own;
	munmap(own, NR_WAYS * sizeof(*own));
	return known;
}

/* Threads that race here each add a cost, which does no harm. */
const struct marker_cost *taskpmu_marker_cost(void (*probe)(void))
{
	const struct marker_cost *known = __atomic_load_n(&costs, __ATOMIC_ACQUIRE);
	struct marker_cost *cost;

	for (; known; known = known->next)
		if (known->probe == probe)
			return known;

	cost = taskpmu_marker_map(sizeof(*cost));
	if (!cost)
		return NULL;
	cost->probe = probe;
	if (!(taskpmu_marker_self->reader.leasing && measure(cost, WAY_LEASE)) &&
	    !measure(cost, WAY_CALL)) {
		munmap(cost, sizeof(*cost));
		return NULL;
	}
	while (!__atomic_compare_exchange_n(&costs, &cost->next, cost, true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
	return cost;
}
