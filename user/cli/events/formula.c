// SPDX-License-Identifier: GPL-2.0-only
/*
 *	sum     = product { ("+" | "-") product }
 *	product = factor { ("*" | "/") factor }
 *	factor  = NUMBER | "{" EVENT "}" | "seconds" | NAME | "-" factor | "(" sum ")"
 *		| ("max" | "min") "(" sum "," sum ")"
 */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "events/formula.h"

#define MAX_DEPTH 64

struct compiler {
	const struct taskpmu_core *core;
	struct formula *formula;
	const char *name; /* of the metric or definition that @text belongs to */
	const char *text;
	unsigned int depth;
};

const char *const step_names[NR_STEP_KINDS] = {
	[STEP_SECONDS] = "seconds", [STEP_ADD] = "+",	 [STEP_SUBTRACT] = "-",
	[STEP_MULTIPLY] = "*",	    [STEP_DIVIDE] = "/", [STEP_MAX] = "max",
	[STEP_MIN] = "min",
};

static struct formula *all_formulas;

static void __noreturn fail(const struct compiler *compiler, const char *problem)
{
	die("correct it in your CPU table; see taskpmu-list(1)", "the formula of %s %s, at '%.20s'",
	    compiler->name, problem, compiler->text);
}

static bool ends_with_zero(const struct formula *formula)
{
	const struct step *last = &formula->steps[formula->nr_steps - 1];

	return last->kind == STEP_NUMBER && last->number == 0;
}

static void emit(struct compiler *compiler, struct step step)
{
	struct formula *formula = compiler->formula;

	if (formula->nr_steps == FORMULA_STEPS)
		fail(compiler, "is too long");
	/* A table sets a correction to 0 on the CPUs that need none. */
	if ((step.kind == STEP_ADD || step.kind == STEP_SUBTRACT) && ends_with_zero(formula))
		formula->nr_steps--;
	else
		formula->steps[formula->nr_steps++] = step;
}

static bool accept(struct compiler *compiler, char symbol)
{
	compiler->text += strspn(compiler->text, " \t");
	if (*compiler->text != symbol)
		return false;
	compiler->text += symbol != '\0';
	return true;
}

static void expect(struct compiler *compiler, char symbol, const char *problem)
{
	if (!accept(compiler, symbol))
		fail(compiler, problem);
}

static void sum(struct compiler *compiler);

static void definition(struct compiler *compiler, const char *name)
{
	struct compiler inner = *compiler;

	inner.name = name;
	inner.text = taskpmu_core_formula(compiler->core, name);
	if (!inner.text) {
		if (!compiler->formula->undefined)
			compiler->formula->undefined = g_strdup(name);
		emit(compiler, (struct step){ STEP_NUMBER });
		return;
	}
	sum(&inner);
	expect(&inner, '\0', "lacks an operator");
}

static void word(struct compiler *compiler)
{
	char name[TASKPMU_EVENT_NAME_SIZE] = "";

	for (size_t i = 0; g_ascii_isalnum(*compiler->text) || *compiler->text == '_'; i++) {
		if (i == sizeof(name) - 1)
			fail(compiler, "has too long a name");
		name[i] = *compiler->text++;
	}
	if (!*name)
		fail(compiler, "lacks a number, an {event} or a name");

	if (!strcasecmp(name, "max") || !strcasecmp(name, "min")) {
		expect(compiler, '(', "lacks a '('");
		sum(compiler);
		expect(compiler, ',', "lacks a ','");
		sum(compiler);
		expect(compiler, ')', "lacks a ')'");
		emit(compiler, (struct step){ strcasecmp(name, "max") ? STEP_MIN : STEP_MAX });
	} else if (!strcasecmp(name, "seconds")) {
		emit(compiler, (struct step){ STEP_SECONDS });
	} else {
		definition(compiler, name);
	}
}

static void factor(struct compiler *compiler)
{
	if (++compiler->depth > MAX_DEPTH)
		fail(compiler, "refers to itself or nests too deeply");

	if (accept(compiler, '(')) {
		sum(compiler);
		expect(compiler, ')', "lacks a ')'");
	} else if (accept(compiler, '-')) {
		emit(compiler, (struct step){ STEP_NUMBER });
		factor(compiler);
		emit(compiler, (struct step){ STEP_SUBTRACT });
	} else if (accept(compiler, '{')) {
		size_t length = strcspn(compiler->text, "}");

		emit(compiler,
		     (struct step){ STEP_EVENT, .event = g_strndup(compiler->text, length) });
		compiler->text += length;
		expect(compiler, '}', "lacks a '}'");
	} else if (g_ascii_isdigit(*compiler->text)) {
		char *end;

		emit(compiler, (struct step){ STEP_NUMBER, strtod(compiler->text, &end) });
		compiler->text = end;
	} else {
		word(compiler);
	}
	compiler->depth--;
}

/* Operands, joined from the left by operators of two kinds. */
static void chain(struct compiler *compiler, void (*operand)(struct compiler *compiler),
		  enum step_kind one, enum step_kind other)
{
	operand(compiler);
	for (;;) {
		enum step_kind kind = accept(compiler, *step_names[one]) ? one : other;

		if (kind == other && !accept(compiler, *step_names[other]))
			return;
		operand(compiler);
		emit(compiler, (struct step){ kind });
	}
}

static void product(struct compiler *compiler)
{
	chain(compiler, factor, STEP_MULTIPLY, STEP_DIVIDE);
}

static void sum(struct compiler *compiler)
{
	chain(compiler, product, STEP_ADD, STEP_SUBTRACT);
}

struct formula *formula_compile(const struct taskpmu_core *core, const char *name)
{
	struct compiler compiler = { .core = core };

	if (!taskpmu_core_formula(core, name))
		return NULL;
	compiler.formula = g_new0(struct formula, 1);
	compiler.formula->next = all_formulas;
	all_formulas = compiler.formula;
	definition(&compiler, name);
	return compiler.formula;
}

bool formula_equal(const struct formula *a, const struct formula *b)
{
	if (!a || !b || a->nr_steps != b->nr_steps || !a->undefined != !b->undefined)
		return a == b;
	for (size_t i = 0; i < a->nr_steps; i++) {
		const struct step *x = &a->steps[i], *y = &b->steps[i];

		if (x->kind != y->kind || x->number != y->number ||
		    (x->event && strcasecmp(x->event, y->event) != 0))
			return false;
	}
	return true;
}

enum binding { BINDS_SUM, BINDS_PRODUCT, BINDS_FACTOR };

/* The text of the expression that ends before step *@end, which moves to its first step. */
static char *expression_text(const struct formula *formula, size_t *end, enum binding needed)
{
	const struct step *step = &formula->steps[--*end];
	bool call = step->kind == STEP_MAX || step->kind == STEP_MIN;
	enum binding own = step->kind == STEP_MULTIPLY || step->kind == STEP_DIVIDE ?
				   BINDS_PRODUCT :
				   BINDS_SUM;
	g_autofree char *left = NULL;
	g_autofree char *right = NULL;

	if (step->kind == STEP_NUMBER)
		return g_strdup_printf("%.15g", step->number);
	if (step->kind == STEP_EVENT)
		return g_strdup_printf("{%s}", step->event);
	if (step->kind == STEP_SECONDS)
		return g_strdup(step_names[STEP_SECONDS]);

	right = expression_text(formula, end, call ? own : own + 1);
	left = expression_text(formula, end, own);
	if (call)
		return g_strdup_printf("%s(%s, %s)", step_names[step->kind], left, right);
	return g_strdup_printf(own < needed ? "(%s %s %s)" : "%s %s %s", left,
			       step_names[step->kind], right);
}

char *formula_text(const struct formula *formula)
{
	size_t end = formula->nr_steps;

	return expression_text(formula, &end, BINDS_SUM);
}

static double apply(enum step_kind kind, double a, double b)
{
	if (isnan(a) || isnan(b))
		return NAN;
	switch (kind) {
	case STEP_ADD:
		return a + b;
	case STEP_SUBTRACT:
		return a - b;
	case STEP_MULTIPLY:
		return a * b;
	case STEP_DIVIDE:
		return ratio_of(a, b);
	case STEP_MAX:
		return fmax(a, b);
	default:
		return fmin(a, b);
	}
}

double formula_evaluate(const struct table *table, size_t row, const void *arg)
{
	const struct formula *formula = arg;
	double stack[FORMULA_STEPS];
	size_t top = 0;

	for (size_t i = 0; i < formula->nr_steps; i++) {
		const struct step *step = &formula->steps[i];

		if (step->kind == STEP_NUMBER) {
			stack[top++] = step->number;
		} else if (step->kind == STEP_EVENT) {
			stack[top++] = table_get_ratio(table, row,
						       table_find_column(table, step->event));
		} else if (step->kind == STEP_SECONDS) {
			stack[top++] = table_get_ratio(table, row, COL_TIME_NS) / 1e9;
		} else if (top >= 2) {
			top--;
			stack[top - 1] = apply(step->kind, stack[top - 1], stack[top]);
		}
	}
	return top ? stack[0] : NAN;
}
