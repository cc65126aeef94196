// SPDX-License-Identifier: GPL-2.0-only
/* Taking over the terminal, and giving it back on every way out. */
#include "top/top.h"

#include <curses.h>
#include <stdlib.h>
/* After our header: it defines common words, such as "columns", as macros. */
#include <term.h>
#include <unistd.h>

#define ESCAPE_DELAY_MS 50

static SCREEN *screen;

static void leave_screen(void)
{
	if (screen && !isendwin())
		endwin();
}

void top_check_terminal(void)
{
	const char *terminal = getenv("TERM");
	int error;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die("for a file or a pipe, use 'taskpmu stat -a -I 1000'", "top needs a terminal");
	if (setupterm(NULL, STDOUT_FILENO, &error) != OK || !tigetstr("cup"))
		die("set TERM, for example to xterm, or use 'taskpmu stat -a -I 1000'",
		    "terminal type '%s' is unknown or cannot move its cursor",
		    terminal ? terminal : "");
	del_curterm(cur_term);
}

void top_open_screen(void)
{
	const char *plain = getenv("NO_COLOR");

	screen = xcheck(newterm(NULL, stdout, stdin));
	diag_before_message(leave_screen);
	atexit(top_close_screen);
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	if (has_colors() && !(plain && *plain) && start_color() == OK && use_default_colors() == OK)
		init_pair(TOP_INTERRUPT_COLOR, COLOR_CYAN, -1);
}

void top_close_screen(void)
{
	leave_screen();
	if (screen)
		delscreen(screen);
	screen = NULL;
}

int top_next_key(void)
{
	return getch();
}
