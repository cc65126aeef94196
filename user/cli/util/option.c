// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/util.h"

static __noreturn void refuse_long_option(const char *typed, const struct option *longs)
{
	char name[64];
	struct nearest nearest = { .word = name };

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(typed + 2, "="), typed + 2);
	for (; longs->name; longs++) {
		if (!strcmp(name, longs->name))
			die_usage("--%s takes no value", name);
		nearest_offer(&nearest, longs->name);
	}
	if (nearest.best)
		die_usage("unknown option '%s'; did you mean --%s?", typed, nearest.best);
	die_usage("unknown option '%s'", typed);
}

/* getopt_long() with our messages. Start @shorts with '+' to stop at the first operand. */
int option_next(int argc, char **argv, const char *shorts, const struct option *longs)
{
	bool in_order = *shorts == '+';
	char *quiet = g_strdup_printf("%s:%s", in_order ? "+" : "", shorts + in_order);
	int before = optind;
	int option = getopt_long(argc, argv, quiet, longs, NULL);

	free(quiet);
	if (option == ':')
		die_usage("%s needs a value", argv[optind - 1]);
	if (option != '?')
		return option;
	/* Inside a cluster such as -qa, optind has not moved on yet. */
	if (optind != before && !strncmp(argv[optind - 1], "--", 2))
		refuse_long_option(argv[optind - 1], longs);
	die_usage("unknown option '-%c'", optopt);
}

uint64_t option_count(const char *name, const char *text, uint64_t min, uint64_t max)
{
	uint64_t value;

	if (parse_count(text, &value) && value >= min && value <= max)
		return value;
	if (max >= INT64_MAX)
		die_usage("%s needs a whole number of %" PRIu64 " or more, not '%s'", name, min,
			  text);
	die_usage("%s needs a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name, min,
		  max, text);
}

size_t option_choice(const char *name, const char *text, const char *const *choices, size_t count)
{
	char known[256] = "";

	for (size_t i = 0; i < count; i++) {
		size_t used = strlen(known);
		const char *joint = i + 1 < count ? ", " : " or ";

		if (!strcasecmp(text, choices[i]))
			return i;
		snprintf(known + used, sizeof(known) - used, "%s%s", i ? joint : "", choices[i]);
	}
	die_usage("%s takes %s, not '%s'", name, known, text);
}
