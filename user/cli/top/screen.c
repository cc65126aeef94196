// SPDX-License-Identifier: GPL-2.0-only
#include <curses.h>
#include <inttypes.h>
#include <string.h>

#include "table/quantity.h"
#include "top/top.h"

#define ID_WIDTH       7
#define MIN_NAME_WIDTH 16
#define MAX_NAME_WIDTH 32
#define MAX_PATH_WIDTH 80
#define NUMBER_WIDTH   6
#define TITLE_WIDTH    24
#define FIRST_NUMBER   2 /* among the columns, after the ID and the name */

enum { LINE_SUBJECT, LINE_SHARES, LINE_HEADING, LINE_TOTAL, LINE_FIRST_ROW };

/* The columns from @first to @end fit beside the names. */
struct layout {
	int first, end;
	int name_width;
};

/* Writes @text in @width cells from @x, ending at the screen's edge. Frees @text. */
static void put(int y, int x, int width, bool right, char *text)
{
	int room = MIN(width, COLS - x);

	if (room > 0 && y < LINES) {
		g_autofree char *shown = text_display(text, room);

		mvhline(y, x, ' ' | getattrs(stdscr), room);
		mvaddstr(y, right ? x + room - (int)text_width(shown) : x, shown);
	}
	g_free(text);
}

static void put_line(int y, char *text)
{
	put(y, 0, COLS, false, text);
}

static bool is_rate(const struct top *top, int column)
{
	return !top->cumulative && top->rows->columns[column].type == COLUMN_COUNT;
}

static char *title_of(const struct top *top, int index)
{
	int column = top->columns[index];
	const char *mark = "", *unit = "";

	if (index == top->sort)
		mark = top->reverse == (index < FIRST_NUMBER) ? "v" : "^";
	if (index >= FIRST_NUMBER && is_rate(top, column))
		unit = column == COL_TIME_NS ? "%" : "/s";
	return g_strdup_printf("%s%s%s", top_column_name(top, index), unit, mark);
}

/* With the space before it, and room for the mark of the sorted column. */
static int width_of(const struct top *top, int index)
{
	g_autofree char *title = title_of(top, index);
	int width = (int)text_width(title) + (index != top->sort);

	return 1 +
	       MAX(MIN(width, TITLE_WIDTH), NUMBER_WIDTH + (top->columns[index] == COL_TIME_NS));
}

/* The sorted column is always on screen. */
static struct layout lay_out(const struct top *top)
{
	struct layout layout = { FIRST_NUMBER, FIRST_NUMBER };
	int least = top->by == BY_CGROUP ? MAX_NAME_WIDTH : MIN_NAME_WIDTH;
	int most = top->by == BY_CGROUP ? MAX_PATH_WIDTH : MAX_NAME_WIDTH;
	int room = COLS - ID_WIDTH - 2 - least;

	for (; layout.end < top->nr_columns; layout.end++) {
		int width = width_of(top, layout.end);

		while (width > room && layout.end <= top->sort && layout.first < layout.end)
			room += width_of(top, layout.first++);
		if (width > room && layout.first < layout.end)
			break;
		room -= width;
	}
	/* On a narrow screen names give way: a number is never shortened. */
	layout.name_width = MIN(least + room, most);
	if (layout.name_width < 1)
		layout = (struct layout){ .name_width = MIN_NAME_WIDTH };
	return layout;
}

static char *value_of(const struct top *top, const struct table *table, size_t row, int column)
{
	double value = table_get_ratio(table, row, column);
	char buffer[NUMBER_SIZE];

	if (is_rate(top, column))
		value = ratio_of(value * NS_PER_SECOND, (double)table->meta.wall_ns);
	if (isnan(value))
		return g_strdup(column <= COL_FAULTS ? "" : "NA");
	if (column == COL_TIME_NS && top->cumulative)
		return g_strdup(number_duration(buffer, table_get(table, row, column)));
	if (column == COL_TIME_NS)
		return g_strdup_printf("%.1f", 100 * value / NS_PER_SECOND);
	if (table->columns[column].percent)
		return g_strdup_printf("%.1f%%", 100 * value);
	if (table->columns[column].type == COLUMN_RATIO && fabs(value) < 100)
		return g_strdup_printf("%.2f", value);
	if (value > 0 && value < 1)
		return g_strdup_printf("%.2g", MAX(value, 0.0001));
	return g_strdup(number_short(buffer, value));
}

static char *id_of(const struct row *row)
{
	int id = row->kind == ROW_TASK ? row->tid : row->pid;

	if (row->kind == ROW_IRQ && row->id < 1000)
		return g_strdup_printf("irq %" PRIu64, row->id);
	if (row->kind == ROW_USER && row->id < 10000000)
		return g_strdup_printf("%" PRIu64, row->id);
	if (row_kind_is_interrupt(row->kind))
		return g_strdup(row_kind_names[row->kind]);
	return id == ID_NA ? g_strdup("") : g_strdup_printf("%d", id);
}

/* The end of a path says more than its start. */
static char *name_of(const struct row *row, size_t width)
{
	const char *name = row->name ?: row_kind_names[row->kind], *tail = name;

	if (row->kind != ROW_CGROUP || strlen(name) <= width)
		return g_strdup(name);
	while (strlen(tail) + strlen("...") > width && strchr(tail + 1, '/'))
		tail = strchr(tail + 1, '/');
	return g_strconcat(tail == name ? "" : "...", tail, NULL);
}

static void draw_row(const struct top *top, const struct layout *layout, int y,
		     const struct table *table, size_t index)
{
	const struct row *row = &table->rows[index];
	int x = ID_WIDTH + 2 + layout->name_width;

	if (row->kind == ROW_TOTAL)
		attrset(A_BOLD);
	else if (row_kind_is_interrupt(row->kind))
		attrset(COLOR_PAIR(TOP_INTERRUPT_COLOR));
	else
		attrset(row->kind == ROW_IDLE || row->state == STATE_EXITED ? A_DIM : A_NORMAL);
	put(y, 0, ID_WIDTH, true, id_of(row));
	put(y, ID_WIDTH, 1, false, g_strdup(row->flags ? "!" : ""));
	put(y, ID_WIDTH + 2, layout->name_width, false, name_of(row, layout->name_width));
	for (int i = layout->first; i < layout->end; x += width_of(top, i++))
		put(y, x, width_of(top, i), true, value_of(top, table, index, top->columns[i]));
}

static void draw_heading(const struct top *top, const struct layout *layout)
{
	int x = ID_WIDTH + 2 + layout->name_width;

	attrset(A_REVERSE);
	put_line(LINE_HEADING, g_strdup(""));
	put(LINE_HEADING, 0, ID_WIDTH, true, title_of(top, 0));
	put(LINE_HEADING, ID_WIDTH + 2, layout->name_width, false, title_of(top, 1));
	for (int i = layout->first; i < layout->end; x += width_of(top, i++))
		put(LINE_HEADING, x + 1, width_of(top, i) - 1, true, title_of(top, i));
}

static char *subject_of(const struct top *top)
{
	const struct table_meta *meta = &top->total->meta;
	char span[NUMBER_SIZE], delay[NUMBER_SIZE];

	return g_strdup_printf("%s%s by %s, %s %s, every %s%s", top->paused ? "HELD: " : "",
			       meta->target ?: "The whole machine", grouping_names[top->by],
			       top->cumulative ? "counts over" : "rates over",
			       number_duration(span, meta->wall_ns),
			       number_duration(delay, top->delay_ns),
			       table_counts_user_only(top->total) ? ", user mode only" : "");
}

static const char *balance_of(const struct table *table)
{
	for (size_t i = 0; i < table->nr_balances; i++) {
		if (table->balances[i].counter != table->balances[i].buckets)
			return "; residual NOT 0";
	}
	return table->nr_balances ? "; residual 0" : "";
}

static char *shares_of(const struct top *top)
{
	const struct table *table = top->source;
	double time[NR_ROW_KINDS] = {}, all = 0;

	for (size_t row = 0; row < table->nr_rows; row++) {
		enum row_kind kind = table->rows[row].kind;

		if (table_is_na(table, row, COL_TIME_NS))
			continue;
		time[row_kind_is_place(kind) ? ROW_TASK : kind] += table_get_ratio(table, row,
										   COL_TIME_NS);
		all += table_get_ratio(table, row, COL_TIME_NS);
	}
	if (all == 0)
		return g_strdup("Nothing ran");
	return g_strdup_printf(
		"Time: %.1f%% tasks, %.1f%% irq, %.1f%% softirq, %.1f%% nmi, %.1f%% idle%s",
		100 * (time[ROW_TASK] + time[ROW_OVERFLOW]) / all, 100 * time[ROW_IRQ] / all,
		100 * time[ROW_SOFTIRQ] / all, 100 * time[ROW_NMI] / all,
		100 * time[ROW_IDLE] / all, balance_of(table));
}

/* A group can be partial while the total is whole. */
static unsigned int flags_of(const struct top *top)
{
	return table_flags(top->total) | table_flags(top->rows);
}

static char *footer_of(const struct top *top, const struct layout *layout, size_t shown)
{
	int hidden = top->nr_columns - FIRST_NUMBER - (layout->end - layout->first);
	GString *text = g_string_new(NULL);
	char flags[FLAGS_SIZE];

	g_string_append_printf(text, "Rows %zu-%zu of %zu", top->first_row + !!shown,
			       top->first_row + shown, top->rows->nr_rows);
	if (*top->filter)
		g_string_append_printf(text, " with '%s'", top->filter);
	if (hidden)
		g_string_append_printf(text, " | %d more column%s: < >", hidden,
				       hidden > 1 ? "s" : "");
	if (flags_of(top))
		g_string_append_printf(text, " | ! %s", row_flags_text(flags, flags_of(top)));
	g_string_append(text, " | ? keys");
	if (top->sum->nr_notes)
		g_string_append_printf(text, " and %zu note%s", top->sum->nr_notes,
				       top->sum->nr_notes > 1 ? "s" : "");
	return g_string_free(g_string_append(text, " | q quit"), false);
}

static void draw_table(struct top *top)
{
	struct layout layout = lay_out(top);
	size_t shown;

	top->page_rows = MAX(LINES - LINE_FIRST_ROW - 1, 0);
	shown = MIN(top->page_rows, top->rows->nr_rows);
	top->first_row = MIN(top->first_row, top->rows->nr_rows - shown);
	put_line(LINE_SUBJECT, subject_of(top));
	put_line(LINE_SHARES, shares_of(top));
	draw_heading(top, &layout);
	draw_row(top, &layout, LINE_TOTAL, top->total, 0);
	for (size_t i = 0; i < shown; i++)
		draw_row(top, &layout, LINE_FIRST_ROW + (int)i, top->rows, top->first_row + i);
	attrset(top->typing ? A_NORMAL : A_REVERSE);
	put_line(LINES - 1, top->typing ? g_strdup_printf("Filter: %s", top->filter) :
					  footer_of(top, &layout, shown));
}

static void draw_help(const struct top *top)
{
	g_auto(GStrv) keys = g_strsplit(top_keys_help, "\n", 0);
	int y = 0;

	put_line(y++, g_strdup("Keys (any key returns):"));
	for (char **line = keys; *line; line++)
		put_line(y++, g_strdup(*line));
	for (int bit = 0; bit < NR_ROW_FLAGS; bit++) {
		if (flags_of(top) & 1U << bit)
			put_line(y++, g_strdup_printf("! %s: %s", row_flags[bit].name,
						      row_flags[bit].meaning));
	}
	for (size_t i = 0; i < top->sum->nr_notes && y < LINES; i++) {
		g_autofree char *note = text_display(top->sum->notes[i], 0);

		mvaddstr(y, 0, note);
		y = getcury(stdscr) + 1;
	}
}

void top_draw(struct top *top)
{
	attrset(A_NORMAL);
	erase();
	if (top->help)
		draw_help(top);
	else
		draw_table(top);
	curs_set(top->typing);
	refresh();
}
