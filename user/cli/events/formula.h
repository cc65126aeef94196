/* SPDX-License-Identifier: GPL-2.0-only */
/* A metric's formula from the CPU tables, compiled for a stack machine. */
#ifndef CLI_EVENTS_FORMULA_H
#define CLI_EVENTS_FORMULA_H

#include <taskpmu/events.h>

#include "table/table.h"

#define FORMULA_STEPS 256

enum step_kind {
	STEP_NUMBER,
	STEP_EVENT,
	STEP_SECONDS,
	STEP_ADD,
	STEP_SUBTRACT,
	STEP_MULTIPLY,
	STEP_DIVIDE,
	STEP_MAX,
	STEP_MIN,
	NR_STEP_KINDS
};

/* As formulas and stored runs spell them; NULL for a number or an event. */
extern const char *const step_names[NR_STEP_KINDS];

struct step {
	enum step_kind kind;
	double number;
	char *event; /* its name in the formula; the caller replaces that by its column */
};

struct formula {
	struct step steps[FORMULA_STEPS];
	size_t nr_steps;
	char *undefined; /* a name in it that the table lacks; it cannot be evaluated then */
	struct formula *next;
};

/*
 * Compiles the metric @name as @core's table has it, with the definitions that it uses.
 * Returns NULL if the table has no formula for it. Dies on bad syntax.
 * Tables of rows point at formulas, so these last until the program ends.
 */
struct formula *formula_compile(const struct taskpmu_core *core, const char *name);
bool formula_equal(const struct formula *a, const struct formula *b);
/* The formula with its definitions filled in, to be freed. */
char *formula_text(const struct formula *formula);
/* A table_formula whose @arg is a struct formula. */
double formula_evaluate(const struct table *table, size_t row, const void *arg);

#endif
