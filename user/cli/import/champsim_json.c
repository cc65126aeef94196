// SPDX-License-Identifier: GPL-2.0-only
/* ChampSim's --json: an array of phases, in which a cache has a count for each CPU. */
#include "import/champsim.h"

#define HEAD "(?-i)^\\s*\\[.*\"(roi|traces)\""

static uint64_t count_of(struct importer *importer, struct json_object *value, const char *what)
{
	return import_count(importer, value ? json_object_get_string(value) : "", what);
}

static void read_core(struct importer *importer, struct json_object *core, int cpu)
{
	struct json_object *kinds = json_object_object_get(core, "mispredict");
	const struct table *table = importer->table;
	size_t row = import_cpu_row(importer, cpu);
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
	champsim_set_mpki(importer, cpu,
			  ratio_of(1000 * table_get_ratio(table, row, COL_BRANCH_MISSES),
				   table_get_ratio(table, row, COL_INSTR)));
}

/* @counts has one for each CPU, or is a single number for the cache's @owner. */
static void add_counts(struct importer *importer, struct json_object *counts, int owner, int column)
{
	if (!json_object_is_type(counts, json_type_array))
		champsim_add(importer, owner, column, count_of(importer, counts, "hit or miss"));
	for (size_t cpu = 0; cpu < array_length(counts); cpu++)
		champsim_add(importer, (int)cpu, column,
			     count_of(importer, json_object_array_get_idx(counts, cpu),
				      "hit or miss"));
}

/* "TOTAL" is the sum of all kinds of access. */
static void read_cache(struct importer *importer, struct json_object *kinds, int owner,
		       const struct champsim_cache *cache)
{
	static const char *const accesses[] = { "LOAD", "RFO", "PREFETCH", "WRITE", "TRANSLATION" };

	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++) {
		struct json_object *counts = json_object_object_get(kinds, accesses[i]);
		struct json_object *misses = json_object_object_get(counts, "miss");

		if (!counts ||
		    (strcmp(cache->access, "TOTAL") && strcmp(cache->access, accesses[i])))
			continue;
		add_counts(importer, json_object_object_get(counts, "hit"), owner, cache->loads);
		add_counts(importer, misses, owner, cache->loads);
		add_counts(importer, misses, owner, cache->misses);
	}
}

static void read_phase(struct importer *importer, struct json_object *phase)
{
	const char *name = json_object_get_string(json_object_object_get(phase, "name"));
	struct json_object *region = json_object_object_get(phase, "roi");
	struct json_object *cores = json_object_object_get(region, "cores");
	struct json_object_iter cache;

	if ((name && !strcasecmp(name, "Warmup")) || !array_length(cores) ||
	    !import_next_run(importer))
		return;
	for (size_t cpu = 0; cpu < array_length(cores); cpu++)
		read_core(importer, json_object_array_get_idx(cores, cpu), (int)cpu);
	json_object_object_foreachC(region, cache) {
		int owner = ID_NA;
		const char *plain = champsim_cache_name(cache.key, &owner);

		for (int i = 0; i < NR_CHAMPSIM_CACHES; i++) {
			if (!strcasecmp(plain, champsim_caches[i].name))
				read_cache(importer, cache.val, owner, &champsim_caches[i]);
		}
	}
}

static void champsim_json_read(struct importer *importer)
{
	char head[IMPORT_HEAD_SIZE];

	champsim_start(importer);
	importer->decimal_mark = '.';
	importer->source.line_number++;
	do {
		g_autoptr(json_object) phases = import_json_value(importer);

		for (size_t i = 0; i < array_length(phases); i++)
			read_phase(importer, json_object_array_get_idx(phases, i));
	} while (!import_failed(importer) && matches(import_head(importer, head), HEAD));
}

const struct import_format champsim_json_import = { "champsim-json", champsim_json_read,
						    .head = HEAD };
