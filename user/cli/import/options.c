// SPDX-License-Identifier: GPL-2.0-only
/* The flags that say how to read a file. */
#include "import/import.h"

enum { OPTION_FROM = OPTION_LONG_ONLY, OPTION_DUMP };

static const struct argp_option flags[] = {
	{ .doc = "Input:", .group = HELP_INPUT },
	{ "from", OPTION_FROM, "FORMAT", 0, "skip recognising the format" },
	{ "dump", OPTION_DUMP, "N|last", 0, "only this gem5 dump, or this one of a file's runs" },
	{},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct import_options *options = state->input;

	switch (key) {
	case OPTION_FROM:
		options->format = import_choose_format(value);
		return 0;
	case OPTION_DUMP:
		options->dump = strcmp(value, "last") ?
					option_count("--dump", value, 1, UINT32_MAX) :
					IMPORT_LAST_DUMP;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp import_argp = { flags, parse };
