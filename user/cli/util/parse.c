// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

#define DIGITS	       "0123456789"
#define CPU_LIMIT      65536
#define EXPONENT_LIMIT 40

/* Appends the digits at *@text to *@value. Fails if there are none, or too many. */
static bool take_digits(const char **text, uint64_t *value)
{
	const char *start = *text;

	for (; **text >= '0' && **text <= '9'; (*text)++) {
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, **text - '0', value))
			return false;
	}
	return *text != start;
}

bool parse_u64(const char *text, uint64_t *value)
{
	*value = 0;
	return take_digits(&text, value) && !*text;
}

bool parse_count(const char *text, uint64_t *value)
{
	uint64_t exponent = 0;
	size_t decimals = 0;

	*value = 0;
	if (!take_digits(&text, value))
		return false;
	if (!*text)
		return true;
	if (*text == '.') {
		decimals = strspn(++text, DIGITS);
		if (!take_digits(&text, value))
			return false;
	}
	/* Without an exponent, 1.000 could be one or a thousand. */
	if (*text != 'e' && *text != 'E')
		return false;
	text += text[1] == '+' ? 2 : 1;
	if (!parse_u64(text, &exponent) || exponent > EXPONENT_LIMIT)
		return false;
	for (; exponent > decimals; exponent--) {
		if (__builtin_mul_overflow(*value, 10, value))
			return false;
	}
	for (; decimals > exponent; decimals--) {
		if (*value % 10)
			return false;
		*value /= 10;
	}
	return true;
}

bool parse_double(const char *text, double *value)
{
	char *end;

	if (text[strspn(text, DIGITS "+-.eE")])
		return false;
	*value = strtod(text, &end);
	return end != text && !*end && isfinite(*value);
}

static bool mark_cpus(const char *text, bool *listed)
{
	do {
		uint64_t first = 0, last = 0;

		if (!take_digits(&text, &first))
			return false;
		if (*text == '-') {
			text++;
			if (!take_digits(&text, &last))
				return false;
		} else {
			last = first;
		}
		if (first > last || last >= CPU_LIMIT)
			return false;
		while (first <= last)
			listed[first++] = true;
	} while (*text++ == ',');
	return !text[-1];
}

bool parse_cpu_list(const char *text, unsigned int **cpus, size_t *count)
{
	bool *listed = xcalloc(CPU_LIMIT, sizeof(*listed));
	bool valid = mark_cpus(text, listed);
	size_t capacity = 0;

	*cpus = NULL;
	*count = 0;
	for (unsigned int cpu = 0; valid && cpu < CPU_LIMIT; cpu++) {
		if (!listed[cpu])
			continue;
		*cpus = xgrow(*cpus, &capacity, *count, sizeof(**cpus));
		(*cpus)[(*count)++] = cpu;
	}
	free(listed);
	return valid;
}

char **split_list(const char *text, char separator, size_t *count)
{
	size_t size = strlen(text) + 1, words = 1;
	char **list, *rest;

	for (const char *c = text; *c; c++)
		words += *c == separator;
	list = xmalloc((words + 1) * sizeof(*list) + size);
	rest = memcpy(list + words + 1, text, size);
	for (size_t i = 0; i <= words; i++)
		list[i] = strsep(&rest, (char[]){ separator, '\0' });
	if (count)
		*count = words;
	return list;
}
