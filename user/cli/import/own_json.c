// SPDX-License-Identifier: GPL-2.0-only
/* Our JSON, in any layout. json-c parses one member or row at a time, so no file is held whole. */
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "import/own.h"

struct json_reader {
	struct own_reader own;
	struct source *source;
	struct json_tokener *tokener;
	bool has_rows;

	/* The keys of the previous row, which the next one most likely repeats. */
	struct known_key {
		char *key;
		struct own_target target;
	} * keys;
	size_t nr_keys, key_capacity;
};

static bool json_starts(const char *text, size_t length)
{
	/* The first key as we write it, and when the keys are sorted. */
	static const char *const keys[] = { "\"schema_version\"", "\"arch\"", "\"rows\"" };

	text += strspn(text, WHITE_SPACE);
	if (*text++ != '{')
		return false;
	text += strspn(text, WHITE_SPACE);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (after(text, keys[i]))
			return true;
	}
	return false;
}

static const char *text_of(struct table *table, struct json_object *value)
{
	const char *interned;
	char *text;

	if (!json_object_is_type(value, json_type_string))
		return NULL;
	text = g_strdup(json_object_get_string(value));
	text_unescape(text);
	interned = table_intern(table, text);
	free(text);
	return interned;
}

static uint64_t count_in(struct json_object *object, const char *key)
{
	struct json_object *value = json_object_object_get(object, key);

	if (json_object_is_type(value, json_type_string))
		return strtoull(json_object_get_string(value), NULL, 0);
	return json_object_is_type(value, json_type_int) ? json_object_get_uint64(value) : 0;
}

static size_t length_of(struct json_object *array)
{
	size_t length = json_object_is_type(array, json_type_array) ?
				json_object_array_length(array) :
				0;

	return length < IMPORT_MAX_COLUMNS ? length : IMPORT_MAX_COLUMNS;
}

static void read_event(struct table *table, struct json_object *event)
{
	const char *name = text_of(table, json_object_object_get(event, "name"));
	const char *title = text_of(table, json_object_object_get(event, "column"));
	const char *mode = text_of(table, json_object_object_get(event, "mode"));
	struct json_object *encodings = json_object_object_get(event, "encodings");
	int column = title ? table_find_column(table, title) : NO_COLUMN;

	if (!name || !title || !mode || !strpbrk(mode, "uk") ||
	    table->nr_columns >= IMPORT_MAX_COLUMNS)
		return;
	if (column != NO_COLUMN &&
	    (table->columns[column].type != COLUMN_COUNT || table->columns[column].event))
		return;
	column = table_add_event(table, title, name,
				 (strchr(mode, 'u') ? MODE_USER : 0) |
					 (strchr(mode, 'k') ? MODE_KERNEL : 0));
	table->columns[column].pass = count_in(event, "pass");
	table->columns[column].window_start_ns = count_in(event, "window_start_ns");
	table->columns[column].window_end_ns = count_in(event, "window_end_ns");
	for (size_t i = 0; i < length_of(encodings); i++) {
		struct json_object *each = json_object_array_get_idx(encodings, i);
		struct event_encoding encoding = {
			.pmu = text_of(table, json_object_object_get(each, "pmu")),
			.type = count_in(each, "type"),
			.config = count_in(each, "config"),
			.config1 = count_in(each, "config1"),
			.config2 = count_in(each, "config2"),
		};

		table_add_encoding(table, column, &encoding);
	}
}

static void read_balance(struct table *table, struct json_object *balance)
{
	const char *name = text_of(table, json_object_object_get(balance, "column"));
	struct json_object *cpu = json_object_object_get(balance, "cpu");

	if (name && table_find_column(table, name) != NO_COLUMN)
		table_add_balance(table, table_find_column(table, name),
				  cpu ? json_object_get_int(cpu) : ID_NA,
				  count_in(balance, "counter"), count_in(balance, "buckets"));
}

static void read_text_member(struct table_meta *meta, const char *key, const char *text)
{
	const struct {
		const char *key, **field;
	} members[] = {
		{ "source", &meta->source }, { "cpu_model", &meta->cpu_model },
		{ "arch", &meta->arch },     { "microcode", &meta->microcode },
		{ "kernel", &meta->kernel }, { "governor", &meta->governor },
		{ "smt", &meta->smt },	     { "command", &meta->command },
		{ "target", &meta->target }, { "cpu_family", &meta->cpu_family },
	};
	struct tm date = {};

	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		if (!strcmp(key, members[i].key))
			*members[i].field = text;
	}
	if (!strcmp(key, "scope"))
		meta->scope = !strcmp(text, "system")  ? SCOPE_SYSTEM :
			      !strcmp(text, "command") ? SCOPE_COMMAND :
							 SCOPE_TASKS;
	if (!strcmp(key, "started") && strptime(text, "%Y-%m-%dT%H:%M:%SZ", &date))
		meta->started = timegm(&date);
}

static void read_number_member(struct table_meta *meta, const char *key, uint64_t number)
{
	if (!strcmp(key, "trials"))
		meta->trials = number;
	else if (!strcmp(key, "wall_ns"))
		meta->wall_ns = number;
	else if (!strcmp(key, "passes"))
		meta->passes = number;
	else if (!strcmp(key, "repeats"))
		meta->repeats = number;
	else if (!strcmp(key, "exit_status"))
		meta->exit_status = (int)number;
}

void import_description(struct table *table, const char *key, struct json_object *value)
{
	struct numeral number;

	if (json_object_is_type(value, json_type_string))
		read_text_member(&table->meta, key, text_of(table, value));
	if (value && !json_object_is_type(value, json_type_array) &&
	    numeral_parse(json_object_get_string(value), GUESS_DECIMALS, &(char){ '.' }, &number) ==
		    NUMERAL_OK &&
	    !number.negative)
		read_number_member(&table->meta, key, number.whole);
	for (size_t i = 0; i < length_of(value); i++) {
		struct json_object *each = json_object_array_get_idx(value, i);

		if (!strcmp(key, "events"))
			read_event(table, each);
		else if (!strcmp(key, "balance"))
			read_balance(table, each);
		else if (!strcmp(key, "notes") && text_of(table, each) &&
			 table->nr_notes < IMPORT_MAX_COLUMNS)
			table_note(table, "%s", text_of(table, each));
	}
}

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

static struct json_object *take_value(struct json_reader *reader)
{
	return import_json_value(reader->own.importer, reader->tokener);
}

static struct own_target find_target(struct json_reader *reader, size_t position, const char *key)
{
	struct known_key *known;
	char *name;

	if (position == reader->nr_keys) {
		reader->keys = xgrow(reader->keys, &reader->key_capacity, position, sizeof(*known));
		reader->keys[reader->nr_keys++].key = NULL;
	}
	known = &reader->keys[position];
	if (known->key && !strcmp(known->key, key))
		return known->target;
	name = g_strdup(key);
	text_unescape(name);
	known->target = own_find_target(&reader->own, name);
	free(name);
	free(known->key);
	known->key = g_strdup(key);
	return known->target;
}

static void read_row(struct json_reader *reader, struct json_object *row)
{
	struct json_object_iter member;
	size_t position = 0;

	if (!json_object_is_type(row, json_type_object)) {
		import_fail(reader->own.importer, NULL, "a row is not a JSON object");
		return;
	}
	json_object_object_foreachC(row, member) {
		struct own_target target = find_target(reader, position++, member.key);
		bool is_text = json_object_is_type(member.val, json_type_string);
		char *text;

		if (!member.val)
			continue;
		text = g_strdup(json_object_get_string(member.val));
		text_unescape(text);
		own_set(&reader->own, target, text, is_text);
		free(text);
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
		struct json_object *row = take_value(reader);

		read_row(reader, row);
		json_object_put(row);
	} while (take(reader, ','));
	expect(reader, ']');
}

static void read_member(struct json_reader *reader, const char *key)
{
	struct importer *importer = reader->own.importer;
	struct json_object *value;

	if (!strcmp(key, "rows")) {
		read_rows(reader);
		return;
	}
	value = take_value(reader);
	if (!strcmp(key, "schema_version") && json_object_get_int64(value) > SCHEMA_VERSION)
		import_fail(importer, "read it with the taskpmu that wrote it",
			    "the file has schema version %.20s, and this taskpmu knows %d",
			    json_object_get_string(value), SCHEMA_VERSION);
	import_description(importer->table, key, value);
	json_object_put(value);
}

static void json_read(struct importer *importer)
{
	struct json_reader reader = {
		.source = &importer->source,
		.tokener = xcheck(json_tokener_new()),
	};

	importer->decimal_mark = '.';
	importer->source.line_number++;
	own_start(&reader.own, importer);
	expect(&reader, '{');
	do {
		struct json_object *key = take_value(&reader);

		expect(&reader, ':');
		read_member(&reader, key ? json_object_get_string(key) : "");
		json_object_put(key);
	} while (take(&reader, ','));
	expect(&reader, '}');
	if (take(&reader, '{'))
		import_fail(importer, "give each result a file of its own",
			    "a second JSON document starts here");
	if (!reader.has_rows)
		import_fail(importer, "for a dataset, name its folder", "the JSON has no \"rows\"");

	own_finish(&reader.own);
	json_tokener_free(reader.tokener);
	for (size_t i = 0; i < reader.nr_keys; i++)
		free(reader.keys[i].key);
	free(reader.keys);
}

const struct import_format json_format = { "json", NULL, json_read, json_starts };
