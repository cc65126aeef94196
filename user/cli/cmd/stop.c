// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "count/count.h"

static const char help[] = "Usage: taskpmu stop\n"
			   "End what 'taskpmu start' began, and discard its totals.\n\n"
			   "  -h, --help            show this help\n\n"
			   "Example:\n"
			   "  taskpmu dump -f csv -o totals.csv && taskpmu stop\n";

static const struct option longs[] = {
	{ "help", no_argument, NULL, 'h' },
	{},
};

int cmd_stop(int argc, char **argv)
{
	const struct taskpmu_info *set;
	struct taskpmu *handle;

	if (option_next(argc, argv, "h", longs) != -1) {
		fputs(help, stdout);
		return EXIT_SUCCESS;
	}
	if (optind < argc)
		die_usage("unexpected '%s'", argv[optind]);
	handle = count_connect();
	if (taskpmu_stop(handle))
		count_die(handle);
	if (!taskpmu_status(handle, &set) && set->set_id)
		diag_error(
			"the counters stay in use until the set's last user ends; 'taskpmu status' names them");
	taskpmu_free(handle);
	return EXIT_SUCCESS;
}
