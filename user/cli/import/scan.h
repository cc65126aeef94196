/* SPDX-License-Identifier: GPL-2.0-only */
/* Taking a line of text apart. */
#ifndef CLI_IMPORT_SCAN_H
#define CLI_IMPORT_SCAN_H

#include "util/numeral.h"

#define DIGITS	    "0123456789"
#define BLANKS	    " \t"
#define WHITE_SPACE " \t\r\n"

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

/* Letter case never matters. */

char *skip_blanks(const char *text);
char *trim(char *text);
/* What follows @prefix in @text, or NULL if @text does not start with it. */
char *after(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
bool all_digits(const char *text);
/* Cuts the next word off *@text. NULL at the end. */
char *next_word(char **text);
/* Reads a pid or CPU number and moves *@text past it. */
bool scan_id(const char **text, int *id);

#endif
