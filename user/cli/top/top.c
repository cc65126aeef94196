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
	diag_error("%s ended", top->sum->meta.target ?: "counting");
}

int top_run(struct top *top, const struct count_options *counting, const char *sort)
{
	struct count *count;

	catch_signals();
	top_check_terminal();
	count = count_begin(counting);
	top_open_screen();
	watch(top, count, sort);
	top_close_screen();
	count_end(count);
	top_free(top);
	return stop_signal && stop_signal != SIGINT ? 128 + stop_signal : EXIT_SUCCESS;
}
