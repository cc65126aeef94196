// SPDX-License-Identifier: GPL-2.0-only
/* Bipartite matching says whether a group fits; branch and bound finds the fewest groups. */
#include <glib.h>
#include <string.h>

#include "events/packing.h"

#define SEARCH_STEPS 300000

struct matching {
	const uint64_t *allowed;
	unsigned char owner[64];
	uint64_t free, visited;
};

/* Gives @event a counter, moving other events along if it must. */
static bool place(struct matching *matching, size_t event)
{
	uint64_t choices = matching->allowed[event] & matching->free;

	if (choices) {
		matching->owner[first_bit(choices)] = event;
		matching->free &= ~bit_of(first_bit(choices));
		return true;
	}
	while ((choices = matching->allowed[event] & ~matching->visited)) {
		size_t counter = first_bit(choices);

		matching->visited |= bit_of(counter);
		if (place(matching, matching->owner[counter])) {
			matching->owner[counter] = event;
			return true;
		}
	}
	return false;
}

/*
 * A pair is two neighbours, but any two will do here: the CPUs that have pairs restrict no
 * event, so the driver can always move the others aside.
 */
static bool counters_suffice(const struct packing *packing, size_t core, uint64_t events)
{
	struct matching matching = { .allowed = packing->allowed[core], .free = UINT64_MAX };
	const uint64_t rounds[] = { events, events & packing->paired[core] };

	for (size_t i = 0; i < 2; i++) {
		for (uint64_t left = rounds[i]; left; left &= left - 1) {
			matching.visited = 0;
			if (!place(&matching, first_bit(left)))
				return false;
		}
	}
	return true;
}

static unsigned int counters_needed(const struct packing *packing, size_t core, uint64_t events)
{
	return count_bits(events) + count_bits(events & packing->paired[core]);
}

/* One for each different value. */
static unsigned int registers_needed(const struct packing *packing, size_t core, uint64_t events)
{
	const uint64_t *values = packing->values[core];
	unsigned int count = 0;

	for (; events; count++) {
		uint64_t value = values[first_bit(events)];

		for (uint64_t left = events; left; left &= left - 1) {
			if (values[first_bit(left)] == value)
				events &= ~bit_of(first_bit(left));
		}
	}
	return count;
}

bool packing_fits(const struct packing *packing, uint64_t events)
{
	if (count_bits(events) > PACKING_GROUP_MAX ||
	    count_bits(events & ~packing->running) + packing->crowd > PACKING_GROUP_MAX)
		return false;
	for (size_t i = 0; i < packing->nr_conflicts; i++) {
		if (!(packing->conflicts[i] & ~events))
			return false;
	}
	for (size_t core = 0; core < packing->nr_cores; core++) {
		uint64_t all = (events | packing->held) & packing->present[core];

		for (size_t i = 0; i < PACKING_SHARED; i++) {
			const struct shared *shared = &packing->shared[core][i];

			if (registers_needed(packing, core, all & shared->events) > shared->count)
				return false;
		}
		if (!counters_suffice(packing, core, all))
			return false;
	}
	return true;
}

/* The events among @events that can use nothing but @counters. */
static uint64_t confined(const struct packing *packing, size_t core, uint64_t events,
			 uint64_t counters)
{
	uint64_t found = 0;

	for (events &= packing->present[core]; events; events &= events - 1) {
		if (!(packing->allowed[core][first_bit(events)] & ~counters))
			found |= bit_of(first_bit(events));
	}
	return found;
}

static void consider(struct packing *packing, struct bottleneck candidate)
{
	if (!candidate.room)
		return;
	candidate.groups = (candidate.need + candidate.room - 1) / candidate.room;
	if (candidate.groups > packing->bottleneck.groups)
		packing->bottleneck = candidate;
}

static void consider_counters(struct packing *packing, size_t core, uint64_t counters)
{
	uint64_t always = packing->common | packing->held;
	uint64_t taken = confined(packing, core, always, counters);
	struct bottleneck candidate = {
		.core = core,
		.events = confined(packing, core, packing->wanted & ~always, counters),
		.counters = counters,
		.room = count_bits(counters) - counters_needed(packing, core, taken),
	};

	candidate.need = counters_needed(packing, core, candidate.events);
	consider(packing, candidate);
}

static void consider_registers(struct packing *packing, size_t core, const struct shared *shared)
{
	uint64_t users = shared->events & packing->present[core];
	uint64_t always = users & (packing->common | packing->held);
	unsigned int taken = registers_needed(packing, core, always);
	struct bottleneck candidate = {
		.core = core,
		.shared = shared,
		.events = users & packing->wanted & ~always,
		.room = shared->count - taken,
	};

	candidate.need = registers_needed(packing, core, candidate.events | always) - taken;
	consider(packing, candidate);
}

/* Hall's condition, on the sets of counters that single events have and on their union. */
static void find_bottleneck(struct packing *packing)
{
	for (size_t core = 0; core < packing->nr_cores; core++) {
		uint64_t left = packing->wanted & packing->present[core], all = 0;

		for (; left; left &= left - 1) {
			consider_counters(packing, core, packing->allowed[core][first_bit(left)]);
			all |= packing->allowed[core][first_bit(left)];
		}
		consider_counters(packing, core, all);
		for (size_t i = 0; i < PACKING_SHARED; i++)
			consider_registers(packing, core, &packing->shared[core][i]);
	}
}

struct search {
	struct packing *packing;
	uint64_t bundles[PACKING_MAX]; /* events that go into one group together */
	size_t nr_bundles;
	uint64_t groups[PACKING_MAX];
	size_t lower_bound;
	unsigned long steps;
};

static void tie_bundles(struct search *search, uint64_t tie)
{
	uint64_t merged = 0;
	size_t count = 0;

	for (size_t i = 0; i < search->nr_bundles; i++) {
		if (search->bundles[i] & tie)
			merged |= search->bundles[i];
	}
	if (!merged || !packing_fits(search->packing, merged | search->packing->common))
		return;
	for (size_t i = 0; i < search->nr_bundles; i++) {
		if (!(search->bundles[i] & merged))
			search->bundles[count++] = search->bundles[i];
	}
	search->bundles[count++] = merged;
	search->nr_bundles = count;
}

/* Large bundles of choosy events are the hardest to place. */
static unsigned int difficulty(const struct packing *packing, uint64_t bundle)
{
	unsigned int sum = 0;

	for (size_t core = 0; core < packing->nr_cores; core++) {
		for (uint64_t left = bundle & packing->present[core]; left; left &= left - 1)
			sum += 1000 * counters_needed(packing, core, bit_of(first_bit(left))) /
			       count_bits(packing->allowed[core][first_bit(left)]);
		for (size_t i = 0; i < PACKING_SHARED; i++) {
			const struct shared *shared = &packing->shared[core][i];

			if (bundle & shared->events)
				sum += 1000 * count_bits(bundle & shared->events) / shared->count;
		}
	}
	return sum;
}

static int hardest_first(const void *a, const void *b, void *packing)
{
	return (int)difficulty(packing, *(const uint64_t *)b) -
	       (int)difficulty(packing, *(const uint64_t *)a);
}

static bool finished(const struct search *search)
{
	size_t best = search->packing->nr_groups;

	return best && (best <= search->lower_bound || search->steps > SEARCH_STEPS);
}

/* Places bundle @next in each of the @used groups in turn, and then in a new one. */
static void branch(struct search *search, size_t next, size_t used)
{
	struct packing *packing = search->packing;

	if (next == search->nr_bundles) {
		memcpy(packing->groups, search->groups, used * sizeof(search->groups[0]));
		packing->nr_groups = used;
		return;
	}
	for (size_t i = 0; i <= used && !finished(search); i++) {
		uint64_t before = i < used ? search->groups[i] : packing->common;
		size_t now_used = used + (i == used);

		if (packing->nr_groups && now_used >= packing->nr_groups)
			return;
		search->steps++;
		if (!packing_fits(packing, before | search->bundles[next]))
			continue;
		search->groups[i] = before | search->bundles[next];
		branch(search, next + 1, now_used);
		search->groups[i] = before;
	}
}

/* In the order in which the user named their events. */
static int by_first_event(const void *a, const void *b, void *common)
{
	uint64_t own = ~*(const uint64_t *)common;

	return (int)first_bit(*(const uint64_t *)a & own) -
	       (int)first_bit(*(const uint64_t *)b & own);
}

static size_t lower_bound(const struct packing *packing)
{
	size_t room = PACKING_GROUP_MAX - count_bits(packing->common);
	size_t by_size = (count_bits(packing->wanted & ~packing->common) + room - 1) / room;

	return MAX(MAX(by_size, packing->bottleneck.groups), 2);
}

uint64_t packing_solve(struct packing *packing, const uint64_t *ties, size_t nr_ties)
{
	struct search search = { .packing = packing };

	packing->bottleneck = (struct bottleneck){};
	packing->fewest = true;
	packing->groups[0] = packing->wanted;
	packing->nr_groups = 1;
	if (!packing->wanted || packing_fits(packing, packing->wanted))
		return 0;

	packing->nr_groups = 0;
	for (uint64_t left = packing->wanted; left; left &= left - 1) {
		uint64_t event = bit_of(first_bit(left));

		if (!packing_fits(packing, event | packing->common))
			return event;
		if (!(event & packing->common))
			search.bundles[search.nr_bundles++] = event;
	}
	for (size_t i = 0; i < nr_ties; i++)
		tie_bundles(&search, ties[i]);
	g_qsort_with_data(search.bundles, (int)search.nr_bundles, sizeof(uint64_t), hardest_first,
			  packing);

	find_bottleneck(packing);
	search.lower_bound = lower_bound(packing);
	branch(&search, 0, 0);
	packing->fewest = packing->nr_groups <= search.lower_bound || search.steps <= SEARCH_STEPS;
	g_qsort_with_data(packing->groups, (int)packing->nr_groups, sizeof(uint64_t),
			  by_first_event, &packing->common);
	return 0;
}
