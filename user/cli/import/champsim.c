// SPDX-License-Identifier: GPL-2.0-only
/*
 * ChampSim's output, of which only the region of interest counts. Its versions name a
 * cache "L1D" below its CPU's line, or "cpu0_L1D" or "cpu0->cpu0_L1D" below all CPUs' lines.
 */
#include "import/champsim.h"

#define REGION_TITLE "Region of Interest Statistics"

/* The last-level TLB's misses, which have no key. */
#define WALKS NR_SCHEMA_COLUMNS

const struct champsim_cache champsim_caches[NR_CHAMPSIM_CACHES] = {
	{ "L1D", "LOAD", COL_L1_LOADS, COL_L1_MISSES },
	{ "L2C", "LOAD", COL_L2_LOADS, COL_L2_MISSES },
	{ "LLC", "LOAD", COL_L3_LOADS, COL_L3_MISSES },
	{ "LLC", "TOTAL", COL_CACHE_LOADS, COL_CACHE_MISS },
	{ "DTLB", "TOTAL", COL_TLB_LOADS, COL_TLB_MISSES },
	{ "STLB", "TOTAL", NO_COLUMN, WALKS },
};

struct region {
	int cpu;	  /* of the latest CPU line */
	bool after_cache; /* a cache line has followed it */
	bool cpus_first;  /* so a cache that names no CPU is shared */
	int nr_cpus;
};

void champsim_add(struct importer *importer, int cpu, int column, uint64_t value)
{
	if (column == WALKS) {
		/* The order of the columns is the same for all versions. */
		import_column(importer, MPKI_COLUMN, COLUMN_RATIO, MERGE_SAME);
		import_add_named(importer, import_cpu_row(importer, cpu), TLB_WALKS_COLUMN, value);
	} else if (column != NO_COLUMN) {
		import_add(importer, import_cpu_row(importer, cpu), column, value);
	}
}

void champsim_set_mpki(struct importer *importer, int cpu, double rate)
{
	table_set_ratio(importer->table, import_cpu_row(importer, cpu),
			import_column(importer, MPKI_COLUMN, COLUMN_RATIO, MERGE_SAME), rate);
}

const char *champsim_cache_name(const char *name, int *cpu)
{
	const char *rest = after(name, "cpu");

	if (!rest || !scan_id(&rest, cpu))
		return name;
	return strrchr(rest, '_') ? strrchr(rest, '_') + 1 : rest + strspn(rest, "->");
}

void champsim_start(struct importer *importer)
{
	importer->table->meta.source = "champsim";
	/* Rates are merged by their CPUs' instructions, which must first be known. */
	importer->options.by = BY_THREAD;
}

/* Adds the number that follows @label. */
static void add_labelled(struct importer *importer, const char *line, const char *label, int cpu,
			 int column)
{
	const char *found = strcasestr(line, label);
	g_autofree char *copy = found ? g_strdup(found + strlen(label)) : NULL;
	char *rest = copy;

	if (found)
		champsim_add(importer, cpu, column,
			     import_count(importer, next_word(&rest) ?: "", label));
	else
		import_fail(importer, NULL, "'%s' is missing; the line is damaged", label);
}

static void read_cpu(struct importer *importer, struct region *region, int cpu, const char *line)
{
	/* The text has no count of mispredictions, only this rounded rate. */
	g_auto(GStrv) mpki = captures(line, "^Branch Prediction Accuracy.*?MPKI:\\s*(\\S+)");
	double rate;

	if (mpki && numeral_decimal(mpki[1], &rate))
		champsim_set_mpki(importer, cpu, rate);
	/* The first releases misspell it. */
	if (!after(line, "cumulative IPC") && !after(line, "cumm"))
		return;
	if (region->cpu != ID_NA && !region->after_cache)
		region->cpus_first = true;
	region->cpu = cpu;
	region->nr_cpus++;
	region->after_cache = false;
	add_labelled(importer, line, "instructions:", cpu, COL_INSTR);
	add_labelled(importer, line, "cycles:", cpu, COL_CYCLES);
}

static void read_cache(struct importer *importer, struct region *region, char *line)
{
	const char *name = next_word(&line), *access = next_word(&line);
	int cpu = region->cpus_first ? ID_NA : region->cpu;

	if (!access || !after(skip_blanks(line), "ACCESS:"))
		return;
	region->after_cache = true;
	name = champsim_cache_name(name, &cpu);
	for (int i = 0; i < NR_CHAMPSIM_CACHES; i++) {
		const struct champsim_cache *cache = &champsim_caches[i];

		if (strcasecmp(name, cache->name) || strcasecmp(access, cache->access))
			continue;
		add_labelled(importer, line, "ACCESS:", cpu, cache->loads);
		add_labelled(importer, line, "MISS:", cpu, cache->misses);
	}
}

static void check_end(struct importer *importer, const struct region *region, int nr_cpus)
{
	if (region->nr_cpus < nr_cpus)
		import_fail(importer, NULL, "the file is cut short: it has %d of its %d CPUs",
			    region->nr_cpus, nr_cpus);
	else if (!importer->is_whole)
		table_note(
			importer->table,
			"without 'DRAM Statistics' the file is an excerpt or cut short, and may lack caches");
}

static void champsim_read(struct importer *importer)
{
	struct region region = {};
	bool wanted = false;
	int nr_cpus = 0;
	char *line;

	champsim_start(importer);
	while ((line = import_line(importer))) {
		const char *rest = after(skip_blanks(line), "CPU ");
		int cpu;

		line = skip_blanks(line);
		if (after(line, "Number of CPUs: ")) {
			nr_cpus = leading_id(after(line, "Number of CPUs: "));
		} else if (after(line, REGION_TITLE)) {
			wanted = import_next_run(importer);
			region = (struct region){ .cpu = ID_NA };
			importer->is_whole = false;
		} else if (after(line, "Total Simulation Statistics") ||
			   after(line, "*** ChampSim")) {
			wanted = false;
		} else if (after(line, "DRAM Statistics")) {
			importer->is_whole = true;
		} else if (wanted && rest && scan_id(&rest, &cpu)) {
			read_cpu(importer, &region, cpu, skip_blanks(rest));
		} else if (wanted) {
			read_cache(importer, &region, line);
		}
	}
	if (!importer->nr_dumps)
		import_fail(importer, "check that the simulation finished",
			    "the file ends before '" REGION_TITLE "'");
	else if (wanted)
		check_end(importer, &region, nr_cpus);
}

const struct import_format champsim_import = { "champsim", champsim_read,
					       .line = "^[ \t]*(\\*{3} ChampSim|" REGION_TITLE
						       ")" };
