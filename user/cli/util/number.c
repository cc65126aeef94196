// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

char *number_grouped(char buffer[NUMBER_SIZE], uint64_t value)
{
	char digits[NUMBER_SIZE], *end = buffer;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, value);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	*end = '\0';
	return buffer;
}

/* Three significant digits, in the largest of @units (each 1000 of the last) that fits. */
static char *scale(char buffer[NUMBER_SIZE], double value, const char *const *units)
{
	size_t unit = 0;
	int decimals;

	for (; fabs(value) >= 999.5 && units[unit + 1]; unit++)
		value /= 1000;
	if (!unit || fabs(value) >= 99.95)
		decimals = 0;
	else
		decimals = fabs(value) >= 9.995 ? 1 : 2;
	snprintf(buffer, NUMBER_SIZE, "%.*f%s", decimals, value, units[unit]);
	return buffer;
}

char *number_short(char buffer[NUMBER_SIZE], double value)
{
	static const char *const units[] = { "", "k", "M", "G", "T", "P", "E", NULL };

	return scale(buffer, value, units);
}

char *number_duration(char buffer[NUMBER_SIZE], uint64_t ns)
{
	static const char *const units[] = { " ns", " us", " ms", " s", NULL };

	return scale(buffer, (double)ns, units);
}

/*
 * As "%.4f" does, in a tenth of the time. Near a tie, where the product's own rounding
 * could matter, and outside the usual range, it returns 0.
 */
static int print_usual_ratio(char buffer[NUMBER_SIZE], double value)
{
	char digits[NUMBER_SIZE], *end = digits + sizeof(digits), *start;
	double scaled = value * 10000;
	uint64_t rounded;

	if (!(value >= 0 && value < 1e8))
		return 0;
	rounded = (uint64_t)(scaled + 0.5);
	if (fabs(scaled - (double)rounded) > 0.499)
		return 0;
	*--end = '\0';
	/* The leading 1 keeps the zeroes, and makes way for the point. */
	start = number_digits(end, 10000 + rounded % 10000);
	*start = '.';
	start = number_digits(start, rounded / 10000);
	memcpy(buffer, start, end - start + 1);
	return (int)(end - start);
}

char *number_ratio(char buffer[NUMBER_SIZE], double value)
{
	int length = print_usual_ratio(buffer, value) ?:
							snprintf(buffer, NUMBER_SIZE, "%.4f", value);

	if (!isfinite(value) || length >= NUMBER_SIZE) {
		snprintf(buffer, NUMBER_SIZE, "NA");
		return buffer;
	}
	while (buffer[length - 1] == '0' && buffer[length - 2] != '.')
		buffer[--length] = '\0';
	if (value < 0 && !strcmp(buffer, "-0.0"))
		snprintf(buffer, NUMBER_SIZE, "0.0");
	return buffer;
}

char *number_percent(double fraction)
{
	double percent = 100 * fraction;

	if (percent > 0 && percent < 0.005)
		return g_strdup("<0.01%");
	return g_strdup_printf("%.*f%%", percent != 0 && fabs(percent) < 1 ? 2 : 1, percent);
}

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

double median_of(double *values, size_t count)
{
	if (!count)
		return NAN;
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[(count - 1) / 2];
}
