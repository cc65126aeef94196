// SPDX-License-Identifier: GPL-2.0-only
/* The planner's search against brute force, on seeded random restrictions. */
#include <stdlib.h>

#include "events/packing.h"
#include "kselftest_harness.h"

#define PROBLEMS   10000
#define MAX_WANTED 9
#define MAX_TIES   3
#define IMPOSSIBLE 99

struct problem {
	struct packing packing;
	uint64_t ties[MAX_TIES];
	size_t nr_ties;
	size_t nr_wanted;
};

static unsigned int below(unsigned int limit)
{
	return lrand48() % limit;
}

static uint64_t some_events(size_t among, size_t count)
{
	uint64_t events = 0;

	while (count_bits(events) < count)
		events |= bit_of(below(among));
	return events;
}

static uint64_t some_counters(unsigned int general)
{
	uint64_t all = bit_of(general) - 1, fixed = bit_of(FIRST_FIXED_COUNTER + below(2));

	switch (below(8)) {
	case 0:
		return bit_of(below(general));
	case 1:
		return all | fixed;
	case 2:
		return fixed;
	case 3:
	case 4:
	case 5:
		return 1 + below(all);
	default:
		return all;
	}
}

static void invent(struct problem *problem, long seed)
{
	struct packing *packing = &problem->packing;
	size_t wanted;

	srand48(seed);
	wanted = 3 + below(MAX_WANTED - 2);
	*problem = (struct problem){ .nr_wanted = wanted };
	packing->wanted = bit_of(wanted) - 1;
	/* The event of every pass may be a wanted one, or the one after those. */
	packing->common = below(4) ? bit_of(below(wanted + 1)) : 0;
	packing->held = below(3) ? 0 : bit_of(wanted + 1);
	packing->nr_cores = 1 + !below(3);
	for (size_t core = 0; core < packing->nr_cores; core++) {
		unsigned int general = 2 + below(4);

		for (size_t i = 0; i < wanted + 2; i++) {
			if (!core || below(5))
				packing->present[core] |= bit_of(i);
			packing->allowed[core][i] = some_counters(general);
			packing->values[core][i] = below(3);
		}
		if (!below(4))
			packing->paired[core] = some_events(wanted, 1 + below(2));
		if (!below(3))
			packing->shared[core][0] = (struct shared){ "", 1 + below(2),
								    some_events(wanted + 2, 4) };
	}
	packing->nr_conflicts = below(3);
	for (size_t i = 0; i < packing->nr_conflicts; i++)
		packing->conflicts[i] = some_events(wanted, 2 + below(2));
	problem->nr_ties = below(MAX_TIES + 1);
	for (size_t i = 0; i < problem->nr_ties; i++)
		problem->ties[i] = some_events(wanted, 2 + below(2));
}

/* Tries every assignment of events to counters, and then of the @paired ones to a second. */
static bool assignable(const uint64_t *allowed, uint64_t events, uint64_t paired, uint64_t taken)
{
	if (!events)
		return !paired || assignable(allowed, paired, 0, taken);
	for (uint64_t left = allowed[first_bit(events)] & ~taken; left; left &= left - 1) {
		if (assignable(allowed, events & (events - 1), paired,
			       taken | bit_of(first_bit(left))))
			return true;
	}
	return false;
}

static bool valid(const struct packing *packing, uint64_t group)
{
	for (size_t i = 0; i < packing->nr_conflicts; i++) {
		if ((group & packing->conflicts[i]) == packing->conflicts[i])
			return false;
	}
	for (size_t core = 0; core < packing->nr_cores; core++) {
		uint64_t events = (group | packing->held) & packing->present[core], values = 0;
		const struct shared *shared = &packing->shared[core][0];

		for (uint64_t left = events & shared->events; left; left &= left - 1)
			values |= bit_of(packing->values[core][first_bit(left)]);
		if (count_bits(values) > shared->count ||
		    !assignable(packing->allowed[core], events, events & packing->paired[core], 0))
			return false;
	}
	return true;
}

/* Tries every partition that splits none of the ties in @kept. */
static unsigned int fewest(const struct problem *problem, uint64_t kept)
{
	const struct packing *packing = &problem->packing;
	uint64_t all = packing->wanted & ~packing->common;
	unsigned int best[1 << MAX_WANTED] = {};
	bool usable[1 << MAX_WANTED];

	if (valid(packing, packing->wanted))
		return 1;
	for (uint64_t set = 1; set <= all; set++) {
		usable[set] = valid(packing, set | packing->common);
		for (size_t i = 0; i < problem->nr_ties; i++) {
			uint64_t tie = problem->ties[i] & all;

			if (kept & bit_of(i) && set & tie && ~set & tie)
				usable[set] = false;
		}
		best[set] = IMPOSSIBLE;
		for (uint64_t group = set; group; group = (group - 1) & set) {
			if (usable[group] && best[set & ~group] + 1 < best[set])
				best[set] = best[set & ~group] + 1;
		}
	}
	return best[all];
}

static uint64_t kept_ties(const struct problem *problem)
{
	uint64_t kept = 0;

	for (size_t i = 0; i < problem->nr_ties; i++) {
		for (size_t group = 0; group < problem->packing.nr_groups; group++) {
			if (!(problem->ties[i] & ~problem->packing.groups[group]))
				kept |= bit_of(i);
		}
	}
	return kept;
}

TEST(as_few_groups_as_brute_force)
{
	size_t refused = 0, several = 0, broken = 0, beyond_bottleneck = 0;

	for (long seed = 0; seed < PROBLEMS; seed++) {
		struct problem problem;
		struct packing *packing = &problem.packing;
		uint64_t seen = 0, kept, common;

		invent(&problem, seed);
		if (packing_solve(packing, problem.ties, problem.nr_ties)) {
			ASSERT_EQ(IMPOSSIBLE, fewest(&problem, 0)) TH_LOG("seed %ld", seed);
			refused++;
			continue;
		}
		common = packing->nr_groups > 1 ? packing->common : 0;
		for (size_t i = 0; i < packing->nr_groups; i++) {
			uint64_t group = packing->groups[i];

			ASSERT_TRUE(valid(packing, group) && (group & common) == common &&
				    !(group & seen & ~common))
			TH_LOG("seed %ld", seed);
			seen |= group;
		}
		ASSERT_EQ(packing->wanted | common, seen) TH_LOG("seed %ld", seed);

		kept = kept_ties(&problem);
		ASSERT_EQ(fewest(&problem, kept), packing->nr_groups) TH_LOG("seed %ld", seed);
		ASSERT_TRUE(packing->fewest && packing->bottleneck.groups <= packing->nr_groups)
		TH_LOG("seed %ld", seed);
		/* A tie is given up only if no plan keeps it as well as the others. */
		for (size_t i = 0; i < problem.nr_ties; i++) {
			if (kept & bit_of(i))
				continue;
			ASSERT_EQ(IMPOSSIBLE, fewest(&problem, kept | bit_of(i)))
			TH_LOG("seed %ld", seed);
			broken++;
		}
		several += packing->nr_groups > 2;
		beyond_bottleneck += packing->nr_groups > 2 &&
				     packing->nr_groups > packing->bottleneck.groups;
	}
	TH_LOG("%zu refused, %zu with over 2 groups (%zu beyond their bottleneck), %zu ties broken",
	       refused, several, beyond_bottleneck, broken);
	EXPECT_GT(refused, 100);
	EXPECT_GT(beyond_bottleneck, 100);
	EXPECT_GT(broken, 100);
}

static void fill(struct packing *packing, size_t events, unsigned int counters)
{
	*packing = (struct packing){ .wanted = UINT64_MAX >> (64 - events), .nr_cores = 1 };
	packing->present[0] = packing->wanted;
	for (size_t i = 0; i < events; i++)
		packing->allowed[0][i] = bit_of(counters) - 1;
}

TEST(a_group_is_no_larger_than_the_module_takes)
{
	struct packing packing;

	fill(&packing, PACKING_MAX, 31);
	ASSERT_EQ(0, packing_solve(&packing, NULL, 0));
	EXPECT_EQ(PACKING_MAX / PACKING_GROUP_MAX, packing.nr_groups);
	EXPECT_TRUE(packing.fewest);
}

/* Pairs on five counters waste one in each group. */
TEST(many_ratios_on_an_odd_number_of_counters)
{
	uint64_t ties[PACKING_MAX / 2];
	struct packing packing;

	fill(&packing, PACKING_MAX, 5);
	for (size_t i = 0; i < PACKING_MAX / 2; i++)
		ties[i] = UINT64_C(3) << 2 * i;
	ASSERT_EQ(0, packing_solve(&packing, ties, PACKING_MAX / 2));
	EXPECT_EQ(16, packing.nr_groups);
	/* The search ends without proof, and says so. */
	EXPECT_FALSE(packing.fewest);
}

TEST_HARNESS_MAIN
