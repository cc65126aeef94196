/* SPDX-License-Identifier: GPL-2.0-only */
/* What a key counts, which depends on the CPU or the simulator that filled it. */
#ifndef CLI_COMPARE_MEANING_H
#define CLI_COMPARE_MEANING_H

#include "output/document.h"

enum likeness {
	MEANS_SAME,
	MEANS_USUALLY_SAME, /* on most CPUs, and a side does not name its own */
	MEANS_OTHER,
};

/* The column of @table that comes nearer than @key to what @peer counts in it, or NULL. */
const char *meaning_stand_in(const struct table *table, const struct table *peer, const char *key);
/*
 * Compares a metric, named without its mode, that each side takes from one of @columns.
 * Unless they mean the same, *@why is a sentence to be freed.
 */
enum likeness meanings_compare(const struct table *const tables[2], const char *const columns[2],
			       const char *metric, char **why);
/* Whether CACHE_LOADS and CACHE_MISS are of different caches. */
bool meaning_levels_differ(const struct table *const tables[2]);
/* Opens and closes @output. Returns as output_close() does. */
int meanings_show(struct output *output);

#endif
