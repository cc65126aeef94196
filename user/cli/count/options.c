// SPDX-License-Identifier: GPL-2.0-only
/* The flags that say what to count. */
#include <limits.h>
#include <string.h>

#include "count/cgroups.h"
#include "count/control.h"
#include "count/filter.h"
#include "count/session.h"

#define MAX_MS	    (24 * 3600 * 1000)
#define MAX_WAIT_S  1e9
#define MAX_REPEATS 1000000

enum {
	OPTION_NO_IPI = OPTION_LONG_ONLY,
	OPTION_CORRECT,
	OPTION_PASSES,
	OPTION_WINDOW,
	OPTION_WAIT,
	OPTION_FUNCTION,
	OPTION_CHILDREN,
	OPTION_TIMEOUT,
	OPTION_INTERVAL_COUNT,
	OPTION_CONTROL,
	OPTION_WARMUP,
	OPTION_STABLE,
	OPTION_PRE,
	OPTION_POST,
};

static const struct argp_option target_flags[] = {
	{ .doc = "Counting:", .group = HELP_COUNTING },
	{ "all", 'a', NULL, 0,
	  "count every task and interrupt of the machine; -C alone means this too" },
	{ "pid", 'p', "LIST", 0, "count running processes, and what they create" },
	{ "children", OPTION_CHILDREN, NULL, 0, "with -p, also the descendants that already run" },
	{ "tid", 't', "LIST", 0, "count running threads" },
	OPTION_ABBREVIATION("ti", 't', "LIST"),
	{},
};

static const struct argp_option filter_flags[] = {
	{ "cgroup", 'G', "LIST", 0, "count these cgroups or systemd units, and all below them",
	  HELP_COUNTING },
	{ "user", 'u', "LIST", 0, "count these users' tasks" },
	{},
};

static const struct argp_option cpus_flags[] = {
	{ "cpus", 'C', "LIST", 0, "count only on these CPUs, such as 0,2-3", HELP_COUNTING },
	{},
};

static const struct argp_option function_flags[] = {
	{ "function", OPTION_FUNCTION, "NAME", 0,
	  "count this function: also a glob or NAME@LIBRARY; may repeat", HELP_COUNTING },
	{},
};

static const struct argp_option wait_flags[] = {
	{ "wait", OPTION_WAIT, "SECONDS", OPTION_ARG_OPTIONAL,
	  "if others hold the counters, queue for them", HELP_COUNTING },
	{ "wa", OPTION_WAIT, "SECONDS", OPTION_ARG_OPTIONAL | OPTION_HIDDEN },
	{},
};

static const struct argp_option reading_flags[] = {
	{ "no-ipi", OPTION_NO_IPI, NULL, 0,
	  "read without interrupting other CPUs; rows may be stale", HELP_COUNTING },
	{ "correct", OPTION_CORRECT, NULL, 0,
	  "move what interrupts leak into tasks to the interrupts" },
	OPTION_ABBREVIATION("co", OPTION_CORRECT, NULL),
	{},
};

static const struct argp_option runs_flags[] = {
	{ "passes", OPTION_PASSES, NULL, 0,
	  "if the events do not fit, count one group after another", HELP_COUNTING },
	{ "repeat", 'r', "N", 0, "run the command N times: median, minimum and maximum" },
	{ "warmup", OPTION_WARMUP, "N", 0, "first run the command N times without a report" },
	{ "stable", OPTION_STABLE, "VARIABLES", OPTION_ARG_OPTIONAL,
	  "fix the command's addresses, clear its environment but for VARIABLES, and undo x86's overcount" },
	{},
};

static const struct argp_option series_flags[] = {
	{ "window", OPTION_WINDOW, "MS", 0,
	  "the length of each pass without a command (default 1000)", HELP_COUNTING },
	OPTION_ABBREVIATION("w", OPTION_WINDOW, "MS"),
	{ "interval", 'I', "MS", 0, "give rows for every MS milliseconds, with the column T_NS" },
	OPTION_ABBREVIATION("i", 'I', "MS"),
	OPTION_ABBREVIATION("in", 'I', "MS"),
	OPTION_ABBREVIATION("int", 'I', "MS"),
	OPTION_ABBREVIATION("inte", 'I', "MS"),
	OPTION_ABBREVIATION("inter", 'I', "MS"),
	OPTION_ABBREVIATION("interv", 'I', "MS"),
	OPTION_ABBREVIATION("interva", 'I', "MS"),
	{},
};

static const struct argp_option window_flags[] = {
	{ "interval-count", OPTION_INTERVAL_COUNT, "N", 0, "end after N intervals of -I",
	  HELP_COUNTING },
	{},
};

static const struct argp_option edges_flags[] = {
	{ "delay", 'D', "MS", 0, "begin to count after MS milliseconds; -1: when --control says",
	  HELP_COUNTING },
	{ "timeout", OPTION_TIMEOUT, "MS", 0, "count for MS milliseconds, then end the command" },
	{ "control", OPTION_CONTROL, "CHANNEL", 0,
	  "obey 'enable' and 'disable' from fifo:PATH[,ACK] or from fd:N[,ACK]" },
	{ "pre", OPTION_PRE, "COMMAND", 0, "have the shell run this before each run" },
	{ "post", OPTION_POST, "COMMAND", 0, "and this after each run" },
	{},
};

static void add_ids(struct count_options *options, bool threads, const char *list)
{
	g_autofree char *words = g_strdup(list);

	if (options->nr_ids && options->threads != threads)
		die_usage("-p and -t cannot be used together");
	options->threads = threads;
	for (char *rest = words; rest;) {
		options->ids = g_renew(pid_t, options->ids, options->nr_ids + 1);
		options->ids[options->nr_ids++] =
			(pid_t)option_count(threads ? "-t" : "-p", strsep(&rest, ","), 1, INT_MAX);
	}
}

static void add_function(struct count_options *options, char *word)
{
	const char *library = strchr(word, '@');

	if (!*word || library == word || (library && !library[1]))
		die_usage("--function needs NAME or NAME@LIBRARY, not '%s'", word);
	if (!options->functions)
		options->functions = g_ptr_array_new();
	g_ptr_array_add(options->functions, word);
}

error_t count_option(struct count_options *options, int key, char *value)
{
	switch (key) {
	case 'a':
		options->all = true;
		return 0;
	case 'p':
	case 't':
		add_ids(options, key == 't', value);
		return 0;
	case 'G':
		filter_add_cgroups(&options->filter, value);
		return 0;
	case 'u':
		filter_add_users(&options->filter, value);
		return 0;
	case 'C':
		if (options->cpus)
			die_usage("-C was given twice; write one list, such as 0,2-3");
		if (!parse_cpu_list(value, &options->cpus, &options->nr_cpus) || !options->nr_cpus)
			die_usage("-C needs a list of CPUs, such as 0,2-3, not '%s'", value);
		return 0;
	case OPTION_FUNCTION:
		add_function(options, value);
		return 0;
	case OPTION_CHILDREN:
		options->children = true;
		return 0;
	case OPTION_NO_IPI:
		options->no_ipi = true;
		return 0;
	case OPTION_CORRECT:
		options->correct = true;
		return 0;
	case OPTION_PASSES:
		options->passes = true;
		return 0;
	case OPTION_WINDOW:
		options->window_ns = option_count("--window", value, 1, MAX_MS) * NS_PER_MS;
		return 0;
	case 'I':
		options->interval_ns = option_count("-I", value, 1, MAX_MS) * NS_PER_MS;
		return 0;
	case OPTION_STABLE:
		list_append(&options->stable, ",", "%s", value ?: "");
#ifdef __x86_64__
		options->correct = true;
#endif
		return 0;
	case OPTION_WARMUP:
		options->warmups = option_count("--warmup", value, 0, MAX_REPEATS);
		return 0;
	case OPTION_INTERVAL_COUNT:
		options->max_intervals = option_count("--interval-count", value, 1, INT64_MAX);
		return 0;
	case 'r':
		options->repeats = option_count("-r", value, 1, MAX_REPEATS);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static error_t parse(int key, char *value, struct argp_state *state)
{
	return count_option(state->input, key, value);
}

static error_t parse_wait(int key, char *value, struct argp_state *state)
{
	struct count_options *options = state->input;
	double seconds = 0;

	if (key == ARGP_KEY_INIT)
		options->has_wait_flag = true;
	if (key != OPTION_WAIT)
		return ARGP_ERR_UNKNOWN;
	if (value && (!parse_double(value, &seconds) || seconds < 0 || seconds > MAX_WAIT_S))
		die_usage("--wait needs a number of seconds, such as --wait=60, not '%s'", value);
	if (!value && state->next < state->argc && parse_double(state->argv[state->next], &seconds))
		die_usage("write --wait=%s, without a space", state->argv[state->next]);
	options->wait_ns = value ? (uint64_t)(seconds * NS_PER_SECOND) : COUNT_FOREVER;
	return 0;
}

static uint64_t parse_delay(const char *text)
{
	uint64_t ms;

	if (!strcmp(text, "-1"))
		return COUNT_FOREVER;
	if (!parse_count(text, &ms) || ms > MAX_MS)
		die_usage("-D needs milliseconds from 0 to %d, or -1 with --control, not '%s'",
			  MAX_MS, text);
	return ms * NS_PER_MS;
}

static error_t parse_edges(int key, char *value, struct argp_state *state)
{
	struct count_options *options = state->input;

	switch (key) {
	case 'D':
		options->delay_ns = parse_delay(value);
		return 0;
	case OPTION_TIMEOUT:
		options->timeout_ns = option_count("--timeout", value, 1, MAX_MS) * NS_PER_MS;
		return 0;
	case OPTION_CONTROL:
		if (options->control)
			die_usage("--control was given twice");
		options->control = control_open(value);
		return 0;
	case OPTION_PRE:
	case OPTION_POST:
		if (key == OPTION_PRE ? options->pre : options->post)
			die_usage("--%s was given twice; join the commands with &&",
				  key == OPTION_PRE ? "pre" : "post");
		*(key == OPTION_PRE ? &options->pre : &options->post) = value;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static error_t parse_window(int key, char *value, struct argp_state *state)
{
	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = state->input;
	return parse(key, value, state);
}

static error_t parse_runs(int key, char *value, struct argp_state *state)
{
	if (key == ARGP_KEY_INIT)
		((struct count_options *)state->input)->has_passes_flag = true;
	return parse(key, value, state);
}

static error_t parse_series(int key, char *value, struct argp_state *state)
{
	if (key == ARGP_KEY_INIT)
		state->child_inputs[1] = state->input;
	return parse_window(key, value, state);
}

const struct argp count_wait_argp = { wait_flags, parse_wait };
const struct argp count_filter_argp = { filter_flags, parse };
const struct argp count_function_argp = { function_flags, parse };
const struct argp count_cpus_argp = { cpus_flags, parse };
const struct argp count_reading_argp = { reading_flags, parse };
const struct argp count_edges_argp = { edges_flags, parse_edges };
const struct argp count_runs_argp = { runs_flags, parse_runs };

static const struct argp_child window_children[] = { { &count_edges_argp }, {} };
static const struct argp_child series_children[] = { { &count_runs_argp },
						     { &count_window_argp },
						     {} };

const struct argp count_window_argp = { window_flags, parse_window, .children = window_children };
const struct argp count_series_argp = { series_flags, parse_series, .children = series_children };

static const struct argp_child children[] = {
	{ &events_argp },
	{ &metrics_argp },
	{ &count_filter_argp },
	{ &count_cpus_argp },
	{ &count_wait_argp },
	{ &count_reading_argp },
	{},
};

static error_t parse_with_children(int key, char *value, struct argp_state *state)
{
	struct count_options *options = state->input;
	void *inputs[] = {
		&options->events, &options->metrics, options, options, options, options
	};

	if (key == ARGP_KEY_INIT)
		memcpy(state->child_inputs, inputs, sizeof(inputs));
	return parse(key, value, state);
}

const struct argp count_argp = { target_flags, parse_with_children, .children = children };

bool options_have_command(const struct count_options *options)
{
	return options->command && options->command[0];
}

enum table_scope options_scope(const struct count_options *options)
{
	if (options->nr_ids || options->filter)
		return SCOPE_TASKS;
	return options->all || options->nr_cpus ? SCOPE_SYSTEM : SCOPE_COMMAND;
}

uint64_t options_window(const struct count_options *options)
{
	if (options_have_command(options))
		return COUNT_FOREVER;
	return options->window_ns ?: options->timeout_ns ?: NS_PER_SECOND;
}

bool options_have_windows(const struct count_options *options)
{
	return options->delay_ns || options->control;
}

unsigned int options_split_flag(const struct count_options *options)
{
	return options->filter || grouping_is_by_place(options->by) ? TASKPMU_START_SPLIT : 0;
}

void options_check_places(const struct count_options *options)
{
	if (options->filter && options->nr_ids)
		die_usage("-G and -u cannot be used with -%c", options->threads ? 't' : 'p');
	if (options->filter && grouping_is_by_cpus(options->by))
		die_usage(
			"--by %s cannot be used with -G or -u: a task's counts are not kept per CPU",
			grouping_names[options->by]);
	if (options->by == BY_CGROUP || (options->filter && options->filter->words->len))
		cgroups_require_v2();
}

static void check_windows(const struct count_options *options)
{
	bool has_command = options_have_command(options);

	if (options->delay_ns == COUNT_FOREVER && !options->control)
		die_usage("-D -1 needs --control: nothing else would begin the count");
	if (options->max_intervals && !options->interval_ns)
		die_usage("--interval-count needs -I MS");
	if (options->stable && (!has_command || options->nr_ids || options->filter))
		die_usage("--stable needs a command to count: running tasks have their addresses");
	if (options->warmups && !has_command)
		die_usage("--warmup needs a command to run; -D MS waits for running tasks");
	if (options->window_ns && options->timeout_ns)
		die_usage("--window and --timeout both set the length of a pass; give one");
	if (options->control && options->passes && !has_command)
		die_usage("--control with --passes needs a command, which every pass runs again");
}

enum grouping count_grouping(const struct count_options *options, enum grouping by, bool given)
{
	if (!options->functions || by == BY_TOTAL || grouping_is_by_function(by))
		return by;
	if (given && by != BY_THREAD)
		die_usage("--function gives rows by function, thread or total, not by %s",
			  grouping_names[by]);
	return given ? BY_FUNCTION_THREAD : BY_FUNCTION;
}

static void check_code(const struct count_options *options)
{
	g_autofree char *flag = options->functions ?
					g_strdup("--function") :
					g_strdup_printf("--by %s", grouping_names[options->by]);
	bool has_command = options_scope(options) == SCOPE_COMMAND;

	if (options->functions && !has_command && !options->nr_ids)
		die_usage("--function needs a command, -p or -t, without -a, -C, -G or -u");
	if (!options->functions && !has_command)
		die_usage("%s needs a command, without -a, -p, -t%s%s", flag,
			  options->filter ? ", -C, -G or -u" : " or -C",
			  options->nr_ids && grouping_is_by_function(options->by) ?
				  "; --function NAME counts running tasks too" :
				  "");
	if (options->interval_ns)
		die_usage("%s cannot be used with -I", flag);
	if (options_have_windows(options) || (options->timeout_ns && has_command))
		die_usage(
			"%s cannot be used with -D, --timeout or --control: a call that spans a window's edge cannot be divided; use --warmup, or a region around the part that matters",
			flag);
}

void count_options_check(const struct count_options *options)
{
	enum table_scope scope = options_scope(options);

	options_check_places(options);
	if (options->all && options->nr_ids)
		die_usage("-a and -%c cannot be used together", options->threads ? 't' : 'p');
	if (options->children && (!options->nr_ids || options->threads))
		die_usage("--children needs -p PID; a command's children are always counted");
	if (scope == SCOPE_COMMAND && !options_have_command(options))
		die_usage("nothing to count: give a command after --, or -a, -p PID or -t TID");
	if (grouping_is_by_cpus(options->by) && scope != SCOPE_SYSTEM)
		die_usage("--by %s needs -a or -C: a task's counts are not kept per CPU",
			  grouping_names[options->by]);
	if (options->functions || grouping_is_by_code(options->by))
		check_code(options);
	if (options->window_ns && (!options->passes || options_have_command(options)))
		die_usage("--window needs --passes, and no command: a command sets the length");
	if (options->repeats > 1 && options->interval_ns)
		die_usage("-r cannot be used with -I");
	if (options->repeats > 1 && !options_have_command(options))
		die_usage("-r needs a command to repeat");
	if (options->interval_ns && options->passes)
		die_usage("--passes cannot be used with -I");
	check_windows(options);
}

void count_options_free(struct count_options *options)
{
	g_free(options->events);
	g_free(options->metrics);
	g_free(options->allowed);
	g_free(options->stable);
	g_free(options->ids);
	filter_free(options->filter);
	g_free(options->cpus);
	g_clear_pointer(&options->functions, g_ptr_array_unref);
	control_close(options->control);
}
