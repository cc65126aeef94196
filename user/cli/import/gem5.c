// SPDX-License-Identifier: GPL-2.0-only
/*
 * gem5's stats.txt. A statistic's name is an object's path, which the configuration
 * chooses, and a suffix, which changes with the version. A CPU is whatever has numCycles.
 *
 * Each dump covers the ticks since the latest reset. So of the dumps that start at the
 * same tick only the last one counts, and those that start at different ticks add up.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "import/format.h"
#include "table/group.h"

#define BEGIN "Begin Simulation Statistics"
#define END   "End Simulation Statistics"

#define MAX_OBJECTS 65536
#define MAX_PATH    1024
#define MAX_LEVEL   4

#define IDLE_COLUMN "IDLE_CYCLES"

enum stat {
	CYCLES,
	INSTR,
	BRANCHES,
	MISPREDICTS,
	TLB_LOADS,
	TLB_MISSES,
	ACCESSES,
	MISSES,
	FILLS, /* the misses that did not join a pending one */
	IDLE_CYCLES,
	MINOR_INSTR, /* numInsts is what was committed only in MinorCPU, ... */
	MINOR_MARK,  /* ... which alone has this */
	NR_STATS
};

/*
 * '#' stands for a thread's number; threads add up. Of two suffixes for one statistic the
 * earlier is preferred, and of two that match one name the earlier is taken.
 */
static const struct {
	const char *suffix;
	enum stat stat;
} suffixes[] = {
	{ ".numCycles", CYCLES },
	{ ".commitStats#.numInsts", INSTR },
	{ ".committedInsts::total", INSTR },
	{ ".committedInsts", INSTR },
	{ ".exec_context.thread_#.numInsts", INSTR },
	{ ".num_insts", INSTR },
	{ ".numInsts", MINOR_INSTR },
	{ ".numDiscardedOps", MINOR_MARK },
	{ ".discardedOps", MINOR_MARK },
	{ ".commit.branches::total", BRANCHES },
	{ ".commit.branches", BRANCHES },
	{ ".branchPred.committed_#::total", BRANCHES },
	{ ".commitStats#.committedControl::IsControl", BRANCHES },
	{ ".exec_context.thread_#.numBranches", BRANCHES },
	{ ".Branches", BRANCHES },
	{ ".commit.branchMispredicts", MISPREDICTS },
	{ ".branchPred.mispredicted_#::total", MISPREDICTS },
	{ ".mmu.dtb.rdAccesses", TLB_LOADS },
	{ ".mmu.dtb.readAccesses", TLB_LOADS },
	{ ".dtb.rdAccesses", TLB_LOADS },
	{ ".dtb.readAccesses", TLB_LOADS },
	{ ".dtb.read_accesses", TLB_LOADS },
	{ ".mmu.dtb.rdMisses", TLB_MISSES },
	{ ".mmu.dtb.readMisses", TLB_MISSES },
	{ ".dtb.rdMisses", TLB_MISSES },
	{ ".dtb.readMisses", TLB_MISSES },
	{ ".dtb.read_misses", TLB_MISSES },
	{ ".overallAccesses::total", ACCESSES },
	{ ".overall_accesses::total", ACCESSES },
	{ ".m_demand_accesses", ACCESSES },
	{ ".demand_accesses", ACCESSES },
	{ ".overallMisses::total", MISSES },
	{ ".overall_misses::total", MISSES },
	{ ".m_demand_misses", MISSES },
	{ ".demand_misses", MISSES },
	{ ".overallMshrMisses::total", FILLS },
	{ ".overall_mshr_misses::total", FILLS },
	{ ".idleCycles", IDLE_CYCLES },
};

enum global { SIM_INSTS, SIM_TICKS, FINAL_TICK, SIM_FREQ, NR_GLOBALS };

static const char *const global_names[NR_GLOBALS][2] = {
	{ "simInsts", "sim_insts" },
	{ "simTicks", "sim_ticks" },
	{ "finalTick", "final_tick" },
	{ "simFreq", "sim_freq" },
};

struct object {
	char *path;
	uint64_t values[NR_STATS];
	size_t suffixes[NR_STATS]; /* which one gave each value */
	int level;		   /* of a data or unified cache, from 1; else 0 */
	bool is_outer;
};

struct dump {
	uint64_t globals[NR_GLOBALS];
	struct object *objects;
	size_t nr_objects, capacity;
	struct map index;

	/* The CPUs that ran: how many, the last of them, and each by its number. */
	size_t nr_active;
	const struct object *active;
	struct map active_by_number;
};

static bool is_banner(const char *line, const char *text)
{
	return *line == '-' && strcasestr(line, text);
}

/* An excerpt has lost its banners, and starts with a statistic of the whole simulation. */
static bool gem5_probe(const char *line)
{
	static const char *const names[] = { "simSeconds", "sim_seconds", "simTicks",
					     "sim_ticks",  "simInsts",	  "sim_insts" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *rest = after(line, names[i]);

		if (rest && is_blank(*rest) && is_digit(*skip_blanks(rest)))
			return true;
	}
	return is_banner(line, BEGIN);
}

static void dump_reset(struct dump *dump)
{
	for (size_t i = 0; i < dump->nr_objects; i++)
		free(dump->objects[i].path);
	free(dump->objects);
	map_free(&dump->index);
	map_free(&dump->active_by_number);
	*dump = (struct dump){ .globals = { COUNT_NA, COUNT_NA, COUNT_NA, COUNT_NA } };
}

static struct object *find_object(struct dump *dump, const char *path, bool create)
{
	uint64_t hash = hash_text(0, path);
	struct object *object;
	size_t i;

	for (; (i = map_get(&dump->index, hash)) != MAP_NONE; hash++) {
		if (!strcmp(dump->objects[i].path, path))
			return &dump->objects[i];
	}
	if (!create)
		return NULL;
	dump->objects = xgrow(dump->objects, &dump->capacity, dump->nr_objects, sizeof(*object));
	map_put(&dump->index, hash, dump->nr_objects);
	object = &dump->objects[dump->nr_objects++];
	object->path = g_strdup(path);
	for (i = 0; i < NR_STATS; i++) {
		object->values[i] = COUNT_NA;
		object->suffixes[i] = SIZE_MAX;
	}
	return object;
}

/* Where @suffix starts in the name that ends at @end, or NULL. */
static char *match_suffix(const char *name, char *end, const char *suffix)
{
	for (const char *at = suffix + strlen(suffix); at > suffix;) {
		if (end == name)
			return NULL;
		if (*--at != '#') {
			if ((*--end | 0x20) != (*at | 0x20))
				return NULL;
			continue;
		}
		while (end > name && is_digit(end[-1]))
			end--;
	}
	return end;
}

static void read_stat(struct importer *importer, struct dump *dump, char *line)
{
	char *name = next_word(&line), *text = next_word(&line), *end;

	if (!text)
		return;
	for (int i = 0; i < NR_GLOBALS; i++) {
		if (strcasecmp(name, global_names[i][0]) && strcasecmp(name, global_names[i][1]))
			continue;
		if (dump->globals[i] != COUNT_NA)
			import_fail(importer, "keep the lines that begin and end each dump",
				    "%s stands twice in one dump", name);
		dump->globals[i] = import_count(importer, text, name);
	}
	end = name + strlen(name);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		char *start = match_suffix(name, end, suffixes[i].suffix);
		enum stat stat = suffixes[i].stat;
		struct object *object;
		uint64_t value;

		if (!start)
			continue;
		value = import_count(importer, text, name);
		*start = '\0';
		object = find_object(dump, name, true);
		if (i < object->suffixes[stat]) {
			object->suffixes[stat] = i;
			object->values[stat] = value;
		} else if (i == object->suffixes[stat] && strchr(suffixes[i].suffix, '#')) {
			if (value >= COUNT_NA - object->values[stat])
				import_fail(importer, NULL,
					    "the threads' sum does not fit in 64 bits");
			object->values[stat] += value;
		}
		if (dump->nr_objects > MAX_OBJECTS || start - name > MAX_PATH)
			import_fail(importer, NULL,
				    "the limit is %d CPUs and caches, with names of %d bytes",
				    MAX_OBJECTS, MAX_PATH);
		return;
	}
}

/* 3 for "system.cpu3.dcache" or "board.l1dcaches3"; the 1 in "l1d" is no such number. */
static int number_in(const char *path)
{
	int number = 0, found;

	while (*path) {
		if (!scan_id(&path, &found))
			path++;
		else if (!*path || *path == '.')
			number = found;
	}
	return number;
}

static bool is_active(const struct object *object)
{
	return object && object->values[CYCLES] && object->values[CYCLES] != COUNT_NA;
}

static size_t cpu_row(struct importer *importer, const struct object *cpu)
{
	struct row fields = import_fields(ROW_CPU, cpu->path);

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

static bool has_any(const char *name, const char *const *words)
{
	while (*words && !strcasestr(name, *words))
		words++;
	return *words;
}

/*
 * The level of a data or unified cache by its names, or 0. In Ruby the controller above a cache
 * tells it too, and may be the only one that is right: MESI_Three_Level calls its L3 "L2cache".
 * @from_zero says that the controllers are counted from l0.
 */
static int named_level(const char *path, bool from_zero)
{
	static const char *const data[] = { "dcache", "l1d", "l1_d", NULL };
	static const char *const others[] = { "icache", "l1i", "l1_i", "tlb", "walker", NULL };
	static const char *const controllers[] = { "cntrl", "controller", NULL };
	size_t count;
	char **parts = split_list(path, '.', &count), **name = parts + count - 1;
	int level;

	while (name > parts && (!strcasecmp(*name, "cache") || !strcasecmp(*name, "cacheMemory") ||
				!strcasecmp(*name, "cntrl")))
		name--;
	level = level_in(*name);
	if (name > parts && has_any(name[-1], controllers))
		level = MAX(level, level_in(name[-1]));
	level += from_zero && has_any(path, controllers);
	if (has_any(*name, data))
		level = 1;
	else if (has_any(*name, others) || level < 2)
		level = 0;
	free(parts);
	return MIN(level, MAX_LEVEL);
}

static bool is_cache(const struct object *object)
{
	return object->values[ACCESSES] != COUNT_NA || object->values[MISSES] != COUNT_NA;
}

static bool is_in_cpu(struct dump *dump, const struct object *cache)
{
	char *path = g_strdup(cache->path), *dot;
	bool found = false;

	while (!found && (dot = strrchr(path, '.'))) {
		const struct object *above;

		*dot = '\0';
		above = find_object(dump, path, false);
		found = above && above->values[CYCLES] != COUNT_NA;
	}
	free(path);
	return found;
}

/*
 * Sets each cache's level, and returns the last. Where caches inside the CPUs and outside them
 * have one level's name, as system.cpu.l2cache and system.l2c, the outer ones are the next.
 */
static int find_levels(struct importer *importer, struct dump *dump)
{
	struct object *end = dump->objects + dump->nr_objects;
	int real[MAX_LEVEL + 1][2] = {}, last = 1;
	bool from_zero = false;

	for (struct object *cache = dump->objects; cache < end; cache++)
		from_zero |= strcasestr(cache->path, ".l0_cntrl") != NULL;
	for (struct object *cache = dump->objects; cache < end; cache++) {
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
	for (struct object *cache = dump->objects; cache < end; cache++)
		cache->level = real[cache->level][cache->is_outer];
	return last;
}

/* The CPU that a cache serves alone, or else the cache, which then gets a row of its own. */
static const struct object *cache_owner(struct dump *dump, const struct object *cache)
{
	const char *dot = strrchr(cache->path, '.');
	char *path = g_strndup(cache->path, dot ? dot - cache->path : 0);
	const struct object *parent = find_object(dump, path, false);
	size_t numbered = map_get(&dump->active_by_number, number_in(cache->path));

	free(path);
	if (dump->nr_active == 1)
		return dump->active;
	if (is_active(parent))
		return parent;
	return cache->level == 1 && numbered < dump->nr_objects ? &dump->objects[numbered] : cache;
}

/* Returns the CPUs' instructions, or NA if none of them says. */
static uint64_t add_cpus(struct importer *importer, struct dump *dump)
{
	uint64_t sum = COUNT_NA;

	for (size_t i = 0; i < dump->nr_objects; i++) {
		struct object *cpu = &dump->objects[i];
		uint64_t *values = cpu->values;
		size_t row;

		if (values[CYCLES] == COUNT_NA)
			continue;
		if (is_active(cpu)) {
			int number = number_in(cpu->path);
			bool taken = map_get(&dump->active_by_number, number) != MAP_NONE;

			map_put(&dump->active_by_number, number, taken ? dump->nr_objects : i);
			dump->active = cpu;
			dump->nr_active++;
		}
		if (values[INSTR] == COUNT_NA && values[MINOR_MARK] != COUNT_NA)
			values[INSTR] = values[MINOR_INSTR];
		if (values[INSTR] != COUNT_NA)
			sum = (sum == COUNT_NA ? 0 : sum) + values[INSTR];
		row = cpu_row(importer, cpu);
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

static uint64_t first_tick(const struct dump *dump)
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
	row = dump->nr_active == 1 ? cpu_row(importer, dump->active) :
				     import_row(importer, import_fields(ROW_CPU, "all"), 0);
	import_add(importer, row, COL_INSTR, count);
	if (first_tick(dump)) {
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
	size_t row = cpu_row(importer, cache_owner(dump, cache));

	add_pair(importer, row, level->loads, cache->values[ACCESSES], cache->values[MISSES]);
	import_add_named(importer, row, level->fills, cache->values[FILLS]);
	if (cache->values[FILLS] != COUNT_NA && cache->values[FILLS] != cache->values[MISSES])
		table_note(
			importer->table,
			"gem5's misses include those that joined a pending miss; the _FILLS columns have the line fills, which most CPUs count");
}

static void note_idle_cycles(struct table *table)
{
	int column = table_find_column(table, IDLE_COLUMN);
	struct table *total = table_total(table);

	if (column != NO_COLUMN)
		table_note(table,
			   "CYCLES includes %" PRIu64
			   " idle cycles, in which gem5 had nothing to do for a CPU",
			   table_get(total, 0, column));
	table_free(total);
}

static void add_dump(struct importer *importer, struct dump *dump)
{
	double ns = ratio_of(1e9 * (double)dump->globals[SIM_TICKS],
			     (double)dump->globals[SIM_FREQ]);
	int last = find_levels(importer, dump);

	add_sim_insts(importer, dump, add_cpus(importer, dump));
	for (size_t i = 0; i < dump->nr_objects; i++) {
		const struct object *cache = &dump->objects[i];

		if (cache->level && cache->level < (int)ARRAY_SIZE(levels))
			add_cache(importer, dump, cache, &levels[cache->level]);
		if (cache->level == last && last > 1)
			add_cache(importer, dump, cache, &levels[0]);
	}
	if (dump->globals[SIM_TICKS] != COUNT_NA && dump->globals[SIM_FREQ] != COUNT_NA &&
	    ns < 1e18)
		importer->table->meta.wall_ns += llround(ns);
}

/* @dump is complete: it follows or replaces @kept. */
static void keep_dump(struct importer *importer, struct dump *kept, struct dump *dump)
{
	struct dump earlier = *kept;

	if (!importer->options.dump && importer->nr_dumps > 1) {
		if (dump->globals[FINAL_TICK] < kept->globals[FINAL_TICK])
			import_fail(importer, "choose one dump with --dump N",
				    "time runs backwards, so the file holds more than one run");
		if (first_tick(dump) != first_tick(kept))
			add_dump(importer, &earlier);
	}
	*kept = *dump;
	*dump = earlier;
	dump_reset(dump);
}

static void gem5_read(struct importer *importer)
{
	bool in_dump = false, wanted = false, is_excerpt = false;
	struct dump kept = {}, dump = {};
	char *line;

	importer->table->meta.source = "gem5";
	dump_reset(&kept);
	dump_reset(&dump);
	while ((line = import_line(importer))) {
		if (is_banner(line, BEGIN) || (!in_dump && gem5_probe(line))) {
			if (in_dump && wanted)
				import_fail(importer, NULL, "a dump starts inside another");
			wanted = import_next_dump(importer);
			is_excerpt = !is_banner(line, BEGIN);
			in_dump = true;
		}
		importer->is_whole = is_banner(line, END);
		if (importer->is_whole) {
			if (in_dump && wanted)
				keep_dump(importer, &kept, &dump);
			in_dump = false;
		} else if (in_dump && wanted) {
			read_stat(importer, &dump, line);
		}
	}
	if (in_dump && wanted && is_excerpt)
		keep_dump(importer, &kept, &dump);
	else if (in_dump && wanted)
		import_fail(importer,
			    importer->nr_dumps > 1 ? "read an earlier dump with --dump N" : NULL,
			    "dump %" PRIu64 " is cut short: '" END "' is missing",
			    importer->nr_dumps);
	add_dump(importer, &kept);
	note_idle_cycles(importer->table);
	if (importer->nr_dumps > 1 && !importer->options.dump)
		table_note(importer->table,
			   "the counts cover all %" PRIu64
			   " dumps, each tick once; --dump N reads one",
			   importer->nr_dumps);
	dump_reset(&kept);
	dump_reset(&dump);
}

const struct import_format gem5_format = { "gem5", gem5_probe, gem5_read };
