// SPDX-License-Identifier: GPL-2.0-only
/* From perf's lines to counts that add up: core types are joined, and cgroups set apart. */
#include "import/perf.h"

/* perf rounds a percentage down, in some formats to a whole number. */
#define PERCENT_SLACK 1.0
/* On several CPUs perf starts and stops its events one after another. */
#define WINDOW_SLACK 1.05

/* Whether all core types were enabled for the same time, and as long as the tasks ran. */
static bool enabled_alike(const struct perf_stat *stat, const struct perf_cell *cell)
{
	double least = 0, most = INFINITY;

	for (int i = 0; i < cell->nr_parts; i++) {
		const struct perf_part *part = &cell->parts[i];
		double running = 100 * (double)part->running_ns;

		if (part->state != PART_COUNTED || part->running_ns == COUNT_NA)
			continue;
		least = fmax(least, running / (part->percent + PERCENT_SLACK));
		if (part->percent > 0)
			most = fmin(most, running / part->percent);
	}
	/* The clock of a whole machine runs for all core types together. */
	return least <= most * 1.02 && most >= 0.75 * (double)stat->clock_ns;
}

/*
 * A task's event is enabled on every core type all the time, but runs on one at a time,
 * so perf scales each line up to the whole run. Lines for CPUs are scaled each on its own.
 */
static bool scaled_to_whole_run(const struct perf_stat *stat, const struct perf_cell *cell,
				double percent_sum)
{
	if (percent_sum > 100 + PERCENT_SLACK || cell->target == TARGET_CPUS)
		return false;
	if (cell->target == TARGET_TASKS)
		return true;
	if (!enabled_alike(stat, cell))
		return false;
	if (!stat->clock_ns)
		table_note(
			stat->importer->table,
			"the core types' lines were read as one task's; count task-clock too, to tell that from -a");
	return true;
}

/* Undoes each line's scaling, and scales the sum for the time that no core type counted. */
static uint64_t weighted_mean(const struct perf_cell *cell)
{
	long double sum = 0, weights = 0;

	for (int i = 0; i < cell->nr_parts; i++) {
		const struct perf_part *part = &cell->parts[i];
		long double weight = part->running_ns;

		if (part->state != PART_COUNTED)
			continue;
		if (part->running_ns == COUNT_NA || !part->running_ns)
			weight = fmax(part->percent, 1e-9);
		sum += weight * part->value;
		weights += weight;
	}
	return (uint64_t)fminl(roundl(sum / weights), COUNT_NA - 1);
}

static const char *name_of(const struct importer *importer, const struct perf_cell *cell)
{
	return importer->table->columns[cell->column].name;
}

static void lower_coverage(struct importer *importer, size_t row, const char *name, bool detail,
			   double percent)
{
	int column = import_column(importer, name, COLUMN_RATIO, MERGE_MIN);

	if (import_failed(importer))
		return;
	importer->table->columns[column].detail = detail;
	table_set_ratio(importer->table, row, column,
			fmin(table_get_ratio(importer->table, row, column), percent));
}

static void mark_scaled(struct importer *importer, const struct perf_cell *cell, double percent)
{
	g_autofree char *name = g_strdup_printf("%s_" COVERAGE_COLUMN, name_of(importer, cell));

	importer->table->rows[cell->row].flags |= FLAG_SCALED;
	lower_coverage(importer, cell->row, COVERAGE_COLUMN, false, percent);
	lower_coverage(importer, cell->row, name, true, percent);
}

static void join_parts(struct perf_stat *stat, struct perf_cell *cell)
{
	struct importer *importer = stat->importer;
	struct row *row = &importer->table->rows[cell->row];
	int counts[PART_COUNTED + 1] = {};
	double least = 100, sum = 0;

	for (int i = 0; i < cell->nr_parts; i++) {
		counts[cell->parts[i].state]++;
		if (cell->parts[i].state == PART_COUNTED) {
			least = fmin(least, cell->parts[i].percent);
			sum += cell->parts[i].percent;
		}
	}
	if (counts[PART_COUNTED] > 1 && least < 100 && scaled_to_whole_run(stat, cell, sum)) {
		cell->value = weighted_mean(cell);
		mark_scaled(importer, cell, fmin(sum, 100));
	} else {
		for (int i = 0; i < cell->nr_parts; i++)
			cell->value = import_sum(importer, cell->value, cell->parts[i].value,
						 name_of(importer, cell));
		if (least < 100)
			mark_scaled(importer, cell, least);
	}

	if (counts[PART_COUNTED]) {
		if ((counts[PART_MISSED] && cell->target == TARGET_CPUS) ||
		    (counts[PART_UNSUPPORTED] && cell->target != TARGET_TASKS))
			row->flags |= FLAG_PARTIAL;
	} else if (counts[PART_MISSED] && (stat->time_ns != COUNT_NA || row->kind != ROW_TOTAL)) {
		/* A sum over intervals, CPUs or threads will lack this one. */
		row->flags |= FLAG_PARTIAL;
	}
	if (stat->failed)
		row->flags |= FLAG_FAILED;
}

/* The counted cell of the nearest cgroup around @cell's, or else that of the whole machine. */
static size_t outer_cell(const struct perf_stat *stat, const struct perf_cell *cells,
			 const struct perf_cell *cell)
{
	g_autofree char *copy = g_strdup(cell->cgroup);

	for (char *path = copy; path;) {
		size_t i;

		if (*path)
			*(strrchr(path, '/') ?: path) = '\0';
		else
			path = NULL;
		i = index_get(stat->cell_index, perf_cell_key(cell->place, cell->column, path));
		if (i != NO_ROW && cells[i].value != COUNT_NA)
			return i;
	}
	return NO_ROW;
}

/* perf's count for a cgroup holds those of the cgroups inside it, and our rows never overlap. */
static void store_cell(struct importer *importer, const struct perf_cell *cell)
{
	if (cell->nested)
		table_note(importer->table,
			   "a cgroup's row leaves out the cgroups inside it that have rows");
	/* They are read one after another, and may each be scaled. */
	if (cell->nested > cell->value)
		importer->table->rows[cell->row].flags |= FLAG_ESTIMATE;
	import_add(importer, cell->row, cell->column,
		   cell->nested > cell->value ? 0 : cell->value - cell->nested);
}

/* Runs that were appended with no line between them show only in their lengths. */
static void check_window(struct perf_stat *stat, const struct perf_cell *cell, GHashTable *windows)
{
	for (const struct perf_part *part = cell->parts; part < cell->parts + cell->nr_parts;
	     part++) {
		uint64_t key = hash_u64(perf_cell_key(cell->place, 0, cell->cgroup),
					part->event->pmu);
		size_t known = index_get(windows, key);

		if (!part->event->spans_run || part->state != PART_COUNTED || part->percent < 100 ||
		    !part->running_ns || part->running_ns == COUNT_NA)
			continue;
		if (known == NO_ROW) {
			index_put(windows, key, part->running_ns);
		} else if (MAX(known, part->running_ns) >
			   WINDOW_SLACK * (double)MIN(known, part->running_ns)) {
			stat->importer->table->rows[cell->row].flags |= FLAG_WINDOW;
			table_note(
				stat->importer->table,
				"the events' run times differ, as when several runs are appended to one file; a ratio across runs means nothing");
		}
	}
}

void perf_cell_add(struct importer *importer, struct perf_cell *cell, const struct perf_part *part)
{
	for (int i = 0; i < cell->nr_parts; i++) {
		struct perf_part *known = &cell->parts[i];

		if (known->event->pmu != part->event->pmu)
			continue;
		table_note(
			importer->table,
			"%s is listed more than once; the first value with the best coverage was taken",
			name_of(importer, cell));
		if (part->state > known->state ||
		    (part->state == known->state && part->percent > known->percent))
			*known = *part;
		return;
	}
	if (cell->nr_parts == MAX_CORE_TYPES)
		import_fail(importer, NULL, "the limit is %d core types", MAX_CORE_TYPES);
	else
		cell->parts[cell->nr_parts++] = *part;
}

void perf_cells_store(struct perf_stat *stat)
{
	g_autoptr(GHashTable) windows = index_new();
	struct perf_cell *cells = (struct perf_cell *)stat->cells->data;
	struct importer *importer = stat->importer;

	for (guint i = 0; i < stat->cells->len; i++) {
		join_parts(stat, &cells[i]);
		if (stat->time_ns == COUNT_NA)
			check_window(stat, &cells[i], windows);
	}
	for (guint i = 0; i < stat->cells->len; i++) {
		size_t outer = outer_cell(stat, cells, &cells[i]);

		if (outer != NO_ROW)
			cells[outer].nested = import_sum(importer, cells[outer].nested,
							 cells[i].value,
							 name_of(importer, &cells[i]));
	}
	for (guint i = 0; i < stat->cells->len; i++)
		store_cell(importer, &cells[i]);
}
