// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "import/scan.h"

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
	const char *end = text;

	while (is_digit(*end))
		end++;
	return end > text && !*end;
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

bool scan_id(const char **text, int *id)
{
	const char *at = *text;
	long value = 0;

	if (!is_digit(*at))
		return false;
	for (; is_digit(*at); at++) {
		value = value * 10 + (*at - '0');
		if (value > INT_MAX)
			return false;
	}
	*text = at;
	*id = (int)value;
	return true;
}
