// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two functions with the same unpredictable branch. Their miss rates are equal,
 * but only one of them costs enough cycles to be worth fixing.
 *
 *	cc -O2 -finstrument-functions branches.c -o branches -ltaskpmu
 *	taskpmu stat --by function -e cycles,instructions,branches,branch-misses \
 *		-f csv -o functions.csv -- ./branches
 *	taskpmu report functions.csv
 */
#include <stdint.h>
#include <stdio.h>

#define SAMPLES 20000
#define RECORDS 2000000

/* A helper this small would cost less than its hooks, so it counts as its caller. */
static inline __attribute__((always_inline, no_instrument_function)) uint64_t count_heads(
	uint64_t tosses)
{
	uint64_t state = 1, heads = 0;

	while (tosses--) {
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		if (state >> 63) {
			/* Keeps the compiler from replacing the branch with arithmetic. */
			__asm__ __volatile__("");
			heads++;
		}
	}
	return heads;
}

static __attribute__((noinline)) uint64_t check_sample(void)
{
	return count_heads(SAMPLES);
}

static __attribute__((noinline)) uint64_t filter_records(void)
{
	return count_heads(RECORDS);
}

int main(void)
{
	printf("%llu of %d in the sample\n", (unsigned long long)check_sample(), SAMPLES);
	printf("%llu of %d records\n", (unsigned long long)filter_records(), RECORDS);
	return 0;
}
