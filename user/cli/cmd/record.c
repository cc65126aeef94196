// SPDX-License-Identifier: GPL-2.0-only
#include "commands.h"
#include "count/driver.h"
#include "dataset/dataset.h"

enum { OPTION_NAME = OPTION_LONG_ONLY, OPTION_TAG };

static const struct argp_option flags[] = {
	{ "dataset", 'd', "DIR", 0, "the dataset's folder, which is created if need be" },
	OPTION_ABBREVIATION("d", 'd', "DIR"),
	{ "name", OPTION_NAME, "WORKLOAD", 0, "what the run measures" },
	{ "tag", OPTION_TAG, "KEY=VALUE", 0,
	  "what tells it from the workload's other runs; may repeat" },
	{},
};

static void add_tag(struct tags *tags, const char *text)
{
	const struct tag *added;

	tags_add(tags, text);
	added = &tags->list[tags->count - 1];
	if (tags_find(tags, added->key) != added->value)
		die_usage("the tag '%s' is given twice; a run has one value for each key",
			  added->key);
}

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct dataset_entry *entry = state->input;

	switch (key) {
	case 'd':
		entry->folder = value;
		return 0;
	case OPTION_NAME:
		entry->workload = value;
		return 0;
	case OPTION_TAG:
		add_tag(&entry->tags, value);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.args_doc = "-d DIR --name WORKLOAD [--] COMMAND...",
	.doc = "Count as 'taskpmu stat' does, and add the run to the dataset in DIR; with -r, "
	       "each run. The counts are also printed if -f, -o or -x is given.\v"
	       "Examples:\n"
	       "  taskpmu record -d results --name xz --tag level=9 -- xz -9 -k input\n"
	       "  taskpmu record -d results --name sim -m standard --passes -r 5 -- ./simulate\n"
	       "  taskpmu export results --by total",
};

int cmd_record(int argc, char **argv)
{
	struct dataset_entry entry = {};
	struct count_options options = {};
	struct output output = {};
	const struct option_group groups[] = { { &argp, &entry },
					       { &count_argp, &options },
					       { &count_function_argp, &options },
					       { &count_series_argp, &options },
					       { &output_argp, &output },
					       { &output_columns_argp, &output },
					       {} };
	int status;

	options.command = option_parse(argc, argv, ARGP_IN_ORDER, groups);
	if (!entry.folder || !*entry.folder)
		die_usage("name the dataset's folder with -d DIR");
	if (!entry.workload || !*entry.workload)
		die_usage("name the workload with --name WORKLOAD");
	options.by = entry.by = output.by = count_grouping(&options, output.by, output.by_given);
	status = dataset_record(&entry, &options, &output);
	tags_free(&entry.tags);
	count_options_free(&options);
	return status;
}
