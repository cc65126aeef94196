// SPDX-License-Identifier: GPL-2.0-only
#include <curses.h>
#include <limits.h>
#include <string.h>

#include "top/top.h"

#define ESCAPE	     0x1b
#define DELETE	     0x7f
#define CONTROL(key) ((key) - 'A' + 1)

const char *const top_keys_help =
	"  Left Right < >        sort by the next column\n"
	"  r                     reverse the order\n"
	"  /                     filter by name, kind or pid; Esc clears it\n"
	"  t                     threads or processes\n"
	"  n                     merge tasks of one name\n"
	"  g u                   cgroups, or users; counting starts anew\n"
	"  i                     hide or show interrupts and idle\n"
	"  c                     rates, or counts since the start\n"
	"  Up Down PgUp PgDn     scroll; also Home and End\n"
	"  + -                   double or halve the delay\n"
	"  Space                 hold the screen; counting goes on\n"
	"  ? q                   these keys; quit\n";

static void type(struct top *top, int key)
{
	size_t length = strlen(top->filter);

	if (key == '\n' || key == '\r' || key == KEY_ENTER) {
		top->typing = false;
	} else if (key == ESCAPE || key == CONTROL('U')) {
		top->typing = key != ESCAPE;
		length = 0;
	} else if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
		/* Back to the first byte of a UTF-8 character. */
		while (length && (top->filter[--length] & 0xc0) == 0x80)
			;
	} else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < sizeof(top->filter)) {
		top->filter[length++] = (char)key;
	}
	top->filter[length] = '\0';
	top->first_row = 0;
}

/* top_draw() keeps the last page full. */
static bool move_window(struct top *top, int key)
{
	size_t step = key == KEY_UP || key == KEY_DOWN ? 1 : MAX(top->page_rows, 1);

	if (key == KEY_UP || key == KEY_PPAGE)
		top->first_row -= MIN(step, top->first_row);
	else if (key == KEY_DOWN || key == KEY_NPAGE)
		top->first_row += step;
	else if (key == KEY_HOME || key == KEY_END)
		top->first_row = key == KEY_HOME ? 0 : top->rows->nr_rows;
	else
		return false;
	return true;
}

static bool rearrange(struct top *top, int key)
{
	switch (key) {
	case KEY_LEFT:
	case '<':
		top->sort = MAX(top->sort - 1, 0);
		return true;
	case KEY_RIGHT:
	case '>':
		top->sort = MIN(top->sort + 1, top->nr_columns - 1);
		return true;
	case 'r':
		top->reverse = !top->reverse;
		return true;
	case 't':
	case 'H':
		top->by = top->by == BY_THREAD ? BY_PROCESS : BY_THREAD;
		return true;
	case 'n':
		top->by = top->by == BY_NAME ? BY_PROCESS : BY_NAME;
		return true;
	case 'g':
		top->by = top->by == BY_CGROUP ? BY_PROCESS : BY_CGROUP;
		return true;
	case 'u':
		top->by = top->by == BY_USER ? BY_PROCESS : BY_USER;
		return true;
	case 'i':
		top->hide_interrupts = !top->hide_interrupts;
		return true;
	case 'c':
		top->cumulative = !top->cumulative;
		return true;
	case ESCAPE:
		*top->filter = '\0';
		return true;
	default:
		return false;
	}
}

bool top_press(struct top *top, int key)
{
	if (key == KEY_RESIZE)
		return true;
	if (key == CONTROL('L'))
		clearok(curscr, true);
	else if (top->typing)
		type(top, key);
	else if (top->help)
		top->help = false;
	else if (key == 'q')
		return false;
	else if (key == '/')
		top->typing = true;
	else if (key == '?' || key == 'h')
		top->help = true;
	else if (key == ' ')
		top->paused = !top->paused;
	else if (key == '+')
		top->delay_ns = MIN(top->delay_ns * 2, TOP_MAX_DELAY_NS);
	else if (key == '-')
		top->delay_ns = MAX(top->delay_ns / 2, TOP_MIN_DELAY_NS);
	else if (!move_window(top, key) && rearrange(top, key))
		top->first_row = 0;
	return true;
}
