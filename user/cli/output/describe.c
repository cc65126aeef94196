// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/describe.h"
#include "table/repeat.h"

static const char *const scope_names[] = { "command", "tasks", "system" };
static const char *const mode_names[] = { NULL, "u", "k", "uk" };

struct json_object *describe_text(const char *text)
{
	struct json_object *string;
	char *escaped;

	if (!text)
		return NULL;
	escaped = text_escape(text);
	string = xcheck(json_object_new_string(escaped));
	free(escaped);
	return string;
}

void describe_add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, describe_text(text));
}

static void add_count(struct json_object *object, const char *key, uint64_t value, bool known)
{
	json_object_object_add(object, key, known ? xcheck(json_object_new_uint64(value)) : NULL);
}

/* As text, since many JSON readers round integers above 2^53. */
static void add_hex(struct json_object *object, const char *key, uint64_t value)
{
	char text[NUMBER_SIZE];

	snprintf(text, sizeof(text), "0x%" PRIx64, value);
	describe_add_text(object, key, text);
}

struct json_object *describe_add_array(struct json_object *object, const char *key)
{
	struct json_object *array = xcheck(json_object_new_array());

	json_object_object_add(object, key, array);
	return array;
}

struct json_object *describe_append_object(struct json_object *array)
{
	struct json_object *object = xcheck(json_object_new_object());

	json_object_array_add(array, object);
	return object;
}

static void describe_event(struct json_object *event, const struct column *column)
{
	struct json_object *encodings;

	describe_add_text(event, "name", column->event);
	describe_add_text(event, "column", column->name);
	describe_add_text(event, "mode", mode_names[column->mode]);
	if (column->pass)
		add_count(event, "pass", column->pass, true);
	if (column->window_end_ns) {
		add_count(event, "window_start_ns", column->window_start_ns, true);
		add_count(event, "window_end_ns", column->window_end_ns, true);
	}
	encodings = describe_add_array(event, "encodings");
	for (size_t i = 0; i < column->nr_encodings; i++) {
		const struct event_encoding *encoding = &column->encodings[i];
		struct json_object *object = describe_append_object(encodings);

		describe_add_text(object, "pmu", encoding->pmu);
		add_count(object, "type", encoding->type, true);
		add_hex(object, "config", encoding->config);
		add_hex(object, "config1", encoding->config1);
		add_hex(object, "config2", encoding->config2);
	}
}

void describe_setup(struct json_object *object, const struct table *table)
{
	const struct table_meta *meta = &table->meta;
	struct json_object *events;
	char started[NUMBER_SIZE];
	struct tm date;
	bool dated = meta->started && gmtime_r(&meta->started, &date) &&
		     strftime(started, sizeof(started), "%Y-%m-%dT%H:%M:%SZ", &date);

	add_count(object, "schema_version", SCHEMA_VERSION, true);
	describe_add_text(object, "taskpmu_version", TASKPMU_VERSION);
	describe_add_text(object, "source", meta->source);
	describe_add_text(object, "cpu_model", meta->cpu_model);
	describe_add_text(object, "microcode", meta->microcode);
	describe_add_text(object, "arch", meta->arch);
	describe_add_text(object, "kernel", meta->kernel);
	describe_add_text(object, "governor", meta->governor);
	describe_add_text(object, "smt", meta->smt);
	describe_add_text(object, "scope", scope_names[meta->scope]);
	describe_add_text(object, "command", meta->command);
	describe_add_text(object, "target", meta->target);
	describe_add_text(object, "started", dated ? started : NULL);
	add_count(object, "trials", meta->trials, meta->trials);
	add_count(object, "passes", meta->passes ? meta->passes : 1, true);
	add_count(object, "repeats", meta->repeats ? meta->repeats : 1, true);
	events = describe_add_array(object, "events");
	for (int column = 0; column < table->nr_columns; column++) {
		if (table->columns[column].event)
			describe_event(describe_append_object(events), &table->columns[column]);
	}
	describe_add_text(object, "cpu_family", meta->cpu_family);
}

/* The events whose total was the same in every run. */
static void describe_identical(struct json_object *array, const struct table *total)
{
	for (int column = 0; total->nr_rows && column < total->nr_columns; column++) {
		if (total->columns[column].event && table_is_steady(total, 0, column))
			json_object_array_add(array, describe_text(total->columns[column].name));
	}
}

void describe_outcome(struct json_object *object, const struct table *table)
{
	const struct table_meta *meta = &table->meta;
	struct json_object *array;

	add_count(object, "wall_ns", meta->wall_ns, meta->wall_ns);
	add_count(object, "exit_status", meta->exit_status, meta->exit_status != ID_NA);
	if (meta->repeats > 1)
		describe_identical(describe_add_array(object, "identical"), table);
	array = describe_add_array(object, "notes");
	for (size_t i = 0; i < table->nr_notes; i++)
		json_object_array_add(array, describe_text(table->notes[i]));
	array = describe_add_array(object, "balance");
	for (size_t i = 0; i < table->nr_balances; i++) {
		const struct balance *balance = &table->balances[i];
		struct json_object *entry = describe_append_object(array);
		int64_t residual = (int64_t)(balance->counter - balance->buckets);

		describe_add_text(entry, "column", table->columns[balance->column].name);
		add_count(entry, "cpu", balance->cpu, balance->cpu != ID_NA);
		add_count(entry, "counter", balance->counter, true);
		add_count(entry, "buckets", balance->buckets, true);
		json_object_object_add(entry, "residual", xcheck(json_object_new_int64(residual)));
	}
}
