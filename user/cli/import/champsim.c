// SPDX-License-Identifier: GPL-2.0-only
/*
 * ChampSim's output, of which only the region of interest counts. Its versions name a
 * cache "L1D" below its CPU's line, or "cpu0_L1D" or "cpu0->cpu0_L1D" below all CPUs' lines.
 */
#include <string.h>
#include <strings.h>

#include "import/format.h"

#define REGION_TITLE "Region of Interest Statistics"

static const struct {
	const char *cache, *access;
	int loads, misses;
} caches[] = {
	{ "L1D", "LOAD", COL_L1_LOADS, COL_L1_MISSES },
	{ "L2C", "LOAD", COL_L2_LOADS, COL_L2_MISSES },
	{ "LLC", "LOAD", COL_L3_LOADS, COL_L3_MISSES },
	{ "LLC", "TOTAL", COL_CACHE_LOADS, COL_CACHE_MISS },
	{ "DTLB", "TOTAL", COL_TLB_LOADS, COL_TLB_MISSES },
};

struct region {
	int cpu;	  /* of the latest CPU line */
	bool after_cache; /* a cache line has followed it */
	bool cpus_first;  /* so a cache that names no CPU is shared */
};

static bool champsim_probe(const char *line)
{
	line = skip_blanks(line);
	return after(line, "*** ChampSim") || after(line, REGION_TITLE);
}

static size_t cpu_row(struct importer *importer, int cpu)
{
	struct row fields = import_fields(ROW_CPU, cpu == ID_NA ? "shared" : NULL);

	fields.cpu = cpu;
	return import_row(importer, fields, 0);
}

/* Adds the number that follows @label. */
static void add_labelled(struct importer *importer, const char *line, const char *label, int cpu,
			 int column)
{
	const char *text = strcasestr(line, label);
	char word[NUMBER_SIZE];

	if (!text) {
		import_fail(importer, NULL, "'%s' is missing; the line is damaged", label);
		return;
	}
	text = skip_blanks(text + strlen(label));
	snprintf(word, sizeof(word), "%.*s", (int)strcspn(text, BLANKS), text);
	import_add(importer, cpu_row(importer, cpu), column,
		   import_count(importer, word, schema_columns[column].name));
}

/* ChampSim prints no count of mispredictions, only this rounded rate. */
static void read_mpki(struct importer *importer, const char *line, int cpu)
{
	int column = import_column(importer, "BRANCH_MPKI", COLUMN_RATIO, MERGE_SAME);
	const char *text = strcasestr(line, "MPKI:");
	size_t row = cpu_row(importer, cpu);
	char word[NUMBER_SIZE];
	double rate;

	/* Rates do not add up, so a row of several CPUs has none. */
	if (!text || (cpu && importer->table->rows[row].cpu != cpu) ||
	    sscanf(text + strlen("MPKI:"), "%40s", word) != 1 || !numeral_decimal(word, &rate))
		rate = NAN;
	table_set_ratio(importer->table, row, column, rate);
}

static bool read_cpu(struct importer *importer, struct region *region, const char *line)
{
	const char *rest = after(line, "CPU ");
	int cpu;

	if (!rest || !scan_id(&rest, &cpu))
		return false;
	rest = skip_blanks(rest);
	if (after(rest, "Branch Prediction Accuracy"))
		read_mpki(importer, rest, cpu);
	/* The first releases misspell it. */
	if (!after(rest, "cumulative IPC") && !after(rest, "cumm"))
		return false;
	if (region->cpu != ID_NA && !region->after_cache)
		region->cpus_first = true;
	region->cpu = cpu;
	region->after_cache = false;
	add_labelled(importer, rest, "instructions:", cpu, COL_INSTR);
	add_labelled(importer, rest, "cycles:", cpu, COL_CYCLES);
	return true;
}

static void read_cache(struct importer *importer, struct region *region, char *line)
{
	const char *name = next_word(&line), *access = next_word(&line), *rest;
	int cpu = region->cpus_first ? ID_NA : region->cpu;

	if (!access || !after(skip_blanks(line), "ACCESS:"))
		return;
	region->after_cache = true;
	rest = after(name, "cpu");
	if (rest && scan_id(&rest, &cpu))
		name = strrchr(rest, '_') ? strrchr(rest, '_') + 1 : rest + strspn(rest, "->");
	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		if (strcasecmp(name, caches[i].cache) || strcasecmp(access, caches[i].access))
			continue;
		add_labelled(importer, line, "ACCESS:", cpu, caches[i].loads);
		add_labelled(importer, line, "MISS:", cpu, caches[i].misses);
	}
}

static void champsim_read(struct importer *importer)
{
	struct region region = {};
	bool wanted = false;
	char *line;

	importer->table->meta.source = "champsim";
	while ((line = import_line(importer))) {
		line = skip_blanks(line);
		if (after(line, REGION_TITLE)) {
			wanted = import_next_run(importer);
			region = (struct region){ .cpu = ID_NA };
		} else if (after(line, "Total Simulation Statistics") ||
			   after(line, "*** ChampSim")) {
			wanted = false;
		} else if (wanted && !read_cpu(importer, &region, line)) {
			read_cache(importer, &region, line);
		}
	}
	if (!importer->nr_dumps)
		import_fail(importer, "check that the simulation finished",
			    "the file ends before '" REGION_TITLE "'");
}

const struct import_format champsim_format = { "champsim", champsim_probe, champsim_read };
