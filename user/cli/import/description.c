// SPDX-License-Identifier: GPL-2.0-only
/* Reads back what output/describe.c says about a run. */
#include "import/format.h"

char *import_json_text(struct json_object *value)
{
	char *text = g_strdup(json_object_get_string(value));

	if (text)
		text_unescape(text);
	return text;
}

static const char *text_of(struct table *table, struct json_object *value)
{
	g_autofree char *text = json_object_is_type(value, json_type_string) ?
					import_json_text(value) :
					NULL;

	return table_intern(table, text);
}

static uint64_t count_in(struct json_object *object, const char *key)
{
	struct json_object *value = json_object_object_get(object, key);

	if (json_object_is_type(value, json_type_string))
		return strtoull(json_object_get_string(value), NULL, 0);
	return json_object_is_type(value, json_type_int) ? json_object_get_uint64(value) : 0;
}

static void read_event(struct table *table, struct json_object *event)
{
	const char *name = text_of(table, json_object_object_get(event, "name"));
	const char *title = text_of(table, json_object_object_get(event, "column"));
	enum event_mode mode = mode_of(mode_modifier,
				       text_of(table, json_object_object_get(event, "mode")) ?: "");
	struct json_object *encodings = json_object_object_get(event, "encodings");
	int column = title ? table_find_column(table, title) : NO_COLUMN;

	if (!name || !title || !mode || table->nr_columns >= IMPORT_MAX_COLUMNS)
		return;
	if (column != NO_COLUMN &&
	    (table->columns[column].type != COLUMN_COUNT || table->columns[column].event))
		return;
	column = table_add_event(table, title, name, mode);
	table->columns[column].pass = count_in(event, "pass");
	table->columns[column].window_start_ns = count_in(event, "window_start_ns");
	table->columns[column].window_end_ns = count_in(event, "window_end_ns");
	for (size_t i = 0; i < MIN(array_length(encodings), IMPORT_MAX_COLUMNS); i++) {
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
	for (size_t i = 0; i < MIN(array_length(value), IMPORT_MAX_COLUMNS); i++) {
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
