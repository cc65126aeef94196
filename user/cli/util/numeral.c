// SPDX-License-Identifier: GPL-2.0-only
/* Numbers are read digit by digit: a double would lose the end of a large count. */
#include <string.h>

#include "util/numeral.h"
#include "util/util.h"

#define MAX_DIGITS 64
#define MAX_MARKS  12
#define BILLION	   1000000000

/* A number taken apart. Every kind of space and apostrophe between digits becomes ' '. */
struct parts {
	char digits[MAX_DIGITS];
	int nr_digits;
	char marks[MAX_MARKS];
	int positions[MAX_MARKS]; /* the digits before each mark */
	int nr_marks;
	int exponent;
	bool has_exponent;
};

static size_t space_length(const char *text)
{
	static const char *const spaces[] = {
		" ", "'", "\xa0", "\u00a0", "\u202f", "\u2009", "\u2019",
	};

	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++) {
		if (*text == *spaces[i] && !strncmp(text, spaces[i], strlen(spaces[i])))
			return strlen(spaces[i]);
	}
	return 0;
}

static bool take_apart(const char *text, struct parts *parts)
{
	parts->nr_digits = 0;
	parts->nr_marks = 0;
	parts->exponent = 0;
	while (*text && (*text | 0x20) != 'e') {
		bool is_mark = *text == '.' || *text == ',';
		size_t length;

		if (*text >= '0' && *text <= '9' && parts->nr_digits < MAX_DIGITS) {
			parts->digits[parts->nr_digits++] = *text++;
			continue;
		}
		length = is_mark ? 1 : space_length(text);
		if (!length || !g_ascii_isdigit(text[length]) || parts->nr_marks == MAX_MARKS)
			return false;
		parts->marks[parts->nr_marks] = (char)(is_mark ? *text : ' ');
		parts->positions[parts->nr_marks++] = parts->nr_digits;
		text += length;
	}
	parts->has_exponent = *text;
	if (*text) {
		gint64 exponent;

		if (!g_ascii_string_to_signed(text + 1, 10, -999, 999, &exponent, NULL))
			return false;
		parts->exponent = (int)exponent;
	}
	return parts->nr_digits;
}

/* Whether the first @count marks group the first @end digits: in threes, or as in India. */
static bool are_groups(const struct parts *parts, int count, int end)
{
	if (parts->positions[0] < 1 || parts->positions[0] > 3 || parts->digits[0] == '0' ||
	    end - parts->positions[count - 1] != 3)
		return false;
	for (int i = 1; i < count; i++) {
		int size = parts->positions[i] - parts->positions[i - 1];

		if (parts->marks[i] != parts->marks[0] || size < 2 || size > 3)
			return false;
	}
	return true;
}

/* Finds how many digits stand before the decimal mark. */
static enum numeral_status find_point(const struct parts *parts, enum numeral_guess guess,
				      char *mark, int *point)
{
	int count = parts->nr_marks;
	char last;

	*point = parts->nr_digits;
	if (!count)
		return NUMERAL_OK;
	last = parts->marks[count - 1];
	if (!parts->has_exponent && are_groups(parts, count, parts->nr_digits)) {
		if (last == ' ')
			return NUMERAL_OK;
		if (count > 1) {
			*mark = last == '.' ? ',' : '.';
			return NUMERAL_OK;
		}
		if (*mark ? *mark == last : guess == GUESS_DECIMALS)
			*point = parts->positions[0];
		else if (!*mark && !memcmp(parts->digits + *point - 3, "000", 3))
			return NUMERAL_AMBIGUOUS;
		return NUMERAL_OK;
	}
	*point = parts->positions[count - 1];
	if (last == ' ' ||
	    (count > 1 && (last == parts->marks[0] || !are_groups(parts, count - 1, *point))))
		return NUMERAL_INVALID;
	*mark = last;
	return NUMERAL_OK;
}

static int digit_at(const struct parts *parts, int index)
{
	return index >= 0 && index < parts->nr_digits ? parts->digits[index] - '0' : 0;
}

enum numeral_status numeral_parse(const char *text, enum numeral_guess guess, char *mark,
				  struct numeral *numeral)
{
	enum numeral_status status;
	struct parts parts;
	int point;

	*numeral = (struct numeral){ .negative = *text == '-' };
	if (!take_apart(text + numeral->negative, &parts))
		return NUMERAL_INVALID;
	status = find_point(&parts, guess, mark, &point);
	if (status == NUMERAL_INVALID)
		return status;
	point += parts.exponent;
	for (int i = 0; i < point; i++) {
		if (__builtin_mul_overflow(numeral->whole, 10, &numeral->whole) ||
		    __builtin_add_overflow(numeral->whole, digit_at(&parts, i), &numeral->whole))
			return NUMERAL_TOO_LARGE;
	}
	if (point < parts.nr_digits) {
		for (int i = point; i < point + 9; i++)
			numeral->billionths = numeral->billionths * 10 + digit_at(&parts, i);
	}
	return point > parts.nr_digits && numeral->whole ? NUMERAL_ROUNDED : status;
}

enum numeral_status numeral_alone(const char *text, enum numeral_guess guess,
				  struct numeral *numeral)
{
	return numeral_parse(text, guess, &(char){ 0 }, numeral);
}

double numeral_value(const struct numeral *numeral)
{
	double value = (double)numeral->whole + (double)numeral->billionths / BILLION;

	return numeral->negative ? -value : value;
}

bool numeral_shift(const struct numeral *numeral, unsigned int places, uint64_t *value)
{
	uint64_t factor = 1;

	while (places--)
		factor *= 10;
	return !__builtin_mul_overflow(numeral->whole, factor, value) &&
	       !__builtin_add_overflow(*value, numeral->billionths * factor / BILLION, value) &&
	       *value != UINT64_MAX;
}

bool numeral_like(const char *text)
{
	struct parts parts;

	return g_ascii_isdigit(text[*text == '-']) && take_apart(text + (*text == '-'), &parts);
}

bool numeral_decimal(const char *text, double *value)
{
	struct numeral numeral;

	if (numeral_alone(text, GUESS_DECIMALS, &numeral) > NUMERAL_ROUNDED)
		return false;
	*value = numeral_value(&numeral);
	return !numeral.negative;
}
