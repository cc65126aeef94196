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

struct options {
	char *events, *sets, *held;
	const char *model;
	bool lists;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case OPTION_CPU:
		options->model = value;
		return 0;
	case OPTION_HELD:
		option_append(&options->held, value);
		return 0;
	case OPTION_LISTS:
		options->lists = true;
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

static void run(struct output *output, const struct options *options)
{
	struct selection *selection = selection_new(options->events, options->sets, options->model);
	char why[TASKPMU_EVENT_ERROR_SIZE];
	struct plan *plan;

	if (!taskpmu_machine_has_pmu(selection->machine, why, sizeof(why)))
		die("--cpu MODEL plans for another machine", "%s", why);
	plan = plan_new(selection, options->held);
	if (options->lists)
		plan_print_lists(output, plan);
	else
		plan_print(output, plan);
	plan_free(plan);
	selection_free(selection);
}

int cmd_plan(int argc, char **argv)
{
	struct options options = {};
	struct output output = {};
	const struct option_group groups[] = { { &argp, &options },
					       { &events_argp, &options.events },
					       { &metrics_argp, &options.sets },
					       { &format_argp, &output },
					       {} };
	char **operands = option_parse(argc, argv, 0, groups);

	if (*operands)
		die_usage("unexpected '%s'; events go after -e, metric sets after -m", *operands);
	if (!options.events && !options.sets)
		die_usage("give events with -e or metric sets with -m");
	output_open(&output);
	run(&output, &options);
	g_free(options.events);
	g_free(options.sets);
	g_free(options.held);
	return output_close(&output) ? EXIT_FAILURE : EXIT_SUCCESS;
}
