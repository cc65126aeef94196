// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "events/words.h"

#define BLANKS " \t\r\n"

static void clear_word(void *data)
{
	struct event_word *word = data;

	g_free(word->text);
	g_free(word->base);
	g_free(word->modifier);
	g_free(word->group_suffix);
}

/* A comma between slashes separates terms, not events. */
static size_t word_length(const char *text)
{
	bool in_terms = false;
	size_t length;

	for (length = 0; text[length] && (in_terms || !strchr(",{}", text[length])); length++)
		in_terms ^= text[length] == '/';
	return length;
}

static void split_modifier(struct event_word *word)
{
	const char *text = word->text, *end = text + strlen(text), *letters = end;

	while (letters > text && strchr(PERF_MODIFIERS, letters[-1]))
		letters--;
	if (letters > text && letters < end && letters[-1] == ':')
		end = letters - 1;
	else if (letters > text && letters[-1] == '/' && letters - 1 != strchr(text, '/'))
		end = letters;
	else
		letters = end;
	word->base = g_strndup(text, end - text);
	word->modifier = g_strdup(letters);
}

/* Gives the words of the last group what follows its brace, and returns where that ends. */
static const char *close_group(GArray *words, unsigned int group, const char *suffix)
{
	size_t length = strcspn(suffix, ",");

	for_each_word(word, words) {
		if (word->group != group)
			continue;
		g_free(word->group_suffix);
		word->group_suffix = g_strchomp(g_strndup(suffix, length));
	}
	return suffix + length;
}

GArray *words_split(const char *list)
{
	g_autoptr(GArray) words = g_array_new(false, false, sizeof(struct event_word));
	unsigned int nr_groups = 0, group = 0;

	g_array_set_clear_func(words, clear_word);
	do {
		struct event_word word;
		size_t length;

		list += strspn(list, BLANKS);
		if (*list == '{' && !group) {
			group = ++nr_groups;
			list++;
		}
		length = word_length(list);
		word.text = g_strndup(list, length);
		g_strstrip(word.text);
		word.group = group;
		word.group_suffix = g_strdup("");
		split_modifier(&word);
		g_array_append_val(words, word);
		list += length;
		if (*list == '}' && group) {
			list = close_group(words, group, list + 1);
			group = 0;
		}
		if (!*word.text || (*list && *list != ','))
			return NULL;
	} while (*list++);
	return group ? NULL : g_steal_pointer(&words);
}

char *words_join(const GArray *words)
{
	const struct event_word *last = NULL;
	char *list = NULL;

	for_each_word(word, words) {
		bool continues = last && last->group == word->group;

		if (!word->text)
			continue;
		if (last && last->group && !continues)
			list_append(&list, "", "}%s", last->group_suffix);
		list_append(&list, ",", "%s%s", word->group && !continues ? "{" : "", word->text);
		last = word;
	}
	if (last && last->group)
		list_append(&list, "", "}%s", last->group_suffix);
	return list;
}
