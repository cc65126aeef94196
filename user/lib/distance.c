// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <strings.h>

#include "distance.h"

/* Letters beyond these are not compared. */
#define LONGEST 255

size_t edit_distance(const char *a, const char *b)
{
	size_t len_a = strnlen(a, LONGEST), len_b = strnlen(b, LONGEST);
	size_t rows[3][LONGEST + 1] = {};

	for (size_t j = 0; j <= len_b; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= len_a; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *before = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= len_b; j++) {
			size_t best = above[j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);

			if (above[j] + 1 < best)
				best = above[j] + 1;
			if (row[j - 1] + 1 < best)
				best = row[j - 1] + 1;
			if (i > 1 && j > 1 && before[j - 2] + 1 < best &&
			    !strncasecmp(a + i - 1, b + j - 2, 1) &&
			    !strncasecmp(a + i - 2, b + j - 1, 1))
				best = before[j - 2] + 1;
			row[j] = best;
		}
	}
	return rows[len_a % 3][len_b];
}
