// SPDX-License-Identifier: GPL-2.0-only
/* The flags that say what to count. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "count/session.h"
#include "table/group.h"

#define MAX_WINDOW_MS (24 * 3600 * 1000)

const char count_help[] =
	"  -e, --events LIST     events, in user mode unless they end in :k or :uk\n"
	"  -m, --metrics SETS    standard, cache, tlb, branch, stalls, bandwidth, topdown\n"
	"  -a, --all             count every task and interrupt of the machine\n"
	"  -p, --pid LIST        count running processes, and what they create\n"
	"      --children        with -p, also the descendants that already run\n"
	"  -t, --tid LIST        count running threads\n"
	"  -C, --cpus LIST       count only on these CPUs, such as 0,2-3; alone, means -a\n"
	"      --no-ipi          read without interrupting other CPUs; rows may be stale\n"
	"      --correct         move what interrupts leak into tasks to the interrupts\n"
	"      --passes          if the events do not fit, count one group after another\n"
	"      --window MS       the length of each pass without a command (default 1000)\n";

static void append_list(char **list, const char *more)
{
	char *longer = *list ? g_strdup_printf("%s,%s", *list, more) : g_strdup(more);

	free(*list);
	*list = longer;
}

static void add_ids(struct count_options *options, bool threads, const char *list)
{
	size_t count;
	char **words = split_list(list, ',', &count);

	if (options->nr_ids && options->threads != threads)
		die_usage("-p and -t cannot be used together");
	options->threads = threads;
	options->ids = xreallocarray(options->ids, options->nr_ids + count, sizeof(pid_t));
	for (size_t i = 0; i < count; i++)
		options->ids[options->nr_ids++] = (pid_t)option_count(threads ? "-t" : "-p",
								      words[i], 1, INT_MAX);
	free(words);
}

bool count_option(struct count_options *options, int option, const char *value)
{
	switch (option) {
	case 'e':
		append_list(&options->events, value);
		return true;
	case 'm':
		append_list(&options->metrics, value);
		return true;
	case 'a':
		options->all = true;
		return true;
	case 'p':
	case 't':
		add_ids(options, option == 't', value);
		return true;
	case 'C':
		if (options->cpus)
			die_usage("-C was given twice; write one list, such as 0,2-3");
		if (!parse_cpu_list(value, &options->cpus, &options->nr_cpus) || !options->nr_cpus)
			die_usage("-C needs a list of CPUs, such as 0,2-3, not '%s'", value);
		return true;
	case OPTION_CHILDREN:
		options->children = true;
		return true;
	case OPTION_NO_IPI:
		options->no_ipi = true;
		return true;
	case OPTION_CORRECT:
		options->correct = true;
		return true;
	case OPTION_PASSES:
		options->passes = true;
		return true;
	case OPTION_WINDOW:
		options->window_ns = option_count("--window", value, 1, MAX_WINDOW_MS) * NS_PER_MS;
		return true;
	default:
		return false;
	}
}

bool options_have_command(const struct count_options *options)
{
	return options->command && options->command[0];
}

enum table_scope options_scope(const struct count_options *options)
{
	if (options->nr_ids)
		return SCOPE_TASKS;
	return options->all || options->nr_cpus ? SCOPE_SYSTEM : SCOPE_COMMAND;
}

uint64_t options_window(const struct count_options *options)
{
	if (options_have_command(options))
		return COUNT_FOREVER;
	return options->window_ns ? options->window_ns : NS_PER_SECOND;
}

void count_options_check(const struct count_options *options)
{
	enum table_scope scope = options_scope(options);

	if (options->all && options->nr_ids)
		die_usage("-a and -%c cannot be used together", options->threads ? 't' : 'p');
	if (options->children && (!options->nr_ids || options->threads))
		die_usage("--children needs -p PID; a command's children are always counted");
	if (scope == SCOPE_COMMAND && !options_have_command(options))
		die_usage("nothing to count: give a command after --, or -a, -p PID or -t TID");
	if (options->by == BY_CPU && scope != SCOPE_SYSTEM)
		die_usage("--by cpu needs -a or -C: a task's counts are not kept per CPU");
	if ((options->by == BY_REGION || options->by == BY_FUNCTION) && scope != SCOPE_COMMAND)
		die_usage("--by %s needs a command, without -a, -p, -t or -C",
			  grouping_names[options->by]);
	if (options->window_ns && (!options->passes || options_have_command(options)))
		die_usage("--window needs --passes, and no command: a command sets the length");
}

void count_options_free(struct count_options *options)
{
	free(options->events);
	free(options->metrics);
	free(options->ids);
	free(options->cpus);
}
