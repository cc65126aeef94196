// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "dataset/dataset.h"

#define KEY_BYTES      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define MAX_KEY_LENGTH 64

void tags_add(struct tags *tags, const char *text)
{
	size_t length = strcspn(text, "=");

	if (!length || !text[length])
		die_usage("--tag needs KEY=VALUE, such as input=large, not '%s'", text);
	if (strspn(text, KEY_BYTES) != length || length > MAX_KEY_LENGTH)
		die_usage("a tag's key is up to %d letters, digits, '_', '-' or '.', not '%.*s'",
			  MAX_KEY_LENGTH, (int)length, text);
	tags->list = xgrow(tags->list, &tags->capacity, tags->count, sizeof(*tags->list));
	tags->list[tags->count++] = (struct tag){ g_strndup(text, length), text + length + 1 };
}

const char *tags_find(const struct tags *tags, const char *key)
{
	for (size_t i = 0; i < tags->count; i++) {
		if (!strcmp(tags->list[i].key, key))
			return tags->list[i].value;
	}
	return NULL;
}

void tags_free(struct tags *tags)
{
	for (size_t i = 0; i < tags->count; i++)
		free(tags->list[i].key);
	free(tags->list);
}

static const struct argp_option flags[] = {
	{ "tag", OPTION_LONG_ONLY, "KEY=VALUE", 0,
	  "only a dataset's runs with this tag; one key may have several values", HELP_INPUT },
	{},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct tags *tags = state->input;

	if (key != OPTION_LONG_ONLY)
		return ARGP_ERR_UNKNOWN;
	tags_add(tags, value);
	return 0;
}

const struct argp tags_argp = { flags, parse };
