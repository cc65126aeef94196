// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "events/plan.h"

enum { OPTION_CPU = OPTION_LONG_ONLY, OPTION_HELD, OPTION_LISTS };

static const struct argp_option flags[] = {
	{ "cpu", OPTION_CPU, "MODEL", 0, "plan for another machine; see 'taskpmu list --cpus'" },
	{ "held", OPTION_HELD, "LIST", 0,
	  "events that others count there, such as the NMI watchdog's cycles" },
	{ "lists", OPTION_LISTS, NULL, 0, "print only the groups, each as a list for -e" },
	{},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct plan_request *request = state->input;

	switch (key) {
	case OPTION_CPU:
		request->model = value;
		return 0;
	case OPTION_HELD:
		list_append(&request->held, ",", "%s", value);
		return 0;
	case OPTION_LISTS:
		request->lists = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.doc = "Split events into the fewest groups that fit the counters, and say why. "
	       "Events in {braces} stay in one group.\v"
	       "Examples:\n"
	       "  taskpmu plan -m standard\n"
	       "  taskpmu plan --cpu skylake --held cycles -m cache,topdown\n"
	       "  taskpmu plan -e '{L2_LOADS,L2_MISSES},branches,branch-misses'",
};

int cmd_plan(int argc, char **argv)
{
	struct plan_request request = {};
	struct output output = {};
	const struct option_group groups[] = { { &argp, &request },
					       { &events_argp, &request.events },
					       { &metrics_argp, &request.sets },
					       { &format_argp, &output },
					       {} };
	char **operands = option_parse(argc, argv, 0, groups);

	if (*operands)
		die_usage("unexpected '%s'; events go after -e, metric sets after -m", *operands);
	if (!request.events && !request.sets)
		die_usage("give events with -e or metric sets with -m");
	output_open(&output);
	plan_show(&output, &request);
	g_free(request.events);
	g_free(request.sets);
	g_free(request.held);
	return output_close(&output) ? EXIT_FAILURE : EXIT_SUCCESS;
}
