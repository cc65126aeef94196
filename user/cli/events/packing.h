/* SPDX-License-Identifier: GPL-2.0-only */
/* Packs events into the fewest groups. Sets of events and of counters are bit masks. */
#ifndef CLI_EVENTS_PACKING_H
#define CLI_EVENTS_PACKING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PACKING_MAX	  64
#define PACKING_CORES	  4
#define PACKING_GROUP_MAX 16 /* what the module takes */
#define PACKING_CONFLICTS 64
#define PACKING_SHARED	  8

/* Counters from this one up are fixed: each serves one event. */
#define FIRST_FIXED_COUNTER 32
#define GENERAL_COUNTERS    (bit_of(FIRST_FIXED_COUNTER) - 1)

static inline uint64_t bit_of(size_t index)
{
	return UINT64_C(1) << index;
}

static inline unsigned int count_bits(uint64_t mask)
{
	return __builtin_popcountll(mask);
}

/* The lowest bit of a mask that is not empty. */
static inline size_t first_bit(uint64_t mask)
{
	return __builtin_ctzll(mask);
}

/* Registers that some events need beside a counter. Each holds one value. */
struct shared {
	const char *name;
	unsigned int count;
	uint64_t events;
};

/*
 * @events can use only @counters on one type of core, or else they need the @shared registers.
 * They @need so many of those, and a group has @room for so many.
 */
struct bottleneck {
	size_t core;
	const struct shared *shared;
	uint64_t events, counters;
	unsigned int need, room;
	size_t groups; /* so at least this many are needed */
};

struct packing {
	/* The problem. */
	uint64_t wanted;  /* each goes into one group */
	uint64_t common;  /* if there are several groups, these go into all */
	uint64_t held;	  /* these take counters beside every group */
	uint64_t running; /* these are in the module's set already */
	size_t crowd;	  /* how many of its PACKING_GROUP_MAX places are taken */
	size_t nr_cores;
	uint64_t present[PACKING_CORES]; /* events that need a counter on that type of core */
	uint64_t allowed[PACKING_CORES][PACKING_MAX]; /* the counters that each may use there */
	uint64_t paired[PACKING_CORES];		      /* events that take two of those */
	struct shared shared[PACKING_CORES][PACKING_SHARED]; /* unused ones have no events */
	uint64_t values[PACKING_CORES][PACKING_MAX];	     /* what each event puts there */
	uint64_t conflicts[PACKING_CONFLICTS]; /* no group may contain one of these sets */
	size_t nr_conflicts;

	/* The answer. */
	uint64_t groups[PACKING_MAX];
	size_t nr_groups;
	struct bottleneck bottleneck; /* the tightest */
	bool fewest;		      /* false if the search gave up before it had proof */
};

bool packing_fits(const struct packing *packing, uint64_t events);

/*
 * Each of @ties stays in one group, unless it cannot together with the earlier ties that
 * it overlaps. Returns 0, or the bit of an event that fits in no group.
 */
uint64_t packing_solve(struct packing *packing, const uint64_t *ties, size_t nr_ties);

#endif
