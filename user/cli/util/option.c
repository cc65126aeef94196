// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/util.h"

/* Adds the flags of @argp and of its children to @flags. */
static void collect(const struct argp *argp, GPtrArray *flags)
{
	for (const struct argp_option *flag = argp->options; flag && (flag->name || flag->doc);
	     flag++) {
		if (flag->name)
			g_ptr_array_add(flags, (void *)flag);
	}
	for (const struct argp_child *child = argp->children; child && child->argp; child++)
		collect(child->argp, flags);
}

static void advise(const struct option_group *groups, const char *word, const char *name)
{
	for (; groups->argp; groups++) {
		char *advice = groups->advise ? groups->advise(name, word[1]) : NULL;

		if (advice)
			die_usage("unknown option '%s'; %s", word, advice);
	}
}

/* These two return the flag in @word that still needs a value, if any. */
static const struct argp_option *check_long(const struct option_group *groups,
					    const GPtrArray *flags, const char *word)
{
	g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
	struct nearest nearest = { .word = name };
	const struct argp_option *found = NULL;
	size_t matches = 0;

	for (size_t i = 0; i < flags->len; i++) {
		const struct argp_option *flag = flags->pdata[i];

		if (!(flag->flags & OPTION_HIDDEN))
			nearest_offer(&nearest, flag->name);
		if (!g_str_has_prefix(flag->name, name))
			continue;
		found = flag;
		matches = strcmp(flag->name, name) ? matches + 1 : 1;
		if (!strcmp(flag->name, name))
			break;
	}
	if (matches != 1)
		advise(groups, word, name);
	if (matches != 1 && nearest.best)
		die_usage("unknown option '%s'; did you mean --%s?", word, nearest.best);
	if (matches != 1)
		die_usage("unknown option '%s'", word);
	if (strchr(word, '=') && !found->arg)
		die_usage("--%s takes no value", found->name);
	return found->arg && !strchr(word, '=') ? found : NULL;
}

static const struct argp_option *check_letters(const struct option_group *groups,
					       const GPtrArray *flags, const char *word)
{
	while (*++word) {
		const struct argp_option *found = NULL;

		for (size_t i = 0; i < flags->len; i++) {
			if (((const struct argp_option *)flags->pdata[i])->key == *word)
				found = flags->pdata[i];
		}
		if (!found) {
			advise(groups, (char[]){ '-', *word, '\0' }, NULL);
			die_usage("unknown option '-%c'", *word);
		}
		if (found->arg)
			return word[1] ? NULL : found;
	}
	return NULL;
}

/*
 * argp tells where it stopped, but not why. That is after the faulty word, or at it within a
 * cluster such as -qa.
 */
static __noreturn void refuse(const struct argp_state *state)
{
	GPtrArray *flags = g_ptr_array_new();

	collect(state->root_argp, flags);
	for (int i = state->next - 1; i <= state->next && i < state->argc; i++) {
		const char *word = state->argv[i];

		if (*word == '-' &&
		    (word[1] == '-' ? check_long : check_letters)(state->input, flags, word) &&
		    i == state->argc - 1)
			die_usage("%s needs a value", word);
	}
	die_usage("cannot read the options");
}

static error_t parse_common(int key, char *value, struct argp_state *state)
{
	const struct option_group *groups = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		for (size_t i = 0; groups[i].argp; i++)
			state->child_inputs[i] = groups[i].input;
		return 0;
	case 'h':
		state->name = g_strconcat("taskpmu ", state->argv[0], NULL);
		state->flags &= ~ARGP_NO_ERRS; /* which would silence the help too */
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP & ~ARGP_HELP_EXIT_OK);
		exit(diag_final_status(EXIT_SUCCESS));
	case ARGP_KEY_ERROR:
		refuse(state);
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

/* Leaves out argp's note that a letter takes the value that its long name takes. */
static char *filter_help(int key, const char *text, void *input)
{
	return key == ARGP_KEY_HELP_DUP_ARGS_NOTE ? NULL : (char *)text;
}

char **option_parse(int argc, char **argv, unsigned int flags, const struct option_group *groups)
{
	static const struct argp_option help[] = { { "help", 'h', NULL, 0, "show this help", -1 },
						   {} };
	g_autoptr(GArray) children = g_array_new(true, false, sizeof(struct argp_child));
	struct argp root = { help, parse_common, .help_filter = filter_help };
	int first;

	for (size_t i = 0; groups[i].argp; i++)
		g_array_append_vals(children, &(struct argp_child){ groups[i].argp }, 1);
	root.children = (struct argp_child *)children->data;
	if (argp_parse(&root, argc, argv, flags | ARGP_NO_ERRS | ARGP_NO_HELP, &first,
		       (void *)groups))
		die(NULL, "out of memory");
	return argv + first;
}

error_t option_store(int key, char *value, struct argp_state *state)
{
	if (key != OPTION_LONG_ONLY)
		return ARGP_ERR_UNKNOWN;
	if (value)
		*(const char **)state->input = value;
	else
		*(bool *)state->input = true;
	return 0;
}

uint64_t option_count(const char *name, const char *text, uint64_t min, uint64_t max)
{
	uint64_t value;

	if (parse_count(text, &value) && value >= min && value <= max)
		return value;
	if (max >= INT64_MAX)
		die_usage("%s needs a whole number of %" PRIu64 " or more, not '%s'", name, min,
			  text);
	die_usage("%s needs a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name, min,
		  max, text);
}

char *option_choices_text(const char *const *choices, size_t count)
{
	GString *text = g_string_new(NULL);

	while (count && !choices[count - 1])
		count--;
	for (size_t i = 0; i < count; i++) {
		if (choices[i] && text->len)
			g_string_append(text, i + 1 < count ? ", " : " or ");
		if (choices[i])
			g_string_append(text, choices[i]);
	}
	return g_string_free(text, false);
}

size_t option_choice(const char *name, const char *text, const char *const *choices, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (choices[i] && !strcasecmp(text, choices[i]))
			return i;
	}
	die_usage("%s takes %s, not '%s'", name, option_choices_text(choices, count), text);
}
