// SPDX-License-Identifier: GPL-2.0-only
/* Counting into a dataset. */
#include "count/driver.h"
#include "dataset/dataset.h"

struct recorder {
	const struct dataset_entry *entry;
	uint64_t trials;
	bool prints; /* the result is also written as stat would write it */
};

static void prepare(void *context)
{
	const struct recorder *recorder = context;

	dataset_prepare(recorder->entry);
}

static bool add(void *context, struct table *run)
{
	const struct recorder *recorder = context;
	g_autofree char *folder = NULL;

	run->meta.trials = recorder->trials;
	folder = dataset_add(recorder->entry, run);
	if (!folder)
		return false;
	if (!recorder->prints)
		output_remarks(run);
	if (run->meta.exit_status > 0)
		diag_note("recorded as failed, with status %d, in %s", run->meta.exit_status,
			  folder);
	else
		diag_note("recorded in %s", folder);
	return true;
}

int dataset_record(const struct dataset_entry *entry, struct count_options *options,
		   struct output *output)
{
	bool prints = output->format_given || output->path || output->separator;
	struct recorder recorder = { entry, output->trials, prints };

	return count_stat(options, prints ? output : NULL,
			  &(struct count_store){ prepare, add, &recorder });
}
