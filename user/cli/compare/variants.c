// SPDX-License-Identifier: GPL-2.0-only
/* The runs of one workload, told apart and matched by their tags. */
#include <stdlib.h>
#include <string.h>

#include "compare/runs.h"
#include "import/scan.h"

struct variants runs_variants(const struct runs *runs, size_t first)
{
	size_t end = first + 1;

	while (end < runs->count && !strcmp(runs->list[first].workload, runs->list[end].workload))
		end++;
	return (struct variants){ runs, first, end };
}

static const char *tag_of(const struct variants *variants, size_t run, const char *column)
{
	const struct table *table = variants->runs->list[run].table;

	return table->nr_rows ? table_get_text(table, 0, table_find_column(table, column)) : NULL;
}

static bool same_value(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The columns of all the runs' tags, sorted and ending with NULL; to be freed. */
static const char **tag_columns(const struct variants *variants)
{
	size_t count = 0, capacity = 0;
	const char **columns = NULL;
	struct map seen = {};

	for (size_t run = variants->first; run < variants->end; run++) {
		const struct table *table = variants->runs->list[run].table;

		for (int i = 0; i < table->nr_columns; i++) {
			const char *name = table->columns[i].name;

			if (!after(name, TAG_PREFIX) ||
			    map_get(&seen, hash_text(0, name)) != MAP_NONE)
				continue;
			map_put(&seen, hash_text(0, name), count);
			columns = xgrow(columns, &capacity, count, sizeof(*columns));
			columns[count++] = name;
		}
	}
	columns = xgrow(columns, &capacity, count, sizeof(*columns));
	columns[count] = NULL;
	qsort(columns, count, sizeof(*columns), by_text);
	map_free(&seen);
	return columns;
}

void variants_name(const struct variants *variants)
{
	const char **columns = tag_columns(variants);

	for (const char **column = columns; *column; column++) {
		const char *first = tag_of(variants, variants->first, *column);
		bool varies = false;

		for (size_t run = variants->first; run < variants->end; run++)
			varies |= !same_value(tag_of(variants, run, *column), first);
		for (size_t run = variants->first; varies && run < variants->end; run++) {
			if (tag_of(variants, run, *column))
				list_append(&variants->runs->list[run].name, " ", "%s=%s",
					    after(*column, TAG_PREFIX),
					    tag_of(variants, run, *column));
		}
	}
	free(columns);
}

/* A tag with no value on both sides, such as the commit, only labels the sides. */
static bool labels_sides(const struct variants *a, const struct variants *b, const char *column)
{
	struct map values = {};
	bool shared = false;

	for (size_t run = a->first; run < a->end; run++) {
		if (tag_of(a, run, column))
			map_put(&values, hash_text(0, tag_of(a, run, column)), run);
	}
	for (size_t run = b->first; run < b->end; run++)
		shared |= map_get(&values, hash_text(0, tag_of(b, run, column))) != MAP_NONE;
	map_free(&values);
	return !shared;
}

size_t variants_match(const struct variants *ours, const struct variants *theirs, size_t run,
		      size_t *best)
{
	const char **columns = tag_columns(ours);
	int *fits = xcalloc(ours->end - ours->first, sizeof(*fits)), most = 0;
	size_t count = 0;

	/* A fit is the number of tags that agree, or -1 after one that does not. */
	for (const char **column = columns; *column; column++) {
		const char *wanted = tag_of(theirs, run, *column);
		bool binds = !labels_sides(ours, theirs, *column);

		for (size_t i = ours->first; i < ours->end; i++) {
			const char *value = tag_of(ours, i, *column);
			int *fit = &fits[i - ours->first];

			if (*fit >= 0 && same_value(value, wanted))
				(*fit)++;
			else if (binds && value && wanted)
				*fit = -1;
		}
	}
	for (size_t i = ours->first; i < ours->end; i = runs_name_end(ours->runs, i)) {
		if (fits[i - ours->first] < most)
			continue;
		count = fits[i - ours->first] == most ? count + 1 : 1;
		most = fits[i - ours->first];
		*best = i;
	}
	free(fits);
	free(columns);
	return count;
}
