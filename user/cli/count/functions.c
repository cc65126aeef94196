// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include <taskpmu/function.h>

#include "count/code.h"
#include "count/functions.h"
#include "count/processes.h"
#include "count/symbols.h"
#include "symbols/exits.h"
#include "symbols/hazards.h"
#include "symbols/lookup.h"
#include "symbols/name.h"

/* A function is very hot from so many calls, if its probes take this part of the time. */
#define HOT_CALLS 10000
#define HOT_SHARE 0.1

struct function {
	const struct lookup_function *found;
	const char *row_name; /* once it has a row */
	uint64_t calls;
	char *cut; /* where its calls may be cut short, or NULL */
	bool is_probed;
};

struct functions {
	const struct count_options *options;
	struct programs *programs;
	GPtrArray *lookups; /* one for each --function */
	GPtrArray *list;    /* struct function; the module knows each by its index */
	GHashTable *places; /* the same, by their struct lookup_function */
	GHashTable *risky;  /* by binary: hazards_in_process() */
	struct taskpmu *handle;
	struct taskpmu_functions *probes;

	/* While the rows are added. */
	struct table *table;
	struct code *code;
};

static const char *const fault_notes[] = {
	[TASKPMU_FUNCTION_NO_MEMORY] = "calls that found no memory and have no row",
	[TASKPMU_FUNCTION_SKIPPED] =
		"calls that did not return, as after an exception or longjmp(), "
		"whose counts run on to the next probe",
	[TASKPMU_FUNCTION_CUT] = "calls that were counted only up to a jump to other code",
	[TASKPMU_FUNCTION_TOO_DEEP] = "calls inside more return probes than the kernel allows",
	[TASKPMU_FUNCTION_DISTURBED] = "hits of another client's probes during a call",
};

static guint hash_place(const void *key)
{
	return (guint)((const struct lookup_function *)key)->address;
}

static gboolean is_same_place(const void *left, const void *right)
{
	const struct lookup_function *a = left, *b = right;

	return a->binary == b->binary && a->address == b->address;
}

static void free_function(void *data)
{
	g_free(((struct function *)data)->cut);
	g_free(data);
}

/* One that has ended, or is not ours to count, is noted with the other children. */
static void add_child(void *programs, pid_t pid)
{
	programs_add_process(programs, pid);
}

static bool add_programs(struct programs *programs, const struct count_options *options)
{
	if (!options->nr_ids)
		return programs_add_command(programs, options->command);
	for (size_t i = 0; i < options->nr_ids; i++) {
		int error = programs_add_process(programs, options->ids[i]);

		if (error)
			die(error == -EACCES ? "run as root" :
					       "name a running program; see 'ps -e'",
			    "cannot read the program of task %d: %s", options->ids[i],
			    strerror(-error));
	}
	if (options->children)
		processes_walk(options->ids, options->nr_ids, add_child, programs);
	return true;
}

static void add_lookup(struct functions *functions, const char *word)
{
	struct lookup *lookup = lookup_new(functions->programs, word);

	if (lookup->error)
		die(lookup->fix, "%s", lookup->error);
	g_ptr_array_add(functions->lookups, lookup);
	for (size_t i = 0; i < lookup->functions->len; i++) {
		struct function function = { lookup_function(lookup, i) };

		if (g_hash_table_contains(functions->places, function.found))
			continue;
		g_ptr_array_add(functions->list, g_memdup2(&function, sizeof(function)));
		g_hash_table_insert(functions->places, (void *)function.found,
				    functions->list->pdata[functions->list->len - 1]);
	}
}

struct functions *functions_find(const struct count_options *options)
{
	struct functions *functions;

	if (!options->functions)
		return NULL;
	functions = g_new0(struct functions, 1);
	functions->options = options;
	functions->programs = programs_new();
	functions->lookups = g_ptr_array_new_with_free_func((GDestroyNotify)lookup_free);
	functions->list = g_ptr_array_new_with_free_func(free_function);
	functions->places = g_hash_table_new(hash_place, is_same_place);
	functions->risky = g_hash_table_new(NULL, NULL);
	if (!add_programs(functions->programs, options)) {
		functions_close(functions);
		return NULL;
	}
	for (size_t i = 0; i < options->functions->len; i++)
		add_lookup(functions, options->functions->pdata[i]);
	return functions;
}

void functions_close(struct functions *functions)
{
	g_clear_pointer(&functions->probes, taskpmu_functions_close);
	g_hash_table_unref(functions->risky);
	g_hash_table_unref(functions->places);
	g_ptr_array_unref(functions->list);
	g_ptr_array_unref(functions->lookups);
	programs_free(functions->programs);
	g_free(functions);
}

static bool is_risky(struct functions *functions, struct binary *binary)
{
	if (!g_hash_table_contains(functions->risky, binary))
		g_hash_table_insert(functions->risky, binary,
				    GINT_TO_POINTER(
					    hazards_in_process(functions->programs, binary)));
	return g_hash_table_lookup(functions->risky, binary);
}

/* A tail call ends by a return probe, under which only its callee runs. */
static bool may_follow(struct functions *functions, const struct lookup_function *found,
		       const struct exit_jump *jump)
{
	return hazards_is_harmless(jump->callee) ||
	       (!hazards_in_callee(jump->callee) &&
		!hazards_in_function(found->binary, found->address) &&
		!is_risky(functions, found->binary));
}

static int probe_exits(struct functions *functions, struct function *function,
		       struct taskpmu_function request, const struct exits *exits)
{
	g_autofree uint64_t *tail_calls = g_new(uint64_t, exits->jumps->len);
	g_autofree uint64_t *jumps = g_new(uint64_t, exits->jumps->len);

	for (size_t i = 0; i < exits->jumps->len; i++) {
		const struct exit_jump *jump = &g_array_index(exits->jumps, struct exit_jump, i);

		if (may_follow(functions, function->found, jump)) {
			tail_calls[request.nr_tail_calls++] = jump->offset;
			continue;
		}
		jumps[request.nr_jumps++] = jump->offset;
		if (!function->cut)
			function->cut = name_readable(jump->callee ?: "a pointer's target");
	}
	request.returns = (uint64_t *)exits->returns->data;
	request.nr_returns = exits->returns->len;
	request.tail_calls = tail_calls;
	request.jumps = jumps;
	return taskpmu_functions_add(functions->probes, &request);
}

static bool may_probe_return(struct functions *functions, const struct lookup_function *found,
			     const struct exits *exits)
{
	for (size_t i = 0; i < exits->jumps->len; i++) {
		if (hazards_in_callee(g_array_index(exits->jumps, struct exit_jump, i).callee))
			return false;
	}
	return !hazards_in_function(found->binary, found->address) &&
	       !is_risky(functions, found->binary);
}

/* Probes on the exits leave the stack as it is, so a return probe is the last resort. */
static int probe(struct functions *functions, struct function *function, size_t index)
{
	const struct lookup_function *found = function->found;
	struct taskpmu_function request = { found->name, index, found->binary->fd };
	struct exits exits;
	bool is_known = exits_find(&exits, found->binary, found->address);
	int error;

	binary_offset(found->binary, found->address, &request.entry);
	if (exits.loops)
		request.flags |= TASKPMU_FUNCTION_LOOPS;
	error = is_known ? probe_exits(functions, function, request, &exits) : -ENOEXEC;
	if (error == -ENOEXEC && may_probe_return(functions, found, &exits)) {
		request.flags |= TASKPMU_FUNCTION_RETURN_PROBE;
		error = taskpmu_functions_add(functions->probes, &request);
	}
	exits_clear(&exits);
	return error;
}

static struct function *function_of(const struct functions *functions, const struct lookup *lookup,
				    size_t index)
{
	return g_hash_table_lookup(functions->places, lookup_function(lookup, index));
}

/* A glob may lose some of its functions. */
static void check_probed(const struct functions *functions, struct lookup *lookup)
{
	const struct function *lost = NULL;
	size_t count = 0;

	for (size_t i = 0; i < lookup->functions->len; i++) {
		if (!function_of(functions, lookup, i)->is_probed && !count++)
			lost = function_of(functions, lookup, i);
	}
	if (lost && (!lookup->is_glob || count == lookup->functions->len))
		die("name a function that leads to it, or one that it calls",
		    "cannot count '%s' in %s: its first instruction or its exits take no probe, and a return probe could break the program",
		    lost->found->name, lost->found->binary->path);
	if (lost)
		g_ptr_array_add(lookup->notes,
				g_strdup_printf("functions that take no probe, such as '%s': %zu",
						lost->found->name, count));
}

void functions_attach(struct functions *functions, struct taskpmu *handle)
{
	functions->handle = handle;
	if (taskpmu_functions_open(&functions->probes, handle))
		count_die(handle);
	for (size_t i = 0; i < functions->list->len; i++) {
		struct function *function = functions->list->pdata[i];
		int error = probe(functions, function, i);

		if (error == -E2BIG)
			die("name fewer functions", "%u functions need too many probes",
			    functions->list->len);
		if (error && error != -ENOEXEC)
			count_die(handle);
		function->is_probed = !error;
	}
	for (size_t i = 0; i < functions->lookups->len; i++)
		check_probed(functions, functions->lookups->pdata[i]);
}

static int keep_region(const struct taskpmu_region *region, void *regions)
{
	g_array_append_vals(regions, region, 1);
	return 0;
}

/* In an order that does not depend on the run, so that equal names get the same suffixes. */
static void name_rows(struct functions *functions)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < functions->list->len; i++) {
		struct function *function = functions->list->pdata[i];
		const struct lookup_function *found = function->found;

		if (function->row_name)
			function->row_name = symbols_unique(functions->table, taken, found->name,
							    found->binary->path, found->address);
	}
}

static void add_row(struct functions *functions, const struct taskpmu_region *region)
{
	const struct function *function = functions->list->pdata[region->address];
	size_t row = code_add(functions->code, ROW_FUNCTION, function->row_name, region);

	if (!(region->exclusive.partial & TASKPMU_GAP_TIME))
		return;
	functions->table->rows[row].flags |= FLAG_PARTIAL;
	if (function->cut)
		table_note(functions->table,
			   "'%s' ends by a jump, as to %s, which no probe can follow safely",
			   function->row_name, function->cut);
}

static int by_thread(const void *left, const void *right)
{
	const struct taskpmu_region *a = left, *b = right;

	return COMPARE(a->tid, b->tid) ?: COMPARE(a->address, b->address);
}

static void read_rows(struct functions *functions)
{
	g_autoptr(GArray) regions = g_array_new(false, false, sizeof(struct taskpmu_region));

	if (taskpmu_functions_read(functions->probes, keep_region, regions))
		count_die(functions->handle);
	for (size_t i = 0; i < regions->len; i++) {
		const struct taskpmu_region *region = &g_array_index(regions, struct taskpmu_region,
								     i);
		struct function *function = functions->list->pdata[region->address];

		function->calls += region->calls;
		function->row_name = function->found->name;
	}
	name_rows(functions);
	g_array_sort(regions, by_thread);
	for (size_t i = 0; i < regions->len; i++)
		add_row(functions, &g_array_index(regions, struct taskpmu_region, i));
}

/* Each --function gets a row, so that one which was never called shows. */
static void add_uncalled(struct functions *functions, const struct lookup *lookup, const char *word)
{
	const struct lookup_function *first = lookup_function(lookup, 0);
	const char *name = lookup->functions->len == 1 ? first->name : word;

	for (size_t i = 0; i < lookup->functions->len; i++) {
		if (function_of(functions, lookup, i)->row_name)
			return;
	}
	code_add(functions->code, ROW_FUNCTION, name, &(struct taskpmu_region){});
	table_note(functions->table, "'%s' in %s was not called%s", name, first->binary->path,
		   functions->options->nr_ids ? " after counting began" : "");
}

static void note_lookup(struct functions *functions, const struct lookup *lookup, const char *word)
{
	struct binary *binary = lookup_function(lookup, 0)->binary;
	const struct programs *programs = functions->programs;

	for (size_t i = 0; i < lookup->notes->len; i++)
		table_note(functions->table, "%s", (char *)lookup->notes->pdata[i]);
	if (!functions->options->nr_ids && !strchr(word, '@') && binary != programs->command &&
	    g_ptr_array_find(programs->list, binary, NULL))
		table_note(functions->table,
			   "'%s' is taken from %s; for another program, write %s@FILE", word,
			   binary->path, word);
}

/* Once, however many runs there are. */
static void warn_if_hot(const struct functions *functions, uint64_t tasks_ns)
{
	uint64_t call_ns = taskpmu_functions_call_ns(functions->probes);
	char calls[NUMBER_SIZE], each[NUMBER_SIZE], all[NUMBER_SIZE];
	const struct function *hottest = functions->list->pdata[0];
	g_autofree char *percent = NULL;
	static bool warned;
	double share;

	for (size_t i = 1; i < functions->list->len; i++) {
		if (((struct function *)functions->list->pdata[i])->calls > hottest->calls)
			hottest = functions->list->pdata[i];
	}
	share = ratio_of((double)(hottest->calls * call_ns), (double)tasks_ns);
	if (warned || hottest->calls < HOT_CALLS || !(share >= HOT_SHARE))
		return;
	warned = true;
	percent = number_percent(MIN(share, 1));
	diag_warn(
		"'%s' is very hot: probing its %s calls cost about %s each, %s in all, or %s of the CPU time",
		hottest->row_name, number_grouped(calls, hottest->calls),
		number_duration(each, call_ns), number_duration(all, hottest->calls * call_ns),
		percent);
	diag_fix("count a caller instead: probes also disturb caches and branch predictors");
}

static bool is_code(const struct table *table, size_t row, const void *arg)
{
	return row_kind_is_code(table->rows[row].kind);
}

void functions_put_rows(struct functions *functions, struct table *table)
{
	const struct count_options *options = functions->options;
	g_autoptr(table_t) tasks = table_total(table);
	uint64_t open_calls;

	functions->table = table;
	functions->code = code_begin(table, taskpmu_joined(functions->handle), options->by,
				     "probes");
	read_rows(functions);
	for (size_t i = 0; i < functions->lookups->len; i++) {
		note_lookup(functions, functions->lookups->pdata[i], options->functions->pdata[i]);
		add_uncalled(functions, functions->lookups->pdata[i], options->functions->pdata[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(fault_notes); i++) {
		uint64_t count = taskpmu_functions_faults(functions->probes, i);

		if (count)
			table_note(table, "%s: %" PRIu64, fault_notes[i], count);
	}
	open_calls = code_end(functions->code);
	if (open_calls)
		table_note(table,
			   "calls cut short by an exit, exec, signal or the run's end: %" PRIu64,
			   open_calls);
	table_filter(table, is_code, NULL);
	/* Tasks that have no record have no rows here either. */
	if (tasks->rows[0].flags & FLAG_OVERFLOW)
		table_flag_rows(table, FLAG_PARTIAL);
	warn_if_hot(functions, table_get(tasks, 0, COL_TIME_NS));
}
