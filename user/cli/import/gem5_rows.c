// SPDX-License-Identifier: GPL-2.0-only
/* Finds the CPUs and the levels of the caches in a dump, and gives them rows. */
#include "import/gem5.h"

#define MAX_LEVEL  4
#define CONTROLLER "cntrl|controller"

/* 3 for "system.cpu3.dcache" or "board.l1dcaches3"; the 1 in "l1d" is no such number. */
static int number_in(const char *path)
{
	g_auto(GStrv) match = captures(path, "^.*(?<!\\d)(\\d+)(?:\\.|$)");

	return match ? MAX(leading_id(match[1]), 0) : 0;
}

static bool is_active(const struct object *object)
{
	return object && object->values[CYCLES] && object->values[CYCLES] != COUNT_NA;
}

static size_t object_row(struct importer *importer, const struct object *cpu)
{
	struct row fields = row_of(ROW_CPU, cpu->path);

	if (cpu->values[CYCLES] != COUNT_NA)
		fields.cpu = number_in(cpu->path);
	return import_row(importer, fields, 0);
}

/* gem5 leaves out a count of misses that is zero. No accesses means that it is not modelled. */
static void add_pair(struct importer *importer, size_t row, int column, uint64_t accesses,
		     uint64_t misses)
{
	if (!accesses || (accesses == COUNT_NA && misses == COUNT_NA))
		return;
	import_add(importer, row, column, accesses);
	import_add(importer, row, column + 1, misses == COUNT_NA ? 0 : misses);
}

/* The level that one part of a path names: 2 for "l2_cntrl0" or "L2cache". -1 for none. */
static int level_in(const char *name)
{
	static const char *const names[MAX_LEVEL + 1] = { "l0", "l1", "l2", "l3", "l4" };

	for (int level = MAX_LEVEL; level >= 0; level--) {
		if (strcasestr(name, names[level]))
			return level;
	}
	return strcasestr(name, "llc") || after(name, "hnf") ? 3 : -1;
}

/*
 * The level of a data or unified cache by its names, or 0. In Ruby the controller above a cache
 * tells it too, and may be the only one that is right: MESI_Three_Level calls its L3 "L2cache".
 * @from_zero says that the controllers are counted from l0.
 */
static int named_level(const char *path, bool from_zero)
{
	g_auto(GStrv) parts = g_strsplit(path, ".", 0);
	int last = (int)g_strv_length(parts) - 1, level;

	while (last > 0 && matches(parts[last], "^(cache|cacheMemory|cntrl)$"))
		last--;
	if (last < 0)
		return 0;
	if (matches(parts[last], "dcache|l1_?d"))
		return 1;
	level = level_in(parts[last]);
	if (last > 0 && matches(parts[last - 1], CONTROLLER))
		level = MAX(level, level_in(parts[last - 1]));
	level += from_zero && matches(path, CONTROLLER);
	return level < 2 || matches(parts[last], "icache|l1_?i|tlb|walker") ? 0 :
									      MIN(level, MAX_LEVEL);
}

static bool is_cache(const struct object *object)
{
	return object->values[ACCESSES] != COUNT_NA || object->values[MISSES] != COUNT_NA;
}

static bool is_in_cpu(struct dump *dump, const struct object *cache)
{
	g_autofree char *path = g_strdup(cache->path);

	for (char *dot; (dot = strrchr(path, '.'));) {
		const struct object *above;

		*dot = '\0';
		above = g_hash_table_lookup(dump->by_path, path);
		if (above && above->values[CYCLES] != COUNT_NA)
			return true;
	}
	return false;
}

/*
 * Sets each cache's level, and returns the last. Where caches inside the CPUs and outside them
 * have one level's name, as system.cpu.l2cache and system.l2c, the outer ones are the next.
 */
static int find_levels(struct importer *importer, struct dump *dump)
{
	struct object **objects = (struct object **)dump->objects->pdata;
	int real[MAX_LEVEL + 1][2] = {}, last = 1;
	bool from_zero = false;

	for (guint i = 0; i < dump->objects->len; i++)
		from_zero |= strcasestr(objects[i]->path, ".l0_cntrl") != NULL;
	for (guint i = 0; i < dump->objects->len; i++) {
		struct object *cache = objects[i];

		cache->level = is_cache(cache) ? named_level(cache->path, from_zero) : 0;
		cache->is_outer = cache->level > 1 && !is_in_cpu(dump, cache);
		real[cache->level][cache->is_outer] = cache->level;
	}
	for (int named = 2; named <= MAX_LEVEL; named++) {
		if (real[named][false] && real[named][true])
			table_note(
				importer->table,
				"caches named L%d are both in the CPUs and outside; the outer ones are read as the next level",
				named);
		for (int outer = 0; outer < 2; outer++) {
			if (real[named][outer])
				real[named][outer] = last = MAX(named, last + 1);
		}
	}
	for (guint i = 0; i < dump->objects->len; i++)
		objects[i]->level = real[objects[i]->level][objects[i]->is_outer];
	return last;
}

/* The CPU that a cache serves alone, or else the cache, which then gets a row of its own. */
static const struct object *cache_owner(struct dump *dump, const struct object *cache)
{
	const char *dot = strrchr(cache->path, '.');
	g_autofree char *path = g_strndup(cache->path, dot ? dot - cache->path : 0);
	const struct object *parent = g_hash_table_lookup(dump->by_path, path);
	const struct object *numbered = g_hash_table_lookup(
		dump->active_by_number, GINT_TO_POINTER(number_in(cache->path)));

	if (dump->nr_active == 1)
		return dump->active;
	if (is_active(parent))
		return parent;
	return cache->level == 1 && numbered ? numbered : cache;
}

/* Returns the CPUs' instructions, or NA if none of them says. */
static uint64_t add_cpus(struct importer *importer, struct dump *dump)
{
	uint64_t sum = COUNT_NA;

	for (guint i = 0; i < dump->objects->len; i++) {
		struct object *cpu = dump->objects->pdata[i];
		uint64_t *values = cpu->values;
		size_t row;

		if (values[CYCLES] == COUNT_NA)
			continue;
		if (is_active(cpu)) {
			void *number = GINT_TO_POINTER(number_in(cpu->path));

			if (!g_hash_table_insert(dump->active_by_number, number, cpu))
				g_hash_table_insert(dump->active_by_number, number, NULL);
			dump->active = cpu;
			dump->nr_active++;
		}
		if (values[INSTR] == COUNT_NA && values[MINOR_MARK] != COUNT_NA)
			values[INSTR] = values[MINOR_INSTR];
		sum = import_sum(importer, sum, values[INSTR], "INSTR");
		row = object_row(importer, cpu);
		import_add(importer, row, COL_CYCLES, values[CYCLES]);
		import_add(importer, row, COL_INSTR, values[INSTR]);
		if (values[IDLE_CYCLES])
			import_add_named(importer, row, IDLE_COLUMN, values[IDLE_CYCLES]);
		import_add(importer, row, COL_BRANCH_INSTR, values[BRANCHES]);
		import_add(importer, row, COL_BRANCH_MISSES, values[MISPREDICTS]);
		add_pair(importer, row, COL_TLB_LOADS, values[TLB_LOADS], values[TLB_MISSES]);
	}
	return sum;
}

uint64_t gem5_first_tick(const struct dump *dump)
{
	const uint64_t *globals = dump->globals;

	if (globals[FINAL_TICK] == COUNT_NA || globals[SIM_TICKS] > globals[FINAL_TICK])
		return 0;
	return globals[FINAL_TICK] - globals[SIM_TICKS];
}

/* Most versions never reset simInsts, so it only stands in for the CPUs' own counts. */
static void add_sim_insts(struct importer *importer, const struct dump *dump, uint64_t of_cpus)
{
	uint64_t count = dump->globals[SIM_INSTS];
	size_t row;

	if (count == COUNT_NA || count == of_cpus)
		return;
	if (of_cpus != COUNT_NA) {
		table_note(
			importer->table,
			"INSTR is what the CPUs committed; simInsts differs, as it may skip no-ops and ignore resets");
		return;
	}
	row = dump->nr_active == 1 ? object_row(importer, dump->active) :
				     import_row(importer, row_of(ROW_CPU, "all"), 0);
	import_add(importer, row, COL_INSTR, count);
	if (gem5_first_tick(dump)) {
		importer->table->rows[row].flags |= FLAG_ESTIMATE;
		table_note(importer->table,
			   "INSTR is simInsts, which may include instructions from before a reset");
	}
}

/* The columns of the last level, then of each level that has its own. */
static const struct level {
	int loads; /* the misses are in the next column */
	const char *fills;
} levels[] = {
	{ COL_CACHE_LOADS, CACHE_FILLS_COLUMN },
	{ COL_L1_LOADS, L1_FILLS_COLUMN },
	{ COL_L2_LOADS, L2_FILLS_COLUMN },
	{ COL_L3_LOADS, L3_FILLS_COLUMN },
};

static void add_cache(struct importer *importer, struct dump *dump, const struct object *cache,
		      const struct level *level)
{
	size_t row = object_row(importer, cache_owner(dump, cache));

	add_pair(importer, row, level->loads, cache->values[ACCESSES], cache->values[MISSES]);
	import_add_named(importer, row, level->fills, cache->values[FILLS]);
	if (cache->values[FILLS] != COUNT_NA && cache->values[FILLS] != cache->values[MISSES])
		table_note(
			importer->table,
			"gem5's misses include those that joined a pending miss; the _FILLS columns have the line fills, which most CPUs count");
}

void gem5_add_dump(struct importer *importer, struct dump *dump)
{
	double ns = ratio_of(1e9 * (double)dump->globals[SIM_TICKS],
			     (double)dump->globals[SIM_FREQ]);
	int last = find_levels(importer, dump);

	add_sim_insts(importer, dump, add_cpus(importer, dump));
	for (guint i = 0; i < dump->objects->len; i++) {
		const struct object *cache = dump->objects->pdata[i];

		if (cache->level && cache->level < (int)ARRAY_SIZE(levels))
			add_cache(importer, dump, cache, &levels[cache->level]);
		if (cache->level == last && last > 1)
			add_cache(importer, dump, cache, &levels[0]);
	}
	if (dump->globals[SIM_TICKS] != COUNT_NA && dump->globals[SIM_FREQ] != COUNT_NA &&
	    ns < 1e18)
		importer->table->meta.wall_ns += llround(ns);
}
