// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/count.h"
#include "output/output.h"

static const char usage[] =
	"Usage: taskpmu stat [OPTION]... [--] COMMAND [ARGUMENT]...\n"
	"       taskpmu stat [OPTION]... -a | -p PID | -t TID [-- COMMAND]\n"
	"Count every thread exactly, with the interrupts that hit it set apart.\n"
	"With -a, -p or -t, a command only sets the duration; without one, Ctrl-C ends it.\n\n";

static const char own_help[] =
	"  -I, --interval MS     report every MS milliseconds, with the column T_NS\n"
	"  -r, --repeat N        run the command N times: median, minimum and maximum\n";

static const char examples[] =
	"  -h, --help            show this help\n\n"
	"Examples:\n"
	"  taskpmu stat -- make -j8\n"
	"  taskpmu stat -e instructions,cache-misses:uk -f csv -o counts.csv -- ./simulate\n"
	"  taskpmu stat -m standard --passes --by process -- ./simulate\n"
	"  taskpmu stat -a --by cpu -I 1000 -- sleep 10\n"
	"  eval \"$(taskpmu stat -f shell --trials 1000 -- ./simulate)\"\n";

static const struct option longs[] = {
	COUNT_LONG_OPTIONS,
	OUTPUT_LONG_OPTIONS,
	{ "interval", required_argument, NULL, 'I' },
	{ "repeat", required_argument, NULL, 'r' },
	{ "help", no_argument, NULL, 'h' },
	{},
};

struct stat_options {
	struct count_options count;
	struct output output;
	uint64_t interval_ns;
	size_t repeats;
};

/* Returns false for --help. */
static bool parse(struct stat_options *options, int argc, char **argv)
{
	const char *shorts = "+I:r:h" COUNT_SHORT_OPTIONS OUTPUT_SHORT_OPTIONS;
	int option;

	while ((option = option_next(argc, argv, shorts, longs)) != -1) {
		if (option == 'I')
			options->interval_ns =
				option_count("-I", optarg, 1, COUNT_MAX_INTERVAL_MS) * NS_PER_MS;
		else if (option == 'r')
			options->repeats = option_count("-r", optarg, 1, COUNT_MAX_REPEATS);
		else if (!count_option(&options->count, option, optarg) &&
			 !output_option(&options->output, option, optarg))
			return false;
	}
	options->count.command = argv + optind;
	options->count.by = options->output.by;
	options->output.has_command = optind < argc;
	options->output.intervals = options->interval_ns;
	return true;
}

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

	status = count_intervals(&options->count, options->interval_ns, write_interval,
				 &options->output);
	unfinished = NULL;
	return status;
}

static int run_repeats(struct stat_options *options)
{
	struct table **runs = xcalloc(options->repeats, sizeof(struct table *));
	struct count_repeats repeats = { .wanted = options->repeats, .runs = runs };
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
	if (options->interval_ns && options->repeats > 1)
		die_usage("-r cannot be used with -I");
	output_open(&options->output);
	options->count.by = options->output.by;
	options->count.stdout_to_stderr = output_takes_stdout(&options->output);
	status = options->interval_ns ? run_intervals(options) : run_repeats(options);
	if (output_close(&options->output) && !status)
		status = diag_failure_status();
	return status;
}

int cmd_stat(int argc, char **argv)
{
	struct stat_options options = { .repeats = 1 };
	int status = EXIT_SUCCESS;

	if (parse(&options, argc, argv))
		status = run(&options);
	else
		printf("%s%s%s%s%s", usage, count_help, own_help, output_help, examples);
	count_options_free(&options.count);
	return status;
}
