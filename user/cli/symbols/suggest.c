// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "symbols/name.h"
#include "symbols/suggest.h"

#define NAMES_SHOWN   5
#define SHORTEST_PART 3
/* In edits. A library has so many names that some are always near. */
#define PART_COST    3
#define LIBRARY_COST 2

struct candidate {
	char *name;
	size_t distance;
};

static void offer(GArray *candidates, const char *wanted, const char *symbol, size_t cost)
{
	g_autofree char *readable = name_readable(symbol), *bare = name_bare(readable);
	struct nearest nearest = { .word = wanted };
	struct candidate candidate;

	nearest_offer(&nearest, bare);
	if (!nearest.best && (strlen(wanted) < SHORTEST_PART || !strcasestr(bare, wanted)))
		return;
	candidate.distance = cost + (nearest.best ? nearest.distance : PART_COST);
	candidate.name = g_steal_pointer(&readable);
	g_array_append_val(candidates, candidate);
}

static void offer_all(GArray *candidates, const char *wanted, const GPtrArray *files, size_t cost)
{
	for (size_t i = 0; files && i < files->len; i++) {
		const GArray *symbols = binary_symbols(files->pdata[i]);

		for (size_t j = 0; j < symbols->len; j++) {
			const struct symbol *symbol = &g_array_index(symbols, struct symbol, j);

			if (symbol->type != SYMBOL_LABEL && !strstr(symbol->name, ".cold") &&
			    !(cost && symbol->is_local))
				offer(candidates, wanted, symbol->name, cost);
		}
	}
}

static int nearest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->distance, b->distance)		 ?:
		       COMPARE(strlen(a->name), strlen(b->name)) ?:
								   strcmp(a->name, b->name);
}

char *suggest_names(const GPtrArray *files, const GPtrArray *libraries, const char *typed)
{
	g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
	g_autofree char *wanted = name_bare(typed);
	const struct candidate *all;
	char *list = NULL;

	g_strstrip(g_strdelimit(wanted, "*?", ' '));
	offer_all(candidates, wanted, files, 0);
	offer_all(candidates, wanted, libraries, LIBRARY_COST);
	g_array_sort(candidates, nearest_first);
	all = (struct candidate *)candidates->data;
	for (size_t i = 0, shown = 0; i < candidates->len && shown < NAMES_SHOWN; i++) {
		if (all[i].distance > all[0].distance + LIBRARY_COST ||
		    (i && !strcmp(all[i].name, all[i - 1].name)))
			continue;
		list_append(&list, ", ", "'%s'", all[i].name);
		shown++;
	}
	for (size_t i = 0; i < candidates->len; i++)
		g_free(all[i].name);
	return list;
}
