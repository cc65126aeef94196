// SPDX-License-Identifier: GPL-2.0-only
/* Prints the ten commonest words of standard input. It is the program that sweep.sh measures. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NR_CHAINS   65536
#define MAX_LETTERS 63
#define NR_SHOWN    10

struct word {
	struct word *next;
	unsigned long count;
	char text[];
};

static struct word *chains[NR_CHAINS];

static void count_word(const char *text, size_t length)
{
	unsigned int hash = 0;
	struct word *word, **chain;

	for (size_t i = 0; i < length; i++)
		hash = 31 * hash + (unsigned char)text[i];
	chain = &chains[hash % NR_CHAINS];
	word = *chain;
	while (word && strcmp(word->text, text) != 0)
		word = word->next;
	if (!word) {
		word = calloc(1, sizeof(*word) + length + 1);
		if (!word) {
			perror("wordfreq");
			exit(EXIT_FAILURE);
		}
		memcpy(word->text, text, length);
		word->next = *chain;
		*chain = word;
	}
	word->count++;
}

static void rank_word(const struct word *word, const struct word *best[NR_SHOWN])
{
	for (size_t i = 0; word && i < NR_SHOWN; i++) {
		const struct word *rival = best[i];

		if (!rival || word->count > rival->count) {
			best[i] = word;
			word = rival;
		}
	}
}

int main(void)
{
	const struct word *best[NR_SHOWN] = { NULL };
	char text[MAX_LETTERS + 1];
	size_t length = 0;
	int c;

	do {
		c = getchar();
		if (isalpha(c) && length < MAX_LETTERS) {
			text[length++] = (char)tolower(c);
		} else if (!isalpha(c) && length) {
			text[length] = '\0';
			count_word(text, length);
			length = 0;
		}
	} while (c != EOF);
	for (size_t i = 0; i < NR_CHAINS; i++) {
		for (const struct word *word = chains[i]; word; word = word->next)
			rank_word(word, best);
	}
	for (size_t i = 0; i < NR_SHOWN && best[i]; i++)
		printf("%8lu %s\n", best[i]->count, best[i]->text);
	return ferror(stdin) ? EXIT_FAILURE : EXIT_SUCCESS;
}
