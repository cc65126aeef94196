/* SPDX-License-Identifier: GPL-2.0-only */
/* The live screen: what was counted, how the user wants to see it, and the drawing. */
#ifndef CLI_TOP_H
#define CLI_TOP_H

#include "table/group.h"

#define TOP_FILTER_SIZE	 64
#define TOP_MIN_DELAY_NS (NS_PER_SECOND / 20)
#define TOP_MAX_DELAY_NS (NS_PER_SECOND * 3600)

/* Stand for a row's own fields among column numbers. */
enum { TOP_COLUMN_ID = -2, TOP_COLUMN_NAME = -3 };

struct top {
	/* What the user chose. */
	enum grouping by;
	int sort; /* an index into @columns */
	bool reverse;
	bool cumulative;
	bool hide_interrupts;
	bool paused;
	bool typing; /* keys go to @filter */
	bool help;
	char filter[TOP_FILTER_SIZE];
	size_t first_row;
	uint64_t delay_ns;

	/* What was counted. */
	struct table *latest;	/* the interval on show */
	struct table *sum;	/* all intervals */
	struct table *held_sum; /* @sum as it was when the screen was held, or NULL */
	int *columns;
	int nr_columns;

	/* From top_arrange(). */
	const struct table *source; /* before grouping */
	struct table *rows;
	struct table *total;
	size_t page_rows; /* from top_draw() */
};

struct count_options;

/* top.c: shows what @counting counts, until the user quits. Returns the exit status. */
int top_run(struct top *top, const struct count_options *counting, const char *sort);

/* rows.c */

/* Takes over one interval's table. The first one decides the columns. */
void top_add_interval(struct top *top, struct table *interval);
/* Groups, filters and sorts the rows as the user chose. */
void top_arrange(struct top *top);
/* The heading of @top->columns[@index], without a unit. */
const char *top_column_name(const struct top *top, int index);
/* Drops what was counted, so that the next interval is the first. */
void top_forget(struct top *top);
void top_free(struct top *top);

/* keys.c: returns false for a key that ends the program. */
bool top_press(struct top *top, int key);
extern const char *const top_keys_help;

/* screen.c */
void top_draw(struct top *top);

/* terminal.c */

#define TOP_INTERRUPT_COLOR 1

/* Dies without a terminal that can show it. */
void top_check_terminal(void);
void top_open_screen(void);
void top_close_screen(void);
/* The next key as ncurses names it, or ERR if none is waiting. */
int top_next_key(void);

#endif
