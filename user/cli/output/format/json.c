// SPDX-License-Identifier: GPL-2.0-only
/* One object, written as it goes with a row on each line, so that no size of table is held twice. */
#include <string.h>

#include "output/describe.h"
#include "output/format.h"

/* Writes each member of @object on a line, between @before and @after, and frees it. */
static void put_members(FILE *stream, struct json_object *object, const char *before,
			const char *after)
{
	struct json_object_iter member;

	json_object_object_foreachC(object, member)
		fprintf(stream, "%s  \"%s\": %s%s", before, member.key, json_line(member.val),
			after);
	json_object_put(object);
}

static void put_field(FILE *stream, const struct row *row, enum row_field field)
{
	bool is_word = field == FIELD_KIND || field == FIELD_STATE || field == FIELD_FLAGS;
	char buffer[FLAGS_SIZE];
	const char *text = cell_field(buffer, row, field);

	fprintf(stream, "%s\"%s\": ", field ? ", " : "", row_field_names[field]);
	if (field == FIELD_NAME || !text)
		json_put_text(stream, text);
	else if (is_word)
		fprintf(stream, "\"%s\"", text);
	else
		fputs_unlocked(text, stream);
}

static void put_row(FILE *stream, const struct table *table, size_t row, char *const *keys)
{
	char buffer[NUMBER_SIZE];

	fputs_unlocked("\n    {", stream);
	for (int field = 0; field < NR_ROW_FIELDS; field++)
		put_field(stream, &table->rows[row], field);
	for (int column = 0; column < table->nr_columns; column++) {
		const char *number = cell_number(buffer, table, row, column);

		fputs_unlocked(keys[column], stream);
		if (table->columns[column].type == COLUMN_TEXT)
			json_put_text(stream, table_get_text(table, row, column));
		else
			fputs_unlocked(strcmp(number, "NA") ? number : "null", stream);
	}
	fputc_unlocked('}', stream);
}

static void write_json(struct output *output, const struct counts *counts)
{
	const struct table *table = counts->rows;
	g_auto(GStrv) keys = g_new0(char *, table->nr_columns + 1);

	if (!output->nr_tables) {
		struct json_object *head = json_new_object();

		describe_setup(head, output->sum);
		if (!output->intervals)
			describe_outcome(head, output->sum);
		if (output->json_runs)
			json_object_object_add(head, "runs", json_object_get(output->json_runs));
		fputs("{\n", output->stream);
		put_members(output->stream, head, "", ",\n");
		fputs("  \"rows\": [", output->stream);
	}
	for (int column = 0; column < table->nr_columns; column++) {
		struct json_object *name = json_text(table->columns[column].name);

		keys[column] = g_strdup_printf(", %s: ", json_line(name));
		json_object_put(name);
	}
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (row || output->nr_rows)
			fputc_unlocked(',', output->stream);
		put_row(output->stream, table, row, keys);
	}
}

static void end_json(struct output *output)
{
	fputs("\n  ]", output->stream);
	if (output->intervals) {
		struct json_object *tail = json_new_object();

		describe_outcome(tail, output->sum);
		put_members(output->stream, tail, ",\n", "");
	}
	fputs("\n}\n", output->stream);
}

static void begin_data(const struct output *output, const struct listing_column *columns,
		       size_t count, const char *result)
{
	fprintf(output->stream,
		"{\n  \"result\": \"%s\",\n  \"schema_version\": %d,\n  \"notes\": [", result,
		SCHEMA_VERSION);
	for (size_t i = 0; i < output->notes->len; i++) {
		fputs(i ? ",\n    " : "\n    ", output->stream);
		json_put_text(output->stream, output->notes->pdata[i]);
	}
	fputs("\n  ],\n  \"rows\": [", output->stream);
}

static void write_data(const struct output *output, const struct data_cell *cell)
{
	const char *row_start = cell->in_first_row ? "\n    {" : ",\n    {";

	fprintf(output->stream, "%s \"%s\": ", cell->starts_row ? row_start : ",", cell->name);
	if (cell->is_number && cell->text)
		fputs_unlocked(cell->text, output->stream);
	else
		json_put_text(output->stream, cell->text);
	if (cell->ends_row)
		fputs_unlocked(" }", output->stream);
}

static void end_data(const struct output *output)
{
	fputs("\n  ]\n}\n", output->stream);
}

const struct format json_format = {
	.name = "json",
	.write_counts = write_json,
	.end_counts = end_json,
	.begin_data = begin_data,
	.write_data = write_data,
	.end_data = end_data,
};
