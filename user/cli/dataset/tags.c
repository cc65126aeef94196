// SPDX-License-Identifier: GPL-2.0-only
/* The KEY=VALUE pairs that label runs, and choose them. */
#include <string.h>

#include "dataset/dataset.h"

void tags_put(struct tags *tags, const char *key, const char *value)
{
	tags->list = g_renew(struct tag, tags->list, tags->count + 1);
	tags->list[tags->count++] = (struct tag){ g_strdup(key), g_strdup(value) };
}

void tags_add(struct tags *tags, const char *text)
{
	size_t length = strcspn(text, "=");
	g_autofree char *key = g_strndup(text, length);

	if (!length || !text[length])
		die_usage("--tag needs KEY=VALUE, such as input=large, not '%s'", text);
	if (strspn(text, DATASET_NAME_BYTES) != length || length > DATASET_MAX_NAME)
		die_usage("a tag's key is up to %d letters, digits, '_', '-' or '.', not '%s'",
			  DATASET_MAX_NAME, key);
	tags_put(tags, key, text + length + 1);
}

const char *tags_find(const struct tags *tags, const char *key)
{
	for (size_t i = 0; i < tags->count; i++) {
		if (!strcmp(tags->list[i].key, key))
			return tags->list[i].value;
	}
	return NULL;
}

static bool allows(const struct tags *wanted, const char *key, const char *value)
{
	for (size_t i = 0; i < wanted->count; i++) {
		if (!strcmp(wanted->list[i].key, key) && !g_strcmp0(wanted->list[i].value, value))
			return true;
	}
	return false;
}

bool tags_match(const struct tags *wanted, const struct tags *tags)
{
	for (size_t i = 0; i < wanted->count; i++) {
		if (!allows(wanted, wanted->list[i].key, tags_find(tags, wanted->list[i].key)))
			return false;
	}
	return true;
}

bool tags_match_row(const struct tags *wanted, const struct table *table, size_t row)
{
	for (size_t i = 0; i < wanted->count; i++) {
		g_autofree char *name = g_strconcat(TAG_PREFIX, wanted->list[i].key, NULL);

		if (!allows(wanted, wanted->list[i].key,
			    table_get_text(table, row, table_find_column(table, name))))
			return false;
	}
	return true;
}

void tags_free(struct tags *tags)
{
	for (size_t i = 0; i < tags->count; i++) {
		g_free(tags->list[i].key);
		g_free(tags->list[i].value);
	}
	g_free(tags->list);
}

static const struct argp_option flags[] = {
	{ "tag", OPTION_LONG_ONLY, "KEY=VALUE", 0,
	  "only a dataset's runs with this tag; one key may have several values", HELP_INPUT },
	{},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	if (key != OPTION_LONG_ONLY)
		return ARGP_ERR_UNKNOWN;
	tags_add(state->input, value);
	return 0;
}

const struct argp tags_argp = { flags, parse };
