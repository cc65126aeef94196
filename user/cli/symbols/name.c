// SPDX-License-Identifier: GPL-2.0-only
#include <dlfcn.h>
#include <fnmatch.h>
#include <string.h>

#include "symbols/name.h"

#define OPERATOR "operator"
/* Rust ends a name with "::h" and 16 hexadecimal digits. */
#define RUST_HASH	 "::h"
#define RUST_HASH_DIGITS 16

static bool is_mangled(const char *symbol)
{
	return g_str_has_prefix(symbol, "_Z");
}

/* A machine that runs C++ has its library, so we need not depend on it. */
char *name_readable(const char *symbol)
{
	static char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
	static bool sought;
	char *result;

	if (!is_mangled(symbol))
		return g_strdup(symbol);
	if (!sought) {
		void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

		demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
		sought = true;
	}
	result = demangle ? demangle(symbol, NULL, NULL, &(int){ 0 }) : NULL;
	return result ? result : g_strdup(symbol);
}

static bool is_in_word(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_';
}

/* What follows the word is no bracket, whatever it looks like. */
static bool is_operator(const char *text, size_t at)
{
	return g_str_has_prefix(text + at, OPERATOR) && !is_in_word(text[at + strlen(OPERATOR)]) &&
	       (!at || !is_in_word(text[at - 1]));
}

/* Where the parameters begin, or the end if there are none. */
static size_t find_parameters(const char *text)
{
	const char *last = strrchr(text, ')');
	int depth = 0;

	if (!last || strpbrk(last, ":>"))
		return strlen(text);
	for (size_t at = last - text + 1; at--;) {
		depth += (text[at] == ')') - (text[at] == '(');
		if (!depth)
			return at >= strlen(OPERATOR) && is_operator(text, at - strlen(OPERATOR)) ?
				       strlen(text) :
				       at;
	}
	return strlen(text);
}

/* Where the last @separator outside all brackets ends, or 0. */
static size_t find_last(const char *name, const char *separator)
{
	size_t found = 0;
	int depth = 0;

	for (size_t at = 0; name[at] && (depth || !is_operator(name, at)); at++) {
		depth += !!strchr("<({", name[at]) - !!strchr(">)}", name[at]);
		if (!depth && g_str_has_prefix(name + at, separator))
			found = at + strlen(separator);
	}
	return found;
}

static char *without_arguments(const char *name)
{
	GString *plain = g_string_new(NULL);
	int depth = 0;

	for (size_t at = 0; name[at]; at++) {
		if (!depth && is_operator(name, at)) {
			const char *sign = name + at + strlen(OPERATOR);
			const char *end = strchrnul(sign + strspn(sign, "<"), '<');

			g_string_append_len(plain, name + at, end - (name + at));
			break;
		}
		depth += name[at] == '<';
		if (!depth)
			g_string_append_c(plain, name[at]);
		depth -= name[at] == '>';
	}
	return g_strchomp(g_string_free(plain, false));
}

/* Takes out what nobody wrote in the source. */
static void drop_tags(char *text)
{
	char *tag, *end, *hash = g_strrstr(text, RUST_HASH);

	if (hash && strlen(hash) == strlen(RUST_HASH) + RUST_HASH_DIGITS &&
	    strspn(hash + strlen(RUST_HASH), "0123456789abcdef") == RUST_HASH_DIGITS)
		*hash = '\0';
	while ((tag = strstr(text, "[abi:")) && (end = strchr(tag, ']')))
		memmove(tag, end + 1, strlen(end));
}

/* The name with its scopes and arguments. Only a template's has a return type before it. */
static char *cut_name(const char *text)
{
	char *name = g_strndup(text, find_parameters(text));
	size_t start = g_str_has_suffix(name, ">") ? find_last(name, " ") : 0;

	return memmove(name, name + start, strlen(name + start) + 1);
}

char *name_qualified(const char *readable)
{
	g_autofree char *text = g_strdup(readable), *name = NULL;

	drop_tags(text);
	name = cut_name(text);
	return without_arguments(name);
}

char *name_bare(const char *readable)
{
	g_autofree char *name = name_qualified(readable);

	return g_strdup(name + find_last(name, "::"));
}

static char *drop_spaces(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		if (*from != ' ')
			*to++ = *from;
	}
	*to = '\0';
	return text;
}

/* A leading "::" asks for the whole name, as in C++. */
static enum name_match match_form(const char *typed, const char *form)
{
	bool is_anchored = g_str_has_prefix(typed, "::"), is_glob = strpbrk(typed, "*?[");
	enum name_match best = NAME_NONE;

	typed += is_anchored ? 2 : 0;
	for (const char *tail = form, *next; tail; tail = next && !is_anchored ? next + 2 : NULL) {
		if (!strcmp(typed, tail))
			return tail == form ? NAME_WHOLE : NAME_TAIL;
		if (is_glob && !best && !fnmatch(typed, tail, 0))
			best = tail == form ? NAME_GLOB : NAME_GLOB_TAIL;
		next = strstr(tail, "::");
	}
	return best;
}

/* Frees @form. */
static void try_form(enum name_match *best, const char *typed, char *form)
{
	enum name_match match = match_form(typed, drop_spaces(form));

	*best = MAX(*best, match);
	g_free(form);
}

/* A glob sees parameters and arguments only if it has some, or it would match their types. */
static enum name_match match_demangled(const char *with_spaces, const char *symbol)
{
	g_autofree char *typed = drop_spaces(g_strdup(with_spaces)), *text = name_readable(symbol);
	char *names[2];
	enum name_match best = NAME_NONE;
	const char *parameters, *qualifiers;

	if (!strcmp(with_spaces, text))
		return NAME_WHOLE;
	drop_tags(text);
	drop_tags(typed);
	parameters = text + find_parameters(text);
	qualifiers = *parameters ? strrchr(parameters, ')') + 1 : parameters;
	names[0] = cut_name(text);
	names[1] = without_arguments(names[0]);
	for (size_t i = strchr(typed, '<') ? 0 : 1; i < ARRAY_SIZE(names); i++) {
		try_form(&best, typed, g_strdup(names[i]));
		if (!strchr(typed, '('))
			continue;
		try_form(&best, typed, g_strconcat(names[i], parameters, NULL));
		try_form(&best, typed,
			 g_strdup_printf("%s%.*s", names[i], (int)(qualifiers - parameters),
					 parameters));
	}
	g_free(names[0]);
	g_free(names[1]);
	return best;
}

enum name_match name_match(const char *typed, const char *symbol)
{
	const char *suffix = strchrnul(symbol, '.');
	g_autofree char *base = NULL, *readable = NULL;
	enum name_match whole, original;

	if (!strcmp(typed, symbol))
		return NAME_WHOLE;
	/* Nor are C++'s thunks and guards the function that they are named after. */
	if (strstr(suffix, ".cold") || strstr(suffix, ".resolver") ||
	    g_str_has_prefix(symbol, "_ZT") || g_str_has_prefix(symbol, "_ZG"))
		return NAME_NONE;
	if (!*suffix)
		return is_mangled(symbol) && !is_mangled(typed) ? match_demangled(typed, symbol) :
								  match_form(typed, symbol);
	readable = name_readable(symbol);
	if (!strcmp(typed, readable))
		return NAME_WHOLE;
	whole = is_mangled(symbol) ? NAME_NONE : match_form(typed, symbol);
	base = g_strndup(symbol, suffix - symbol);
	original = name_match(typed, base);
	return MAX(whole, original);
}
