// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/driver.h"

static const struct argp argp = {
	.doc = "Show what is being counted, and for whom.\v"
	       "Example:\n"
	       "  taskpmu status -f json | jq .running",
};

int cmd_status(int argc, char **argv)
{
	struct output output = {};
	const struct option_group groups[] = { { &argp }, { &format_argp, &output }, {} };
	char **operands = option_parse(argc, argv, 0, groups);

	if (*operands)
		die_usage("unexpected '%s'", *operands);
	output_open(&output);
	status_print(&output);
	return output_close(&output) ? EXIT_FAILURE : EXIT_SUCCESS;
}
