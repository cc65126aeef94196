// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <string.h>

#include "commands.h"
#include "events/words.h"
#include "perf/perf.h"

enum {
	OPTION_TOPDOWN = OPTION_LONG_ONLY,
	OPTION_PASSES,
	OPTION_APPEND,
	OPTION_LOG_FD,
	OPTION_PER_THREAD,
	OPTION_PER_UNIT, /* and on, by enum topology_unit */
};

static const struct argp_option flags[] = {
	{ .doc = "Counting:", .group = HELP_COUNTING },
	{ "event", 'e', "LIST", 0, "events, in both modes unless they end in :u or :k" },
	{ "metrics", 'M', "LIST", 0, "IPC, CPI, TopdownL1, and those of 'taskpmu list --sets'" },
	{ "topdown", OPTION_TOPDOWN, NULL, 0, "only the top-down metrics of level 1" },
	{ "detailed", 'd', NULL, 0, "add cache events; up to three times for more" },
	{ "passes", OPTION_PASSES, NULL, 0, "where perf would multiplex, run once for each group" },
	{ "all-cpus", 'a', NULL, 0, "count the whole machine" },
	{ "cpu", 'C', "LIST", 0, "count these CPUs, such as 0,2-3" },
	{ "pid", 'p', "LIST", 0, "count running processes" },
	{ "tid", 't', "LIST", 0, "count running threads" },
	{ "cgroup", 'G', "LIST", 0, "with -a, a cgroup for each event before it, or one for all" },
	{ "repeat", 'r', "N", 0, "run the command N times: the mean, and its error" },
	{ "interval-print", 'I', "MS", 0, "print the counts of every MS milliseconds" },

	{ .doc = "Output:", .group = HELP_OUTPUT },
	{ "field-separator", 'x', "SEP", 0, "write fields with SEP between them" },
	{ "json-output", 'j', NULL, 0, "write a JSON object on each line" },
	{ "output", 'o', "FILE", 0, "write to FILE instead of standard error" },
	{ "append", OPTION_APPEND, NULL, 0, "add to the end of that file" },
	{ "log-fd", OPTION_LOG_FD, "N", 0, "write to descriptor N instead" },
	{ "no-aggr", 'A', NULL, 0, "lines for each CPU" },
	{ "no-merge", 'A', NULL, OPTION_HIDDEN },
	{ "per-thread", OPTION_PER_THREAD, NULL, 0, "lines for each thread" },
	{ "per-core", OPTION_PER_UNIT + UNIT_CORE, NULL, 0, "lines for each core" },
	{ "per-socket", OPTION_PER_UNIT + UNIT_SOCKET, NULL, 0, "lines for each socket" },
	{ "per-die", OPTION_PER_UNIT + UNIT_DIE, NULL, 0, "lines for each die" },
	{ "per-cluster", OPTION_PER_UNIT + UNIT_CLUSTER, NULL, 0, "lines for each cluster" },
	{ "per-node", OPTION_PER_UNIT + UNIT_NODE, NULL, 0, "lines for each NUMA node" },
	{ "per-cache", OPTION_PER_UNIT + UNIT_CACHE, "LEVEL", OPTION_ARG_OPTIONAL,
	  "lines for each last-level cache, or for those of a level such as L2" },
	{},
};

static size_t count_events(const char *list)
{
	g_autoptr(GArray) words = words_split(list);

	if (!words)
		die_usage(
			"cannot read the events '%s'; write a,b or {a,b}:u, with no empty name and no nested braces",
			list);
	return words->len;
}

/* The nth cgroup of all -G goes with the nth event, and a lone one with every event so far. */
static void add_cgroups(struct perf_request *request, char *list, size_t *nr_named)
{
	size_t nr_events = request->events ? count_events(request->events) : 0;
	GPtrArray *cgroups = request->cgroups ?: g_ptr_array_new();

	request->cgroups = cgroups;
	while (cgroups->len < nr_events)
		g_ptr_array_add(cgroups, "");
	while (list) {
		if (*nr_named == nr_events)
			die_usage(
				"-G has more cgroups than there are events before it; give -e first");
		cgroups->pdata[(*nr_named)++] = strsep(&list, ",");
	}
	for (size_t i = 1; *nr_named == 1 && i < nr_events; i++)
		cgroups->pdata[i] = cgroups->pdata[0];
}

static void set_split(struct perf_request *request, enum perf_split split, const char *noun)
{
	if (request->noun && strcmp(request->noun, noun))
		die_usage("lines cannot be both per %s and per %s; choose one", request->noun,
			  noun);
	request->split = split;
	request->noun = noun;
}

static void set_unit(struct perf_request *request, enum topology_unit unit, const char *level)
{
	static const char *const nouns[] = { "core", "socket", "die", "cluster", "node", "cache" };
	static const char *const levels[] = { "L1", "L2", "L3", "L4" };

	set_split(request, SPLIT_UNITS, nouns[unit]);
	request->unit = level ? UNIT_L1 + option_choice("--per-cache", level, levels,
							ARRAY_SIZE(levels)) :
				unit;
}

struct parser {
	struct perf_request request;
	size_t nr_cgroups;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct parser *parser = state->input;
	struct perf_request *request = &parser->request;

	switch (key) {
	case 'e':
		count_events(value);
		list_append(&request->events, ",", "%s", value);
		return 0;
	case 'M':
		list_append(&request->metrics, ",", "%s", value);
		return 0;
	case OPTION_TOPDOWN:
		request->topdown = true;
		return 0;
	case 'd':
		request->detail++;
		return 0;
	case OPTION_PASSES:
		request->counting.passes = true;
		return 0;
	case 'C':
		request->cpu_list = value;
		return count_option(&request->counting, key, value);
	case 'a':
	case 'p':
	case 't':
	case 'r':
	case 'I':
		return count_option(&request->counting, key, value);
	case 'G':
		add_cgroups(request, value, &parser->nr_cgroups);
		return 0;
	case 'x':
		if (!*value)
			die_usage("-x needs a separator, such as ',' or '\\t'");
		request->separator = strcmp(value, "\\t") ? value : "\t";
		return 0;
	case 'j':
		request->json = true;
		return 0;
	case 'o':
		request->path = value;
		return 0;
	case OPTION_APPEND:
		request->append = true;
		return 0;
	case OPTION_LOG_FD:
		request->log_fd = (int)option_count("--log-fd", value, 0, INT_MAX);
		return 0;
	case 'A':
		set_split(request, SPLIT_CPUS, "cpu");
		return 0;
	case OPTION_PER_THREAD:
		set_split(request, SPLIT_THREADS, "thread");
		return 0;
	case OPTION_PER_UNIT ... OPTION_PER_UNIT + UNIT_CACHE:
		set_unit(request, key - OPTION_PER_UNIT, value);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.args_doc = "[[--] COMMAND [ARGUMENT]...]",
	.doc = "Take the flags and defaults of perf stat and write its formats, but count exactly, "
	       "and without the interrupts that hit a task.\v"
	       "Examples:\n"
	       "  taskpmu perf stat -r 5 ./simulate\n"
	       "  taskpmu perf stat -x, -o counts.csv -e cycles,instructions:u ./simulate\n"
	       "  taskpmu perf stat -a -A -I 1000 -j sleep 10\n"
	       "  taskpmu perf stat -dd --passes ./simulate",
};

static void check(const struct perf_request *request)
{
	const struct count_options *counting = &request->counting;
	const char *program = counting->command[0];
	bool on_cpus = counting->all || request->cpu_list;

	if (!g_strcmp0(program, "record") || !g_strcmp0(program, "report"))
		die_usage("'perf stat %s' is not supported; 'taskpmu record' stores runs", program);
	if (request->path && request->log_fd)
		die_usage("-o and --log-fd cannot be used together");
	if (request->json && request->separator)
		die_usage("-x and -j cannot be used together");
	if (request->cpu_list && counting->nr_ids)
		die_usage("-C cannot be used with -p or -t here; 'taskpmu stat' takes both");
	if (request->split == SPLIT_THREADS && !on_cpus && !counting->nr_ids)
		die_usage(
			"--per-thread needs -p, -t or -a; 'taskpmu stat' lists a command's threads");
	if (request->split > SPLIT_THREADS && !on_cpus)
		die_usage("lines per %s need -a or -C", request->noun);
	if (request->cgroups && !on_cpus)
		die_usage("-G needs -a or -C");
	if (request->cgroups && request->split != SPLIT_NONE)
		die_usage(
			"-G cannot be used with lines per %s; 'taskpmu stat -G' lists a cgroup's threads, and takes -C",
			request->noun);
}

int cmd_perf(int argc, char **argv)
{
	struct parser parser = { .request.counting.has_passes_flag = true };
	struct perf_request *request = &parser.request;
	struct count_options *counting = &request->counting;
	const struct option_group groups[] = { { &argp, &parser, perf_advise_perf },
					       { &count_window_argp, counting },
					       {} };
	int status;

	if (argc > 1 && !strcmp(argv[1], "stat")) {
		argc--;
		argv++;
	} else if (argc < 2 || (strcmp(argv[1], "--help") && strcmp(argv[1], "-h"))) {
		die_usage("of perf's commands there is only 'taskpmu perf stat'%s%s%s",
			  argc > 1 ? ", not '" : "", argv[1] ?: "", argc > 1 ? "'" : "");
	}
	argv[0] = "perf stat";
	diag_set_command(argv[0]);
	counting->command = option_parse(argc, argv, ARGP_IN_ORDER, groups);
	counting->all |= !counting->command[0] && !counting->nr_ids && !request->cpu_list;
	check(request);
	status = perf_run(request);
	g_free(request->events);
	g_free(request->metrics);
	g_clear_pointer(&request->cgroups, g_ptr_array_unref);
	count_options_free(counting);
	return status;
}
