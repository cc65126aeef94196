// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "doctor/doctor.h"
#include "events/selection.h"

struct request {
	char *events;
	bool past_32_bits, json;
};

static const char *const formats[] = { "table", "json" };

static const struct argp_option flags[] = {
	{ "long", OPTION_LONG_ONLY, NULL, 0, "also count a loop of over 2^32 instructions" },
	{ "format", 'f', "FORMAT", 0, "table or json" },
	{},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case OPTION_LONG_ONLY:
		request->past_32_bits = true;
		return 0;
	case 'f':
		request->json = option_choice("-f", value, formats, ARRAY_SIZE(formats));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.doc = "Check the setup, then test this machine's counters on loops of known length. "
	       "It grades the events of -e, or else the schema's.\v"
	       "The status is 1 if a check fails.\n\n"
	       "Examples:\n"
	       "  sudo taskpmu doctor\n"
	       "  sudo taskpmu doctor -f json > doctor.json",
};

static int run(const char *events, bool past_32_bits, bool json)
{
	struct doctor doctor = {};
	int status;

	doctor_check_setup(&doctor);
	doctor_check_counting(&doctor, events, past_32_bits);
	if (json)
		doctor_print_json(&doctor);
	else
		doctor_print_text(&doctor);
	status = doctor_count(&doctor, STATUS_FAIL) ? EXIT_FAILURE : EXIT_SUCCESS;
	doctor_free(&doctor);
	return status;
}

int cmd_doctor(int argc, char **argv)
{
	struct request request = {};
	const struct option_group groups[] = { { &argp, &request },
					       { &events_argp, &request.events },
					       {} };
	char **operands = option_parse(argc, argv, 0, groups);
	int status;

	if (*operands)
		die_usage("unexpected '%s'; events go after -e", *operands);
	status = run(request.events, request.past_32_bits, request.json);
	free(request.events);
	return status;
}
