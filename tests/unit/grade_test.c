// SPDX-License-Identifier: GPL-2.0-only
/* doctor's grades, for the kinds of error that hardware has. */
#include "doctor/grade.h"
#include "kselftest_harness.h"

#define RUNS 6

static const uint64_t hits[RUNS] = { 0, 1, 2, 1, 3, 4 };

/* Runs of 1 to 6 million iterations. */
static struct grade runs(int64_t expected, int64_t rate, const int64_t errors[RUNS])
{
	struct grade grade = { .nr_samples = RUNS, .expected = expected };

	for (size_t i = 0; i < RUNS; i++) {
		int64_t iterations = 1000000 * (i + 1);

		grade.samples[i] = (struct sample){ iterations, rate * iterations + errors[i],
						    hits[i] };
	}
	return grade;
}

TEST(quiet_runs)
{
	static const struct {
		int64_t expected, rate, errors[RUNS];
		enum grade_kind kind;
		int64_t per_hit;
	} cases[] = {
		{ 3, 3, {}, GRADE_EXACT },
		{ 3, 3, { 0, 1, 2, 1, 3, 4 }, GRADE_CORRECTED, 1 },
		{ 3, 3, { 0, 2, 4, 2, 6, 8 }, GRADE_CORRECTED, 2 },
		/* One interrupt came in kernel mode. */
		{ 3, 3, { 0, 1, 2, 1, 3, 3 }, GRADE_CORRECTED, 1 },
		/* An error without a hit, one too large, one too few, and a rare one. */
		{ 3, 3, { 1, 1, 2, 1, 3, 4 }, GRADE_NOISY },
		{ 3, 3, { 0, 1, 2, 1, 3, 5 }, GRADE_NOISY },
		{ 3, 3, { 0, 0, 0, -1, 0, 0 }, GRADE_NOISY },
		{ 3, 3, { 0, 1, 0, 0, 0, 0 }, GRADE_NOISY },
		/* Steady, but not what the loop does. */
		{ 3, 3, { 3000, 6000, 9000, 12000, 15000, 18000 }, GRADE_WRONG },
		{ 3, 2, {}, GRADE_WRONG },
		{ 1, 0, {}, GRADE_WRONG },
		{ RATE_UNKNOWN, 2, {}, GRADE_EXACT },
		{ RATE_UNKNOWN, 1, { 0, 1, 2, 1, 3, 4 }, GRADE_CORRECTED, 1 },
		{ RATE_UNKNOWN, 1, { 9000, 70000, 12000, 45000, 500, 81000 }, GRADE_NOISY },
		{ RATE_UNKNOWN, 0, { 0, 12, 40, 3, 25, 61 }, GRADE_NOISY },
		{ RATE_UNKNOWN, 0, {}, GRADE_UNTESTED },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct grade grade = runs(cases[i].expected, cases[i].rate, cases[i].errors);

		grade_quiet(&grade);
		EXPECT_EQ(cases[i].kind, grade.kind) TH_LOG("case %zu", i);
		EXPECT_EQ(cases[i].per_hit, grade.per_hit) TH_LOG("case %zu", i);
	}
}

TEST(busy_runs_get_only_the_overcount_of_quiet_ones)
{
	struct grade grade = runs(3, 3, (int64_t[RUNS]){ 0, 1, 0, 0, 2, 1 }), copy = grade;

	grade_busy(&grade, 1);
	EXPECT_EQ(GRADE_CORRECTED, grade.kind);
	grade_busy(&copy, 0);
	EXPECT_EQ(GRADE_NOISY, copy.kind);
	EXPECT_TRUE(copy.worst == 2);
}

TEST(a_gap_is_never_exact)
{
	struct grade grade = runs(3, 3, (int64_t[RUNS]){});

	grade.gap = true;
	grade_quiet(&grade);
	EXPECT_EQ(GRADE_WRONG, grade.kind);
}

TEST_HARNESS_MAIN
