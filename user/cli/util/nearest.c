// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/param.h>

#include "lib/distance.h"
#include "util/util.h"

#define LENGTH_LIMIT 96

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	size_t typed = strlen(nearest->word), known = strlen(candidate);
	size_t limit = typed / 3 + 1, distance;

	if (!typed || typed > LENGTH_LIMIT || known > LENGTH_LIMIT)
		return;
	distance = edit_distance(nearest->word, candidate);
	if (typed >= 3 && !strncasecmp(nearest->word, candidate, typed))
		distance = MIN(distance, limit);
	if (distance <= limit && (!nearest->best || distance < nearest->distance)) {
		nearest->best = candidate;
		nearest->distance = distance;
	}
}
