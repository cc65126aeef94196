// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "compare/compare.h"
#include "compare/meaning.h"
#include "output/document.h"

enum {
	OPTION_TOLERANCE = OPTION_LONG_ONLY,
	OPTION_ONLY,
	OPTION_FULL_SYSTEM,
	OPTION_STRICT,
	OPTION_SAMPLE,
	OPTION_MEANINGS
};

static const struct argp_option flags[] = {
	{ "tolerance", OPTION_TOLERANCE, "[METRIC=]PCT", 0,
	  "the largest error that passes, for all metrics or for one" },
	{ "only", OPTION_ONLY, "LIST", 0, "compare just these metrics" },
	{ "full-system", OPTION_FULL_SYSTEM, NULL, 0, "OTHER's plain keys include kernel mode" },
	{ "strict", OPTION_STRICT, NULL, 0,
	  "fail on any warning, such as a workload that one side lacks" },
	{ "meanings", OPTION_MEANINGS, NULL, 0,
	  "list what each key counts on each CPU and simulator" },
	{ "sample", OPTION_SAMPLE, "PERIODS", 0,
	  "run COMMAND under perf record and count the same run exactly; once for each period" },
	{ "event", 'e', "EVENT", 0,
	  "what to sample (default cycles:uk, or task-clock with no PMU)" },
	{},
};

struct request {
	struct output output;
	struct rules rules;
	struct runs_options loading;
	const char *periods, *event;
	bool meanings;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case OPTION_TOLERANCE:
		rules_add_tolerances(&request->rules, "--tolerance", value);
		return 0;
	case OPTION_ONLY:
		g_strfreev(request->rules.only);
		request->rules.only = g_strsplit(value, ",", 0);
		return 0;
	case OPTION_FULL_SYSTEM:
		request->rules.full_system = true;
		return 0;
	case OPTION_STRICT:
		request->rules.strict = true;
		return 0;
	case OPTION_MEANINGS:
		request->meanings = true;
		return 0;
	case OPTION_SAMPLE:
		request->periods = value;
		return 0;
	case 'e':
		request->event = value;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.args_doc = "EXACT OTHER\n--sample PERIODS -- COMMAND...",
	.doc = "Compare exact counts with a simulator's or perf's. EXACT and OTHER are files "
	       "that 'taskpmu import' reads, or datasets or folders, which are matched by "
	       "workload name.\v"
	       "--dump and --from apply to OTHER.\n"
	       "Exit status: 0 within tolerance, 1 outside, 2 for bad input.\n\n"
	       "Examples:\n"
	       "  taskpmu compare exact.csv stats.txt --tolerance INSTR=0.1 --tolerance 10\n"
	       "  taskpmu compare measured/ simulated/ --html validation.html\n"
	       "  taskpmu compare --sample 1e5,1e6,1e7 -- make -j8",
};

static int compare_command(struct request *request, char **command)
{
	struct output *output = &request->output;
	const struct runs_options *loading = &request->loading;
	const struct rules *rules = &request->rules;

	if (rules->only || rules->full_system || rules->strict || loading->tags.count ||
	    loading->import.dump || loading->import.format)
		die_usage(
			"--only, --full-system, --strict, --tag, --dump and --from do not go with --sample");
	if (output->by > BY_TOTAL)
		die_usage("with --sample, --by takes thread, process, name or total");
	if (!*command)
		die_usage("--sample needs a command to run, after --");
	output->has_command = true;
	return compare_samples(output, &request->rules, request->periods, request->event, command);
}

/* Options may follow files, but what follows a command's name is the command's. */
static unsigned int flag_order(char **argv)
{
	while (*argv && !g_str_has_prefix(*argv, "--sa"))
		argv++;
	return *argv ? ARGP_IN_ORDER : 0;
}

int cmd_compare(int argc, char **argv)
{
	struct request request = {};
	const struct option_group groups[] = { { &argp, &request },
					       { &import_argp, &request.loading.import },
					       { &tags_argp, &request.loading.tags },
					       { &document_argp, &request.output },
					       {} };
	int status;
	char **operands;

	diag_set_failure_status(EXIT_USAGE);
	operands = option_parse(argc, argv, flag_order(argv), groups);
	if (request.meanings)
		status = meanings_show(&request.output) ? EXIT_USAGE : EXIT_SUCCESS;
	else if (request.periods)
		status = compare_command(&request, operands);
	else if (request.event)
		die_usage(
			"-e goes with --sample; to choose among the metrics of files, use --only");
	else if (g_strv_length(operands) != 2)
		die_usage("name two files or folders: the exact counts, then the others");
	else if (!strcmp(operands[0], "-") && !strcmp(operands[1], "-"))
		die_usage("only one side can be standard input");
	else
		status = compare_files(&request.output, &request.rules, &request.loading,
				       operands[0], operands[1]);
	rules_free(&request.rules);
	tags_free(&request.loading.tags);
	return status;
}
