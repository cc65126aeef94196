// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/count.h"

static const struct argp argp = {
	.doc = "End what 'taskpmu start' began, and discard its totals.\v"
	       "Example:\n"
	       "  taskpmu dump -f csv -o totals.csv && taskpmu stop",
};

int cmd_stop(int argc, char **argv)
{
	const struct option_group groups[] = { { &argp }, {} };
	char **operands = option_parse(argc, argv, 0, groups);
	const struct taskpmu_info *set;
	struct taskpmu *handle;

	if (*operands)
		die_usage("unexpected '%s'", *operands);
	handle = count_connect();
	if (taskpmu_stop(handle))
		count_die(handle);
	if (!taskpmu_status(handle, &set) && set->set_id)
		diag_error(
			"the counters stay in use until the set's last user ends; 'taskpmu status' names them");
	taskpmu_free(handle);
	return EXIT_SUCCESS;
}
