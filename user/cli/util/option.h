/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Flags and --help, through argp. A command lists its own parser, which has its usage and
 * examples, and then the shared ones that it takes, each with what it fills in:
 *
 *	const struct option_group groups[] = { { &argp, &request }, { &output_argp, &output }, {} };
 *	char **operands = option_parse(argc, argv, 0, groups);
 *
 * Everything here ends with die_usage() on bad input.
 */
#ifndef CLI_UTIL_OPTION_H
#define CLI_UTIL_OPTION_H

#include <argp.h>
#include <stdint.h>

/* The keys of flags without a letter start here. They are private to each parser. */
#define OPTION_LONG_ONLY 256

/* A released abbreviation, which a later flag would make ambiguous. */
#define OPTION_ABBREVIATION(name, key, arg)   \
	{                                     \
		name, key, arg, OPTION_HIDDEN \
	}

/* The sections of --help that follow a command's own flags, for argp_option.group. */
enum { HELP_COUNTING = 1, HELP_INPUT, HELP_OUTPUT };

struct option_group {
	const struct argp *argp;
	void *input;
	/* May be NULL. Advice on a flag that no group has, to be freed; or NULL. A letter has no @name. */
	char *(*advise)(const char *name, int letter);
};

/* Returns the operands, which end with NULL. With ARGP_IN_ORDER, the first one ends the flags. */
char **option_parse(int argc, char **argv, unsigned int flags, const struct option_group *groups);

/* A parser for one flag, OPTION_LONG_ONLY. It sets a const char *, or a bool if it has no value. */
error_t option_store(int key, char *value, struct argp_state *state);

/* @name is as typed: "--trials". */
uint64_t option_count(const char *name, const char *text, uint64_t min, uint64_t max);
/* Choices that are NULL are not offered. */
size_t option_choice(const char *name, const char *text, const char *const *choices, size_t count);
/* "a, b or c", to be freed. */
char *option_choices_text(const char *const *choices, size_t count);

#endif
