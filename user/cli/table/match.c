// SPDX-License-Identifier: GPL-2.0-only
/* Recognising a row in another run, where pids and serials differ. */
#include <stdlib.h>

#include "table/group.h"
#include "table/match.h"

static bool is_in_tree(const struct row *row)
{
	return (row->kind == ROW_TASK || row->kind == ROW_PROCESS) && row->id != COUNT_NA;
}

static int compare_serials(const void *left, const void *right, void *context)
{
	const struct row *rows = context;

	return COMPARE(rows[*(const size_t *)left].id, rows[*(const size_t *)right].id);
}

/* Tells apart the first, second, ... thing that has one @key. */
static uint64_t next_of(struct map *seen, uint64_t key)
{
	size_t ordinal = map_get(seen, key) + 1;

	map_put(seen, key, ordinal);
	return hash_u64(key, ordinal);
}

/*
 * A place is the hash of the parent's place and the child's ordinal, since the path itself
 * would grow with the depth. Serials rise with birth, so parents come first.
 */
static void find_places(const struct table *table, bool by_name, uint64_t *places)
{
	size_t *order = xcalloc(table->nr_rows, sizeof(*order)), count = 0;
	struct map by_serial = {}, children = {};

	for (size_t row = 0; row < table->nr_rows; row++) {
		if (is_in_tree(&table->rows[row]))
			order[count++] = row;
	}
	qsort_r(order, count, sizeof(*order), compare_serials, table->rows);
	for (size_t i = 0; i < count; i++) {
		const struct row *row = &table->rows[order[i]];
		size_t parent = map_get(&by_serial, row->parent);
		size_t earlier = map_get(&by_serial, row->id);
		uint64_t key = parent == MAP_NONE ? 0 : places[parent];

		if (earlier != MAP_NONE)
			places[order[i]] = places[earlier];
		else
			places[order[i]] = next_of(&children,
						   by_name ? hash_text(key, row->name) : key);
		map_put(&by_serial, row->id, order[i]);
	}
	map_free(&children);
	map_free(&by_serial);
	free(order);
}

uint64_t *table_named_places(const struct table *table)
{
	uint64_t *places = xcalloc(table->nr_rows, sizeof(*places));
	struct map seen = {};

	find_places(table, true, places);
	for (size_t i = 0; i < table->nr_rows; i++) {
		if (!is_in_tree(&table->rows[i]))
			places[i] = next_of(&seen, hash_text(0, table->rows[i].name));
	}
	map_free(&seen);
	return places;
}

uint64_t *table_fingerprints(const struct table *table)
{
	uint64_t *prints = xcalloc(table->nr_rows, sizeof(*prints));
	struct map seen = {};

	if (table->meta.scope == SCOPE_COMMAND)
		find_places(table, false, prints);
	for (size_t i = 0; i < table->nr_rows; i++) {
		const struct row *row = &table->rows[i];
		uint64_t print = prints[i];

		if (!is_in_tree(row))
			print = hash_text(hash_u64(row->id, row->cpu), row->name);
		else if (table->meta.scope != SCOPE_COMMAND)
			print = row->id;
		prints[i] = next_of(&seen, table_hash_keys(table, i, hash_u64(print, row->kind)));
	}
	map_free(&seen);
	return prints;
}

size_t *table_match(const struct table *base, const struct table *other)
{
	size_t *matches = xcalloc(other->nr_rows, sizeof(*matches));
	uint64_t *prints = table_fingerprints(base);
	struct map rows = {};

	for (size_t row = 0; row < base->nr_rows; row++)
		map_put(&rows, prints[row], row);
	free(prints);
	prints = table_fingerprints(other);
	for (size_t row = 0; row < other->nr_rows; row++)
		matches[row] = map_get(&rows, prints[row]);
	free(prints);
	map_free(&rows);
	return matches;
}
