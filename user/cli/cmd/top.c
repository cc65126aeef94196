// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "commands.h"
#include "count/count.h"
#include "top/top.h"

enum { OPTION_BY = OPTION_LONG_ONLY, OPTION_SORT, OPTION_FILTER, OPTION_PASSES };

static const struct argp_option flags[] = {
	{ "interval", 'I', "MS", 0, "the delay between updates (default 1000)" },
	{ "by", OPTION_BY, "WHAT", 0,
	  "a row per thread, process, name, cgroup or user (default process)" },
	{ "sort", OPTION_SORT, "COLUMN", 0, "start sorted by COLUMN (default TIME)" },
	{ "filter", OPTION_FILTER, "TEXT", 0, "start with only the rows that match TEXT" },
	{ "passes", OPTION_PASSES, NULL, OPTION_HIDDEN },
	{ "window", OPTION_PASSES, "MS", OPTION_HIDDEN },
	{},
};

struct request {
	struct top *top;
	const char *sort;
};

static enum grouping parse_grouping(const char *text)
{
	const char *names[NR_GROUPINGS];

	for (enum grouping by = 0; by < NR_GROUPINGS; by++)
		names[by] = by <= BY_NAME || grouping_is_by_place(by) ? grouping_names[by] : NULL;
	return option_choice("--by", text, names, NR_GROUPINGS);
}

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;
	struct top *top = request->top;

	switch (key) {
	case 'I':
		top->delay_ns = NS_PER_MS * option_count("-I", value, TOP_MIN_DELAY_NS / NS_PER_MS,
							 TOP_MAX_DELAY_NS / NS_PER_MS);
		return 0;
	case OPTION_BY:
		top->by = parse_grouping(value);
		return 0;
	case OPTION_SORT:
		request->sort = value;
		return 0;
	case OPTION_FILTER:
		if (snprintf(top->filter, TOP_FILTER_SIZE, "%s", value) >= TOP_FILTER_SIZE)
			die_usage("--filter takes at most %d bytes", TOP_FILTER_SIZE - 1);
		return 0;
	case OPTION_PASSES:
		die_usage("top counts one group of events; for --passes use 'taskpmu stat -a'");
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static char *add_keys(int key, const char *text, void *input)
{
	if (key != ARGP_KEY_HELP_POST_DOC)
		return (char *)text;
	return g_strconcat("Keys:\n", top_keys_help, "\n", text, NULL);
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.doc = "Watch the exact rates of every task and interrupt. The events must fit the "
	       "counters together; by default they are cycles and instructions.\v"
	       "Examples:\n"
	       "  taskpmu top\n"
	       "  taskpmu top -m cache --sort L1_MISSES\n"
	       "  taskpmu top -p 4242 --by thread -I 200",
	.help_filter = add_keys,
};

int cmd_top(int argc, char **argv)
{
	struct top top = { .by = BY_PROCESS, .delay_ns = NS_PER_SECOND };
	struct count_options counting = { .keep_idle = true, .or_own = true, .keep_signals = true };
	struct request request = { &top };
	const struct option_group groups[] = { { &argp, &request },
					       { &count_argp, &counting },
					       {} };
	char **operands = option_parse(argc, argv, 0, groups);
	int status;

	if (*operands)
		die_usage("top runs no command; count '%s' with 'taskpmu stat'", *operands);
	counting.all |= !counting.nr_ids;
	counting.by = top.by;

	count_options_check(&counting);
	status = top_run(&top, &counting, request.sort);
	count_options_free(&counting);
	return status;
}
