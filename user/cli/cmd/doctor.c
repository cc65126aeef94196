// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "doctor/doctor.h"
#include "events/selection.h"

static const struct argp_option flags[] = {
	{ "long", OPTION_LONG_ONLY, NULL, 0, "also count a loop of over 2^32 instructions" },
	{},
};

static const struct argp argp = {
	.options = flags,
	.parser = option_store,
	.doc = "Check the setup, then test this machine's counters on loops of known length. "
	       "It grades the events of -e, or else the schema's.\v"
	       "The status is 1 if a check fails.\n\n"
	       "Examples:\n"
	       "  sudo taskpmu doctor\n"
	       "  sudo taskpmu doctor -f json > doctor.json",
};

int cmd_doctor(int argc, char **argv)
{
	g_autofree char *events = NULL;
	bool past_32_bits = false, failed;
	struct doctor doctor = {};
	struct output output = {};
	const struct option_group groups[] = {
		{ &argp, &past_32_bits }, { &events_argp, &events }, { &format_argp, &output }, {}
	};
	char **operands = option_parse(argc, argv, 0, groups);

	if (*operands)
		die_usage("unexpected '%s'; events go after -e", *operands);
	output_open(&output);
	doctor_check_setup(&doctor);
	doctor_check_counting(&doctor, events, past_32_bits);
	doctor_print(&output, &doctor);
	failed = doctor_count(&doctor, STATUS_FAIL);
	doctor_free(&doctor);
	return output_close(&output) || failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
