// SPDX-License-Identifier: GPL-2.0-only
/*
 * Pids are reused, so a pid stands for the latest process that was born with it. Serials
 * rise with birth, and a second leader with one pid begins another process.
 */
#include "import/own.h"

struct lineage {
	struct table *table;
	int run_column;	    /* an exported table has many runs, each with its own serials */
	GHashTable *latest; /* by pid: the row of the task that was born last */
	GHashTable *led;    /* the pids whose latest process has its leader */
};

static const char *run_of(const struct lineage *lineage, const struct row *row)
{
	return table_get_text(lineage->table, row - lineage->table->rows, lineage->run_column);
}

static int by_birth(const void *left, const void *right, void *lineage)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;

	return g_strcmp0(run_of(lineage, a), run_of(lineage, b)) ?: COMPARE(a->id, b->id);
}

static void place_task(struct lineage *lineage, struct row *row)
{
	void *pid = GINT_TO_POINTER(row->pid);
	const struct row *kin = g_hash_table_lookup(lineage->latest, pid);
	const struct row *parent = g_hash_table_lookup(lineage->latest, GINT_TO_POINTER(row->ppid));
	bool leads = row->kind == ROW_PROCESS || row->tid == row->pid;

	if (leads && !g_hash_table_add(lineage->led, pid))
		kin = NULL;
	row->process = kin ? kin->process : row->id;
	if (kin || parent)
		row->parent = kin ? kin->process : parent->process;
	g_hash_table_insert(lineage->latest, pid, row);
}

void own_find_lineage(struct table *table)
{
	g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) led = g_hash_table_new(NULL, NULL);
	struct lineage lineage = { table, table_find_column(table, RUN_COLUMN), latest, led };
	g_autoptr(GPtrArray) tasks = g_ptr_array_new();
	const struct row *placed = NULL;

	for (size_t i = 0; i < table->nr_rows; i++) {
		struct row *row = &table->rows[i];

		if (row_kind_is_task(row->kind) && row->id != COUNT_NA && row->pid != ID_NA)
			g_ptr_array_add(tasks, row);
	}
	g_ptr_array_sort_with_data(tasks, by_birth, &lineage);
	for (guint i = 0; i < tasks->len; i++) {
		struct row *row = tasks->pdata[i];

		if (placed && g_strcmp0(run_of(&lineage, placed), run_of(&lineage, row))) {
			g_hash_table_remove_all(latest);
			g_hash_table_remove_all(led);
			placed = NULL;
		}
		if (!placed || placed->id != row->id) {
			place_task(&lineage, row);
			placed = row;
		} else if (placed->pid == row->pid) {
			/* A later interval. With another pid, files were joined. */
			row->process = placed->process;
			row->parent = placed->parent;
		}
	}
}
