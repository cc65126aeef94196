/* SPDX-License-Identifier: GPL-2.0-only */
/* Taking a line of text apart. */
#ifndef CLI_IMPORT_SCAN_H
#define CLI_IMPORT_SCAN_H

#include <glib.h>

#include "util/numeral.h"

#define DIGITS	    "0123456789"
#define BLANKS	    " \t"
#define WHITE_SPACE " \t\r\n"

#define is_digit  g_ascii_isdigit
#define is_letter g_ascii_isalpha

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
/* Takes the next word off *@text. NULL at the end. */
char *next_word(char **text);
/* Makes @words @first to @last one again. */
char *join_words(char **words, int first, int last);
/* Takes off a cell, without padding or a spreadsheet's quotes. The last makes *@text NULL. */
char *next_cell(char **text, char separator);
/* Reads a pid or CPU number and moves *@text past it. */
bool scan_id(const char **text, int *id);
/* The one that @text starts with, or ID_NA. */
int leading_id(const char *text);

/*
 * Perl's regular expressions, on bytes. @pattern is a string constant, and is compiled once.
 * They are several times slower than the calls above, which matters on a file's usual lines.
 */
bool matches(const char *text, const char *pattern); /* nothing matches NULL */
/* The whole match and its groups, for g_strfreev(), or NULL. The last must not be optional. */
char **captures(const char *text, const char *pattern);
/* Replaces every match in place. No match may be shorter than @replacement. */
void replace_all(char *text, const char *pattern, const char *replacement);

#endif
