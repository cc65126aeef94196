// SPDX-License-Identifier: GPL-2.0-only
#include <csv.h>
#include <string.h>

#include "output/format.h"

static void put_field(const struct output *output, const char *text, bool first, bool quote)
{
	size_t length = strlen(text);

	if (!first)
		fputc_unlocked(*output->separator, output->stream);
	if (quote || strchr(text, *output->separator) || strchr(text, '"'))
		csv_fwrite(output->stream, text, length);
	else
		fwrite_unlocked(text, 1, length, output->stream);
}

void csv_put_plain(const struct output *output, const char *text, bool first)
{
	put_field(output, text ? text : "NA", first, false);
}

void csv_put_text(const struct output *output, const char *text, bool first)
{
	g_autofree char *safe = NULL;

	if (!text || !*text) {
		csv_put_plain(output, text, first);
		return;
	}
	safe = text_to_cell(text);
	/* Also quoted: what a reader might trim, take for NA or split at another separator. */
	put_field(output, safe, first,
		  *safe == ' ' || safe[strlen(safe) - 1] == ' ' || !strcmp(safe, "NA") ||
			  strpbrk(safe, ",;"));
}

/* Most fields are short numbers or NA, and -x allows no separator that one could hold. */
static void put_word(const struct output *output, const char *word)
{
	FILE *stream = output->stream;

	putc_unlocked(*output->separator, stream);
	while (*word)
		putc_unlocked(*word++, stream);
}

static bool is_written(const struct output *output, const struct column *column)
{
	return !column->detail || output->all_columns;
}

static void write_header(const struct output *output, const struct table *table)
{
	for (int field = 0; field < NR_ROW_FIELDS; field++)
		csv_put_plain(output, row_field_names[field], !field);
	for (int column = 0; column < table->nr_columns; column++) {
		if (is_written(output, &table->columns[column]))
			csv_put_text(output, table->columns[column].name, false);
	}
	fputc('\n', output->stream);
}

static void write_row(const struct output *output, const struct table *table, size_t row)
{
	char buffer[FLAGS_SIZE];

	for (int field = 0; field < NR_ROW_FIELDS; field++) {
		const char *text = cell_field(buffer, &table->rows[row], field);

		if (field == FIELD_NAME)
			csv_put_text(output, text, false);
		else if (field == FIELD_KIND || field == FIELD_FLAGS)
			csv_put_plain(output, text, !field);
		else
			put_word(output, text ? text : "NA");
	}
	for (int column = 0; column < table->nr_columns; column++) {
		if (!is_written(output, &table->columns[column]))
			continue;
		if (table->columns[column].type == COLUMN_TEXT)
			csv_put_text(output, table_get_text(table, row, column), false);
		else
			put_word(output, cell_number(buffer, table, row, column));
	}
	fputc_unlocked('\n', output->stream);
}

static void write_csv(struct output *output, const struct counts *counts)
{
	if (!output->nr_tables)
		write_header(output, counts->rows);
	for (size_t row = 0; row < counts->rows->nr_rows; row++)
		write_row(output, counts->rows, row);
}

void output_csv(FILE *stream, const struct table *table)
{
	struct output output = { .separator = ",", .all_columns = true, .stream = stream };

	write_csv(&output, &(struct counts){ .rows = table });
}

static void begin_data(const struct output *output, const struct listing_column *columns,
		       size_t count, const char *result)
{
	for (size_t i = 0, written = 0; i < count; i++) {
		if (columns[i].name)
			csv_put_plain(output, columns[i].name, !written++);
	}
	fputc('\n', output->stream);
}

static void write_data(const struct output *output, const struct data_cell *cell)
{
	if (cell->is_number)
		csv_put_plain(output, cell->text, cell->starts_row);
	else
		csv_put_text(output, cell->text, cell->starts_row);
	if (cell->ends_row)
		fputc_unlocked('\n', output->stream);
}

const struct format csv_format = {
	.name = "csv",
	.takes_separator = true,
	.write_counts = write_csv,
	.begin_data = begin_data,
	.write_data = write_data,
};
