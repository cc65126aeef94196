// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/count.h"
#include "output/output.h"
#include "table/group.h"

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
	struct table *table;

	if (*operands)
		die_usage("unexpected '%s'; a file goes after -o", *operands);
	if (output.by == BY_REGION || output.by == BY_FUNCTION)
		die_usage("--by %s needs a command; use 'taskpmu stat'", grouping_names[output.by]);
	output_open(&output);
	options.by = output.by;
	table = count_totals(&options);
	output_write(&output, table);
	table_free(table);
	return output_close(&output) ? diag_failure_status() : EXIT_SUCCESS;
}
