// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <string.h>

#include "compare/meaning.h"
#include "import/import.h"

/* Sources are simulators, and CPUs as user/lib/cpus names them. perf counts as we do. */
#define MOST_CPUS  "*"
#define ARM	   "pmuv3|cortex*|neoverse*|ampere*|oryon"
#define ATOM	   "*mont|*-wolf"
#define COVE	   "*-cove|*rapids|bartlettlake"
#define ZEN	   "zen*"
#define SIMULATORS "gem5|champsim|sniper|valgrind|qemu"

#define LOADS	 "loads"
#define DATA	 "loads and stores"
#define DEMANDS	 "loads, stores and fetches"
#define DATA_ALL "loads, stores and L1 prefetches"
#define FROM_L1	 "all but L2's prefetches"
#define ALL	 "all requests"
#define FILLS	 "line fills"
#define MISSES	 "misses, also of lines on their way"
#define L1_TLB	 "first-level misses"
#define WALKS	 "page walks"

/* For each column, the first line whose pattern fits the source holds. */
static const struct meaning {
	const char *column, *sources;
	const char *what, *of;
	const char *key; /* that the column may stand in for */
} meanings[] = {
	{ "CYCLES", "sniper", "cycles", "running and idle time" },
	{ "CYCLES", MOST_CPUS, "cycles", "running time" },

	{ "L1_LOADS", ZEN "|" ARM "|gem5|sniper", "accesses", DATA },
	{ "L1_LOADS", MOST_CPUS, "accesses", LOADS },
	{ "L1_MISSES", ATOM "|champsim", MISSES, LOADS },
	{ "L1_MISSES", COVE "|valgrind", FILLS, LOADS },
	{ "L1_MISSES", "gem5", MISSES, DATA },
	{ "L1_MISSES", "sniper", FILLS, DATA },
	{ "L1_MISSES", MOST_CPUS, FILLS, DATA_ALL },
	{ L1_FILLS_COLUMN, "gem5", FILLS, DATA_ALL, "L1_MISSES" },

	{ "L2_LOADS", ZEN "|icelakex", "accesses", FROM_L1 },
	{ "L2_LOADS", "champsim", "accesses", LOADS },
	{ "L2_LOADS", MOST_CPUS, "accesses", ALL },
	{ "L2_MISSES", ZEN "|icelakex", FILLS, FROM_L1 },
	{ "L2_MISSES", "champsim", MISSES, LOADS },
	{ "L2_MISSES", "gem5", MISSES, ALL },
	{ "L2_MISSES", MOST_CPUS, FILLS, ALL },
	{ L2_FILLS_COLUMN, "gem5", FILLS, ALL, "L2_MISSES" },

	{ "L3_LOADS", "zen2", "accesses", DATA },
	{ "L3_LOADS", ZEN, "accesses", DATA_ALL },
	{ "L3_LOADS", "neoverse*", "accesses", "reads" },
	{ "L3_LOADS", "champsim", "accesses", LOADS },
	{ "L3_LOADS", MOST_CPUS, "accesses", ALL },
	{ "L3_MISSES", "zen2", FILLS, DATA },
	{ "L3_MISSES", ZEN, FILLS, DATA_ALL },
	{ "L3_MISSES", "neoverse*", FILLS, "reads" },
	{ "L3_MISSES", "champsim", MISSES, LOADS },
	{ "L3_MISSES", "gem5", MISSES, ALL },
	{ "L3_MISSES", MOST_CPUS, FILLS, ALL },
	{ L3_FILLS_COLUMN, "gem5", FILLS, ALL, "L3_MISSES" },

	{ "CACHE_LOADS", ARM, "L1 accesses", DATA },
	{ "CACHE_LOADS", ZEN, "L2 accesses", FROM_L1 },
	{ "CACHE_LOADS", "valgrind", "last-level accesses", DEMANDS },
	{ "CACHE_LOADS", "champsim", "last-level accesses", ALL " and write-backs" },
	{ "CACHE_LOADS", MOST_CPUS, "last-level accesses", ALL },
	{ "CACHE_MISS", ARM, "L1 " FILLS, DATA_ALL },
	{ "CACHE_MISS", ZEN, "L2 " FILLS, FROM_L1 },
	{ "CACHE_MISS", "valgrind", "last-level " FILLS, DEMANDS },
	{ "CACHE_MISS", "champsim", "last-level " MISSES, ALL " and write-backs" },
	{ "CACHE_MISS", "gem5", "last-level " MISSES, ALL },
	{ "CACHE_MISS", MOST_CPUS, "last-level " FILLS, ALL },
	{ CACHE_FILLS_COLUMN, "gem5", "last-level " FILLS, ALL, "CACHE_MISS" },

	{ "TLB_LOADS", ZEN, L1_TLB, DATA },
	{ "TLB_LOADS", ARM "|champsim|sniper", "accesses", DATA },
	{ "TLB_LOADS", MOST_CPUS, "accesses", LOADS },
	{ "TLB_MISSES", ARM "|champsim|sniper", L1_TLB, DATA },
	{ "TLB_MISSES", "gem5", L1_TLB, LOADS },
	{ "TLB_MISSES", ZEN, WALKS, DATA },
	{ "TLB_MISSES", MOST_CPUS, WALKS, LOADS },
	{ TLB_WALKS_COLUMN, "champsim|sniper", WALKS, DEMANDS, "TLB_MISSES" },

	{ "BRANCH_INSTR", "valgrind", "branches",
	  "all kinds but direct jumps, direct calls and returns" },
	{ "BRANCH_INSTR", MOST_CPUS, "branches", "all kinds" },
	{ "BRANCH_MISSES", "valgrind", "retired mispredictions",
	  "all kinds but direct jumps, direct calls and returns" },
	{ "BRANCH_MISSES", ARM, "retired and speculative mispredictions", "all kinds" },
	{ "BRANCH_MISSES", MOST_CPUS, "retired mispredictions", "all kinds" },
};

/* Metrics and aliases, which mean what their keys do. */
static const struct {
	const char *metrics, *key;
} derived[] = {
	{ "IPC|CYCLES_PER_TRIAL", "CYCLES" },
	{ "MISS_PER_TRIAL", "CACHE_MISS" },
	{ "L1_MISS_PCT|L1_MPKI", "L1_MISSES" },
	{ "L1_MISS_PCT", "L1_LOADS" },
	{ "L2_MISS_PCT|L2_MPKI", "L2_MISSES" },
	{ "LLC_MISS_PCT|LLC_MPKI|EST_BYTES_PER_S|last-level-misses:", "L3_MISSES" },
	{ "last-level-accesses:", "L3_LOADS" },
	{ "TLB_MISS_PCT|TLB_MPKI", "TLB_MISSES" },
	{ "TLB_MISS_PCT", "TLB_LOADS" },
	{ "BRANCH_PKI|BRANCH_MISS_PCT", "BRANCH_INSTR" },
};

static bool fits(const char *alternatives, const char *name)
{
	g_autofree char *pattern = g_strdup_printf("@(%s)", alternatives);

	return !fnmatch(pattern, name, FNM_EXTMATCH);
}

/* A @source of NULL is unknown. */
static const struct meaning *find_meaning(const char *source, const char *column)
{
	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++) {
		if (!strcmp(meanings[i].column, column) && fits(meanings[i].sources, source ?: ""))
			return &meanings[i];
	}
	return NULL;
}

static const char *model_of(const struct table *table)
{
	if (table->meta.cpu_model || !table->nr_rows)
		return table->meta.cpu_model;
	return table_get_text(table, 0, table_find_column(table, "CPU_MODEL"));
}

/* A simulator, or core types joined by '+'. As far as the file tells; NULL if it does not. */
static const char *source_of(const struct table *table)
{
	const struct table_meta *meta = &table->meta;
	const char *model = model_of(table) ?: "";

	if (meta->source && fits(SIMULATORS, meta->source))
		return meta->source;
	if (meta->cpu_family && strcmp(meta->cpu_family, "any"))
		return meta->cpu_family;
	if ((meta->arch && !strcmp(meta->arch, "aarch64")) || strstr(model, "Arm implementer"))
		return "pmuv3";
	return strstr(model, "AMD") ? "zen" : strstr(model, "Intel") ? "intel" : NULL;
}

/* Whether some CPU that @source may stand for has a meaning of its own for @column. */
static bool is_vague(const char *source, const char *column)
{
	static const char *const cpus[][2] = {
		{ "intel", "golden-cove" }, { "intel", "gracemont" }, { "intel", "icelakex" },
		{ "zen", "zen2" },	    { "pmuv3", "neoverse" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		if ((!source || !strcmp(source, cpus[i][0])) &&
		    find_meaning(cpus[i][1], column) != find_meaning(source, column))
			return true;
	}
	return false;
}

/* "page walks, for loads", to be freed. A hybrid CPU may add up two kinds. */
static char *describe(const char *source, const char *column)
{
	g_auto(GStrv) cores = g_strsplit(source ?: "any", "+", 0);
	const struct meaning *last = NULL;
	char *text = NULL;

	for (char **core = cores; *core; core++) {
		const struct meaning *meaning = find_meaning(*core, column);

		if (meaning && meaning != last)
			list_append(&text, " plus ", "%s, for %s", meaning->what, meaning->of);
		last = meaning;
	}
	return text;
}

const char *meaning_stand_in(const struct table *table, const struct table *peer, const char *key)
{
	const char *source = source_of(table);
	const struct meaning *wanted = find_meaning(source_of(peer), key);

	for (size_t i = 0; source && wanted && i < ARRAY_SIZE(meanings); i++) {
		const struct meaning *own = &meanings[i];

		if (own->key && !strcmp(own->key, key) && !strcmp(own->what, wanted->what) &&
		    fits(own->sources, source) &&
		    table_column_has_values(table, table_find_column(table, own->column)) &&
		    !table_column_has_values(peer, table_find_column(peer, own->column)))
			return own->column;
	}
	return NULL;
}

/* A file that names no CPU is taken to be from the same one as the other. */
static bool share_source(const struct table *const tables[2])
{
	const char *a = source_of(tables[0]), *b = source_of(tables[1]);

	if (!a || !b)
		return !(a || b) || !fits(SIMULATORS, a ? a : b);
	if (model_of(tables[0]) && model_of(tables[1]))
		return !strcmp(model_of(tables[0]), model_of(tables[1]));
	return !strcmp(a, b);
}

static enum likeness compare_key(const struct table *const tables[2], const char *const columns[2],
				 const char *key, char **why)
{
	const char *sources[2] = { source_of(tables[0]), source_of(tables[1]) };
	g_autofree char *exact = describe(sources[0], columns[0]);
	g_autofree char *other = describe(sources[1], columns[1]);

	if (exact && other && strcmp(exact, other)) {
		*why = g_strdup_printf("%s counts unlike things. EXACT (%s): %s. OTHER (%s): %s",
				       key, sources[0] ?: "most CPUs", exact,
				       sources[1] ?: "most CPUs", other);
		return MEANS_OTHER;
	}
	if (!exact || !(is_vague(sources[0], columns[0]) || is_vague(sources[1], columns[1])))
		return MEANS_SAME;
	*why = g_strdup_printf(
		"%s depends on the CPU, whose family a side does not name; see compare --meanings",
		key);
	return MEANS_USUALLY_SAME;
}

enum likeness meanings_compare(const struct table *const tables[2], const char *const columns[2],
			       const char *metric, char **why)
{
	enum likeness likeness;

	if (share_source(tables))
		return MEANS_SAME;
	likeness = compare_key(tables, columns, metric, why);
	for (size_t i = 0; !likeness && i < ARRAY_SIZE(derived); i++) {
		const char *key = derived[i].key;

		if (fits(derived[i].metrics, metric))
			likeness = compare_key(tables, (const char *[]){ key, key }, key, why);
	}
	return likeness;
}

bool meaning_levels_differ(const struct table *const tables[2])
{
	return strcmp(find_meaning(source_of(tables[0]), "CACHE_LOADS")->what,
		      find_meaning(source_of(tables[1]), "CACHE_LOADS")->what);
}

int meanings_show(struct output *output)
{
	static const struct listing_column columns[] = {
		{ "KEY" }, { "SOURCES" }, { "COUNTS" }, { "FOR" }, { "IN_PLACE_OF" },
	};
	struct listing *listing;

	output_open(output);
	if (output->html)
		document_title(output, "What each key counts");
	listing = listing_for_programs(output, columns, ARRAY_SIZE(columns), "meanings");
	for (const struct meaning *each = meanings; each < meanings + ARRAY_SIZE(meanings);
	     each++) {
		const char *sources = strcmp(each->sources, MOST_CPUS) ? each->sources :
									 "all others";
		const char *const cells[] = { each->column, sources, each->what, each->of,
					      each->key };

		if (each == meanings || strcmp(each->column, each[-1].column))
			document_line(output, "%s%s%s", each->column,
				      each->key ? ", compared in place of " : "", each->key ?: "");
		document_line(output, "  %-42s %s, for %s", sources, each->what, each->of);
		listing_row(listing);
		for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
			listing_text(listing, cells[i]);
	}
	listing_end(listing);
	return output_close(output);
}
