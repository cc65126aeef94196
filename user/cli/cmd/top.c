// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "commands.h"
#include "count/count.h"
#include "table/group.h"
#include "top/top.h"

#define FIRST_DELAY_NS (200 * NS_PER_MS)

enum { OPTION_GROUP = 256, OPTION_SORT, OPTION_FILTER };

static const struct option options[] = {
	{ "interval", required_argument, NULL, 'I' },
	{ "by", required_argument, NULL, OPTION_GROUP },
	{ "sort", required_argument, NULL, OPTION_SORT },
	{ "filter", required_argument, NULL, OPTION_FILTER },
	{ "help", no_argument, NULL, 'h' },
	COUNT_LONG_OPTIONS,
	{},
};

static volatile sig_atomic_t stop_signal;

static void usage(void)
{
	printf("Usage: taskpmu top [OPTION]...\n"
	       "Watch the exact rates of every task and interrupt.\n\n"
	       "  -e, --events LIST     what to count (default: cycles and instructions)\n"
	       "  -m, --metrics SETS    metric sets whose events fit the counters together\n"
	       "  -p, --pid LIST        only these processes\n"
	       "      --children        with -p, also the descendants that already run\n"
	       "  -t, --tid LIST        only these threads\n"
	       "  -C, --cpus LIST       only these CPUs\n"
	       "      --no-ipi          disturb no CPU; rows may be stale\n"
	       "      --correct         move the calibrated cost of interrupts out of tasks\n"
	       "  -I, --interval MS     the delay between updates (default 1000)\n"
	       "      --by WHAT         a row per thread, process (default) or name\n"
	       "      --sort COLUMN     start sorted by COLUMN (default TIME)\n"
	       "      --filter TEXT     start with only the rows that match TEXT\n\n"
	       "Keys:\n%s\n"
	       "Examples:\n"
	       "  taskpmu top\n"
	       "  taskpmu top -m cache --sort L1_MISSES\n"
	       "  taskpmu top -p 4242 --by thread -I 200\n",
	       top_keys_help);
}

static void on_signal(int number)
{
	stop_signal = number;
}

static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaction(numbers[i], &(struct sigaction){ .sa_handler = on_signal }, NULL);
}

/* By its heading, or by its name in the CSV. */
static void choose_sort(struct top *top, const char *name)
{
	const char **names = xcalloc(top->nr_columns, sizeof(*names));

	for (int i = 0; i < top->nr_columns; i++) {
		names[i] = top_column_name(top, i);
		if (top->columns[i] >= 0 &&
		    !strcasecmp(name, top->sum->columns[top->columns[i]].name))
			name = names[i];
	}
	top->sort = (int)option_choice("--sort", name, names, top->nr_columns);
	free(names);
}

/* Returns false when the user is done, or the terminal is gone. */
static bool take_keys(struct top *top)
{
	struct pollfd input = { .fd = STDIN_FILENO };
	int key;

	if (stop_signal || poll(&input, 1, 0) > 0)
		return false;
	while ((key = top_next_key()) >= 0) {
		if (!top_press(top, key))
			return false;
	}
	return true;
}

static void watch(struct top *top, struct count *count, const char *sort)
{
	uint64_t last = count_now();
	enum count_wake wake = count_wait(count, last + MIN(top->delay_ns, FIRST_DELAY_NS), -1);

	top_add_interval(top, count_read(count));
	if (sort)
		choose_sort(top, sort);
	last = count_now();
	while (wake != COUNT_ENDED) {
		top_arrange(top);
		top_draw(top);
		wake = count_wait(count, last + top->delay_ns, STDIN_FILENO);
		if (!take_keys(top))
			return;
		if (count_now() >= last + top->delay_ns) {
			top_add_interval(top, count_read(count));
			last = count_now();
		}
	}
	diag_error("%s ended", top->sum->meta.target ? top->sum->meta.target : "counting");
}

int cmd_top(int argc, char **argv)
{
	struct top top = { .by = BY_PROCESS, .delay_ns = NS_PER_SECOND };
	struct count_options counting = { .keep_idle = true, .or_own = true, .keep_signals = true };
	const char *sort = NULL;
	struct count *count;
	int option;

	while ((option = option_next(argc, argv, "hI:" COUNT_SHORT_OPTIONS, options)) != -1) {
		if (option == 'h') {
			usage();
			return EXIT_SUCCESS;
		}
		if (option == 'I')
			top.delay_ns = NS_PER_MS * option_count("-I", optarg,
								TOP_MIN_DELAY_NS / NS_PER_MS,
								TOP_MAX_DELAY_NS / NS_PER_MS);
		else if (option == OPTION_GROUP)
			top.by = option_choice("--by", optarg, grouping_names, BY_NAME + 1);
		else if (option == OPTION_SORT)
			sort = optarg;
		else if (option != OPTION_FILTER)
			count_option(&counting, option, optarg);
		else if (snprintf(top.filter, TOP_FILTER_SIZE, "%s", optarg) >= TOP_FILTER_SIZE)
			die_usage("--filter takes at most %d bytes", TOP_FILTER_SIZE - 1);
	}
	if (optind < argc)
		die_usage("top runs no command; count '%s' with 'taskpmu stat'", argv[optind]);
	if (counting.passes || counting.window_ns)
		die_usage("top counts one group of events; for --passes use 'taskpmu stat -a'");
	counting.all |= !counting.nr_ids;

	count_options_check(&counting);
	catch_signals();
	top_check_terminal();
	count = count_begin(&counting);
	top_open_screen();
	watch(&top, count, sort);
	top_close_screen();
	count_end(count);
	count_options_free(&counting);
	top_free(&top);
	return stop_signal && stop_signal != SIGINT ? 128 + stop_signal : EXIT_SUCCESS;
}
