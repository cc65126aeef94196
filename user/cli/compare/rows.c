// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which row of one file is which of the other. Two tools that watched the same run agree in
 * the tids. In another run tids mean nothing, even where they happen to be equal.
 */
#include <string.h>

#include "compare/comparison.h"
#include "table/group.h"
#include "table/index.h"
#include "table/match.h"

static int number_of(const struct row *row)
{
	return row->kind == ROW_CPU ? row->cpu : row->kind == ROW_PROCESS ? row->pid : row->tid;
}

/* Equal for the same thing in two tools' files: a thread by its tid, a function by its name. */
static uint64_t key_of(const struct row *row)
{
	uint64_t key = hash_u64(row->kind, number_of(row));

	/* Those of one thread have its number in the fork tree. */
	if (row_kind_is_code(row->kind))
		return hash_text(hash_u64(row->kind, row->id), row->name);
	return number_of(row) != ID_NA ? key : hash_u64(hash_text(key, row->name), row->cpu);
}

/* The same, but tasks that reused a number stay apart. */
static uint64_t serial_key_of(const struct row *row)
{
	if (!row_kind_is_task(row->kind) || row->id == COUNT_NA)
		return key_of(row);
	return hash_u64(hash_u64(row->kind, row->id), row->pid);
}

void fold_intervals(struct table *table)
{
	table_fold(table, serial_key_of);
}

/* Only our own files have them. */
static bool has_serials(const struct table *table)
{
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (row_kind_is_task(table->rows[row].kind) && table->rows[row].id != COUNT_NA &&
		    !(table->rows[row].flags & FLAG_SAMPLED))
			return true;
	}
	return false;
}

static bool are_same_run(const struct table *a, const struct table *b)
{
	size_t shared = 0, renamed = 0;
	g_autoptr(GHashTable) index = index_new();

	if (has_serials(a) && has_serials(b))
		return false;
	for (size_t row = 0; row < a->nr_rows; row++) {
		if (row_kind_is_task(a->rows[row].kind) && number_of(&a->rows[row]) != ID_NA)
			index_put(index, key_of(&a->rows[row]), row);
	}
	for (size_t row = 0; row < b->nr_rows; row++) {
		size_t own = index_get(index, key_of(&b->rows[row]));

		if (own == NO_ROW)
			continue;
		shared++;
		renamed += a->rows[own].name && b->rows[row].name &&
			   strcmp(a->rows[own].name, b->rows[row].name);
	}
	/* A task's last sample may be from before its exec, so a few names may differ. */
	return 2 * renamed < shared || (shared && (a->nr_rows == 1 || b->nr_rows == 1));
}

/* Pairs the rows that have no partner yet and have equal keys. A key of 0 is none. Frees @keys. */
static void pair_keys(struct row_match *match, uint64_t *keys[2])
{
	g_autoptr(GHashTable) index = index_new();

	for (size_t row = 0; row < match->tables[0]->nr_rows; row++) {
		if (keys[0][row] && match->partners[0][row] == NO_ROW)
			index_put(index, keys[0][row], row);
	}
	for (size_t row = 0; row < match->tables[1]->nr_rows; row++) {
		size_t own = index_get(index, keys[1][row]);

		if (own != NO_ROW && match->partners[0][own] == NO_ROW &&
		    match->partners[1][row] == NO_ROW) {
			match->partners[0][own] = row;
			match->partners[1][row] = own;
		}
	}
	g_free(keys[0]);
	g_free(keys[1]);
}

/* A task that two readings of one machine both found alive needs no guess. */
static uint64_t survivor_key_of(const struct row *row)
{
	if (!row_kind_is_task(row->kind))
		return key_of(row);
	if (row->state != STATE_LIVE)
		return 0;
	return hash_text(hash_u64(serial_key_of(row), row->tid), row->name);
}

static void pair_by(struct row_match *match, row_key key)
{
	uint64_t *keys[2];

	for (int side = 0; side < 2; side++) {
		const struct table *table = match->tables[side];

		keys[side] = g_new(uint64_t, table->nr_rows);
		for (size_t row = 0; row < table->nr_rows; row++)
			keys[side][row] = key(&table->rows[row]);
	}
	pair_keys(match, keys);
}

/*
 * Without a tree on both sides, what is left is the name and the order of birth. Tasks that have
 * the name @alias, which may be NULL, count as nameless.
 */
static uint64_t *places_of(const struct table *table, bool has_tree, const char *alias)
{
	g_autoptr(table_t) copy = table_new();
	uint64_t *places;

	for (size_t i = 0; (!has_tree || alias) && i < table->nr_rows; i++) {
		struct row row = table->rows[i];

		if (!has_tree)
			row.parent = COUNT_NA;
		if (!has_tree && row.id == COUNT_NA && number_of(&row) != ID_NA)
			row.id = number_of(&row);
		if (!g_strcmp0(row.name, alias))
			row.name = NULL;
		table_add_row_like(copy, &row);
	}
	places = table_named_places(has_tree && !alias ? table : copy);
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (!row_kind_is_task(table->rows[row].kind))
			places[row] = 0;
	}
	return places;
}

/* The name that @table's tasks have and @other's lack, if there is just one. */
static const char *own_name(const struct table *table, const struct table *other)
{
	g_autoptr(GHashTable) names = index_new();
	const char *own = NULL;

	for (size_t i = 0; i < other->nr_rows; i++)
		index_put(names, hash_text(0, other->rows[i].name), i);
	for (const struct row *row = table->rows; row < table->rows + table->nr_rows; row++) {
		if (!row_kind_is_task(row->kind) ||
		    index_get(names, hash_text(0, row->name)) != NO_ROW)
			continue;
		if (own && g_strcmp0(own, row->name))
			return NULL;
		own = row->name;
	}
	return own;
}

/* Two versions are often two files. They are the commands, or else the one name that differs. */
static void find_renamed(struct table *const tables[2], const char *names[2])
{
	for (int side = 0; side < 2; side++) {
		if (tables[side]->nr_rows && row_kind_is_task(tables[side]->rows[0].kind) &&
		    tables[side]->meta.scope != SCOPE_SYSTEM)
			names[side] = tables[side]->rows[0].name;
	}
	if (!g_strcmp0(names[0], names[1])) {
		names[0] = own_name(tables[0], tables[1]);
		names[1] = own_name(tables[1], tables[0]);
	}
	if (!names[0] || !names[1])
		names[0] = names[1] = NULL;
}

void match_rows(struct row_match *match, bool has_tasks)
{
	struct table **tables = match->tables;
	const char *renamed[2] = {};
	bool has_trees;

	match->across_runs = has_tasks && !are_same_run(tables[0], tables[1]);
	for (int side = 0; side < 2; side++) {
		table_fold(tables[side], match->across_runs ? serial_key_of : key_of);
		match->partners[side] = g_new(size_t, tables[side]->nr_rows);
		for (size_t row = 0; row < tables[side]->nr_rows; row++)
			match->partners[side][row] = NO_ROW;
	}
	pair_by(match, match->across_runs ? survivor_key_of : key_of);
	if (!match->across_runs)
		return;
	has_trees = has_serials(tables[0]) && has_serials(tables[1]);
	pair_keys(match, (uint64_t *[]){ places_of(tables[0], has_trees, NULL),
					 places_of(tables[1], has_trees, NULL) });
	if (match->of_versions)
		find_renamed(tables, renamed);
	if (renamed[0])
		pair_keys(match, (uint64_t *[]){ places_of(tables[0], has_trees, renamed[0]),
						 places_of(tables[1], has_trees, renamed[1]) });
}
