// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "import/import.h"
#include "output/output.h"

enum { OPTION_FROM = 256, OPTION_DUMP, OPTION_INTERVALS };

static const struct option options[] = {
	{ "from", required_argument, NULL, OPTION_FROM },
	{ "dump", required_argument, NULL, OPTION_DUMP },
	{ "intervals", no_argument, NULL, OPTION_INTERVALS },
	{ "help", no_argument, NULL, 'h' },
	OUTPUT_LONG_OPTIONS,
	{},
};

static void usage(void)
{
	printf("Usage: taskpmu import [OPTION]... FILE\n"
	       "Convert perf's or a simulator's output to the standard schema. FILE may be '-'.\n\n"
	       "      --from FORMAT     skip recognising the format\n"
	       "      --dump N|last     only this gem5 dump, or this one of several runs\n"
	       "      --intervals       keep the intervals of perf stat -I apart\n"
	       "%s\n"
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
	       "  perf script | taskpmu import - --by name\n",
	       output_help);
}

int cmd_import(int argc, char **argv)
{
	struct import_options import = {};
	struct output output = {};
	struct table *table;
	int option;

	while ((option = option_next(argc, argv, "h" OUTPUT_SHORT_OPTIONS, options)) != -1) {
		if (option == 'h') {
			usage();
			return EXIT_SUCCESS;
		}
		if (option == OPTION_FROM)
			import.format = import_option_format(optarg);
		else if (option == OPTION_DUMP)
			import.dump = import_option_dump(optarg);
		else if (option == OPTION_INTERVALS)
			import.intervals = true;
		else
			output_option(&output, option, optarg);
	}
	if (argc - optind != 1)
		die_usage("name one file to import, or '-' for standard input");

	/* As for compare, a file that cannot be read is bad input. */
	diag_set_failure_status(EXIT_USAGE);
	output_open(&output);
	import.by = output.by;
	table = import_file(argv[optind], &import);
	if (!table) {
		output_discard(&output);
		return diag_failure_status();
	}
	output_write(&output, table);
	table_free(table);
	return output_close(&output) ? diag_failure_status() : EXIT_SUCCESS;
}
