// SPDX-License-Identifier: GPL-2.0-only
#include "commands.h"
#include "count/driver.h"

/* --c meant --correct before there was --cgroup. */
static const struct argp_option flags[] = { { "c", OPTION_LONG_ONLY, NULL, OPTION_HIDDEN }, {} };

static const struct argp argp = {
	.options = flags,
	.parser = option_store,
	.doc = "Print the totals since 'taskpmu start'. Counting goes on.\v"
	       "Examples:\n"
	       "  taskpmu dump --by name\n"
	       "  taskpmu dump --by cgroup -G system.slice\n"
	       "  taskpmu dump -f csv -o totals.csv\n"
	       "  taskpmu dump -f prometheus --by user",
};

int cmd_dump(int argc, char **argv)
{
	struct count_options options = {};
	struct output output = { .is_kept = true };
	const struct option_group groups[] = {
		{ &argp, &options.correct },	   { &count_filter_argp, &options },
		{ &count_reading_argp, &options }, { &output_argp, &output },
		{ &output_columns_argp, &output }, {}
	};
	char **operands = option_parse(argc, argv, 0, groups);
	int status;

	if (*operands)
		die_usage("unexpected '%s'; a file goes after -o", *operands);
	status = count_dump(&options, &output);
	count_options_free(&options);
	return status;
}
