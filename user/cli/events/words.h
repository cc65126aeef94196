/* SPDX-License-Identifier: GPL-2.0-only */
/* A list of events as it was typed, taken apart and put together again. No name is resolved. */
#ifndef CLI_EVENTS_WORDS_H
#define CLI_EVENTS_WORDS_H

#include "util/util.h"

/* The letters that perf takes after an event. */
#define PERF_MODIFIERS "ukhIGHpPSDWebR"

struct event_word {
	char *text;	       /* "cpu/event=0x3c/uk"; with NULL, the word is not joined */
	char *base, *modifier; /* "cpu/event=0x3c/" and "uk" */
	unsigned int group;    /* its pair of braces, from 1; or 0 */
	char *group_suffix;    /* what follows them, as ":u"; or "" */
};

#define for_each_word(word, words)                                         \
	for (struct event_word *word = (struct event_word *)(words)->data; \
	     word && word < (struct event_word *)(words)->data + (words)->len; word++)

/* An array of struct event_word, or NULL if a name is empty or the braces are bad. */
GArray *words_split(const char *list);
/* To be freed. NULL if no word has a text. */
char *words_join(const GArray *words);

#endif
