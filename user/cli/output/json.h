/* SPDX-License-Identifier: GPL-2.0-only */
/* Making and printing JSON with json-c. Users' text is escaped as by text_escape(). */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdio.h>

/* A string, or null for NULL. */
struct json_object *json_text(const char *text);

void json_add_text(struct json_object *object, const char *key, const char *text);
/* null for COUNT_NA. */
void json_add_count(struct json_object *object, const char *key, uint64_t value);
void json_add_int(struct json_object *object, const char *key, int64_t value);
void json_add_bool(struct json_object *object, const char *key, bool value);
/* Nine digits, or null for NAN. */
void json_add_real(struct json_object *object, const char *key, double value);
/* As text, since many JSON readers round integers above 2^53. */
void json_add_hex(struct json_object *object, const char *key, uint64_t value);
void json_append_text(struct json_object *array, const char *text);

/* These return the new, empty value. */
struct json_object *json_new_object(void);
struct json_object *json_add_array(struct json_object *object, const char *key);
struct json_object *json_add_object(struct json_object *object, const char *key);
struct json_object *json_append_object(struct json_object *array);

/* @value on one line. The text lasts as long as @value. */
const char *json_line(struct json_object *value);
/* Writes json_text(@text). */
void json_put_text(FILE *stream, const char *text);
/* A whole file, indented. */
void json_print(FILE *stream, struct json_object *root);

#endif
