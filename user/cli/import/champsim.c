// SPDX-License-Identifier: GPL-2.0-only
/*
 * ChampSim's output, of which only the region of interest counts. Its versions name a
 * cache "L1D" below its CPU's line, or "cpu0_L1D" or "cpu0->cpu0_L1D" below all CPUs' lines.
 * With --json it writes an array of phases, in which a cache has a count for each CPU.
 */
#include <string.h>
#include <strings.h>

#include "import/format.h"
#include "table/group.h"

#define REGION_TITLE "Region of Interest Statistics"

/* The last-level TLB's misses, which have no key. */
#define WALKS NR_SCHEMA_COLUMNS

static const struct {
	const char *cache, *access;
	int loads, misses;
} caches[] = {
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

static void add_count(struct importer *importer, int cpu, int column, uint64_t value)
{
	if (column == WALKS) {
		/* The order of the columns is the same for all versions. */
		import_column(importer, MPKI_COLUMN, COLUMN_RATIO, MERGE_SAME);
		import_add_named(importer, cpu_row(importer, cpu), TLB_WALKS_COLUMN, value);
	} else if (column != NO_COLUMN) {
		import_add(importer, cpu_row(importer, cpu), column, value);
	}
}

static void set_mpki(struct importer *importer, int cpu, double rate)
{
	table_set_ratio(importer->table, cpu_row(importer, cpu),
			import_column(importer, MPKI_COLUMN, COLUMN_RATIO, MERGE_SAME), rate);
}

/* Takes "cpu0_" or "cpu0->cpu0_" off a cache's name, and gives that number to @cpu. */
static const char *plain_name(const char *name, int *cpu)
{
	const char *rest = after(name, "cpu");

	if (!rest || !scan_id(&rest, cpu))
		return name;
	return strrchr(rest, '_') ? strrchr(rest, '_') + 1 : rest + strspn(rest, "->");
}

static void start_reading(struct importer *importer)
{
	importer->table->meta.source = "champsim";
	/* Rates are merged by their CPUs' instructions, which must first be known. */
	importer->options.by = BY_THREAD;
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
	add_count(importer, cpu, column, import_count(importer, word, label));
}

/* The text has no count of mispredictions, only this rounded rate. */
static void read_mpki(struct importer *importer, const char *line, int cpu)
{
	const char *text = strcasestr(line, "MPKI:");
	char word[NUMBER_SIZE];
	double rate;

	if (text && sscanf(text + strlen("MPKI:"), "%40s", word) == 1 &&
	    numeral_decimal(word, &rate))
		set_mpki(importer, cpu, rate);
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
	region->nr_cpus++;
	region->after_cache = false;
	add_labelled(importer, rest, "instructions:", cpu, COL_INSTR);
	add_labelled(importer, rest, "cycles:", cpu, COL_CYCLES);
	return true;
}

static void read_cache(struct importer *importer, struct region *region, char *line)
{
	const char *name = next_word(&line), *access = next_word(&line);
	int cpu = region->cpus_first ? ID_NA : region->cpu;

	if (!access || !after(skip_blanks(line), "ACCESS:"))
		return;
	region->after_cache = true;
	name = plain_name(name, &cpu);
	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		if (strcasecmp(name, caches[i].cache) || strcasecmp(access, caches[i].access))
			continue;
		add_labelled(importer, line, "ACCESS:", cpu, caches[i].loads);
		add_labelled(importer, line, "MISS:", cpu, caches[i].misses);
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

	start_reading(importer);
	while ((line = import_line(importer))) {
		const char *number;

		line = skip_blanks(line);
		number = after(line, "Number of CPUs: ");
		if (number) {
			scan_id(&number, &nr_cpus);
		} else if (after(line, REGION_TITLE)) {
			wanted = import_next_run(importer);
			region = (struct region){ .cpu = ID_NA };
			importer->is_whole = false;
		} else if (after(line, "Total Simulation Statistics") ||
			   after(line, "*** ChampSim")) {
			wanted = false;
		} else if (after(line, "DRAM Statistics")) {
			importer->is_whole = true;
		} else if (wanted && !read_cpu(importer, &region, line)) {
			read_cache(importer, &region, line);
		}
	}
	if (!importer->nr_dumps)
		import_fail(importer, "check that the simulation finished",
			    "the file ends before '" REGION_TITLE "'");
	else if (wanted)
		check_end(importer, &region, nr_cpus);
}

const struct import_format champsim_format = { "champsim", champsim_probe, champsim_read };

static bool champsim_json_starts(const char *text, size_t length)
{
	static const char *const keys[] = { "\"roi\"", "\"traces\"" };

	for (size_t i = 0; text[strspn(text, WHITE_SPACE)] == '[' && i < ARRAY_SIZE(keys); i++) {
		if (memmem(text, length, keys[i], strlen(keys[i])))
			return true;
	}
	return false;
}

static size_t length_of(struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static uint64_t count_of(struct importer *importer, struct json_object *value, const char *what)
{
	return import_count(importer, value ? json_object_get_string(value) : "", what);
}

static void read_json_core(struct importer *importer, struct json_object *core, int cpu)
{
	struct json_object *kinds = json_object_object_get(core, "mispredict");
	const struct table *table = importer->table;
	size_t row = cpu_row(importer, cpu);
	struct json_object_iter kind;

	import_add(importer, row, COL_INSTR,
		   count_of(importer, json_object_object_get(core, "instructions"),
			    "instructions"));
	import_add(importer, row, COL_CYCLES,
		   count_of(importer, json_object_object_get(core, "cycles"), "cycles"));
	if (!json_object_is_type(kinds, json_type_object))
		return;
	json_object_object_foreachC(kinds, kind)
		import_add(importer, row, COL_BRANCH_MISSES,
			   count_of(importer, kind.val, kind.key));
	set_mpki(importer, cpu,
		 ratio_of(1000 * table_get_ratio(table, row, COL_BRANCH_MISSES),
			  table_get_ratio(table, row, COL_INSTR)));
}

/* @counts has one for each CPU, or is a single number for the cache's @owner. */
static void add_json_counts(struct importer *importer, struct json_object *counts, int owner,
			    int column)
{
	if (!json_object_is_type(counts, json_type_array))
		add_count(importer, owner, column, count_of(importer, counts, "hit or miss"));
	for (size_t cpu = 0; cpu < length_of(counts); cpu++)
		add_count(importer, (int)cpu, column,
			  count_of(importer, json_object_array_get_idx(counts, cpu),
				   "hit or miss"));
}

static void read_json_cache(struct importer *importer, const char *name, struct json_object *cache)
{
	static const char *const accesses[] = { "LOAD", "RFO", "PREFETCH", "WRITE", "TRANSLATION" };
	int owner = ID_NA;

	name = plain_name(name, &owner);
	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		for (size_t j = 0; !strcasecmp(name, caches[i].cache) && j < ARRAY_SIZE(accesses);
		     j++) {
			struct json_object *counts = json_object_object_get(cache, accesses[j]);
			struct json_object *misses = json_object_object_get(counts, "miss");

			if (!counts || (strcmp(caches[i].access, "TOTAL") &&
					strcmp(caches[i].access, accesses[j])))
				continue;
			add_json_counts(importer, json_object_object_get(counts, "hit"), owner,
					caches[i].loads);
			add_json_counts(importer, misses, owner, caches[i].loads);
			add_json_counts(importer, misses, owner, caches[i].misses);
		}
	}
}

static void read_phase(struct importer *importer, struct json_object *phase)
{
	const char *name = json_object_get_string(json_object_object_get(phase, "name"));
	struct json_object *region = json_object_object_get(phase, "roi");
	struct json_object *cores = json_object_object_get(region, "cores");
	struct json_object_iter cache;

	if ((name && !strcasecmp(name, "Warmup")) || !length_of(cores) ||
	    !import_next_run(importer))
		return;
	for (size_t cpu = 0; cpu < length_of(cores); cpu++)
		read_json_core(importer, json_object_array_get_idx(cores, cpu), (int)cpu);
	json_object_object_foreachC(region, cache)
		read_json_cache(importer, cache.key, cache.val);
}

static void champsim_json_read(struct importer *importer)
{
	struct json_tokener *tokener = xcheck(json_tokener_new());
	const char *rest;
	size_t length;

	start_reading(importer);
	importer->decimal_mark = '.';
	importer->source.line_number++;
	do {
		struct json_object *phases = import_json_value(importer, tokener);

		for (size_t i = 0; i < length_of(phases); i++)
			read_phase(importer, json_object_array_get_idx(phases, i));
		json_object_put(phases);
		rest = source_peek(&importer->source, 256, &length);
	} while (!import_failed(importer) && champsim_json_starts(rest, length));
	json_tokener_free(tokener);
}

const struct import_format champsim_json_format = { "champsim-json", NULL, champsim_json_read,
						    champsim_json_starts };
