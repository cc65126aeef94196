// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include <taskpmu/events.h>

#include "compare/rules.h"
#include "import/scan.h"
#include "table/software.h"
#include "table/table.h"

/* 0.3 has no exact binary form, yet an error of 0.3% is within it. */
#define ROUNDING 1e-12L

static void add_tolerance(struct rules *rules, const char *flag, const char *text)
{
	const char *equals = strrchr(text, '=');
	g_autofree char *number = g_strdup(equals ? equals + 1 : text);
	struct tolerance tolerance = {};

	if (g_str_has_suffix(number, "%"))
		number[strlen(number) - 1] = '\0';
	if (!parse_double(number, &tolerance.percent) || tolerance.percent < 0 || equals == text)
		die_usage("%s needs a percentage, such as 2.5 or INSTR=0.1, not '%s'", flag, text);
	if (equals)
		tolerance.metric = g_strndup(text, equals - text);
	rules->tolerances = g_slist_append(rules->tolerances,
					   g_memdup2(&tolerance, sizeof(tolerance)));
}

void rules_add_tolerances(struct rules *rules, const char *flag, const char *list)
{
	/* Other commas are a PMU event's own, or a decimal comma, which is refused. */
	g_auto(GStrv) texts = g_regex_split_simple(strchr(list, '/') ? "$^" : ",(?=[[:alpha:]])",
						   list, G_REGEX_RAW, 0);

	add_tolerance(rules, flag, texts[0] ?: list);
	for (size_t i = 1; texts[0] && texts[i]; i++)
		add_tolerance(rules, flag, texts[i]);
}

char *rules_metric_of(const char *word)
{
	enum software software = software_find(word);
	struct taskpmu_event event;
	enum event_mode mode;

	if (software != NR_SOFTWARE)
		return g_strdup(software_events[software].column);
	if (taskpmu_event_set_name(&event, word) ||
	    (schema_key_of(event.column, &mode) == NO_COLUMN && !strpbrk(word, ":/")))
		return g_strdup(word);
	return g_strdup(event.column);
}

bool rules_is_event(const char *metric)
{
	enum event_mode mode;

	return schema_key_of(metric, &mode) != NO_COLUMN ||
	       (strpbrk(metric, ":/") && !g_str_has_suffix(metric, "_INCL"));
}

static bool is_in_some_mode(const char *word, const char *metric)
{
	const char *rest = *word ? after(metric, word) : NULL;

	return rest &&
	       (*rest == ':' ? mode_of(mode_modifier, rest + 1) : mode_of(mode_suffix, rest)) &
		       MODE_USER;
}

/* 2 for the very metric, 1 for the same in both modes, and otherwise 0. */
static int fit_of(const char *word, const char *metric)
{
	g_autofree char *column = rules_metric_of(word);

	if (!strcasecmp(word, metric) || !strcasecmp(column, metric))
		return 2;
	return is_in_some_mode(word, metric) ||
	       (!strchr(word, ':') && is_in_some_mode(column, metric));
}

bool rules_word_means(const char *word, const char *metric)
{
	return fit_of(word, metric);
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
		int fit = word ? fit_of(word, metric) : 0;

		if (fit >= best && (word ? fit : !rules->of_versions || rules_is_event(metric))) {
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
