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

enum { OPTION_BY = OPTION_LONG_ONLY, OPTION_SORT, OPTION_FILTER, OPTION_PASSES };

static const struct argp_option flags[] = {
	{ "interval", 'I', "MS", 0, "the delay between updates (default 1000)" },
	{ "by", OPTION_BY, "WHAT", 0, "a row per thread, process or name (default process)" },
	{ "sort", OPTION_SORT, "COLUMN", 0, "start sorted by COLUMN (default TIME)" },
	{ "filter", OPTION_FILTER, "TEXT", 0, "start with only the rows that match TEXT" },
	{ "passes", OPTION_PASSES, NULL, OPTION_HIDDEN },
	{ "window", OPTION_PASSES, "MS", OPTION_HIDDEN },
	{},
};

struct request {
	struct top *top;
	const char *sort;
};

static volatile sig_atomic_t stop_signal;

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;
	struct top *top = request->top;

	switch (key) {
	case 'I':
		top->delay_ns = NS_PER_MS * option_count("-I", value, TOP_MIN_DELAY_NS / NS_PER_MS,
							 TOP_MAX_DELAY_NS / NS_PER_MS);
		return 0;
	case OPTION_BY:
		top->by = option_choice("--by", value, grouping_names, BY_NAME + 1);
		return 0;
	case OPTION_SORT:
		request->sort = value;
		return 0;
	case OPTION_FILTER:
		if (snprintf(top->filter, TOP_FILTER_SIZE, "%s", value) >= TOP_FILTER_SIZE)
			die_usage("--filter takes at most %d bytes", TOP_FILTER_SIZE - 1);
		return 0;
	case OPTION_PASSES:
		die_usage("top counts one group of events; for --passes use 'taskpmu stat -a'");
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static char *add_keys(int key, const char *text, void *input)
{
	if (key != ARGP_KEY_HELP_POST_DOC)
		return (char *)text;
	return g_strconcat("Keys:\n", top_keys_help, "\n", text, NULL);
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.doc = "Watch the exact rates of every task and interrupt. The events must fit the "
	       "counters together; by default they are cycles and instructions.\v"
	       "Examples:\n"
	       "  taskpmu top\n"
	       "  taskpmu top -m cache --sort L1_MISSES\n"
	       "  taskpmu top -p 4242 --by thread -I 200",
	.help_filter = add_keys,
};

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
	struct request request = { &top };
	const struct option_group groups[] = { { &argp, &request },
					       { &count_argp, &counting },
					       {} };
	char **operands = option_parse(argc, argv, 0, groups);
	struct count *count;

	if (*operands)
		die_usage("top runs no command; count '%s' with 'taskpmu stat'", *operands);
	counting.all |= !counting.nr_ids;

	count_options_check(&counting);
	catch_signals();
	top_check_terminal();
	count = count_begin(&counting);
	top_open_screen();
	watch(&top, count, request.sort);
	top_close_screen();
	count_end(count);
	count_options_free(&counting);
	top_free(&top);
	return stop_signal && stop_signal != SIGINT ? 128 + stop_signal : EXIT_SUCCESS;
}
