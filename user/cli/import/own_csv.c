// SPDX-License-Identifier: GPL-2.0-only
/* Our CSV, also as a spreadsheet saves it again. Columns are found by name. */
#include <csv.h>

#include "import/own.h"

#define SEPARATORS ",;\t|:@~^!&# "

struct csv_reader {
	struct own_reader own;
	struct own_target *targets;
	size_t nr_targets, nr_needed;
	bool quoted_na; /* this line quotes NA and not every field, so NA is a name */

	/* The fields of the present record, each with its NUL. */
	GString *text;
	size_t nr_fields;
};

static bool is_header(const char *line, char separator)
{
	g_autofree char *copy = g_strdup(line);
	bool has_kind = false, has_count = false;
	int known = 0;

	for (char *rest = copy; rest;) {
		const char *name = next_cell(&rest, separator);

		known += own_is_standard(name);
		has_kind |= !strcasecmp(name, "KIND");
		has_count |= after(name, "INSTR") && own_is_standard(name);
	}
	return (has_kind && known >= 3) || (has_count && separator != ' ' && known >= 2);
}

static char find_separator(const char *line)
{
	if (!strcasestr(line, "KIND") && !strcasestr(line, "INSTR"))
		return 0;
	for (const char *separator = SEPARATORS; *separator; separator++) {
		if (strchr(line, *separator) && is_header(line, *separator))
			return *separator;
	}
	return 0;
}

static bool csv_probe(const char *line)
{
	return find_separator(line);
}

static void take_field(void *field, size_t length, void *context)
{
	struct csv_reader *reader = context;

	g_string_append_len(reader->text, field, (gssize)length + 1);
	reader->nr_fields++;
}

static void read_header(struct csv_reader *reader)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	char *next = reader->text->str;

	reader->nr_targets = reader->nr_fields;
	reader->targets = g_new0(struct own_target, reader->nr_targets);
	for (size_t i = 0; i < reader->nr_targets; i++) {
		char *name = next;
		struct own_target target;

		next += strlen(next) + 1;
		text_from_cell(name = trim(name));
		target = own_find_target(reader->own.importer, name);
		if (target.kind == OWN_NONE)
			continue;
		if (!g_hash_table_add(seen, GINT_TO_POINTER(2 * target.index +
							    (target.kind == OWN_FIELD))))
			import_fail(reader->own.importer, "delete or rename one of them",
				    "there are two columns named '%.60s'", name);
		reader->targets[i] = target;
		reader->nr_needed = i + 1;
	}
}

static bool is_na(const char *text)
{
	static const char *const words[] = { "NA", "N/A", "#N/A", "NaN", "<NA>" };

	return !*text || (!is_digit(*text) && own_find_word(text, words, ARRAY_SIZE(words)) >= 0);
}

static void read_cell(struct csv_reader *reader, struct own_target target, char *text)
{
	bool is_name = target.kind == OWN_FIELD && target.index == FIELD_NAME;

	if (!is_name)
		text = trim(text);
	if (is_name ? !strcmp(text, "NA") && !reader->quoted_na : is_na(text)) {
		if (target.kind == OWN_FIELD && target.index == FIELD_KIND)
			import_fail(reader->own.importer, "correct or delete that row",
				    "the row has no KIND");
		return;
	}
	if (is_name || !is_digit(*text) || strchr(text, '\\'))
		text_from_cell(text);
	own_set(&reader->own, target, text, false);
}

static void read_row(struct csv_reader *reader)
{
	char *next = reader->text->str;

	for (size_t i = 0; i < reader->nr_fields; i++) {
		char *text = next;

		next += strlen(next) + 1;
		if (reader->nr_fields < reader->nr_needed || (i >= reader->nr_targets && *text)) {
			import_fail(
				reader->own.importer,
				"check for a file that is cut short, or a separator inside a value",
				"the row has %zu fields, but the header has %zu", reader->nr_fields,
				reader->nr_needed);
			return;
		}
		if (i < reader->nr_targets)
			read_cell(reader, reader->targets[i], text);
	}
	own_end_row(&reader->own);
}

static void take_record(int terminator, void *context)
{
	struct csv_reader *reader = context;

	if (!reader->targets)
		read_header(reader);
	else if (reader->text->len > reader->nr_fields && !after(reader->text->str, "```"))
		read_row(reader);
	g_string_truncate(reader->text, 0);
	reader->nr_fields = 0;
}

static int is_padding(unsigned char c)
{
	return c == ' ';
}

static int is_never(unsigned char c)
{
	return false;
}

static void csv_read(struct importer *importer)
{
	const char *line = import_line(importer);
	g_autofree char *header = g_strdup(line);
	g_autoptr(GString) text = g_string_new(NULL);
	struct csv_reader reader = { .text = text };
	struct csv_parser parser;
	char separator;

	if (!line)
		return;
	separator = find_separator(header);
	importer->decimal_mark = separator == ',' ? '.' : 0;
	importer->any_decimals = true;
	importer->source.keep_spaces = true;
	own_start(&reader.own, importer);
	csv_init(&parser, CSV_APPEND_NULL);
	csv_set_delim(&parser, separator);
	csv_set_space_func(&parser, separator == ' ' ? is_never : is_padding);
	csv_set_blk_size(&parser, 16 << 10);
	for (; line; line = import_line(importer)) {
		/* Files that were joined repeat the header. */
		if (reader.targets && !strcmp(line, header))
			continue;
		reader.quoted_na = *line != '"' && strstr(line, "\"NA\"");
		if (csv_parse(&parser, line, strlen(line), take_field, take_record, &reader) !=
			    strlen(line) ||
		    !csv_parse(&parser, "\n", 1, take_field, take_record, &reader))
			import_fail(importer, NULL, "%s", csv_strerror(csv_error(&parser)));
		if (text->len + parser.entry_pos > SOURCE_MAX_LINE)
			import_fail(importer, NULL, "a quote above has stayed open for 1 MiB");
	}
	if (reader.nr_fields || parser.quoted)
		import_fail(importer, NULL, "the file ends inside a quoted field");
	csv_free(&parser);
	own_finish(&reader.own);
	free(reader.targets);
}

const struct import_format csv_import = { "csv", csv_read, .probe = csv_probe };
