// SPDX-License-Identifier: GPL-2.0-only
/* Telling the time, and how long work takes. */
#include <unistd.h>

#include "count/count.h"

uint64_t count_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

uint64_t count_spins(void (*spin)(uint64_t iterations), uint64_t ns)
{
	const uint64_t trial = 100000;
	uint64_t fastest = UINT64_MAX;

	for (int i = 0; i < 8; i++) {
		uint64_t began = count_now(), took;

		spin(trial);
		took = count_now() - began;
		fastest = MIN(fastest, took);
	}
	/* The bound is for a clock that is too coarse to time the trial. */
	return trial * ns / MAX(fastest, trial / 8) + 2;
}

void count_progress(const char *step, size_t index, size_t total, uint64_t began_ns)
{
	static uint64_t shown_ns;
	uint64_t now = count_now();
	char left[NUMBER_SIZE];

	if (total < 2 || !isatty(STDERR_FILENO) || (shown_ns && now - shown_ns < NS_PER_SECOND))
		return;
	shown_ns = now;
	if (index)
		diag_error("%s %zu of %zu, about %s left", step, index + 1, total,
			   number_duration(left, (now - began_ns) / index * (total - index)));
	else
		diag_error("%s 1 of %zu", step, total);
}
