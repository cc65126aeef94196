// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>

#include "output/json.h"
#include "table/row.h"

#define STYLE (JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE)

struct json_object *json_text(const char *text)
{
	g_autofree char *escaped = text ? text_escape(text) : NULL;

	return text ? xcheck(json_object_new_string(escaped)) : NULL;
}

static struct json_object *add(struct json_object *object, const char *key,
			       struct json_object *value)
{
	json_object_object_add(object, key, xcheck(value));
	return value;
}

void json_add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_text(text));
}

void json_add_count(struct json_object *object, const char *key, uint64_t value)
{
	if (value == COUNT_NA)
		json_add_text(object, key, NULL);
	else
		add(object, key, json_object_new_uint64(value));
}

void json_add_int(struct json_object *object, const char *key, int64_t value)
{
	add(object, key, json_object_new_int64(value));
}

void json_add_bool(struct json_object *object, const char *key, bool value)
{
	add(object, key, json_object_new_boolean(value));
}

void json_add_real(struct json_object *object, const char *key, double value)
{
	g_autofree char *text = g_strdup_printf("%.9g", value);

	if (isnan(value))
		json_add_text(object, key, NULL);
	else
		add(object, key, json_object_new_double_s(value, text));
}

void json_add_hex(struct json_object *object, const char *key, uint64_t value)
{
	g_autofree char *text = g_strdup_printf("0x%" PRIx64, value);

	json_add_text(object, key, text);
}

void json_append_text(struct json_object *array, const char *text)
{
	json_object_array_add(array, json_text(text));
}

struct json_object *json_new_object(void)
{
	return xcheck(json_object_new_object());
}

struct json_object *json_add_array(struct json_object *object, const char *key)
{
	return add(object, key, json_object_new_array());
}

struct json_object *json_add_object(struct json_object *object, const char *key)
{
	return add(object, key, json_object_new_object());
}

struct json_object *json_append_object(struct json_object *array)
{
	struct json_object *object = json_new_object();

	json_object_array_add(array, object);
	return object;
}

const char *json_line(struct json_object *value)
{
	return json_object_to_json_string_ext(value, STYLE);
}

void json_put_text(FILE *stream, const char *text)
{
	struct json_object *string = json_text(text);

	fputs_unlocked(json_line(string), stream);
	json_object_put(string);
}

void json_print(FILE *stream, struct json_object *root)
{
	fprintf(stream, "%s\n",
		json_object_to_json_string_ext(root, STYLE | JSON_C_TO_STRING_PRETTY));
}
