// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/session.h"

static const char help[] =
	"Usage: taskpmu start [OPTION]...\n"
	"Keep counting every task and interrupt until 'taskpmu stop'.\n\n"
	"  -e, --events LIST     events, in user mode unless they end in :k or :uk\n"
	"  -m, --metrics SETS    the events of these metric sets\n"
	"  -C, --cpus LIST       count only on these CPUs, such as 0,2-3\n"
	"      --share           let ordinary users count their own tasks in user mode\n"
	"  -h, --help            show this help\n\n"
	"Examples:\n"
	"  taskpmu start && sleep 60 && taskpmu dump --by name\n"
	"  taskpmu start --share -e cycles,instructions,cache-misses\n";

enum { OPTION_SHARE = 0x100 };

static const struct option longs[] = {
	{ "events", required_argument, NULL, 'e' }, { "metrics", required_argument, NULL, 'm' },
	{ "cpus", required_argument, NULL, 'C' },   { "share", no_argument, NULL, OPTION_SHARE },
	{ "help", no_argument, NULL, 'h' },	    {},
};

static void run(const struct count_options *options, unsigned int flags)
{
	const struct taskpmu_info *set;
	char *events, *cpus;
	uint64_t asked_ns = count_now();
	struct setup setup;

	setup_open(&setup, options, flags);
	if (taskpmu_status(setup.handle, &set))
		count_die(setup.handle);
	events = set_events_text(set);
	cpus = set_cpus_text(set);
	diag_error("counting %s on %s until 'taskpmu stop'%s", events, cpus,
		   set->shared ? ", shared with all users" : "");
	if (set->keep_ns && set->keep_ns < asked_ns)
		diag_error(
			"the totals go on from an earlier 'taskpmu start'; to count from zero, run 'taskpmu stop' first");
	for (size_t i = 0; i < setup.selection->nr_notes; i++)
		diag_error("%s", setup.selection->notes[i]);
	free(cpus);
	free(events);
	setup_close(&setup);
}

int cmd_start(int argc, char **argv)
{
	unsigned int flags = TASKPMU_START_KEEP;
	struct count_options options = {};
	bool wants_help = false;
	int option;

	while ((option = option_next(argc, argv, "e:m:C:h", longs)) != -1) {
		if (option == OPTION_SHARE)
			flags |= TASKPMU_START_SHARE;
		else if (!count_option(&options, option, optarg))
			wants_help = true;
	}
	if (optind < argc)
		die_usage("unexpected '%s'; 'taskpmu stat' counts a command", argv[optind]);
	if (wants_help)
		fputs(help, stdout);
	else
		run(&options, flags);
	count_options_free(&options);
	return EXIT_SUCCESS;
}
