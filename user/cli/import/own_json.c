// SPDX-License-Identifier: GPL-2.0-only
/* Our JSON, in any layout. json-c parses one member or row at a time, so no file is held whole. */
#include "import/own.h"

/* The first key as we write it, and when the keys are sorted. */
#define HEAD "^\\s*\\{\\s*\"(schema_version|arch|rows)\""

struct json_reader {
	struct own_reader own;
	struct source *source;
	bool has_rows;
	GHashTable *targets; /* by key, since every row repeats them */
};

/* Skips white space, and then @mark if that is next. */
static bool take(struct json_reader *reader, char mark)
{
	const char *text;
	size_t length, blanks;

	do {
		text = source_peek(reader->source, 1, &length);
		blanks = strspn(text, WHITE_SPACE);
		source_skip(reader->source, blanks);
	} while (blanks);
	if (import_failed(reader->own.importer) || !length || *text != mark)
		return false;
	source_skip(reader->source, 1);
	return true;
}

static void expect(struct json_reader *reader, char mark)
{
	if (!take(reader, mark))
		import_fail(reader->own.importer, NULL,
			    "the JSON is damaged or cut short: '%c' is missing", mark);
}

static struct own_target find_target(struct json_reader *reader, const char *key)
{
	const struct own_target *known = g_hash_table_lookup(reader->targets, key);
	g_autofree char *name = NULL;
	struct own_target target;

	if (known)
		return *known;
	name = g_strdup(key);
	text_unescape(name);
	target = own_find_target(reader->own.importer, name);
	/* Endless spellings of one column must not fill the memory. */
	if (g_hash_table_size(reader->targets) < IMPORT_MAX_COLUMNS)
		g_hash_table_insert(reader->targets, g_strdup(key),
				    g_memdup2(&target, sizeof(target)));
	return target;
}

static void read_row(struct json_reader *reader, struct json_object *row)
{
	struct json_object_iter member;

	if (!json_object_is_type(row, json_type_object)) {
		import_fail(reader->own.importer, NULL, "a row is not a JSON object");
		return;
	}
	json_object_object_foreachC(row, member) {
		struct own_target target = find_target(reader, member.key);
		g_autofree char *text = import_json_text(member.val);

		if (text)
			own_set(&reader->own, target, text,
				json_object_is_type(member.val, json_type_string));
	}
	own_end_row(&reader->own);
}

static void read_rows(struct json_reader *reader)
{
	reader->has_rows = true;
	expect(reader, '[');
	if (take(reader, ']'))
		return;
	do {
		g_autoptr(json_object) row = import_json_value(reader->own.importer);

		read_row(reader, row);
	} while (take(reader, ','));
	expect(reader, ']');
}

static void read_member(struct json_reader *reader, const char *key)
{
	struct importer *importer = reader->own.importer;
	g_autoptr(json_object) value = NULL;

	if (!strcmp(key, "rows")) {
		read_rows(reader);
		return;
	}
	value = import_json_value(importer);
	if (!strcmp(key, "schema_version") && json_object_get_int64(value) > SCHEMA_VERSION)
		import_fail(importer, "read it with the taskpmu that wrote it",
			    "the file has schema version %.20s, and this taskpmu knows %d",
			    json_object_get_string(value), SCHEMA_VERSION);
	import_description(importer->table, key, value);
}

static void json_read(struct importer *importer)
{
	g_autoptr(GHashTable)
		targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct json_reader reader = { .source = &importer->source, .targets = targets };

	importer->decimal_mark = '.';
	importer->source.line_number++;
	own_start(&reader.own, importer);
	expect(&reader, '{');
	do {
		g_autoptr(json_object) key = import_json_value(importer);

		expect(&reader, ':');
		read_member(&reader, key ? json_object_get_string(key) : "");
	} while (take(&reader, ','));
	expect(&reader, '}');
	if (take(&reader, '{'))
		import_fail(importer, "give each result a file of its own",
			    "a second JSON document starts here");
	if (!reader.has_rows)
		import_fail(importer, "for a dataset, name its folder", "the JSON has no \"rows\"");

	own_finish(&reader.own);
}

const struct import_format json_import = { "json", json_read, .head = HEAD };
