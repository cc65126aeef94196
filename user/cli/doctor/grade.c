// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>

#include "doctor/grade.h"

const char *const grade_names[] = {
	[GRADE_EXACT] = "exact",       [GRADE_CORRECTED] = "exact after correction",
	[GRADE_NOISY] = "noisy",       [GRADE_WRONG] = "wrong",
	[GRADE_UNTESTED] = "untested",
};

static double median_rate(const struct grade *grade)
{
	double rates[GRADE_SAMPLES];

	for (size_t i = 0; i < grade->nr_samples; i++)
		rates[i] = (double)grade->samples[i].count / (double)grade->samples[i].iterations;
	return median_of(rates, grade->nr_samples);
}

static int64_t whole_rate(const struct grade *grade)
{
	return grade->expected == RATE_UNKNOWN ? llround(grade->rate) : grade->expected;
}

static int64_t error_of(const struct grade *grade, const struct sample *sample)
{
	return sample->count - whole_rate(grade) * (int64_t)sample->iterations;
}

/* Whether each run's error is @per_hit for some of its hits. */
static bool hits_explain(const struct grade *grade, int64_t per_hit)
{
	for (size_t i = 0; i < grade->nr_samples; i++) {
		int64_t error = error_of(grade, &grade->samples[i]);

		if (error < 0 || error > per_hit * (int64_t)grade->samples[i].hits ||
		    (error && error % per_hit))
			return false;
	}
	return true;
}

/* The overcount per hit that most runs with hits show, and no run contradicts; or 0. */
static int64_t common_overcount(const struct grade *grade)
{
	const struct sample *end = grade->samples + grade->nr_samples;

	for (const struct sample *one = grade->samples; one < end; one++) {
		int64_t per_hit = one->hits ? error_of(grade, one) / (int64_t)one->hits : 0;
		size_t with_hits = 0, agreeing = 0;

		for (const struct sample *other = grade->samples; other < end; other++) {
			with_hits += other->hits > 0;
			agreeing += other->hits &&
				    error_of(grade, other) == per_hit * (int64_t)other->hits;
		}
		if (per_hit > 0 && 2 * agreeing > with_hits && hits_explain(grade, per_hit))
			return per_hit;
	}
	return 0;
}

/* Returns the smallest error's share. Without a known rate, the runs are held to their median. */
static double measure_errors(struct grade *grade)
{
	double rate = grade->expected == RATE_UNKNOWN ? grade->rate : (double)grade->expected;
	double least = INFINITY;

	for (size_t i = 0; i < grade->nr_samples; i++) {
		double iterations = (double)grade->samples[i].iterations;
		double error = fabs((double)grade->samples[i].count - rate * iterations);
		/* An event that the loop hardly causes is compared with the iterations. */
		double share = error / (fmax(rate, 1) * iterations);

		grade->worst = fmax(grade->worst, error);
		grade->worst_share = fmax(grade->worst_share, share);
		least = fmin(least, share);
	}
	return least;
}

static void decide(struct grade *grade, int64_t per_hit)
{
	double least = measure_errors(grade);
	bool caused = whole_rate(grade) || grade->expected != RATE_UNKNOWN;

	if (grade->gap || grade->dead) {
		grade->kind = GRADE_WRONG;
	} else if (hits_explain(grade, 0)) {
		grade->kind = caused ? GRADE_EXACT : GRADE_UNTESTED;
	} else if (caused && per_hit && hits_explain(grade, per_hit)) {
		grade->kind = GRADE_CORRECTED;
		grade->per_hit = per_hit;
	} else {
		grade->kind = least > GRADE_TOLERANCE && grade->expected != RATE_UNKNOWN ?
				      GRADE_WRONG :
				      GRADE_NOISY;
	}
}

void grade_quiet(struct grade *grade)
{
	grade->rate = median_rate(grade);
	decide(grade, common_overcount(grade));
}

void grade_busy(struct grade *grade, int64_t per_hit)
{
	grade->rate = median_rate(grade);
	decide(grade, per_hit);
}

char *grade_text(const struct grade *grade)
{
	if (grade->gap)
		return g_strdup("a counter stopped or gave an impossible value");
	if (grade->dead)
		return g_strdup("stays at 0 under a load that must move it");
	switch (grade->kind) {
	case GRADE_EXACT:
		return g_strdup_printf("%" PRId64 " per iteration in every run", whole_rate(grade));
	case GRADE_CORRECTED:
		return g_strdup_printf("%" PRId64 " too many per interrupt or page fault",
				       grade->per_hit);
	case GRADE_WRONG:
		return g_strdup_printf("%.6g per iteration, where the loop has %" PRId64,
				       grade->rate, grade->expected);
	case GRADE_NOISY:
		if (!whole_rate(grade))
			return g_strdup_printf("runs differ by up to %.0f", grade->worst);
		return g_strdup_printf("off by up to %.0f, or %.2g%%", grade->worst,
				       100 * grade->worst_share);
	default:
		return g_strdup("the loop does not cause it");
	}
}
