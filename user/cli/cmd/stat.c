// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/count.h"
#include "output/output.h"

static const struct argp argp = {
	.args_doc = "[--] COMMAND [ARGUMENT]...\n-a | -p PID | -t TID [-- COMMAND]",
	.doc = "Count every thread exactly, with the interrupts that hit it set apart. With -a, "
	       "-p or -t, a command only sets the duration; without one, Ctrl-C ends it.\v"
	       "Examples:\n"
	       "  taskpmu stat -- make -j8\n"
	       "  taskpmu stat -e instructions,cache-misses:uk -f csv -o out.csv -- ./simulate\n"
	       "  taskpmu stat -m standard --passes --by process -- ./simulate\n"
	       "  taskpmu stat -a --by cpu -I 1000 -- sleep 10\n"
	       "  eval \"$(taskpmu stat -f shell --trials 1000 -- ./simulate)\"",
};

struct stat_options {
	struct count_options count;
	struct output output;
};

/* The output that has intervals and is not yet closed. */
static struct output *unfinished;

/* A failure in a later interval must not lose the earlier ones. */
static void keep_intervals(void)
{
	if (unfinished)
		output_close(unfinished);
}

static void write_interval(void *output, const struct table *table)
{
	output_write(output, table);
	/* Registered last, so that it runs before the wait for the command. */
	if (!unfinished)
		atexit(keep_intervals);
	unfinished = output;
}

static int run_intervals(struct stat_options *options)
{
	int status;

	status = count_intervals(&options->count, options->count.interval_ns, write_interval,
				 &options->output);
	unfinished = NULL;
	return status;
}

static int run_repeats(struct stat_options *options)
{
	struct table **runs = xcalloc(options->count.repeats, sizeof(struct table *));
	struct count_repeats repeats = { .wanted = options->count.repeats, .runs = runs };
	int status = count_repeats(&options->count, &repeats);

	output_write_repeats(&options->output, runs, repeats.count);
	while (repeats.count)
		table_free(runs[--repeats.count]);
	free(runs);
	return status;
}

static int run(struct stat_options *options)
{
	int status;

	count_options_check(&options->count);
	if (options->count.interval_ns && options->count.repeats > 1)
		die_usage("-r cannot be used with -I");
	output_open(&options->output);
	options->count.by = options->output.by;
	options->count.stdout_to_stderr = output_takes_stdout(&options->output);
	status = options->count.interval_ns ? run_intervals(options) : run_repeats(options);
	if (output_close(&options->output) && !status)
		status = diag_failure_status();
	return status;
}

int cmd_stat(int argc, char **argv)
{
	struct stat_options options = { .count = { .repeats = 1 } };
	const struct option_group groups[] = { { &argp },
					       { &count_argp, &options.count },
					       { &count_series_argp, &options.count },
					       { &output_argp, &options.output },
					       { &output_columns_argp, &options.output },
					       {} };
	int status;

	options.count.command = option_parse(argc, argv, ARGP_IN_ORDER, groups);
	options.count.by = options.output.by;
	options.output.has_command = *options.count.command;
	options.output.intervals = options.count.interval_ns;
	status = run(&options);
	count_options_free(&options.count);
	return status;
}
