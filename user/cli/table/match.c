// SPDX-License-Identifier: GPL-2.0-only
/* Recognising a row in another run, where pids and serials differ. */
#include "table/group.h"
#include "table/index.h"
#include "table/match.h"

static bool is_in_tree(const struct row *row)
{
	return row_kind_is_task(row->kind) && row->id != COUNT_NA;
}

static int compare_serials(const void *left, const void *right, void *context)
{
	const struct row *rows = context;

	return COMPARE(rows[*(const size_t *)left].id, rows[*(const size_t *)right].id);
}

/* Tells apart the first, second, ... thing that has one @key. */
static uint64_t next_of(GHashTable *seen, uint64_t key)
{
	size_t ordinal = index_get(seen, key) + 1;

	index_put(seen, key, ordinal);
	return hash_u64(key, ordinal);
}

/*
 * A place is the hash of the parent's place and the child's ordinal, since the path itself
 * would grow with the depth. Serials rise with birth, so parents come first.
 */
static void find_places(const struct table *table, bool by_name, uint64_t *places)
{
	g_autoptr(GArray) order = g_array_new(false, false, sizeof(size_t));
	g_autoptr(GHashTable) by_serial = index_new();
	g_autoptr(GHashTable) children = index_new();

	for (size_t row = 0; row < table->nr_rows; row++) {
		if (is_in_tree(&table->rows[row]))
			g_array_append_val(order, row);
	}
	g_array_sort_with_data(order, compare_serials, table->rows);
	for (size_t i = 0; i < order->len; i++) {
		size_t own = g_array_index(order, size_t, i);
		const struct row *row = &table->rows[own];
		size_t parent = index_get(by_serial, row->parent);
		size_t earlier = index_get(by_serial, row->id);
		uint64_t key = parent == NO_ROW ? 0 : places[parent];

		if (earlier != NO_ROW)
			places[own] = places[earlier];
		else
			places[own] = next_of(children, by_name ? hash_text(key, row->name) : key);
		index_put(by_serial, row->id, own);
	}
}

uint64_t *table_named_places(const struct table *table)
{
	uint64_t *places = g_new0(uint64_t, table->nr_rows);
	g_autoptr(GHashTable) seen = index_new();

	find_places(table, true, places);
	for (size_t i = 0; i < table->nr_rows; i++) {
		if (!is_in_tree(&table->rows[i]))
			places[i] = next_of(seen, hash_text(0, table->rows[i].name));
	}
	return places;
}

uint64_t *table_fingerprints(const struct table *table)
{
	uint64_t *prints = g_new0(uint64_t, table->nr_rows);
	g_autoptr(GHashTable) seen = index_new();

	if (table->meta.scope == SCOPE_COMMAND)
		find_places(table, false, prints);
	for (size_t i = 0; i < table->nr_rows; i++) {
		const struct row *row = &table->rows[i];
		uint64_t print = prints[i];

		if (!is_in_tree(row))
			print = hash_text(hash_u64(row->id, row->cpu), row->name);
		else if (table->meta.scope != SCOPE_COMMAND)
			print = row->id;
		prints[i] = next_of(seen, table_hash_keys(table, i, hash_u64(print, row->kind)));
	}
	return prints;
}

size_t *table_match(const struct table *base, const struct table *other)
{
	g_autofree uint64_t *base_prints = table_fingerprints(base);
	g_autofree uint64_t *other_prints = table_fingerprints(other);
	size_t *matches = g_new(size_t, other->nr_rows);
	g_autoptr(GHashTable) rows = index_new();

	for (size_t row = 0; row < base->nr_rows; row++)
		index_put(rows, base_prints[row], row);
	for (size_t row = 0; row < other->nr_rows; row++)
		matches[row] = index_get(rows, other_prints[row]);
	return matches;
}
