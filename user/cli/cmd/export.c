// SPDX-License-Identifier: GPL-2.0-only
#include "commands.h"
#include "dataset/dataset.h"
#include "output/output.h"

static const struct argp_option flags[] = {
	{ "name", OPTION_LONG_ONLY, "WORKLOAD", 0, "only this workload's runs" },
	{},
};

static const struct argp argp = {
	.options = flags,
	.parser = option_store,
	.args_doc = "DIR...",
	.doc = "Print the runs that 'taskpmu record' put in DIR as one table, oldest first. "
	       "The default format is csv. --by groups within each run, and --trials takes "
	       "the place of the recorded number.\v"
	       "Examples:\n"
	       "  taskpmu export results --by total > results.csv\n"
	       "  taskpmu export results --tag cflags=-O2 -f runs\n"
	       "  taskpmu export laptop server -f json",
};

int cmd_export(int argc, char **argv)
{
	static const struct format *const formats[] = { &csv_format, &json_format, &runs_format,
							&table_format, NULL };
	struct output output = { .formats = formats, .format = &csv_format };
	const char *workload = NULL;
	struct tags tags = {};
	const struct option_group groups[] = { { &argp, &workload },
					       { &tags_argp, &tags },
					       { &output_argp, &output },
					       { &output_columns_argp, &output },
					       {} };
	char **folders;
	int status;

	folders = option_parse(argc, argv, 0, groups);
	if (!*folders)
		die_usage("name the folder of a dataset");
	status = dataset_export(folders, workload, &tags, &output);
	tags_free(&tags);
	return status;
}
