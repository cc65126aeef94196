// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "report/report.h"
#include "table/group.h"

enum { OPTION_PENALTY = 256 };

static const struct option options[] = {
	{ "penalty", required_argument, NULL, OPTION_PENALTY },
	{ "help", no_argument, NULL, 'h' },
	RUNS_LONG_OPTIONS,
	DOCUMENT_LONG_OPTIONS,
	{},
};

static void usage(void)
{
	printf("Usage: taskpmu report [OPTION]... FILE|DIR\n"
	       "Rank rows by the cycles that they lose, and name the bottleneck of each.\n"
	       "FILE is anything that 'taskpmu import' reads; DIR is a dataset or a folder of files.\n\n"
	       "      --by WHAT         rank threads, processes, names, CPUs, regions or functions:\n"
	       "                        thread, process, name, cpu, region, function or total\n"
	       "      --penalty NAME=N  the cycles that an estimate charges for one miss:\n"
	       "                       ");
	for (size_t i = 0; i < NR_PENALTIES; i++)
		printf(" %s=%g", default_assumptions.penalties[i].name,
		       default_assumptions.penalties[i].cycles);
	printf("\n                        and ipc=%g, the IPC of code that loses nothing\n"
	       "%s%s\n"
	       "Examples:\n"
	       "  taskpmu stat -m topdown -f json -o run.json -- ./server && taskpmu report run.json\n"
	       "  taskpmu report callgrind.out.4242 --penalty llc=200\n"
	       "  taskpmu report results/ --html results.html\n",
	       default_assumptions.ideal_ipc, runs_help, document_help);
}

int cmd_report(int argc, char **argv)
{
	struct runs_options loading = { .import = { .intervals = true, .functions = true } };
	struct assumptions assumptions = default_assumptions;
	struct document document = {};
	struct runs runs;
	bool done;
	int option;

	diag_set_failure_status(EXIT_USAGE);
	while ((option = option_next(argc, argv, "h" OUTPUT_SHORT_OPTIONS, options)) != -1) {
		if (option == 'h') {
			usage();
			return EXIT_SUCCESS;
		}
		if (option == OPTION_PENALTY)
			assumptions_change(&assumptions, optarg);
		else if (!runs_option(&loading, option, optarg))
			document_option(&document, option, optarg);
	}
	if (argc - optind != 1)
		die_usage("name one file or folder to report on");

	document_open(&document);
	/* Other groupings wait until each row's percentages have become cycles. */
	if (document.output.by == BY_FUNCTION)
		loading.import.by = BY_FUNCTION;
	done = runs_load(&runs, argv[optind], &loading) &&
	       report_runs(&document, argv[optind], &runs, &assumptions);
	runs_free(&runs);
	tags_free(&loading.tags);
	if (!done)
		document_discard(&document);
	return !done || document_close(&document) ? EXIT_USAGE : EXIT_SUCCESS;
}
