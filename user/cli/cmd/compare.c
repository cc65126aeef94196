// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "compare/compare.h"
#include "compare/meaning.h"
#include "import/scan.h"
#include "table/group.h"

enum {
	OPTION_TOLERANCE = 256,
	OPTION_ONLY,
	OPTION_FULL_SYSTEM,
	OPTION_STRICT,
	OPTION_SAMPLE,
	OPTION_MEANINGS
};

static const struct option options[] = {
	{ "tolerance", required_argument, NULL, OPTION_TOLERANCE },
	{ "only", required_argument, NULL, OPTION_ONLY },
	{ "full-system", no_argument, NULL, OPTION_FULL_SYSTEM },
	{ "strict", no_argument, NULL, OPTION_STRICT },
	{ "sample", required_argument, NULL, OPTION_SAMPLE },
	{ "meanings", no_argument, NULL, OPTION_MEANINGS },
	{ "event", required_argument, NULL, 'e' },
	{ "help", no_argument, NULL, 'h' },
	RUNS_LONG_OPTIONS,
	DOCUMENT_LONG_OPTIONS,
	{},
};

struct request {
	struct document document;
	struct rules rules;
	struct runs_options loading;
	const char *periods, *event;
	bool for_files; /* an option was given that only files can take */
};

static void usage(void)
{
	printf("Usage: taskpmu compare [OPTION]... EXACT OTHER\n"
	       "       taskpmu compare --sample PERIOD[,PERIOD]... [OPTION]... -- COMMAND...\n"
	       "Compare exact counts with a simulator's or perf's. EXACT and OTHER are files that\n"
	       "'taskpmu import' reads, or datasets or folders, which are matched by workload name.\n\n"
	       "      --tolerance [METRIC=]PCT\n"
	       "                        the largest error that passes, for all metrics or for one\n"
	       "      --only LIST       compare just these metrics\n"
	       "      --by WHAT         compare each thread, process, name, cpu, region or function\n"
	       "      --full-system     OTHER's plain keys include kernel mode\n"
	       "      --strict          fail on any warning, such as a workload that one side lacks\n"
	       "      --meanings        list what each key counts on each CPU and simulator\n"
	       "%s"
	       "      --sample PERIODS  run COMMAND under perf record and count the same run exactly;\n"
	       "                        once for each period\n"
	       "  -e, --event EVENT     what to sample (default cycles:uk, or task-clock with no PMU)\n"
	       "%s\n"
	       "--dump and --from apply to OTHER.\n"
	       "Exit status: 0 within tolerance, 1 outside, 2 for bad input.\n\n"
	       "Examples:\n"
	       "  taskpmu compare exact.csv m5out/stats.txt --tolerance INSTR=0.1 --tolerance 10\n"
	       "  taskpmu compare measured/ simulated/ --html validation.html\n"
	       "  taskpmu compare --sample 1e5,1e6,1e7 -- make -j8\n",
	       runs_help, document_help);
}

static void take_option(struct request *request, int option, const char *value)
{
	switch (option) {
	case OPTION_TOLERANCE:
		rules_add_tolerance(&request->rules, value);
		return;
	case OPTION_SAMPLE:
		request->periods = value;
		return;
	case 'e':
		request->event = value;
		return;
	case OPTION_ONLY:
		free(request->rules.only);
		request->rules.only = split_list(value, ',', &(size_t){ 0 });
		break;
	case OPTION_FULL_SYSTEM:
		request->rules.full_system = true;
		break;
	case OPTION_STRICT:
		request->rules.strict = true;
		break;
	default:
		if (!runs_option(&request->loading, option, value)) {
			document_option(&request->document, option, value);
			return;
		}
	}
	request->for_files = true;
}

static int compare_files(struct request *request, const char *exact_path, const char *other_path)
{
	struct document *document = &request->document;
	struct comparison comparison = { &request->rules, document };
	struct runs_options for_exact = { .tags = request->loading.tags };
	struct runs exact = {}, other = {};
	int status = EXIT_USAGE;

	if (!strcmp(exact_path, "-") && !strcmp(other_path, "-"))
		die_usage("only one side can be standard input");
	for_exact.import.by = document->output.by_given ? document->output.by : BY_TOTAL;
	request->loading.import.by = for_exact.import.by;
	document_open(document);
	comparison.pool = table_new();
	comparison.failed = !runs_load(&exact, exact_path, &for_exact) ||
			    !runs_load(&other, other_path, &request->loading);
	if (!comparison.failed)
		comparison_fill(&comparison, &exact, &other);
	if (comparison.failed) {
		document_discard(document);
	} else {
		document_title(document, "Exact %s against %s", exact_path, other_path);
		if (comparison_show(&comparison) || (comparison.warned && request->rules.strict) ||
		    (comparison.has_gap && request->rules.nr_tolerances))
			status = EXIT_OUTSIDE;
		else
			status = EXIT_SUCCESS;
		if (document_close(document))
			status = EXIT_USAGE;
	}
	free(comparison.pairs);
	table_free(comparison.pool);
	runs_free(&exact);
	runs_free(&other);
	return status;
}

static int compare_command(struct request *request, char **command)
{
	struct output *output = &request->document.output;

	if (request->for_files)
		die_usage(
			"--only, --full-system, --strict, --tag, --dump and --from do not go with --sample");
	if (output->by > BY_TOTAL)
		die_usage("with --sample, --by takes thread, process, name or total");
	if (!*command)
		die_usage("--sample needs a command to run, after --");
	output->has_command = true;
	return compare_samples(&request->document, &request->rules, request->periods,
			       request->event, command);
}

/* Options may follow files, but what follows a command's name is the command's. */
static const char *short_options(char **argv)
{
	static const char in_order[] = "+he:" OUTPUT_SHORT_OPTIONS;

	while (*argv && !after(*argv, "--sa"))
		argv++;
	return in_order + !*argv;
}

int cmd_compare(int argc, char **argv)
{
	struct request request = {};
	int option, status;

	diag_set_failure_status(EXIT_USAGE);
	while ((option = option_next(argc, argv, short_options(argv), options)) != -1) {
		if (option == 'h') {
			usage();
			return EXIT_SUCCESS;
		}
		if (option == OPTION_MEANINGS) {
			meanings_print();
			return EXIT_SUCCESS;
		}
		take_option(&request, option, optarg);
	}
	if (request.periods)
		status = compare_command(&request, argv + optind);
	else if (request.event)
		die_usage(
			"-e goes with --sample; to choose among the metrics of files, use --only");
	else if (argc - optind != 2)
		die_usage("name two files or folders: the exact counts, then the others");
	else
		status = compare_files(&request, argv[optind], argv[optind + 1]);
	rules_free(&request.rules);
	tags_free(&request.loading.tags);
	return status;
}
