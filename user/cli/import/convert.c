// SPDX-License-Identifier: GPL-2.0-only
/* One file, from its own format to one of ours. */
#include "import/import.h"
#include "output/output.h"

int import_convert(const char *path, struct import_options *options, struct output *output)
{
	g_autoptr(table_t) table = NULL;
	struct import_error error;

	/* As for compare, a file that cannot be read is bad input. */
	diag_set_failure_status(EXIT_USAGE);
	output_open(output);
	options->by = output->by;
	table = import_path(path, options, &error);
	if (!table)
		import_complain(path, &error);
	if (!table || !table_check_grouping(table, output->by, path)) {
		output_discard(output);
		return EXIT_USAGE;
	}
	output_write(output, table);
	return output_close(output) ? EXIT_USAGE : EXIT_SUCCESS;
}
