// SPDX-License-Identifier: GPL-2.0-only
/* Which metrics are compared, and how far they may differ. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "compare/compare.h"
#include "import/scan.h"
#include "table/quantity.h"

/* 0.3 has no exact binary form, yet an error of 0.3% is within it. */
#define ROUNDING 1e-12L

void rules_add_tolerance(struct rules *rules, const char *text)
{
	const char *equals = strrchr(text, '=');
	char *number = g_strdup(equals ? equals + 1 : text);
	double percent;
	bool valid;

	if (ends_with(number, "%"))
		number[strlen(number) - 1] = '\0';
	valid = parse_double(number, &percent) && percent >= 0 && equals != text;
	free(number);
	if (!valid)
		die_usage("--tolerance needs a percentage, such as 2.5 or INSTR=0.1, not '%s'",
			  text);
	rules->tolerances = xgrow(rules->tolerances, &rules->capacity, rules->nr_tolerances,
				  sizeof(*rules->tolerances));
	rules->tolerances[rules->nr_tolerances++] =
		(struct tolerance){ equals ? g_strndup(text, equals - text) : NULL, percent };
}

bool rules_word_means(const char *word, const char *metric)
{
	const char *rest = *word ? after(metric, word) : NULL;

	return rest &&
	       (!*rest || !strcmp(rest, "_UK") || !strcmp(rest, ":u") || !strcmp(rest, ":uk"));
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
	for (size_t i = 0; i < rules->nr_tolerances; i++) {
		const char *word = rules->tolerances[i].metric;
		int fit = !word				 ? 0 :
			  rules_word_means(word, metric) ? 1 + !strcasecmp(word, metric) :
							   -1;

		if (fit >= best) {
			best = fit;
			percent = rules->tolerances[i].percent;
		}
	}
	return percent;
}

void rules_free(struct rules *rules)
{
	for (size_t i = 0; i < rules->nr_tolerances; i++)
		free(rules->tolerances[i].metric);
	free(rules->tolerances);
	free(rules->only);
}

long double relative_error(long double exact, long double other)
{
	return exact == other ? 0 : 100 * (other - exact) / fabsl(exact);
}

bool is_outside(long double exact, long double other, double tolerance)
{
	return fabsl(relative_error(exact, other)) > tolerance * (1 + ROUNDING);
}

void listing_difference(struct listing *sheet, long double exact, long double other, bool is_count)
{
	listing_number(sheet, is_count ? STYLE_COUNT : STYLE_RATIO, exact);
	listing_number(sheet, is_count ? STYLE_COUNT : STYLE_RATIO, other);
	listing_number(sheet, is_count ? STYLE_COUNT_CHANGE : STYLE_RATIO_CHANGE, other - exact);
	listing_number(sheet, STYLE_PERCENT_CHANGE, relative_error(exact, other));
}
