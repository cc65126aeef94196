// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "util/util.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "stat", cmd_stat, "Count a command, a process or the whole machine" },
	{ "perf", cmd_perf, "Count as 'perf stat' does, with its flags and formats" },
	{ "start", cmd_start, "Keep counting every task until 'stop'" },
	{ "stop", cmd_stop, "End what 'start' began" },
	{ "status", cmd_status, "Show what is being counted, and for whom" },
	{ "dump", cmd_dump, "Print the totals since 'start'" },
	{ "top", cmd_top, "Watch tasks and interrupts live" },
	{ "calibrate", cmd_calibrate, "Measure what an interrupt leaks into a task's counts" },
	{ "list", cmd_list, "List the events that this machine can count" },
	{ "plan", cmd_plan, "Show which events fit the counters together" },
	{ "record", cmd_record, "Count a command and add the run to a dataset" },
	{ "export", cmd_export, "Print a dataset's runs as one table" },
	{ "import", cmd_import, "Convert perf's or a simulator's output" },
	{ "compare", cmd_compare, "Compare exact counts with sampled or simulated ones" },
	{ "diff", cmd_diff, "Show what changed between two versions, and fail on a rise" },
	{ "report", cmd_report, "Rank rows by cycles lost and name each bottleneck" },
	{ "doctor", cmd_doctor, "Check that this machine counts rightly" },
};

static void usage(FILE *stream)
{
	fputs("Usage: taskpmu COMMAND [OPTION]...\n"
	      "Exact performance counts for every task, with interrupts set apart.\n\n"
	      "Commands:\n",
	      stream);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(stream, "  %-10s %s\n", commands[i].name, commands[i].summary);
	fputs("\nExamples:\n"
	      "  taskpmu stat -- make -j8\n"
	      "  taskpmu stat -f csv -o counts.csv -- ./simulate\n\n"
	      "'taskpmu help COMMAND' lists a command's options.\n",
	      stream);
}

static int run(int argc, char **argv)
{
	struct nearest nearest = { .word = argv[0] };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[0], commands[i].name)) {
			diag_set_command(commands[i].name);
			return commands[i].run(argc, argv);
		}
		nearest_offer(&nearest, commands[i].name);
	}
	diag_error("'%s' is not a command", argv[0]);
	if (nearest.best)
		diag_fix("did you mean 'taskpmu %s'?", nearest.best);
	else
		diag_fix("'taskpmu --help' lists the commands");
	return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
	if (!argc) {
		usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-V")) {
		puts("taskpmu " TASKPMU_VERSION);
		return EXIT_SUCCESS;
	}
	if (strcmp(argv[0], "help") && strcmp(argv[0], "--help") && strcmp(argv[0], "-h"))
		return run(argc, argv);
	if (argc > 1 && strcmp(argv[1], "help"))
		return run(2, (char *[]){ argv[1], "--help", NULL });
	usage(stdout);
	return EXIT_SUCCESS;
}

/*
 * A closed standard descriptor would be handed to the next file or socket that
 * we open, and messages would land in it. Writing to this stand-in still fails.
 */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			return;
	}
}

int main(int argc, char **argv)
{
	memory_catch_failures();
	reserve_standard_descriptors();
	/* Only the character set follows the user: numbers are the same in every locale. */
	setlocale(LC_CTYPE, "");
	return diag_final_status(dispatch(argc - 1, argv + 1));
}
