// SPDX-License-Identifier: GPL-2.0-only
/* The total's 17 keys as assignments. Only numbers and NA appear, so eval is safe. */
#include "output/format.h"

static void end_shell(struct output *output)
{
	char buffer[NUMBER_SIZE];

	for (int key = COL_FIRST_KEY; key <= COL_LAST_KEY; key++)
		fprintf(output->stream, "%s=%s%c", schema_columns[key].name,
			cell_number(buffer, output->sum, 0, key), key < COL_LAST_KEY ? ' ' : '\n');
}

const struct format shell_format = {
	.name = "shell",
	.end_counts = end_shell,
	.total_only = true,
	.keys_only = true,
};
