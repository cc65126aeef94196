// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "import/scan.h"
#include "table/row.h"

char *skip_blanks(const char *text)
{
	while (is_blank(*text))
		text++;
	return (char *)text;
}

char *trim(char *text)
{
	char *end;

	text = skip_blanks(text);
	for (end = text + strlen(text); end > text && is_blank(end[-1]);)
		*--end = '\0';
	return text;
}

char *after(const char *text, const char *prefix)
{
	size_t length;

	if ((*text | 0x20) != (*prefix | 0x20))
		return NULL;
	length = strlen(prefix);
	return strncasecmp(text, prefix, length) ? NULL : (char *)text + length;
}

bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && !strcasecmp(text + length - tail, suffix);
}

bool all_digits(const char *text)
{
	return is_digit(*text) && !text[strspn(text, DIGITS)];
}

char *next_word(char **text)
{
	char *word = skip_blanks(*text), *end = word;

	if (!*word)
		return NULL;
	while (*end && !is_blank(*end))
		end++;
	*text = end + (*end != '\0');
	*end = '\0';
	return word;
}

char *join_words(char **words, int first, int last)
{
	for (int i = first; i < last; i++)
		words[i][strlen(words[i])] = ' ';
	return words[first];
}

char *next_cell(char **text, char separator)
{
	char *cell = *text + strspn(*text, " ");
	char *quote = *cell == '"' ? strchr(cell + 1, '"') : NULL;
	char *end = quote ? quote + 1 + strspn(quote + 1, separator == ' ' ? "" : " ") : cell;

	/* Quotes count only around a whole cell. */
	if (quote && (!*end || *end == separator)) {
		*quote = '\0';
		cell++;
	} else {
		end = strchrnul(cell, separator);
	}
	*text = *end ? end + 1 : NULL;
	*end = '\0';
	return trim(cell);
}

bool scan_id(const char **text, int *id)
{
	char *end;
	uint64_t value = is_digit(**text) ? g_ascii_strtoull(*text, &end, 10) : UINT64_MAX;

	if (value > INT_MAX)
		return false;
	*text = end;
	*id = (int)value;
	return true;
}

int leading_id(const char *text)
{
	int id = ID_NA;

	scan_id(&text, &id);
	return id;
}

static GRegex *compiled(const char *pattern)
{
	static GHashTable *known;

	if (!known)
		known = g_hash_table_new(NULL, NULL);
	if (!g_hash_table_contains(known, pattern))
		g_hash_table_insert(known, (char *)pattern,
				    g_regex_new(pattern,
						G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOTALL |
							G_REGEX_DOLLAR_ENDONLY,
						0, NULL));
	return g_hash_table_lookup(known, pattern);
}

bool matches(const char *text, const char *pattern)
{
	return pattern && g_regex_match(compiled(pattern), text, 0, NULL);
}

char **captures(const char *text, const char *pattern)
{
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(compiled(pattern), text, 0, &match) ? g_match_info_fetch_all(match) :
								   NULL;
}

void replace_all(char *text, const char *pattern, const char *replacement)
{
	g_autofree char *result = g_regex_replace_literal(compiled(pattern), text, -1, 0,
							  replacement, 0, NULL);

	if (result)
		strcpy(text, result);
}
