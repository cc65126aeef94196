// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/numeral.h"
#include "util/util.h"

#define DIGITS	  "0123456789"
#define CPU_LIMIT 65536

bool parse_u64(const char *text, uint64_t *value)
{
	*value = 0;
	return g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, value, NULL);
}

bool parse_count(const char *text, uint64_t *value)
{
	struct numeral numeral;

	/* Without an exponent, 1.000 could be one or a thousand. */
	if (!strpbrk(text, "eE"))
		return parse_u64(text, value);
	if (!g_ascii_isdigit(*text) || text[strspn(text, DIGITS "+.eE")] ||
	    numeral_alone(text, GUESS_DECIMALS, &numeral) > NUMERAL_ROUNDED)
		return false;
	*value = numeral.whole;
	/* The double has the fractions that are below a billionth. */
	return !numeral.billionths && strtod(text, NULL) == (double)numeral.whole;
}

bool parse_double(const char *text, double *value)
{
	char *end;

	if (text[strspn(text, DIGITS "+-.eE")])
		return false;
	*value = strtod(text, &end);
	return end != text && !*end && isfinite(*value);
}

/* "2" or "2-4" */
static bool mark_cpus(char *range, bool *listed)
{
	const char *start = strsep(&range, "-");
	uint64_t first, last;

	if (!parse_u64(start, &first) || !parse_u64(range ? range : start, &last) || first > last ||
	    last >= CPU_LIMIT)
		return false;
	memset(listed + first, true, last - first + 1);
	return true;
}

bool parse_cpu_list(const char *text, unsigned int **cpus, size_t *count)
{
	g_autofree bool *listed = g_new0(bool, CPU_LIMIT);
	g_auto(GStrv) ranges = g_strsplit(text, ",", 0);
	GArray *sorted = g_array_new(false, false, sizeof(**cpus));
	bool valid = *ranges;

	for (size_t i = 0; valid && ranges[i]; i++)
		valid = mark_cpus(ranges[i], listed);
	for (unsigned int cpu = 0; valid && cpu < CPU_LIMIT; cpu++) {
		if (listed[cpu])
			g_array_append_val(sorted, cpu);
	}
	*count = sorted->len;
	*cpus = (unsigned int *)g_array_free(sorted, false);
	return valid;
}
