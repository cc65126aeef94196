// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdio.h>
#include <stdlib.h>

#include "ranges.h"

char *ranges_text(const uint32_t *numbers, size_t count)
{
	size_t size = count * sizeof("4294967295,") + 1, used = 0;
	char *text = calloc(1, size);

	for (size_t first = 0, last; text && first < count; first = last + 1) {
		last = first;
		while (last + 1 < count && numbers[last + 1] == numbers[last] + 1)
			last++;
		used += snprintf(text + used, size - used, "%s%u", first ? "," : "",
				 numbers[first]);
		if (last > first)
			used += snprintf(text + used, size - used, "-%u", numbers[last]);
	}
	return text;
}
