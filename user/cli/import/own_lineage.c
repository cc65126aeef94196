// SPDX-License-Identifier: GPL-2.0-only
/*
 * Pids are reused, so a pid stands for the latest process that was born with it. Serials
 * rise with birth, and a second leader with one pid begins another process.
 */
#include <stdlib.h>

#include "import/own.h"

struct lineage {
	struct table *table;
	int run_column; /* an exported table has many runs, each with its own serials */
	struct map by_serial, by_pid, leaders;
};

static int by_birth(const void *left, const void *right, void *context)
{
	size_t a = *(const size_t *)left, b = *(const size_t *)right;
	const struct row *rows = context;

	return rows[a].id != rows[b].id ? COMPARE(rows[a].id, rows[b].id) : COMPARE(a, b);
}

static void place_row(struct lineage *lineage, size_t index)
{
	uint64_t run = hash_text(0, table_get_text(lineage->table, index, lineage->run_column));
	struct row *rows = lineage->table->rows, *row = &rows[index];
	size_t same = map_get(&lineage->by_serial, hash_u64(run, row->id));
	size_t kin = map_get(&lineage->by_pid, hash_u64(run, row->pid));
	size_t parent = map_get(&lineage->by_pid, hash_u64(run, row->ppid));
	bool leads = row->kind == ROW_PROCESS || row->tid == row->pid;

	/* A later interval; or files were joined, and only the pid tells the rows apart. */
	if (same != MAP_NONE) {
		if (rows[same].pid == row->pid) {
			row->process = rows[same].process;
			row->parent = rows[same].parent;
		}
		return;
	}
	if (kin != MAP_NONE && leads &&
	    map_get(&lineage->leaders, hash_u64(run, rows[kin].process)) != MAP_NONE)
		kin = MAP_NONE;
	row->process = kin == MAP_NONE ? row->id : rows[kin].process;
	if (kin != MAP_NONE)
		row->parent = row->process;
	else if (parent != MAP_NONE)
		row->parent = rows[parent].process;
	map_put(&lineage->by_serial, hash_u64(run, row->id), index);
	map_put(&lineage->by_pid, hash_u64(run, row->pid), index);
	if (leads)
		map_put(&lineage->leaders, hash_u64(run, row->process), index);
}

void own_find_lineage(struct table *table)
{
	struct lineage lineage = { table, table_find_column(table, "RUN") };
	size_t *order = xcalloc(table->nr_rows, sizeof(*order)), count = 0;

	for (size_t i = 0; i < table->nr_rows; i++) {
		const struct row *row = &table->rows[i];

		if ((row->kind == ROW_TASK || row->kind == ROW_PROCESS) && row->id != COUNT_NA &&
		    row->pid != ID_NA)
			order[count++] = i;
	}
	qsort_r(order, count, sizeof(*order), by_birth, table->rows);
	for (size_t i = 0; i < count; i++)
		place_row(&lineage, order[i]);
	map_free(&lineage.leaders);
	map_free(&lineage.by_pid);
	map_free(&lineage.by_serial);
	free(order);
}
