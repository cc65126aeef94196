// SPDX-License-Identifier: GPL-2.0-only
/*
 * gem5's stats.txt. A statistic's name is an object's path, which the configuration
 * chooses, and a suffix, which changes with the version. A CPU is whatever has numCycles.
 *
 * Each dump covers the ticks since the latest reset. So of the dumps that start at the
 * same tick only the last one counts, and those that start at different ticks add up.
 */
#include "import/gem5.h"

#define BEGIN "Begin Simulation Statistics"
#define END   "End Simulation Statistics"
/* An excerpt has lost its banners, and starts with a statistic of the whole simulation. */
#define START "^-.*" BEGIN "|^sim_?(seconds|ticks|insts)[ \t]+\\d"

#define MAX_OBJECTS 65536
#define MAX_PATH    1024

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

static const char *const global_names[NR_GLOBALS][2] = {
	{ "simInsts", "sim_insts" },
	{ "simTicks", "sim_ticks" },
	{ "finalTick", "final_tick" },
	{ "simFreq", "sim_freq" },
};

static bool is_banner(const char *line, const char *text)
{
	return *line == '-' && strcasestr(line, text);
}

static struct dump *dump_new(void)
{
	struct dump dump = {
		.globals = { COUNT_NA, COUNT_NA, COUNT_NA, COUNT_NA },
		.objects = g_ptr_array_new_with_free_func(g_free),
		.by_path = g_hash_table_new(g_str_hash, g_str_equal),
		.active_by_number = g_hash_table_new(NULL, NULL),
	};

	return g_memdup2(&dump, sizeof(dump));
}

static void dump_free(struct dump *dump)
{
	g_hash_table_unref(dump->active_by_number);
	g_hash_table_unref(dump->by_path);
	g_ptr_array_unref(dump->objects);
	g_free(dump);
}

static struct object *get_object(struct dump *dump, const char *path)
{
	struct object *object = g_hash_table_lookup(dump->by_path, path);

	if (object)
		return object;
	object = g_malloc0(sizeof(*object) + strlen(path) + 1);
	for (int i = 0; i < NR_STATS; i++) {
		object->values[i] = COUNT_NA;
		object->suffixes[i] = SIZE_MAX;
	}
	g_ptr_array_add(dump->objects, object);
	g_hash_table_insert(dump->by_path, strcpy(object->path, path), object);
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
		object = get_object(dump, name);
		if (i < object->suffixes[stat]) {
			object->suffixes[stat] = i;
			object->values[stat] = value;
		} else if (i == object->suffixes[stat] && strchr(suffixes[i].suffix, '#')) {
			object->values[stat] = import_sum(importer, object->values[stat], value,
							  "the threads");
		}
		if (dump->objects->len > MAX_OBJECTS || start - name > MAX_PATH)
			import_fail(importer, NULL,
				    "the limit is %d CPUs and caches, with names of %d bytes",
				    MAX_OBJECTS, MAX_PATH);
		return;
	}
}

/* @dump is complete: it follows or replaces *@previous, and becomes that. Returns a new one. */
static struct dump *end_dump(struct importer *importer, struct dump **previous, struct dump *dump)
{
	if (!importer->options.dump && importer->nr_dumps > 1) {
		if (dump->globals[FINAL_TICK] < (*previous)->globals[FINAL_TICK])
			import_fail(importer, "choose one dump with --dump N",
				    "time runs backwards, so the file holds more than one run");
		if (gem5_first_tick(dump) != gem5_first_tick(*previous))
			gem5_add_dump(importer, *previous);
	}
	dump_free(*previous);
	*previous = dump;
	return dump_new();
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

static void gem5_read(struct importer *importer)
{
	bool in_dump = false, wanted = false, is_excerpt = false;
	struct dump *previous = dump_new(), *dump = dump_new();
	char *line;

	importer->table->meta.source = "gem5";
	while ((line = import_line(importer))) {
		if (is_banner(line, BEGIN) || (!in_dump && matches(line, START))) {
			if (in_dump && wanted)
				import_fail(importer, NULL, "a dump starts inside another");
			wanted = import_next_dump(importer);
			is_excerpt = !is_banner(line, BEGIN);
			in_dump = true;
		}
		importer->is_whole = is_banner(line, END);
		if (importer->is_whole) {
			if (in_dump && wanted)
				dump = end_dump(importer, &previous, dump);
			in_dump = false;
		} else if (in_dump && wanted) {
			read_stat(importer, dump, line);
		}
	}
	if (in_dump && wanted && is_excerpt)
		dump = end_dump(importer, &previous, dump);
	else if (in_dump && wanted)
		import_fail(importer,
			    importer->nr_dumps > 1 ? "read an earlier dump with --dump N" : NULL,
			    "dump %" PRIu64 " is cut short: '" END "' is missing",
			    importer->nr_dumps);
	gem5_add_dump(importer, previous);
	note_idle_cycles(importer->table);
	if (importer->nr_dumps > 1 && !importer->options.dump)
		table_note(importer->table,
			   "the counts cover all %" PRIu64
			   " dumps, each tick once; --dump N reads one",
			   importer->nr_dumps);
	dump_free(previous);
	dump_free(dump);
}

const struct import_format gem5_import = {
	"gem5",
	gem5_read,
	.line = START,
};
