// SPDX-License-Identifier: GPL-2.0-only
/* The live view on made-up intervals. tests/selftests/top.sh tries it in a terminal. */
#include <curses.h>

#include "kselftest_harness.h"
#include "table/group.h"
#include "top/top.h"

static struct table *new_interval(uint64_t first_id, size_t nr_tasks, enum row_state state)
{
	struct table *table = table_new();

	table->meta.scope = SCOPE_SYSTEM;
	table->meta.wall_ns = NS_PER_SECOND / 2;
	table_add_event(table, "CYCLES", "cycles:u", MODE_USER);
	table_add_event(table, "INSTR", "instructions:u", MODE_USER);
	for (size_t i = 0; i < nr_tasks; i++) {
		size_t row = table_add_row(table, ROW_TASK, "work");

		table->rows[row].id = first_id + i;
		table->rows[row].process = first_id + i;
		table->rows[row].pid = (int)(first_id + i);
		table->rows[row].tid = (int)(first_id + i);
		table->rows[row].state = state;
		table_set(table, row, COL_TIME_NS, NS_PER_SECOND / 8);
		table_set(table, row, COL_CYCLES, 2000);
		table_set(table, row, COL_INSTR, 3000);
	}
	return table;
}

static SCREEN *open_screen(FILE **nowhere)
{
	*nowhere = fopen("/dev/null", "r+");
	return newterm("vt100", *nowhere, *nowhere);
}

static void close_screen(SCREEN *screen, FILE *nowhere)
{
	endwin();
	delscreen(screen);
	fclose(nowhere);
}

/* Line @y after drawing, with each run of spaces as one. */
static const char *draw_line(struct top *top, int y)
{
	static char text[256];
	char *end = text;

	top_arrange(top);
	top_draw(top);
	mvinnstr(y, 0, text, sizeof(text) - 1);
	for (const char *byte = text; *byte; byte++) {
		if (*byte != ' ' || (end > text && byte[1] && byte[1] != ' '))
			*end++ = *byte;
	}
	*end = '\0';
	return text;
}

TEST(rates_are_per_second_and_totals_add_up)
{
	struct top top = { .by = BY_PROCESS };
	FILE *nowhere;
	SCREEN *screen = open_screen(&nowhere);

	resizeterm(24, 80);
	top_add_interval(&top, new_interval(7, 1, STATE_LIVE));
	top_add_interval(&top, new_interval(7, 1, STATE_LIVE));
	EXPECT_STREQ("7 work 25.0 4.00k 6.00k 1.50", draw_line(&top, 4));
	top_press(&top, 'c');
	EXPECT_STREQ("7 work 250 ms 4.00k 6.00k 1.50", draw_line(&top, 4));
	top.sum->rows[0].flags = FLAG_GAP;
	EXPECT_STREQ("7! work 250 ms 4.00k 6.00k 1.50", draw_line(&top, 4));
	EXPECT_NE(NULL, strstr(draw_line(&top, 23), "! gap"));
	close_screen(screen, nowhere);
	top_free(&top);
}

TEST(exited_tasks_take_bounded_room_and_lose_nothing)
{
	struct top top = { .cumulative = true };

	for (uint64_t i = 0; i < 20; i++)
		top_add_interval(&top, new_interval(1 + 1000 * i, 1000, STATE_EXITED));
	top_arrange(&top);
	EXPECT_LE(top.rows->nr_rows, 4096);
	EXPECT_EQ(20000 * 3000, table_get(top.total, 0, COL_INSTR));
	top.by = BY_PROCESS;
	top_add_interval(&top, new_interval(30000, 1, STATE_LIVE));
	top_arrange(&top);
	for (size_t row = 0; row < top.rows->nr_rows; row++)
		EXPECT_NE(0, top.rows->rows[row].flags);
	top_free(&top);
}

TEST(a_task_that_vanishes_is_partial)
{
	struct top top = { .cumulative = true };

	top_add_interval(&top, new_interval(1, 2, STATE_LIVE));
	top_add_interval(&top, new_interval(1, 1, STATE_LIVE));
	EXPECT_EQ(0, top.sum->rows[0].flags);
	EXPECT_EQ(FLAG_PARTIAL, top.sum->rows[1].flags);
	top_free(&top);
}

TEST(any_keys_at_any_size)
{
	static const int keys[] = { KEY_LEFT,  KEY_RIGHT, KEY_UP,  KEY_DOWN,	  KEY_NPAGE,
				    KEY_PPAGE, KEY_HOME,  KEY_END, KEY_BACKSPACE, KEY_RESIZE };
	static const char letters[] = "rtnic/?+- <>\n\033\025w7\xc3\xbc";
	struct top top = { .delay_ns = NS_PER_SECOND };
	unsigned int seed = 1;
	FILE *nowhere;
	SCREEN *screen = open_screen(&nowhere);

	for (int step = 0; step < 600; step++) {
		size_t pick = rand_r(&seed) % (ARRAY_SIZE(keys) + strlen(letters));

		if (step % 10 == 0) {
			top_add_interval(&top, new_interval(1, rand_r(&seed) % 40, STATE_LIVE));
			resizeterm(1 + rand_r(&seed) % 30, 1 + rand_r(&seed) % 100);
		}
		top_arrange(&top);
		top_draw(&top);
		ASSERT_LE(top.first_row, top.rows->nr_rows);
		ASSERT_TRUE(
			top_press(&top, pick < ARRAY_SIZE(keys) ?
						keys[pick] :
						(unsigned char)letters[pick - ARRAY_SIZE(keys)]));
	}
	close_screen(screen, nowhere);
	top_free(&top);
}

TEST_HARNESS_MAIN
