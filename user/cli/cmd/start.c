// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/driver.h"
#include "events/selection.h"

enum { OPTION_SHARE = OPTION_LONG_ONLY, OPTION_ALLOW };

static const struct argp_option flags[] = {
	{ "share", OPTION_SHARE, NULL, 0, "let ordinary users count their own tasks in user mode" },
	{ "allow", OPTION_ALLOW, "LIST", 0, "with --share, further events that they may count" },
	{},
};

struct request {
	struct count_options options;
	bool share;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == OPTION_SHARE)
		request->share = true;
	else if (key == OPTION_ALLOW)
		list_append(&request->options.allowed, ",", "%s", value);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.doc = "Keep counting every task and interrupt until 'taskpmu stop'.\v"
	       "Examples:\n"
	       "  taskpmu start && sleep 60 && taskpmu dump --by name\n"
	       "  taskpmu start --share -e cycles,instructions --allow cache-misses",
};

int cmd_start(int argc, char **argv)
{
	struct request request = {};
	struct count_options *options = &request.options;
	const struct option_group groups[] = { { &argp, &request },
					       { &events_argp, &options->events },
					       { &metrics_argp, &options->metrics },
					       { &count_cpus_argp, options },
					       { &count_wait_argp, options },
					       {} };
	char **operands = option_parse(argc, argv, 0, groups);

	if (*operands)
		die_usage("unexpected '%s'; 'taskpmu stat' counts a command", *operands);
	if (options->allowed && !request.share)
		die_usage("--allow needs --share");
	kept_start(options, request.share);
	count_options_free(options);
	return EXIT_SUCCESS;
}
