// SPDX-License-Identifier: GPL-2.0-only
/* Tells the words of perf stat apart. */
#include "import/perf.h"

bool perf_is_missing(const char *value)
{
	return after(value, "<not counted>") || after(value, "<not supported>");
}

bool perf_is_crash(const char *line)
{
	const char *space = strchr(line, ' ');

	return space && space > line && space[-1] == ':' &&
	       matches(space, "^ (?-i)(Segmentation fault|Aborted|Bus error|Illegal instruction|"
			      "Floating point exception|Killed)$");
}

unsigned int perf_flags_in(const char *line)
{
	const char *mark = g_strrstr(line, FLAGS_MARK);
	g_auto(GStrv) found = mark ? captures(mark + strlen(FLAGS_MARK), "^([a-z+_]+)]") : NULL;
	g_auto(GStrv) words = found ? g_strsplit_set(found[1], "+_", 0) : NULL;
	unsigned int flags = 0;

	for (char **word = words; word && *word; word++)
		flags |= row_flag_named(*word) ?: FLAG_GAP;
	return flags;
}

bool perf_names_metric(const char *line)
{
	return matches(line, "(?-i)insn[ _]per[ _]cycle|CPUs[ _]utilized|of all branches|tma_|"
			     "frontend[ _]bound|\\{\"interval\"|\"metric-value\"");
}

bool perf_is_cpu(const char *text)
{
	return after(text, "CPU") && all_digits(text + strlen("CPU"));
}

bool perf_is_cpu_group(const char *text)
{
	return (*text == 'S' || *text == 'N') &&
	       matches(text + 1, "^(?-i)-?\\d+(-[CDILS]+-?\\d+)*$");
}

bool perf_is_thread(const char *text)
{
	const char *dash = strrchr(text, '-');

	return dash && all_digits(dash + 1);
}

bool perf_parse_time(const char *text, uint64_t *ns)
{
	struct numeral numeral;

	return is_digit(*text) && numeral_alone(text, GUESS_DECIMALS, &numeral) == NUMERAL_OK &&
	       numeral_shift(&numeral, 9, ns);
}
