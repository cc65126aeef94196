// SPDX-License-Identifier: GPL-2.0-only
/* The flags that choose events. */
#include "events/selection.h"

static const struct argp_option events_flags[] = {
	{ "events", 'e', "LIST", 0, "events, in user mode unless they end in :k or :uk",
	  HELP_COUNTING },
	{},
};

static const struct argp_option metrics_flags[] = {
	{ "metrics", 'm', "SETS", 0, "standard, cache, tlb, branch, stalls, bandwidth, topdown",
	  HELP_COUNTING },
	{},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	if (key != 'e' && key != 'm')
		return ARGP_ERR_UNKNOWN;
	list_append(state->input, ",", "%s", value);
	return 0;
}

const struct argp events_argp = { events_flags, parse };
const struct argp metrics_argp = { metrics_flags, parse };
