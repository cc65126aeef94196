// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/driver.h"

static const struct argp argp = {
	.doc = "End what 'taskpmu start' began, and discard its totals.\v"
	       "Example:\n"
	       "  taskpmu dump -f csv -o totals.csv && taskpmu stop",
};

int cmd_stop(int argc, char **argv)
{
	const struct option_group groups[] = { { &argp }, {} };
	char **operands = option_parse(argc, argv, 0, groups);

	if (*operands)
		die_usage("unexpected '%s'", *operands);
	kept_stop();
	return EXIT_SUCCESS;
}
