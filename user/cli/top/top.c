// SPDX-License-Identifier: GPL-2.0-only
/* Counting, drawing and taking keys in turn. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "count/count.h"
#include "top/top.h"

#define FIRST_DELAY_NS (200 * NS_PER_MS)

static volatile sig_atomic_t stop_signal;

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
	g_autofree const char **names = g_new(const char *, top->nr_columns);

	for (int i = 0; i < top->nr_columns; i++) {
		names[i] = top_column_name(top, i);
		if (top->columns[i] >= 0 &&
		    !strcasecmp(name, top->sum->columns[top->columns[i]].name))
			name = names[i];
	}
	top->sort = (int)option_choice("--sort", name, names, top->nr_columns);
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

/* Rows of tasks can be regrouped among themselves. Cgroups and users need a count of their own. */
static bool needs_new_count(enum grouping counted, enum grouping wanted)
{
	return counted != wanted && (grouping_is_by_place(counted) || grouping_is_by_place(wanted));
}

/* Returns whether to go on with another count. Only the first goes by @sort. */
static bool watch(struct top *top, struct count *count, const char *sort)
{
	uint64_t last = count_now();
	enum count_wake wake = count_wait(count, last + MIN(top->delay_ns, FIRST_DELAY_NS), -1);
	enum grouping counted = top->by;
	int earlier = top->columns ? top->sort : -1;

	top_forget(top);
	top_add_interval(top, count_read(count));
	if (earlier >= 0)
		top->sort = MIN(earlier, top->nr_columns - 1);
	else if (sort)
		choose_sort(top, sort);
	last = count_now();
	while (wake != COUNT_ENDED) {
		top_arrange(top);
		top_draw(top);
		wake = count_wait(count, last + top->delay_ns, STDIN_FILENO);
		if (!take_keys(top))
			return false;
		if (wake != COUNT_ENDED && needs_new_count(counted, top->by))
			return true;
		if (count_now() >= last + top->delay_ns) {
			top_add_interval(top, count_read(count));
			last = count_now();
		}
	}
	diag_error("%s ended", top->sum->meta.target ?: "counting");
	return false;
}

int top_run(struct top *top, const struct count_options *counting, const char *sort)
{
	struct count_options options = *counting;
	struct count *count;

	catch_signals();
	top_check_terminal();
	count = count_begin(&options);
	top_open_screen();
	while (watch(top, count, sort)) {
		struct count *old = count;

		/* The old count holds the counters until the new one has them. */
		options.by = top->by;
		count = count_begin(&options);
		count_end(old);
	}
	top_close_screen();
	count_end(count);
	top_free(top);
	return stop_signal && stop_signal != SIGINT ? 128 + stop_signal : EXIT_SUCCESS;
}
