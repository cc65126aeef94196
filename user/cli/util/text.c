// SPDX-License-Identifier: GPL-2.0-only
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
	*code = (unsigned char)*text;
	if (*code < 0x80)
		return 1;
	*code = g_utf8_get_char_validated(text, -1);
	return g_unichar_validate(*code) ? g_utf8_next_char(text) - text : 0;
}

/* C0 and C1, line and paragraph separators, and what reorders the text that follows. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static bool is_escape(const char *text)
{
	return text[0] == '\\' && text[1] == 'x' && g_ascii_isxdigit(text[2]) &&
	       g_ascii_isxdigit(text[3]);
}

static bool terminal_is_utf8(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

static char *escape(const char *text, bool for_terminal)
{
	char *escaped = g_malloc(strlen(text) * ESCAPE_LENGTH + 1), *end = escaped;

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
	g_autofree char *escaped = text_escape(text);

	return is_formula(escaped) ? g_strconcat("'", escaped, NULL) : g_steal_pointer(&escaped);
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
	GString *line = g_string_new(NULL);

	for (size_t i = 0; argv[i]; i++) {
		bool is_safe = *argv[i] && !argv[i][strspn(argv[i], SHELL_SAFE)];
		g_autofree char *word = is_safe ? g_strdup(argv[i]) : g_shell_quote(argv[i]);

		g_string_append_printf(line, "%s%s", i ? " " : "", word);
	}
	return g_string_free(line, false);
}

void list_append(char **list, const char *separator, const char *fmt, ...)
{
	g_autofree char *earlier = *list;
	GString *longer = g_string_new(earlier);
	va_list args;

	if (earlier)
		g_string_append(longer, separator);
	va_start(args, fmt);
	g_string_append_vprintf(longer, fmt, args);
	va_end(args);
	*list = g_string_free(longer, false);
}
