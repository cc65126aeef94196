// SPDX-License-Identifier: GPL-2.0-only
/* The runs of one workload, told apart and matched by their tags. */
#include <string.h>

#include "compare/runs.h"

size_t runs_name_end(const struct runs *runs, size_t first)
{
	size_t end = first + 1;

	while (end < runs->count && !strcmp(runs->list[first].workload, runs->list[end].workload) &&
	       !strcmp(runs->list[first].name, runs->list[end].name))
		end++;
	return end;
}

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

/* The columns of all the runs' tags, sorted. */
static GList *tag_columns(const struct variants *variants)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t run = variants->first; run < variants->end; run++) {
		const struct table *table = variants->runs->list[run].table;

		for (int i = NR_SCHEMA_COLUMNS; i < table->nr_columns; i++) {
			if (!g_ascii_strncasecmp(table->columns[i].name, TAG_PREFIX,
						 strlen(TAG_PREFIX)))
				g_hash_table_add(names, (char *)table->columns[i].name);
		}
	}
	return g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
}

void variants_name(const struct variants *variants)
{
	g_autoptr(GList) columns = tag_columns(variants);

	for (const GList *each = columns; each; each = each->next) {
		const char *column = each->data, *first = tag_of(variants, variants->first, column);
		bool varies = false;

		for (size_t run = variants->first; run < variants->end; run++)
			varies |= g_strcmp0(tag_of(variants, run, column), first) != 0;
		for (size_t run = variants->first; varies && run < variants->end; run++) {
			if (tag_of(variants, run, column))
				list_append(&variants->runs->list[run].name, " ", "%s=%s",
					    column + strlen(TAG_PREFIX),
					    tag_of(variants, run, column));
		}
	}
}

/* A tag with no value on both sides, such as the commit, only labels the sides. */
static bool labels_sides(const struct variants *a, const struct variants *b, const char *column)
{
	g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t run = a->first; run < a->end; run++) {
		if (tag_of(a, run, column))
			g_hash_table_add(values, (char *)tag_of(a, run, column));
	}
	for (size_t run = b->first; run < b->end; run++) {
		if (tag_of(b, run, column) && g_hash_table_contains(values, tag_of(b, run, column)))
			return false;
	}
	return true;
}

size_t variants_match(const struct variants *ours, const struct variants *theirs, size_t run,
		      size_t *best)
{
	g_autofree int *fits = g_new0(int, ours->end - ours->first);
	g_autoptr(GList) columns = tag_columns(ours);
	size_t count = 0;
	int most = 0;

	/* A fit is the number of tags that agree, or -1 after one that does not. */
	for (const GList *column = columns; column; column = column->next) {
		const char *wanted = tag_of(theirs, run, column->data);
		bool binds = !labels_sides(ours, theirs, column->data);

		for (size_t i = ours->first; i < ours->end; i++) {
			const char *value = tag_of(ours, i, column->data);
			int *fit = &fits[i - ours->first];

			if (*fit >= 0 && !g_strcmp0(value, wanted))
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
	return count;
}
