// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "events/list.h"

enum { OPTION_SETS = OPTION_LONG_ONLY, OPTION_CPUS, OPTION_CPU, OPTION_NAMES };

static const struct argp_option flags[] = {
	{ "sets", OPTION_SETS, NULL, 0, "list the metric sets and their formulas instead" },
	{ "cpus", OPTION_CPUS, NULL, 0, "list the CPUs in the tables instead" },
	{ "cpu", OPTION_CPU, "MODEL", 0, "list for another machine" },
	{ "names", OPTION_NAMES, NULL, 0, "print only names, one a line" },
	/* Released abbreviations, which --separator would make ambiguous. */
	{ "s", OPTION_SETS, NULL, OPTION_HIDDEN },
	{ "se", OPTION_SETS, NULL, OPTION_HIDDEN },
	{},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct list_request *request = state->input;

	switch (key) {
	case OPTION_SETS:
		request->what = TASKPMU_LIST_SETS;
		return 0;
	case OPTION_CPUS:
		request->what = TASKPMU_LIST_CPUS;
		return 0;
	case OPTION_CPU:
		request->model = value;
		return 0;
	case OPTION_NAMES:
		request->names_only = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.args_doc = "[PATTERN]",
	.doc = "List the events that this machine can count, with encodings and descriptions.\n"
	       "PATTERN is part of a name or description, or a wildcard for the whole name.\v"
	       "Examples:\n"
	       "  taskpmu list tlb\n"
	       "  taskpmu list --cpu zen4 'l2_*'\n"
	       "  taskpmu list --sets",
};

int cmd_list(int argc, char **argv)
{
	struct list_request request = { .what = TASKPMU_LIST_EVENTS };
	struct output output = {};
	const struct option_group groups[] = { { &argp, &request }, { &format_argp, &output }, {} };
	char **operands = option_parse(argc, argv, 0, groups);

	if (g_strv_length(operands) > 1)
		die_usage("unexpected '%s'; give one pattern, in quotes if it has a wildcard",
			  operands[1]);
	request.pattern = *operands;
	output_open(&output);
	if (list_print(&output, &request))
		return output_close(&output) ? EXIT_FAILURE : EXIT_SUCCESS;
	output_discard(&output);
	return EXIT_FAILURE;
}
