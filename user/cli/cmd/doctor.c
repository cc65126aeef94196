// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "doctor/doctor.h"
#include "events/selection.h"

static const char help[] =
	"Usage: taskpmu doctor [OPTION]...\n"
	"Check the setup, then test this machine's counters on loops of known length.\n\n"
	"  -e, --events LIST     grade these events; default: the schema's\n"
	"      --long            also count a loop of over 2^32 instructions\n"
	"  -f, --format FORMAT   table or json\n"
	"  -h, --help            show this help\n\n"
	"The status is 1 if a check fails.\n\n"
	"Examples:\n"
	"  sudo taskpmu doctor\n"
	"  sudo taskpmu doctor -f json > doctor.json\n";

enum { OPTION_LONG = 0x100 };

static const struct option longs[] = {
	{ "events", required_argument, NULL, 'e' },
	{ "long", no_argument, NULL, OPTION_LONG },
	{ "format", required_argument, NULL, 'f' },
	{ "help", no_argument, NULL, 'h' },
	{},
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
	static const char *const formats[] = { "table", "json" };
	bool json = false, past_32_bits = false, wants_help = false;
	int option, status = EXIT_SUCCESS;
	char *events = NULL;

	while ((option = option_next(argc, argv, "e:f:h", longs)) != -1) {
		if (option == 'e')
			events = append_name(events, optarg);
		else if (option == 'f')
			json = option_choice("-f", optarg, formats, ARRAY_SIZE(formats));
		else if (option == OPTION_LONG)
			past_32_bits = true;
		else
			wants_help = true;
	}
	if (optind < argc)
		die_usage("unexpected '%s'; events go after -e", argv[optind]);
	if (wants_help)
		fputs(help, stdout);
	else
		status = run(events, past_32_bits, json);
	free(events);
	return status;
}
