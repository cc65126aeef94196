// SPDX-License-Identifier: GPL-2.0-only
/* Counts that give several tables: intervals and repeats. */
#include "count/session.h"

bool count_never_ran(const struct table *table)
{
	return !table->nr_rows && table->meta.exit_status > 0;
}

int count_intervals(const struct count_options *options, uint64_t interval_ns,
		    count_consumer consume, void *context)
{
	uint64_t began, elapsed = 0;
	enum count_wake wake;
	struct count *count;

	if (options->by == BY_REGION || options->by == BY_FUNCTION)
		die_usage("--by %s cannot be used with -I", grouping_names[options->by]);
	count = count_begin(options);
	began = count_now();
	do {
		/* Deadlines keep to the grid. Those that a slow consumer has missed are skipped. */
		uint64_t due = (count_now() - began) / interval_ns + 1;
		struct table *table;
		int column;

		wake = count_wait(count, began + due * interval_ns, -1);
		table = count_read(count);
		elapsed += table->meta.wall_ns;
		column = table_add_interval_column(table);
		for (size_t row = 0; row < table->nr_rows; row++)
			table_set(table, row, column, elapsed);
		if (!count_never_ran(table))
			consume(context, table);
		table_free(table);
	} while (wake != COUNT_ENDED);
	return count_end(count);
}

size_t count_repeats(const struct count_options *options, struct table **runs, size_t wanted,
		     int *status)
{
	uint64_t began = count_now();
	size_t count = 0;

	if (wanted > 1 && !options_have_command(options))
		die_usage("-r needs a command to repeat");
	*status = 0;
	while (count < wanted && !count_interrupted()) {
		struct table *run;

		count_progress("run", count, wanted, began);
		run = count_run(options);
		if (!*status && run->meta.exit_status > 0)
			*status = run->meta.exit_status;
		/* A run that was cut short would spoil the minimum of the whole ones. */
		if (count_never_ran(run) || (count && count_interrupted())) {
			table_free(run);
			break;
		}
		runs[count++] = run;
	}
	if (count && count < wanted)
		table_note(runs[0], "stopped after %zu of %zu runs", count, wanted);
	return count;
}
