// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/driver.h"
#include "events/selection.h"

static const struct argp argp = {
	.doc = "Measure what one interrupt leaves in the counts of the task that it hits, and "
	       "store that for 'taskpmu stat --correct' with the same events.\v"
	       "Examples:\n"
	       "  taskpmu calibrate\n"
	       "  taskpmu calibrate -e instructions,instructions:k",
};

int cmd_calibrate(int argc, char **argv)
{
	struct count_options options = {};
	struct output output = {};
	const struct option_group groups[] = { { &argp },
					       { &events_argp, &options.events },
					       { &metrics_argp, &options.metrics },
					       { &format_argp, &output },
					       {} };
	char **operands = option_parse(argc, argv, 0, groups);
	bool stored;

	if (*operands)
		die_usage("unexpected '%s'; events go after -e", *operands);
	output_open(&output);
	stored = calibrate(&output, &options);
	count_options_free(&options);
	return output_close(&output) || !stored ? EXIT_FAILURE : EXIT_SUCCESS;
}
