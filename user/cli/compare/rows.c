// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which row of one file is which of the other. Two tools that watched the same run agree in
 * the tids. In another run tids mean nothing, even where they happen to be equal.
 */
#include <stdlib.h>
#include <string.h>

#include "compare/compare.h"
#include "table/group.h"
#include "table/match.h"

static bool is_task(const struct row *row)
{
	return row->kind == ROW_TASK || row->kind == ROW_PROCESS;
}

static int number_of(const struct row *row)
{
	return row->kind == ROW_CPU ? row->cpu : row->kind == ROW_PROCESS ? row->pid : row->tid;
}

/* Equal for the same thing in two tools' files: a thread by its tid, a function by its name. */
static uint64_t key_of(const struct row *row)
{
	uint64_t key = hash_u64(row->kind, number_of(row));

	return number_of(row) != ID_NA ? key : hash_u64(hash_text(key, row->name), row->cpu);
}

/* The same, but tasks that reused a number stay apart. */
static uint64_t serial_key_of(const struct row *row)
{
	if (!is_task(row) || row->id == COUNT_NA)
		return key_of(row);
	return hash_u64(hash_u64(row->kind, row->id), row->pid);
}

/* Leaves one row for each key, which has the last of their names. */
static void fold(struct table **rows, uint64_t (*key)(const struct row *row))
{
	struct table *from = *rows, *table = table_new_like(from);
	struct map index = {};

	for (size_t row = 0; row < from->nr_rows; row++) {
		size_t sum = map_get(&index, key(&from->rows[row]));

		if (sum == MAP_NONE) {
			map_put(&index, key(&from->rows[row]), table_copy_row(table, from, row));
			continue;
		}
		table_merge_row(table, sum, from, row);
		if (from->rows[row].name)
			table->rows[sum].name = from->rows[row].name;
	}
	map_free(&index);
	table_free(from);
	*rows = table;
}

/* Only our own files have them. */
static bool has_serials(const struct table *table)
{
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (is_task(&table->rows[row]) && table->rows[row].id != COUNT_NA &&
		    !(table->rows[row].flags & FLAG_SAMPLED))
			return true;
	}
	return false;
}

static bool are_same_run(const struct table *a, const struct table *b)
{
	size_t shared = 0, renamed = 0;
	struct map index = {};

	if (has_serials(a) && has_serials(b))
		return false;
	for (size_t row = 0; row < a->nr_rows; row++) {
		if (is_task(&a->rows[row]) && number_of(&a->rows[row]) != ID_NA)
			map_put(&index, key_of(&a->rows[row]), row);
	}
	for (size_t row = 0; row < b->nr_rows; row++) {
		size_t own = map_get(&index, key_of(&b->rows[row]));

		if (own == MAP_NONE)
			continue;
		shared++;
		renamed += a->rows[own].name && b->rows[row].name &&
			   strcmp(a->rows[own].name, b->rows[row].name);
	}
	map_free(&index);
	/* A task's last sample may be from before its exec, so a few names may differ. */
	return 2 * renamed < shared || (shared && (a->nr_rows == 1 || b->nr_rows == 1));
}

/* Pairs the rows that have no partner yet and have equal keys. A key of 0 is none. Frees @keys. */
static void pair_keys(struct row_match *match, uint64_t *keys[2])
{
	struct map index = {};

	for (size_t row = 0; row < match->tables[0]->nr_rows; row++) {
		if (keys[0][row] && match->partners[0][row] == NO_ROW)
			map_put(&index, keys[0][row], row);
	}
	for (size_t row = 0; row < match->tables[1]->nr_rows; row++) {
		size_t own = map_get(&index, keys[1][row]);

		if (own != MAP_NONE && match->partners[0][own] == NO_ROW &&
		    match->partners[1][row] == NO_ROW) {
			match->partners[0][own] = row;
			match->partners[1][row] = own;
		}
	}
	map_free(&index);
	free(keys[0]);
	free(keys[1]);
}

/* A task that two readings of one machine both found alive needs no guess. */
static uint64_t survivor_key_of(const struct row *row)
{
	if (!is_task(row))
		return key_of(row);
	if (row->state != STATE_LIVE)
		return 0;
	return hash_text(hash_u64(serial_key_of(row), row->tid), row->name);
}

static void pair_by(struct row_match *match, uint64_t (*key)(const struct row *row))
{
	uint64_t *keys[2];

	for (int side = 0; side < 2; side++) {
		const struct table *table = match->tables[side];

		keys[side] = xcalloc(table->nr_rows, sizeof(*keys[side]));
		for (size_t row = 0; row < table->nr_rows; row++)
			keys[side][row] = key(&table->rows[row]);
	}
	pair_keys(match, keys);
}

/* Without a tree on both sides, what is left is the name and the order of birth. */
static uint64_t *places_of(const struct table *table, bool has_tree)
{
	struct table *tasks = table_copy(table);
	uint64_t *places;

	for (struct row *row = tasks->rows; !has_tree && row < tasks->rows + tasks->nr_rows;
	     row++) {
		row->parent = COUNT_NA;
		if (row->id == COUNT_NA && number_of(row) != ID_NA)
			row->id = number_of(row);
	}
	places = table_named_places(tasks);
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (!is_task(&table->rows[row]))
			places[row] = 0;
	}
	table_free(tasks);
	return places;
}

void row_match_init(struct row_match *match, const struct table *exact, const struct table *other,
		    enum grouping by)
{
	struct table **tables = match->tables;
	bool has_trees;

	tables[0] = table_group(exact, by);
	tables[1] = table_group(other, by);
	match->across_runs = (by == BY_THREAD || by == BY_PROCESS) &&
			     !are_same_run(tables[0], tables[1]);
	for (int side = 0; side < 2; side++) {
		fold(&tables[side], match->across_runs ? serial_key_of : key_of);
		match->partners[side] = xcalloc(tables[side]->nr_rows, sizeof(size_t));
		for (size_t row = 0; row < tables[side]->nr_rows; row++)
			match->partners[side][row] = NO_ROW;
	}
	pair_by(match, match->across_runs ? survivor_key_of : key_of);
	if (!match->across_runs)
		return;
	has_trees = has_serials(tables[0]) && has_serials(tables[1]);
	pair_keys(match, (uint64_t *[]){ places_of(tables[0], has_trees),
					 places_of(tables[1], has_trees) });
}

void row_match_free(struct row_match *match)
{
	for (int side = 0; side < 2; side++) {
		table_free(match->tables[side]);
		free(match->partners[side]);
	}
}
