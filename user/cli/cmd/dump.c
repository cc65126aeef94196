// SPDX-License-Identifier: GPL-2.0-only
#include "commands.h"
#include "count/driver.h"

static const struct argp argp = {
	.doc = "Print the totals since 'taskpmu start'. Counting goes on.\v"
	       "Examples:\n"
	       "  taskpmu dump --by name\n"
	       "  taskpmu dump -f csv -o totals.csv",
};

int cmd_dump(int argc, char **argv)
{
	struct count_options options = {};
	struct output output = {};
	const struct option_group groups[] = { { &argp },
					       { &count_reading_argp, &options },
					       { &output_argp, &output },
					       { &output_columns_argp, &output },
					       {} };
	char **operands = option_parse(argc, argv, 0, groups);

	if (*operands)
		die_usage("unexpected '%s'; a file goes after -o", *operands);
	return count_dump(&options, &output);
}
