// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "report/report.h"

static const struct argp_option flags[] = {
	{ "penalty", OPTION_LONG_ONLY, "NAME=N", 0,
	  "the cycles that an estimate charges for one miss:" },
	{},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct assumptions *assumptions = state->input;

	if (key != OPTION_LONG_ONLY)
		return ARGP_ERR_UNKNOWN;
	assumptions_change(assumptions, value);
	return 0;
}

static char *add_defaults(int key, const char *text, void *input)
{
	GString *help;

	if (key != OPTION_LONG_ONLY)
		return (char *)text;
	help = g_string_new(text);
	for (size_t i = 0; i < NR_PENALTIES; i++)
		g_string_append_printf(help, " %s=%g", default_assumptions.penalties[i].name,
				       default_assumptions.penalties[i].cycles);
	g_string_append_printf(help, "; and ipc=%g, the IPC of code that loses nothing",
			       default_assumptions.ideal_ipc);
	return g_string_free(help, false);
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.args_doc = "FILE|DIR",
	.doc = "Rank rows by the cycles that they lose, and name the bottleneck of each. FILE is "
	       "anything that 'taskpmu import' reads; DIR is a dataset or a folder of files.\v"
	       "Examples:\n"
	       "  taskpmu stat -m topdown -f json -o run.json -- ./server\n"
	       "  taskpmu report run.json\n"
	       "  taskpmu report callgrind.out.4242 --penalty llc=200\n"
	       "  taskpmu report results/ --html results.html",
	.help_filter = add_defaults,
};

int cmd_report(int argc, char **argv)
{
	struct runs_options loading = {};
	struct assumptions assumptions = default_assumptions;
	struct output output = {};
	const struct option_group groups[] = { { &argp, &assumptions },
					       { &import_argp, &loading.import },
					       { &tags_argp, &loading.tags },
					       { &document_argp, &output },
					       {} };
	char **paths;
	int status;

	diag_set_failure_status(EXIT_USAGE);
	paths = option_parse(argc, argv, 0, groups);
	if (g_strv_length(paths) != 1)
		die_usage("name one file or folder to report on");
	status = report_path(&output, *paths, &loading, &assumptions);
	tags_free(&loading.tags);
	return status;
}
