// SPDX-License-Identifier: GPL-2.0-only
/* Sniper's sim.out: a table with a column for each core, whose labels repeat by section. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "import/format.h"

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
	{ "Cache L1-D", "num cache accesses", COL_L1_LOADS },
	{ "Cache L1-D", "num cache misses", COL_L1_MISSES },
	{ "Cache L2", "num cache accesses", COL_L2_LOADS },
	{ "Cache L2", "num cache misses", COL_L2_MISSES },
	{ "Cache L3", "num cache accesses", COL_L3_LOADS },
	{ "Cache L3", "num cache misses", COL_L3_MISSES },
	{ "Cache L4", "num cache accesses", COL_CACHE_LOADS },
	{ "Cache L4", "num cache misses", COL_CACHE_MISS },
};

static bool sniper_probe(const char *line)
{
	const char *rest = after(skip_blanks(line), "|");

	rest = rest ? after(skip_blanks(rest), "Core 0") : NULL;
	return rest && (!*skip_blanks(rest) || *skip_blanks(rest) == '|');
}

static void add_values(struct importer *importer, char **cells, size_t nr_cores, int column)
{
	for (size_t core = 0; core < nr_cores; core++) {
		struct row fields = import_fields(ROW_CPU, NULL);

		fields.cpu = (int)core;
		import_add(importer, import_row(importer, fields, 0), column,
			   import_count(importer, trim(cells[1 + core]), trim(cells[0])));
	}
}

static void read_stat(struct importer *importer, const char *section, char **cells, size_t count,
		      size_t nr_cores)
{
	for (size_t i = 0; i < ARRAY_SIZE(stats); i++) {
		if (strcasecmp(section, stats[i].section) ||
		    strcasecmp(trim(cells[0]), stats[i].label))
			continue;
		if (count - 1 != nr_cores)
			import_fail(importer, NULL, "%zu values stand here for %zu cores",
				    count - 1, nr_cores);
		else
			add_values(importer, cells, nr_cores, stats[i].column);
	}
}

static void sniper_read(struct importer *importer)
{
	char section[64] = "", *line;
	size_t nr_cores = 0, count;
	bool wanted = false;

	importer->table->meta.source = "sniper";
	while ((line = import_line(importer))) {
		char **cells = split_list(line, '|', &count);

		if (sniper_probe(line)) {
			wanted = import_next_run(importer);
			nr_cores = count - 1;
			*section = '\0';
		} else if (count > 1 && !*trim(cells[1])) {
			snprintf(section, sizeof(section), "%s", trim(cells[0]));
		} else if (count && wanted) {
			read_stat(importer, section, cells, count, nr_cores);
		}
		free(cells);
	}
	import_fill_last_level(importer);
	table_note(importer->table, "Sniper's cycles include the time that a core was idle");
}

const struct import_format sniper_format = { "sniper", sniper_probe, sniper_read };
