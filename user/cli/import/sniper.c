// SPDX-License-Identifier: GPL-2.0-only
/* Sniper's sim.out: a table with a column for each core, whose labels repeat by section. */
#include "import/format.h"

/* Before "Core 0" stands '|', or a spreadsheet's separator. */
#define TITLE "^[ \"]*([|;,\t])[ \"]*Core 0[ \"]*(\\1|$)"

/* Stand-ins for columns that the file decides. */
enum { WALKS = NR_SCHEMA_COLUMNS, NUCA_LOADS, NUCA_MISSES };

static const struct {
	const char *section, *label;
	int column;
} stats[] = {
	{ "", "Instructions", COL_INSTR },
	{ "", "Cycles", COL_CYCLES },
	{ "", "Time (ns)", COL_TIME_NS },
	{ "Branch predictor stats", "num correct", COL_BRANCH_INSTR },
	{ "Branch predictor stats", "num incorrect", COL_BRANCH_INSTR },
	{ "Branch predictor stats", "num incorrect", COL_BRANCH_MISSES },
	{ "D-TLB", "num accesses", COL_TLB_LOADS },
	{ "D-TLB", "num misses", COL_TLB_MISSES },
	{ "L2 TLB", "num misses", WALKS },
	{ "Cache L1-D", "num cache accesses", COL_L1_LOADS },
	{ "Cache L1-D", "num cache misses", COL_L1_MISSES },
	{ "Cache L2", "num cache accesses", COL_L2_LOADS },
	{ "Cache L2", "num cache misses", COL_L2_MISSES },
	{ "Cache L3", "num cache accesses", COL_L3_LOADS },
	{ "Cache L3", "num cache misses", COL_L3_MISSES },
	{ "Cache L4", "num cache accesses", COL_CACHE_LOADS },
	{ "Cache L4", "num cache misses", COL_CACHE_MISS },
	{ "NUCA cache", "num cache accesses", NUCA_LOADS },
	{ "NUCA cache", "num cache misses", NUCA_MISSES },
};

/* Splits @line in place. Empty cells at its end do not count. */
static size_t split_cells(char *line, char separator, GPtrArray *cells)
{
	size_t filled = 0;

	for (g_ptr_array_set_size(cells, 0); line;) {
		char *cell = next_cell(&line, separator);

		g_ptr_array_add(cells, skip_blanks(cell + (*cell == '"')));
		if (*cell)
			filled = cells->len;
	}
	return filled;
}

static int find_column(struct importer *importer, int column)
{
	int is_miss = column == NUCA_MISSES;

	if (column == WALKS)
		return import_column(importer, TLB_WALKS_COLUMN, COLUMN_COUNT, MERGE_SUM);
	if (column < NUCA_LOADS)
		return column;
	/* The NUCA cache lies behind all the others, which the file has listed by now. */
	if (!table_column_has_values(importer->table, COL_L2_LOADS + is_miss))
		return COL_L2_LOADS + is_miss;
	if (!table_column_has_values(importer->table, COL_L3_LOADS + is_miss))
		return COL_L3_LOADS + is_miss;
	table_reset_column(importer->table, COL_CACHE_LOADS + is_miss, COLUMN_COUNT);
	return COL_CACHE_LOADS + is_miss;
}

/* Without a fourth level, CACHE_LOADS and CACHE_MISS are the L3's counts, or else the L2's. */
static void fill_last_level(struct table *table)
{
	int level = table_column_has_values(table, COL_L3_LOADS) ? COL_L3_LOADS : COL_L2_LOADS;

	if (table_column_has_values(table, COL_CACHE_LOADS))
		return;
	for (size_t row = 0; row < table->nr_rows; row++) {
		table_copy_cell(table, row, COL_CACHE_LOADS, table, row, level);
		table_copy_cell(table, row, COL_CACHE_MISS, table, row, level + 1);
	}
}

static void read_stat(struct importer *importer, const char *section, char **cells, size_t count,
		      size_t nr_cores, size_t nr_titles)
{
	for (size_t i = 0; i < ARRAY_SIZE(stats); i++) {
		int column;

		if (strcasecmp(section, stats[i].section) || strcasecmp(cells[0], stats[i].label))
			continue;
		if (count <= nr_cores || count > nr_titles) {
			import_fail(importer, NULL, "%zu values stand here for %zu cores",
				    count - 1, nr_cores);
			return;
		}
		column = find_column(importer, stats[i].column);
		for (int core = 0; core < (int)nr_cores; core++)
			import_add(importer, import_cpu_row(importer, core), column,
				   import_count(importer, cells[1 + core], cells[0]));
	}
}

static void sniper_read(struct importer *importer)
{
	g_autoptr(GPtrArray) split = g_ptr_array_new();
	char section[64] = "", separator = 0, **cells, *line;
	size_t nr_cores = 0, nr_titles = 0;
	bool wanted = false;

	importer->table->meta.source = "sniper";
	while ((line = import_line(importer))) {
		g_auto(GStrv) title = captures(line, TITLE);
		size_t count;

		if (title)
			separator = *title[1];
		if (!separator || !strchr(line, separator))
			continue;
		count = split_cells(line, separator, split);
		cells = (char **)split->pdata;
		if (title) {
			wanted = import_next_run(importer);
			/* A spreadsheet's own columns, such as a sum, may follow the cores. */
			for (nr_cores = 0;
			     nr_cores + 1 < count && after(cells[nr_cores + 1], "Core ");)
				nr_cores++;
			nr_titles = count;
			*section = '\0';
			importer->is_whole = false;
		} else if (count == 1) {
			snprintf(section, sizeof(section), "%s", cells[0]);
			importer->is_whole |= !strcasecmp(section, "DRAM summary");
		} else if (count && wanted) {
			read_stat(importer, section, cells, count, nr_cores, nr_titles);
		}
	}
	if (importer->table->nr_rows && !table_column_has_values(importer->table, COL_INSTR))
		import_fail(importer, NULL, "the file has no 'Instructions' line; it is damaged");
	if (wanted && !importer->is_whole)
		table_note(
			importer->table,
			"without 'DRAM summary' the file is an excerpt or cut short, and may lack caches");
	fill_last_level(importer->table);
	table_note(importer->table, "Sniper's cycles include the time that a core was idle");
}

const struct import_format sniper_import = { "sniper", sniper_read, .line = TITLE };
