// SPDX-License-Identifier: GPL-2.0-only
/* Stored calibrations are named by these values, so they must not change. */
#include "util/util.h"

static uint64_t mix(uint64_t x)
{
	/* The output function of SplitMix64. */
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

uint64_t hash_u64(uint64_t seed, uint64_t value)
{
	return mix(mix(seed + 0x9e3779b97f4a7c15) ^ value);
}

uint64_t hash_text(uint64_t seed, const char *text)
{
	seed = hash_u64(seed, !text);
	while (text && *text)
		seed = mix(seed ^ (unsigned char)*text++);
	return seed;
}
