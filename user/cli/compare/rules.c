// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "compare/rules.h"
#include "import/scan.h"
#include "table/table.h"

/* 0.3 has no exact binary form, yet an error of 0.3% is within it. */
#define ROUNDING 1e-12L

void rules_add_tolerance(struct rules *rules, const char *text)
{
	const char *equals = strrchr(text, '=');
	g_autofree char *number = g_strdup(equals ? equals + 1 : text);
	struct tolerance tolerance = {};

	if (g_str_has_suffix(number, "%"))
		number[strlen(number) - 1] = '\0';
	if (!parse_double(number, &tolerance.percent) || tolerance.percent < 0 || equals == text)
		die_usage("--tolerance needs a percentage, such as 2.5 or INSTR=0.1, not '%s'",
			  text);
	if (equals)
		tolerance.metric = g_strndup(text, equals - text);
	rules->tolerances = g_slist_append(rules->tolerances,
					   g_memdup2(&tolerance, sizeof(tolerance)));
}

bool rules_word_means(const char *word, const char *metric)
{
	const char *rest = *word ? after(metric, word) : NULL;

	return rest &&
	       (*rest == ':' ? mode_of(mode_modifier, rest + 1) : mode_of(mode_suffix, rest)) &
		       MODE_USER;
}

bool rules_include(const struct rules *rules, const char *metric)
{
	for (char **word = rules->only; word && *word; word++) {
		if (rules_word_means(*word, metric))
			return true;
	}
	return !rules->only;
}

double rules_tolerance(const struct rules *rules, const char *metric)
{
	double percent = NAN;
	int best = 0;

	/* The closest name wins, and of equals the last. */
	for (const GSList *each = rules->tolerances; each; each = each->next) {
		const struct tolerance *tolerance = each->data;
		const char *word = tolerance->metric;
		int fit = word ? 1 + !strcasecmp(word, metric) : 0;

		if (fit >= best && (!word || rules_word_means(word, metric))) {
			best = fit;
			percent = tolerance->percent;
		}
	}
	return percent;
}

void rules_free(struct rules *rules)
{
	for (const GSList *each = rules->tolerances; each; each = each->next)
		g_free(((struct tolerance *)each->data)->metric);
	g_slist_free_full(rules->tolerances, g_free);
	g_strfreev(rules->only);
}

long double relative_error(long double exact, long double other)
{
	return exact == other ? 0 : 100 * (other - exact) / fabsl(exact);
}

bool is_outside(long double exact, long double other, double tolerance)
{
	return fabsl(relative_error(exact, other)) > tolerance * (1 + ROUNDING);
}
