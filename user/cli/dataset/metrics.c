// SPDX-License-Identifier: GPL-2.0-only
/*
 * A metric's formula depends on the CPU, and a ratio cannot be summed. So a run keeps its
 * formulas, in postfix order, and any machine can compute them again over merged rows.
 */
#include <stdlib.h>
#include <string.h>

#include "dataset/dataset.h"
#include "events/formula.h"
#include "output/describe.h"

/* Tables point at these. Runs share them, so the list stays short. */
static struct formula *known_formulas;

static struct json_object *describe_step(const struct step *step)
{
	if (step->kind == STEP_NUMBER)
		return json_object_new_double(step->number);
	return json_text(step->kind == STEP_EVENT ? step->event : step_names[step->kind]);
}

struct json_object *dataset_describe_metrics(const struct table *table)
{
	struct json_object *metrics = json_new_object();

	for (const struct column *column = table->columns;
	     column < table->columns + table->nr_columns; column++) {
		const struct formula *formula = column->formula_arg;
		struct json_object *steps;

		if (column->formula != formula_evaluate)
			continue;
		steps = json_add_array(metrics, column->name);
		for (size_t i = 0; i < formula->nr_steps; i++)
			json_object_array_add(steps, describe_step(&formula->steps[i]));
	}
	return metrics;
}

/* Only counts may be operands, or formulas could refer to each other without end. */
static bool read_step(struct step *step, struct json_object *value, const struct table *table)
{
	const char *name = json_object_get_string(value);
	int column;

	if (json_object_is_type(value, json_type_double) ||
	    json_object_is_type(value, json_type_int)) {
		*step = (struct step){ STEP_NUMBER, json_object_get_double(value) };
		return true;
	}
	if (!name)
		return false;
	for (size_t kind = STEP_SECONDS; kind < ARRAY_SIZE(step_names); kind++) {
		if (!strcmp(name, step_names[kind])) {
			*step = (struct step){ kind };
			return true;
		}
	}
	*step = (struct step){ STEP_EVENT, .event = import_json_text(value) };
	column = table_find_column(table, step->event);
	return column == NO_COLUMN || table->columns[column].type == COLUMN_COUNT;
}

static void free_formula(struct formula *formula)
{
	for (size_t i = 0; i < formula->nr_steps; i++)
		free(formula->steps[i].event);
	free(formula);
}

static const struct formula *read_formula(struct json_object *steps, const struct table *table)
{
	bool valid = json_object_is_type(steps, json_type_array) &&
		     json_object_array_length(steps) <= FORMULA_STEPS;
	struct formula *formula = g_new0(struct formula, 1), *known = known_formulas;
	int depth = 0;

	for (size_t i = 0; valid && i < json_object_array_length(steps); i++) {
		struct step *step = &formula->steps[formula->nr_steps++];

		valid = read_step(step, json_object_array_get_idx(steps, i), table);
		depth += step->kind <= STEP_SECONDS ? 1 : -1;
		valid &= depth > 0;
	}
	while (known && !formula_equal(known, formula))
		known = known->next;
	if (known || !valid || depth != 1) {
		free_formula(formula);
		return valid ? known : NULL;
	}
	formula->next = known_formulas;
	known_formulas = formula;
	return formula;
}

const char *dataset_restore_metrics(struct table *table, struct json_object *metrics)
{
	struct json_object_iter metric;

	if (!json_object_is_type(metrics, json_type_object))
		return NULL;
	/* A metric that was NA in every row has been read as a count. */
	json_object_object_foreachC(metrics, metric) {
		int column = table_add_column(table, metric.key, COLUMN_RATIO, MERGE_SAME);

		if (column < NR_SCHEMA_COLUMNS || table->columns[column].event)
			return metric.key;
		table_reset_column(table, column, COLUMN_RATIO);
	}
	json_object_object_foreachC(metrics, metric) {
		const struct formula *formula = read_formula(metric.val, table);

		if (!formula)
			return metric.key;
		table_add_derived(table, metric.key, formula_evaluate, formula);
	}
	return NULL;
}
