// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/session.h"

static const struct argp_option flags[] = {
	{ "share", OPTION_LONG_ONLY, NULL, 0,
	  "let ordinary users count their own tasks in user mode" },
	{},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	bool *share = state->input;

	if (key != OPTION_LONG_ONLY)
		return ARGP_ERR_UNKNOWN;
	*share = true;
	return 0;
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.doc = "Keep counting every task and interrupt until 'taskpmu stop'.\v"
	       "Examples:\n"
	       "  taskpmu start && sleep 60 && taskpmu dump --by name\n"
	       "  taskpmu start --share -e cycles,instructions,cache-misses",
};

static void run(const struct count_options *options, bool share)
{
	const struct taskpmu_info *set;
	g_autofree char *events = NULL, *cpus = NULL;
	uint64_t asked_ns = count_now();
	struct setup setup;

	setup_open(&setup, options, TASKPMU_START_KEEP | (share ? TASKPMU_START_SHARE : 0));
	if (taskpmu_status(setup.handle, &set))
		count_die(setup.handle);
	events = set_events_text(set);
	cpus = set_cpus_text(set);
	diag_error("counting %s on %s until 'taskpmu stop'%s", events, cpus,
		   set->shared ? ", shared with all users" : "");
	if (set->keep_ns && set->keep_ns < asked_ns)
		diag_error(
			"the totals go on from an earlier 'taskpmu start'; to count from zero, run 'taskpmu stop' first");
	for (size_t i = 0; i < setup.selection->nr_notes; i++)
		diag_error("%s", setup.selection->notes[i]);
	setup_close(&setup);
}

int cmd_start(int argc, char **argv)
{
	struct count_options options = {};
	bool share = false;
	const struct option_group groups[] = { { &argp, &share },
					       { &events_argp, &options.events },
					       { &metrics_argp, &options.metrics },
					       { &count_cpus_argp, &options },
					       {} };
	char **operands = option_parse(argc, argv, 0, groups);

	if (*operands)
		die_usage("unexpected '%s'; 'taskpmu stat' counts a command", *operands);
	run(&options, share);
	count_options_free(&options);
	return EXIT_SUCCESS;
}
