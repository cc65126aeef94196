// SPDX-License-Identifier: GPL-2.0-only
#include "commands.h"
#include "count/driver.h"
#include "perf/perf.h"

static const struct argp argp = {
	.args_doc =
		"[--] COMMAND [ARGUMENT]...\n-a | -p PID | -t TID | -G PATH | -u USER [-- COMMAND]",
	.doc = "Count every thread exactly, with the interrupts that hit it set apart. With -a, "
	       "-p, -t, -G or -u, a command only sets the duration; without one, Ctrl-C ends it.\v"
	       "Examples:\n"
	       "  taskpmu stat -- make -j8\n"
	       "  taskpmu stat -e instructions,cache-misses:uk -f csv -o out.csv -- ./simulate\n"
	       "  taskpmu stat -m standard --passes --by process -- ./simulate\n"
	       "  taskpmu stat --function solve --function 'deflate*@libz' -- ./simulate\n"
	       "  taskpmu stat -a --by cpu -I 1000 -- sleep 10\n"
	       "  taskpmu stat -G db.service --by process -- sleep 10\n"
	       "  eval \"$(taskpmu stat -f shell --trials 1000 -- ./simulate)\"",
};

int cmd_stat(int argc, char **argv)
{
	struct count_options options = {};
	struct output output = {};
	const struct option_group groups[] = { { &argp, NULL, perf_advise_stat },
					       { &count_argp, &options },
					       { &count_function_argp, &options },
					       { &count_series_argp, &options },
					       { &output_argp, &output },
					       { &output_columns_argp, &output },
					       {} };
	int status;

	options.command = option_parse(argc, argv, ARGP_IN_ORDER, groups);
	options.by = output.by = count_grouping(&options, output.by, output.by_given);
	status = count_stat(&options, &output, NULL);
	count_options_free(&options);
	return status;
}
