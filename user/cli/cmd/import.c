// SPDX-License-Identifier: GPL-2.0-only
#include "commands.h"
#include "import/import.h"
#include "output/output.h"

static const struct argp_option flags[] = {
	{ "intervals", OPTION_LONG_ONLY, NULL, 0, "keep the intervals of perf stat -I apart",
	  HELP_INPUT },
	{},
};

static const struct argp argp = {
	.options = flags,
	.parser = option_store,
	.args_doc = "FILE",
	.doc = "Convert perf's or a simulator's output to the standard schema. FILE may be '-'.\v"
	       "Formats:\n"
	       "  perf-csv, perf-json, perf-text   perf stat: -x, -j, or as it prints\n"
	       "  perf-script, perf-report         samples, added up by thread\n"
	       "  gem5, sniper                     stats.txt, sim.out\n"
	       "  champsim                         standard output, or --json\n"
	       "  valgrind, qemu                   cachegrind, callgrind; the insn plugin\n"
	       "  csv, json                        taskpmu's own\n\n"
	       "Examples:\n"
	       "  taskpmu import m5out/stats.txt --dump 1 -f csv\n"
	       "  taskpmu import callgrind.out.4242 --by function\n"
	       "  perf script | taskpmu import - --by name",
};

int cmd_import(int argc, char **argv)
{
	struct import_options import = {};
	struct output output = {};
	const struct option_group groups[] = { { &argp, &import.intervals },
					       { &import_argp, &import },
					       { &output_argp, &output },
					       { &output_columns_argp, &output },
					       {} };
	char **files = option_parse(argc, argv, 0, groups);

	if (g_strv_length(files) != 1)
		die_usage("name one file to import, or '-' for standard input");
	return import_convert(*files, &import, &output);
}
