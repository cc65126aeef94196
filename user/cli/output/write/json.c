// SPDX-License-Identifier: GPL-2.0-only
/* One object, written as it goes with a row on each line, so that no size of table is held twice. */
#include <stdlib.h>
#include <string.h>

#include "output/describe.h"
#include "output/writer.h"

static char *encode(const char *text)
{
	struct json_object *string = describe_text(text);
	char *encoded = g_strdup(json_object_to_json_string_ext(string, DESCRIBE_FLAGS));

	json_object_put(string);
	return encoded;
}

static void put_text(FILE *stream, const char *text)
{
	char *encoded = encode(text);

	fputs_unlocked(encoded, stream);
	free(encoded);
}

/* Writes each member of @object on a line, between @before and @after, and frees it. */
static void put_members(FILE *stream, struct json_object *object, const char *before,
			const char *after)
{
	struct json_object_iter member;

	json_object_object_foreachC(object, member)
		fprintf(stream, "%s  \"%s\": %s%s", before, member.key,
			json_object_to_json_string_ext(member.val, DESCRIBE_FLAGS), after);
	json_object_put(object);
}

static void put_field(FILE *stream, const struct row *row, enum row_field field)
{
	bool is_word = field == FIELD_KIND || field == FIELD_STATE || field == FIELD_FLAGS;
	char buffer[FLAGS_SIZE];
	const char *text = cell_field(buffer, row, field);

	fprintf(stream, "%s\"%s\": ", field ? ", " : "", row_field_names[field]);
	if (field == FIELD_NAME || !text)
		put_text(stream, text);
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
			put_text(stream, table_get_text(table, row, column));
		else
			fputs_unlocked(strcmp(number, "NA") ? number : "null", stream);
	}
	fputc_unlocked('}', stream);
}

static void write_json(struct output *output, const struct result *result)
{
	const struct table *table = result->rows;
	char **keys = xcalloc(table->nr_columns, sizeof(*keys));

	if (!output->nr_tables) {
		struct json_object *head = xcheck(json_object_new_object());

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
		char *name = encode(table->columns[column].name);

		keys[column] = g_strdup_printf(", %s: ", name);
		free(name);
	}
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (row || output->nr_rows)
			fputc_unlocked(',', output->stream);
		put_row(output->stream, table, row, keys);
	}
	for (int column = 0; column < table->nr_columns; column++)
		free(keys[column]);
	free(keys);
}

static void end_json(struct output *output)
{
	fputs("\n  ]", output->stream);
	if (output->intervals) {
		struct json_object *tail = xcheck(json_object_new_object());

		describe_outcome(tail, output->sum);
		put_members(output->stream, tail, ",\n", "");
	}
	fputs("\n}\n", output->stream);
}

const struct writer json_writer = { .write = write_json, .end = end_json, .shows_flags = true };
