/* SPDX-License-Identifier: GPL-2.0-only */
/* Decimal numbers as tools, locales and spreadsheets write them. */
#ifndef CLI_NUMERAL_H
#define CLI_NUMERAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct numeral {
	uint64_t whole;
	uint32_t billionths;
	bool negative;
};

enum numeral_status {
	NUMERAL_OK,
	NUMERAL_ROUNDED,   /* 6.0E+09: read, but an exponent stands in for its last digits */
	NUMERAL_AMBIGUOUS, /* 1.000: read as a thousand, but it may be one */
	NUMERAL_TOO_LARGE,
	NUMERAL_INVALID,
};

/* What a lone mark before three digits is, as in 1,234, if the file has not shown yet. */
enum numeral_guess { GUESS_THOUSANDS, GUESS_DECIMALS };

/* *@mark is the file's decimal mark, or 0 while unknown. A number that shows it sets it. */
enum numeral_status numeral_parse(const char *text, enum numeral_guess guess, char *mark,
				  struct numeral *numeral);
/* For a number that shows nothing about the others in its file. */
enum numeral_status numeral_alone(const char *text, enum numeral_guess guess,
				  struct numeral *numeral);
double numeral_value(const struct numeral *numeral);
/* The value times 10 to the power of @places, at most 9. False if that is too large. */
bool numeral_shift(const struct numeral *numeral, unsigned int places, uint64_t *value);
/* Whether @text is made like a number, sound or not. */
bool numeral_like(const char *text);
/* For percentages and times, which have a decimal mark of either kind and no groups. */
bool numeral_decimal(const char *text, double *value);

#endif
