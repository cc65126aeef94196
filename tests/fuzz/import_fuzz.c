// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer's entry for the importers. $FUZZ_FORMAT names the one to read with; without it
 * the format is recognised. Whatever is read must also come back the same from our own CSV.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "import/import.h"
#include "output/output.h"
#include "report/ranking.h"
#include "table/group.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct table *read_text(const void *text, size_t size, const struct import_options *options)
{
	FILE *stream = xcheck(fmemopen((void *)text, size, "r"));
	struct import_error error;
	struct table *table = import_stream(stream, options, &error);

	assert(!table != !error.message);
	free(error.message);
	fclose(stream);
	return table;
}

static void check_round_trip(const struct table *table)
{
	struct table *again;
	size_t size;
	char *text;
	FILE *stream = xcheck(open_memstream(&text, &size));

	output_csv(stream, table);
	fclose(stream);
	again = read_text(text, size, NULL);
	/* A file may give its own columns names and values that ours never have. */
	assert(again || table->nr_columns > NR_SCHEMA_COLUMNS);
	for (size_t row = 0; again && again->nr_rows == table->nr_rows && row < table->nr_rows;
	     row++) {
		for (int column = 0; column < NR_SCHEMA_COLUMNS; column++)
			assert(table_get(table, row, column) == table_get(again, row, column));
	}
	table_free(again);
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint64_t dumps[] = { 0, 0, 0, 2, IMPORT_LAST_DUMP };
	/* The length picks the options, so that any real file is a seed. */
	struct import_options options = {
		.format = getenv("FUZZ_FORMAT"),
		.by = size % NR_GROUPINGS,
		.dump = dumps[size % ARRAY_SIZE(dumps)],
		.intervals = size % 2,
		.functions = size % 3,
	};
	struct table *table = size ? read_text(data, size, &options) : NULL;

	if (table) {
		struct run run = { .table = table, .workload = "fuzz", .name = "fuzz" };

		table_free(table_group(table, options.by));
		check_round_trip(table);
		ranking_free(ranking_new(&run, options.by, &default_assumptions));
		table_free(table);
	}
	return 0;
}
