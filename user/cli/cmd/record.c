// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "count/count.h"
#include "dataset/dataset.h"
#include "output/output.h"
#include "table/machine.h"

enum { OPTION_NAME = OPTION_LONG_ONLY, OPTION_TAG };

static const struct argp_option flags[] = {
	{ "dataset", 'd', "DIR", 0, "the dataset's folder, which is created if need be" },
	{ "name", OPTION_NAME, "WORKLOAD", 0, "what the run measures" },
	{ "tag", OPTION_TAG, "KEY=VALUE", 0,
	  "what tells it from the workload's other runs; may repeat" },
	{},
};

struct record {
	struct dataset_entry entry;
	struct count_options count;
	struct output output;
	bool prints;		 /* the result is also written as stat would write it */
	struct table *intervals; /* the rows of those so far */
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

static void check(const struct record *record)
{
	if (!record->entry.folder || !*record->entry.folder)
		die_usage("name the dataset's folder with -d DIR");
	if (!record->entry.workload || !*record->entry.workload)
		die_usage("name the workload with --name WORKLOAD");
	count_options_check(&record->count);
	if (record->count.repeats > 1 && record->count.interval_ns)
		die_usage("-r cannot be used with -I");
	if (record->count.repeats > 1 && !record->output.has_command)
		die_usage("-r needs a command to repeat");
}

static bool store(void *context, struct table *table)
{
	const struct record *record = context;
	char *folder;

	table->meta.trials = record->output.trials;
	folder = dataset_add(&record->entry, table);
	if (!folder)
		return false;
	if (!record->prints)
		output_remarks(table);
	if (table->meta.exit_status > 0)
		diag_note("recorded as failed, with status %d, in %s", table->meta.exit_status,
			  folder);
	else
		diag_note("recorded in %s", folder);
	free(folder);
	return true;
}

static void add_interval(void *context, const struct table *interval)
{
	struct record *record = context;
	uint64_t earlier_ns;

	if (record->prints)
		output_write(&record->output, interval);
	if (!record->intervals) {
		record->intervals = table_copy(interval);
		return;
	}
	earlier_ns = record->intervals->meta.wall_ns;
	table_absorb(record->intervals, interval);
	table_copy_meta(record->intervals, interval);
	record->intervals->meta.wall_ns += earlier_ns;
	for (size_t row = 0; row < interval->nr_rows; row++)
		table_copy_row(record->intervals, interval, row);
}

static int record_intervals(struct record *record)
{
	int status = count_intervals(&record->count, record->count.interval_ns, add_interval,
				     record);

	if (!record->intervals) {
		/* The command could not be executed. */
		record->intervals = table_new();
		table_describe_machine(record->intervals);
	}
	if (record->output.has_command)
		record->intervals->meta.exit_status = status;
	if (!store(record, record->intervals) && !status)
		status = diag_failure_status();
	table_free(record->intervals);
	return status;
}

/* Each run is stored as it ends, so that nothing later can lose it. */
static int record_repeats(struct record *record)
{
	struct count_repeats repeats = { record->count.repeats, store, record };
	int status;

	if (record->prints)
		repeats.runs = xcalloc(record->count.repeats, sizeof(struct table *));
	status = count_repeats(&record->count, &repeats);
	if (record->prints)
		output_write_repeats(&record->output, repeats.runs, repeats.count);
	while (repeats.count)
		table_free(repeats.runs[--repeats.count]);
	free(repeats.runs);
	return status;
}

static int run_and_record(struct record *record)
{
	int status;

	check(record);
	if (record->prints) {
		output_open(&record->output);
		record->count.stdout_to_stderr = output_takes_stdout(&record->output);
	}
	dataset_prepare(&record->entry);
	status = record->count.interval_ns ? record_intervals(record) : record_repeats(record);
	if (record->prints && output_close(&record->output) && !status)
		status = diag_failure_status();
	return status;
}

int cmd_record(int argc, char **argv)
{
	struct record record = { .count = { .repeats = 1 } };
	struct output *output = &record.output;
	const struct option_group groups[] = { { &argp, &record.entry },
					       { &count_argp, &record.count },
					       { &count_series_argp, &record.count },
					       { &output_argp, output },
					       { &output_columns_argp, output },
					       {} };
	int status;

	record.count.command = option_parse(argc, argv, ARGP_IN_ORDER, groups);
	record.count.by = output->by;
	record.entry.by = output->by;
	record.prints = output->format_given || output->path || output->separator;
	output->has_command = *record.count.command;
	output->intervals = record.count.interval_ns;
	status = run_and_record(&record);
	tags_free(&record.entry.tags);
	count_options_free(&record.count);
	return status;
}
