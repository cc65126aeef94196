// SPDX-License-Identifier: GPL-2.0-only
#include "output/describe.h"
#include "table/repeat.h"

static const char *const scope_names[] = { "command", "tasks", "system" };

/* Zero stands for unknown in a run's metadata. */
static void add_nonzero(struct json_object *object, const char *key, uint64_t value)
{
	json_add_count(object, key, value ? value : COUNT_NA);
}

static void add_id(struct json_object *object, const char *key, int id)
{
	json_add_count(object, key, id == ID_NA ? COUNT_NA : (uint64_t)id);
}

static void describe_event(struct json_object *event, const struct column *column)
{
	struct json_object *encodings;

	json_add_text(event, "name", column->event);
	json_add_text(event, "column", column->name);
	json_add_text(event, "mode", column->mode ? mode_modifier(column->mode) : NULL);
	if (column->pass)
		json_add_count(event, "pass", column->pass);
	if (column->window_end_ns) {
		json_add_count(event, "window_start_ns", column->window_start_ns);
		json_add_count(event, "window_end_ns", column->window_end_ns);
	}
	encodings = json_add_array(event, "encodings");
	for (size_t i = 0; i < column->nr_encodings; i++) {
		const struct event_encoding *encoding = &column->encodings[i];
		struct json_object *object = json_append_object(encodings);

		json_add_text(object, "pmu", encoding->pmu);
		json_add_count(object, "type", encoding->type);
		json_add_hex(object, "config", encoding->config);
		json_add_hex(object, "config1", encoding->config1);
		json_add_hex(object, "config2", encoding->config2);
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

	json_add_count(object, "schema_version", SCHEMA_VERSION);
	json_add_text(object, "taskpmu_version", TASKPMU_VERSION);
	json_add_text(object, "source", meta->source);
	json_add_text(object, "cpu_model", meta->cpu_model);
	json_add_text(object, "microcode", meta->microcode);
	json_add_text(object, "arch", meta->arch);
	json_add_text(object, "kernel", meta->kernel);
	json_add_text(object, "governor", meta->governor);
	json_add_text(object, "smt", meta->smt);
	json_add_text(object, "scope", scope_names[meta->scope]);
	json_add_text(object, "command", meta->command);
	json_add_text(object, "target", meta->target);
	json_add_text(object, "started", dated ? started : NULL);
	add_nonzero(object, "trials", meta->trials);
	json_add_count(object, "passes", meta->passes ? meta->passes : 1);
	json_add_count(object, "repeats", meta->repeats ? meta->repeats : 1);
	events = json_add_array(object, "events");
	for (int column = 0; column < table->nr_columns; column++) {
		if (table->columns[column].event)
			describe_event(json_append_object(events), &table->columns[column]);
	}
	json_add_text(object, "cpu_family", meta->cpu_family);
}

/* The events whose total was the same in every run. */
static void describe_identical(struct json_object *array, const struct table *total)
{
	for (int column = 0; total->nr_rows && column < total->nr_columns; column++) {
		if (total->columns[column].event && table_is_steady(total, 0, column))
			json_append_text(array, total->columns[column].name);
	}
}

void describe_outcome(struct json_object *object, const struct table *table)
{
	const struct table_meta *meta = &table->meta;
	struct json_object *array;

	add_nonzero(object, "wall_ns", meta->wall_ns);
	add_id(object, "exit_status", meta->exit_status);
	if (meta->repeats > 1)
		describe_identical(json_add_array(object, "identical"), table);
	array = json_add_array(object, "notes");
	for (size_t i = 0; i < table->nr_notes; i++)
		json_append_text(array, table->notes[i]);
	array = json_add_array(object, "balance");
	for (size_t i = 0; i < table->nr_balances; i++) {
		const struct balance *balance = &table->balances[i];
		struct json_object *entry = json_append_object(array);
		int64_t residual = (int64_t)(balance->counter - balance->buckets);

		json_add_text(entry, "column", table->columns[balance->column].name);
		add_id(entry, "cpu", balance->cpu);
		json_add_count(entry, "counter", balance->counter);
		json_add_count(entry, "buckets", balance->buckets);
		json_add_int(entry, "residual", residual);
	}
}
