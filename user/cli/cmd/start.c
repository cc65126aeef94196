// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/driver.h"
#include "events/selection.h"

static const struct argp_option flags[] = {
	{ "share", OPTION_LONG_ONLY, NULL, 0,
	  "let ordinary users count their own tasks in user mode" },
	{},
};

static const struct argp argp = {
	.options = flags,
	.parser = option_store,
	.doc = "Keep counting every task and interrupt until 'taskpmu stop'.\v"
	       "Examples:\n"
	       "  taskpmu start && sleep 60 && taskpmu dump --by name\n"
	       "  taskpmu start --share -e cycles,instructions,cache-misses",
};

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
	kept_start(&options, share);
	count_options_free(&options);
	return EXIT_SUCCESS;
}
