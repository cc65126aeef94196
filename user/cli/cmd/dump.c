// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/count.h"
#include "output/output.h"
#include "table/group.h"

static const char usage[] =
	"Usage: taskpmu dump [OPTION]...\n"
	"Print the totals since 'taskpmu start'. Counting goes on.\n\n"
	"      --no-ipi          read without interrupting other CPUs; rows may be stale\n"
	"      --correct         move what interrupts leak into tasks to the interrupts\n";

static const char examples[] = "  -h, --help            show this help\n\n"
			       "Examples:\n"
			       "  taskpmu dump --by name\n"
			       "  taskpmu dump -f csv -o totals.csv\n";

static const struct option longs[] = {
	OUTPUT_LONG_OPTIONS,
	{ "no-ipi", no_argument, NULL, OPTION_NO_IPI },
	{ "correct", no_argument, NULL, OPTION_CORRECT },
	{ "help", no_argument, NULL, 'h' },
	{},
};

int cmd_dump(int argc, char **argv)
{
	struct count_options options = {};
	struct output output = {};
	struct table *table;
	int option;

	while ((option = option_next(argc, argv, "h" OUTPUT_SHORT_OPTIONS, longs)) != -1) {
		if (!count_option(&options, option, optarg) &&
		    !output_option(&output, option, optarg)) {
			printf("%s%s%s", usage, output_help, examples);
			return EXIT_SUCCESS;
		}
	}
	if (optind < argc)
		die_usage("unexpected '%s'; a file goes after -o", argv[optind]);
	if (output.by == BY_REGION || output.by == BY_FUNCTION)
		die_usage("--by %s needs a command; use 'taskpmu stat'", grouping_names[output.by]);
	output_open(&output);
	options.by = output.by;
	table = count_totals(&options);
	output_write(&output, table);
	table_free(table);
	return output_close(&output) ? diag_failure_status() : EXIT_SUCCESS;
}
