// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <langinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "util/util.h"

#define ESCAPE_LENGTH 4
#define SHELL_SAFE    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=@%:,./"

/* The length of the UTF-8 sequence at @text, or 0 if it is invalid. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *byte = (const unsigned char *)text;
	size_t length = *byte >= 0xf0 ? 4 : *byte >= 0xe0 ? 3 : 2;

	*code = *byte;
	if (*byte < 0x80)
		return 1;
	if (*byte < 0xc0 || *byte > 0xf4)
		return 0;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((byte[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (byte[i] & 0x3f);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000))
		return 0;
	return length;
}

/* C0 and C1, line and paragraph separators, and what reorders the text that follows. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static bool is_escape(const char *text)
{
	return text[0] == '\\' && text[1] == 'x' && isxdigit((unsigned char)text[2]) &&
	       isxdigit((unsigned char)text[3]);
}

static bool terminal_is_utf8(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

static char *escape(const char *text, bool for_terminal)
{
	char *escaped = xmalloc(strlen(text) * ESCAPE_LENGTH + 1), *end = escaped;

	while (*text) {
		uint32_t code;
		size_t length = decode(text, &code);
		bool plain = length && !is_control(code) && !is_escape(text);

		if (plain && for_terminal && length > 1)
			plain = terminal_is_utf8() && wcwidth((wchar_t)code) >= 0;
		if (plain) {
			end = mempcpy(end, text, length);
			text += length;
		} else {
			end += snprintf(end, ESCAPE_LENGTH + 1, "\\x%02x", (unsigned char)*text++);
		}
	}
	*end = '\0';
	return escaped;
}

char *text_escape(const char *text)
{
	return escape(text, false);
}

void text_unescape(char *text)
{
	char *end = text;

	while (*text) {
		long byte = is_escape(text) ? strtol((char[]){ text[2], text[3], 0 }, NULL, 16) : 0;

		*end++ = (char)(byte ? byte : *text);
		text += byte ? ESCAPE_LENGTH : 1;
	}
	*end = '\0';
}

/* Apostrophes are looked through, so that text which starts with one comes back whole. */
static bool is_formula(const char *text)
{
	return strspn(text + strspn(text, "'"), "=+-@");
}

char *text_to_cell(const char *text)
{
	char *escaped = text_escape(text), *guarded;

	if (!is_formula(escaped))
		return escaped;
	guarded = g_strdup_printf("'%s", escaped);
	free(escaped);
	return guarded;
}

void text_from_cell(char *text)
{
	if (*text == '\'' && is_formula(text))
		memmove(text, text + 1, strlen(text));
	text_unescape(text);
}

/* The cells that the first character takes; advances *@text past it. */
static size_t take_character(const char **text)
{
	uint32_t code;
	size_t length = decode(*text, &code);
	int cells = length > 1 ? wcwidth((wchar_t)code) : 1;

	*text += length ? length : 1;
	return cells < 0 ? 1 : cells;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += take_character(&text);
	return width;
}

char *text_display(const char *text, size_t width)
{
	char *whole = escape(text, true), *cut;
	const char *end = whole;

	if (!width || text_width(whole) <= width)
		return whole;
	for (size_t used = 0;;) {
		const char *next = end;

		used += take_character(&next);
		if (used >= width)
			break;
		end = next;
	}
	cut = g_strdup_printf("%.*s%s", (int)(end - whole), whole,
			      terminal_is_utf8() ? "\u2026" : "~");
	free(whole);
	return cut;
}

char *text_command(char *const *argv)
{
	size_t size;
	char *line;
	FILE *stream = xcheck(open_memstream(&line, &size));

	for (size_t i = 0; argv[i]; i++) {
		const char *word = argv[i];

		if (i)
			fputc(' ', stream);
		if (*word && !word[strspn(word, SHELL_SAFE)]) {
			fputs(word, stream);
			continue;
		}
		fputc('\'', stream);
		for (; *word; word++)
			fputs(*word == '\'' ? "'\\''" : (char[]){ *word, '\0' }, stream);
		fputc('\'', stream);
	}
	return xcheck(fclose(stream) ? NULL : line);
}
