// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "events/plan.h"

static const char help[] =
	"Usage: taskpmu plan [-e LIST] [-m SETS] [OPTION]...\n"
	"Split events into the fewest groups that fit the counters, and say why.\n\n"
	"  -e, --events LIST     events; those in {braces} stay in one group\n"
	"  -m, --metrics SETS    metric sets; 'taskpmu list --sets' shows them\n"
	"      --cpu MODEL       plan for another machine; see 'taskpmu list --cpus'\n"
	"      --held LIST       events that others count there, such as the NMI\n"
	"                        watchdog's cycles\n"
	"      --lists           print only the groups, each as a list for -e\n"
	"  -h, --help            show this help\n\n"
	"Examples:\n"
	"  taskpmu plan -m standard\n"
	"  taskpmu plan --cpu skylake --held cycles -m cache,topdown\n"
	"  taskpmu plan -e '{L2_LOADS,L2_MISSES},branches,branch-misses'\n";

enum { OPTION_CPU = 0x100, OPTION_HELD, OPTION_LISTS };

static const struct option longs[] = {
	{ "events", required_argument, NULL, 'e' },
	{ "metrics", required_argument, NULL, 'm' },
	{ "cpu", required_argument, NULL, OPTION_CPU },
	{ "held", required_argument, NULL, OPTION_HELD },
	{ "lists", no_argument, NULL, OPTION_LISTS },
	{ "help", no_argument, NULL, 'h' },
	{},
};

struct options {
	char *events, *sets, *held;
	const char *model;
	bool lists, help;
};

static void parse(struct options *options, int argc, char **argv)
{
	int option;

	while ((option = option_next(argc, argv, "e:m:h", longs)) != -1) {
		if (option == 'e')
			options->events = append_name(options->events, optarg);
		else if (option == 'm')
			options->sets = append_name(options->sets, optarg);
		else if (option == OPTION_HELD)
			options->held = append_name(options->held, optarg);
		else if (option == OPTION_CPU)
			options->model = optarg;
		else if (option == OPTION_LISTS)
			options->lists = true;
		else
			options->help = true;
	}
	if (optind < argc)
		die_usage("unexpected '%s'; events go after -e, metric sets after -m",
			  argv[optind]);
	if (!options->events && !options->sets && !options->help)
		die_usage("give events with -e or metric sets with -m");
}

static void print_lists(const struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_groups; i++) {
		const struct plan_group *group = &plan->groups[i];

		for (size_t j = 0; j < group->nr_events; j++)
			printf("%s%c", group->events[j].name,
			       j + 1 < group->nr_events ? ',' : '\n');
	}
}

static void run(const struct options *options)
{
	struct selection *selection = selection_new(options->events, options->sets, options->model);
	char why[TASKPMU_EVENT_ERROR_SIZE];
	struct plan *plan;

	if (!taskpmu_machine_has_pmu(selection->machine, why, sizeof(why)))
		die("--cpu MODEL plans for another machine", "%s", why);
	plan = plan_new(selection, options->held);
	if (options->lists)
		print_lists(plan);
	else
		plan_print(plan, stdout);
	plan_free(plan);
	selection_free(selection);
}

int cmd_plan(int argc, char **argv)
{
	struct options options = {};

	parse(&options, argc, argv);
	if (options.help)
		fputs(help, stdout);
	else
		run(&options);
	free(options.events);
	free(options.sets);
	free(options.held);
	return EXIT_SUCCESS;
}
