/* SPDX-License-Identifier: GPL-2.0-only */
/* A run's metadata as JSON, for -f json and for datasets. */
#ifndef CLI_DESCRIBE_H
#define CLI_DESCRIBE_H

#include <json-c/json.h>

#include "table/table.h"

#define DESCRIBE_FLAGS (JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE)

/* Users' text as a JSON string, or null for NULL. */
struct json_object *describe_text(const char *text);
void describe_add_text(struct json_object *object, const char *key, const char *text);
/* These return the new, empty member. */
struct json_object *describe_add_array(struct json_object *object, const char *key);
struct json_object *describe_append_object(struct json_object *array);
/* Adds to @object what is known when counting starts: machine, command and events. */
void describe_setup(struct json_object *object, const struct table *table);
/* Adds what is known at the end: wall time, exit status, notes and balance. */
void describe_outcome(struct json_object *object, const struct table *table);

#endif
