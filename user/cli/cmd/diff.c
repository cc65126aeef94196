// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "commands.h"
#include "compare/diff.h"

enum { OPTION_MAX_INCREASE = OPTION_LONG_ONLY, OPTION_ONLY, OPTION_STRICT, OPTION_NAME };

static const struct format *const formats[] = { &table_format, &markdown_format, &csv_format,
						&json_format, NULL };

static const struct argp_option flags[] = {
	{ "max-increase", OPTION_MAX_INCREASE, "[METRIC=]PCT", 0,
	  "the largest rise that passes, for all events or for one metric; may repeat" },
	{ "only", OPTION_ONLY, "LIST", 0, "show just these metrics" },
	{ "strict", OPTION_STRICT, NULL, 0, "fail on any warning" },
	{ "name", OPTION_NAME, "WORKLOAD", 0, "only this workload of a dataset or folder" },
	{},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct diff *diff = state->input;

	switch (key) {
	case OPTION_MAX_INCREASE:
		rules_add_tolerances(&diff->rules, "--max-increase", value);
		return 0;
	case OPTION_ONLY:
		g_strfreev(diff->rules.only);
		diff->rules.only = g_strsplit(value, ",", 0);
		return 0;
	case OPTION_STRICT:
		diff->rules.strict = true;
		return 0;
	case OPTION_NAME:
		diff->loading.workload = value;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.args_doc = "OLD NEW\nDATASET KEY=OLD KEY=NEW",
	.doc = "Show what changed between two versions. OLD and NEW are each a command in quotes, "
	       "a saved run or a dataset. Commands take turns, 5 times unless -r says otherwise, "
	       "and their standard output is discarded.\v"
	       "Exit status: 0 within the limits, 1 above one, 2 for bad input, a failed command, "
	       "or a limit that could not be checked.\n\n"
	       "Examples:\n"
	       "  taskpmu diff --stable './old input' './new input'\n"
	       "  taskpmu diff --max-increase instructions=1 -f markdown base.json ./bench\n"
	       "  taskpmu diff results commit=1a2b commit=3c4d",
};

int cmd_diff(int argc, char **argv)
{
	struct diff diff = { .output.formats = formats, .output.is_document = true };
	const struct option_group groups[] = { { &argp, &diff },
					       { &count_argp, &diff.counting },
					       { &count_function_argp, &diff.counting },
					       { &count_runs_argp, &diff.counting },
					       { &count_edges_argp, &diff.counting },
					       { &tags_argp, &diff.loading.tags },
					       { &output_argp, &diff.output },
					       {} };
	char **operands;
	int status;

	diag_set_failure_status(EXIT_USAGE);
	operands = option_parse(argc, argv, 0, groups);
	if (g_strv_length(operands) == 3 && strchr(operands[1], '=') && strchr(operands[2], '=')) {
		diff.operands[SIDE_OLD] = diff.operands[SIDE_NEW] = operands[0];
		diff.tags[SIDE_OLD] = operands[1];
		diff.tags[SIDE_NEW] = operands[2];
	} else if (g_strv_length(operands) == 2) {
		memcpy(diff.operands, operands, sizeof(diff.operands));
	} else {
		die_usage(
			"name OLD and NEW, each a file, a dataset or a command in quotes; or a dataset and two tags, as in 'results commit=1a2b commit=3c4d'");
	}
	if (!strcmp(diff.operands[SIDE_OLD], "-") && !strcmp(diff.operands[SIDE_NEW], "-"))
		die_usage("only one side can be standard input");
	status = diff_run(&diff);
	rules_free(&diff.rules);
	tags_free(&diff.loading.tags);
	count_options_free(&diff.counting);
	return status;
}
