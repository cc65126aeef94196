// SPDX-License-Identifier: GPL-2.0-only
/* The layout of the readable table. */
#include <libsmartcols/libsmartcols.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "output/sink.h"
#include "output/view.h"
#include "table/repeat.h"

#define GAP	     "  "
#define GAP_WIDTH    (sizeof(GAP) - 1)
#define BRANCH_WIDTH 2
#define TEXT_WIDTH   40
#define FILE_WIDTH   160
#define BOLD	     "\033[1m"
#define PLAIN	     "\033[0m"

/* Stands for the FLAGS field among column numbers. */
#define FLAGS_COLUMN (-2)

static size_t page_width(const struct output *output)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	uint64_t width;

	if (columns && parse_u64(columns, &width) && width)
		return width;
	if (!ioctl(sink_fd(output->sink), TIOCGWINSZ, &size) && size.ws_col)
		return size.ws_col;
	return FILE_WIDTH;
}

static bool can_embolden(const struct output *output)
{
	const char *terminal = getenv("TERM"), *plain = getenv("NO_COLOR");

	return isatty(sink_fd(output->sink)) && terminal && strcmp(terminal, "dumb") &&
	       !(plain && *plain);
}

static bool is_shown(const struct output *output, const struct table *table, int index)
{
	const struct column *column = &table->columns[index];

	if (column->merge == MERGE_KEY || (column->detail && !output->all_columns))
		return false;
	if (!strcmp(column->name, RUNS_COLUMN)) {
		for (size_t row = 0; row < table->nr_rows; row++) {
			if (table_get(table, row, index) < table->meta.repeats)
				return true;
		}
		return false;
	}
	/* The range of repeated runs has a table of its own. */
	if (column->type == COLUMN_COUNT && column->merge != MERGE_SUM && table->meta.repeats > 1 &&
	    column->merge != MERGE_SAME)
		return output->all_columns;
	return column->event || table_column_has_values(table, index);
}

/* Time, then the events, then the scheduler's counts. The list ends with NO_COLUMN. */
static int *choose_columns(const struct output *output, const struct table *table)
{
	int *chosen = xcalloc(table->nr_columns + 2, sizeof(*chosen)), count = 0, events = 0;
	unsigned int flags = 0;

	if (is_shown(output, table, COL_TIME_NS))
		chosen[count++] = COL_TIME_NS;
	for (int column = COL_FIRST_KEY; column < table->nr_columns; column++) {
		if (is_shown(output, table, column))
			chosen[count + events++] = column;
	}
	count += events;
	/* With no PMU, show what is missing. */
	for (int column = COL_CYCLES; !events && column <= COL_IPC; column++)
		chosen[count++] = column;
	for (int column = COL_SWITCHES; column <= COL_FAULTS; column++) {
		if (is_shown(output, table, column))
			chosen[count++] = column;
	}
	for (size_t row = 0; row < table->nr_rows; row++)
		flags |= table->rows[row].flags;
	if (flags)
		chosen[count++] = FLAGS_COLUMN;
	chosen[count] = NO_COLUMN;
	return chosen;
}

static char *title_of(const struct table *table, int column, bool brief)
{
	if (column == FLAGS_COLUMN)
		return g_strdup(row_field_names[FIELD_FLAGS]);
	if (column == COL_TIME_NS)
		return g_strdup("TIME");
	if (column == COL_INTERRUPTS && brief)
		return g_strdup("INTS");
	return text_display(table->columns[column].name, 0);
}

static char *value_of(const struct table *table, size_t row, int index)
{
	const struct column *column;
	char buffer[FLAGS_SIZE];
	double ratio;

	if (index == FLAGS_COLUMN)
		return g_strdup(row_flags_text(buffer, table->rows[row].flags));
	column = &table->columns[index];
	/* What does not apply stays blank; what could not be counted says so. */
	if (table_is_na(table, row, index))
		return g_strdup(column->event || column->formula || index == COL_CYCLES ||
						index == COL_INSTR ?
					"NA" :
					"");
	if (column->type == COLUMN_TEXT)
		return text_display(table_get_text(table, row, index), TEXT_WIDTH);
	if (index == COL_TIME_NS)
		return g_strdup(number_duration(buffer, table_get(table, row, index)));
	if (column->type == COLUMN_COUNT)
		return g_strdup(number_grouped(buffer, table_get(table, row, index)));
	ratio = table_get_ratio(table, row, index);
	if (column->percent)
		return g_strdup_printf("%.1f%%", 100 * ratio);
	if (fabs(ratio) >= 10000 && ratio > 0 && ratio < (double)INT64_MAX)
		return g_strdup(number_grouped(buffer, (uint64_t)llround(ratio)));
	return g_strdup_printf("%.*f", index != COL_IPC && ratio != 0 && fabs(ratio) < 0.1 ? 4 : 2,
			       ratio);
}

static char *cell_of(const struct view *view, size_t line, int column)
{
	size_t row = view->lines[line].row;

	return row == NO_ROW ? title_of(view->table, column, true) :
			       value_of(view->table, row, column);
}

static size_t column_width(const struct view *view, int column)
{
	size_t width = 0;

	for (size_t line = 0; line < view->nr_lines; line++) {
		char *cell = cell_of(view, line, column);

		width = MAX(width, text_width(cell));
		free(cell);
	}
	return GAP_WIDTH + width;
}

static size_t label_width(const struct view *view)
{
	size_t widest = 0;

	for (size_t i = 0; i < view->nr_lines; i++) {
		size_t width = text_width(view->lines[i].label);

		for (size_t up = view->lines[i].parent; up != NO_ROW; up = view->lines[up].parent)
			width += BRANCH_WIDTH;
		widest = MAX(widest, width);
	}
	return widest;
}

static size_t id_width(const struct view *view)
{
	size_t width = 0;

	for (size_t i = 0; i < view->nr_lines; i++) {
		if (view->lines[i].id)
			width = MAX(width, GAP_WIDTH + strlen(view->lines[i].id));
	}
	return width;
}

static struct libscols_table *new_grid(void)
{
	struct libscols_table *grid = xcheck(scols_new_table());

	scols_table_set_termforce(grid, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_noheadings(grid, true);
	scols_table_enable_noencoding(grid, true);
	scols_table_set_column_separator(grid, GAP);
	return grid;
}

static void add_column(struct libscols_table *grid, int flags)
{
	xcheck(scols_table_new_column(grid, "", 0, flags));
}

/* Prints and frees @grid. Its line n is styled as @lines[n], if there are any. */
static void print_grid(const struct output *output, struct libscols_table *grid,
		       const struct view_line *lines, size_t nr_lines)
{
	bool embolden = can_embolden(output);
	char *text = NULL, *rest;

	scols_print_table_to_string(grid, &text);
	rest = xcheck(text);
	for (size_t i = 0; rest; i++) {
		const char *line = strsep(&rest, "\n");
		bool is_heading = i < nr_lines && lines[i].row == NO_ROW;
		bool bold = embolden && i < nr_lines && (is_heading || lines[i].is_sum);
		int length = (int)strlen(line);

		while (length && line[length - 1] == ' ')
			length--;
		if (is_heading && i)
			fputc('\n', output->stream);
		fprintf(output->stream, "%s%.*s%s\n", bold ? BOLD : "", length, line,
			bold ? PLAIN : "");
	}
	free(text);
	scols_unref_table(grid);
}

static void print_block(const struct output *output, const struct view *view, const int *columns,
			size_t count)
{
	struct libscols_line **lines = xcalloc(view->nr_lines, sizeof(struct libscols_line *));
	struct libscols_table *grid = new_grid();
	size_t first = id_width(view) ? 2 : 1;

	add_column(grid, SCOLS_FL_TREE);
	if (first > 1)
		add_column(grid, SCOLS_FL_RIGHT);
	for (size_t i = 0; i < count; i++) {
		bool is_text = columns[i] == FLAGS_COLUMN ||
			       view->table->columns[columns[i]].type == COLUMN_TEXT;

		add_column(grid, is_text ? 0 : SCOLS_FL_RIGHT);
	}
	for (size_t line = 0; line < view->nr_lines; line++) {
		lines[line] = xcheck(scols_table_new_line(grid, NULL));
		scols_line_set_data(lines[line], 0, view->lines[line].label);
		if (view->lines[line].id)
			scols_line_set_data(lines[line], 1, view->lines[line].id);
		for (size_t i = 0; i < count; i++)
			scols_line_refer_data(lines[line], first + i,
					      cell_of(view, line, columns[i]));
	}
	for (size_t line = 0; line < view->nr_lines; line++) {
		if (view->lines[line].parent != NO_ROW)
			scols_line_add_child(lines[view->lines[line].parent], lines[line]);
	}
	print_grid(output, grid, view->lines, view->nr_lines);
	free(lines);
}

void grid_print(const struct output *output, const struct view *view)
{
	size_t page = page_width(output), margin = label_width(view) + id_width(view);
	int *columns = choose_columns(output, view->table);

	for (size_t first = 0, end; columns[first] != NO_COLUMN; first = end) {
		size_t width = margin + column_width(view, columns[first]);

		for (end = first + 1; columns[end] != NO_COLUMN; end++) {
			width += column_width(view, columns[end]);
			if (width > page)
				break;
		}
		if (first)
			fputc('\n', output->stream);
		print_block(output, view, columns + first, end - first);
	}
	free(columns);
}

static void add_range(struct libscols_line *line, const struct table *total, int column)
{
	static const enum column_merge bounds[] = { MERGE_MIN, MERGE_MAX };
	char buffer[NUMBER_SIZE];
	uint64_t range[2];

	for (size_t i = 0; i < ARRAY_SIZE(bounds); i++) {
		range[i] = table_get(total, 0, table_find_bound_column(total, column, bounds[i]));
		if (range[i] == COUNT_NA)
			return;
		scols_line_set_data(line, 2 + i,
				    column == COL_TIME_NS ? number_duration(buffer, range[i]) :
							    number_grouped(buffer, range[i]));
	}
	if (range[0] == range[1])
		scols_line_set_data(line, 4, "identical");
	else if (table_get(total, 0, column))
		scols_line_refer_data(line, 4,
				      number_percent((double)(range[1] - range[0]) /
						     table_get_ratio(total, 0, column)));
}

void grid_print_total(const struct output *output, const struct table *total)
{
	static const char *const titles[] = { "TOTAL", "MEDIAN", "MIN", "MAX", "SPREAD" };
	static const struct view_line heading = { .row = NO_ROW };
	bool repeated = total->meta.repeats > 1;
	int *columns = choose_columns(output, total);
	struct libscols_table *grid = new_grid();
	struct libscols_line *line;

	for (size_t i = 0; i < (repeated ? ARRAY_SIZE(titles) : 2); i++)
		add_column(grid, i ? SCOLS_FL_RIGHT : 0);
	if (repeated) {
		line = xcheck(scols_table_new_line(grid, NULL));
		for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
			scols_line_set_data(line, i, titles[i]);
	}
	for (const int *column = columns; *column != NO_COLUMN; column++) {
		line = xcheck(scols_table_new_line(grid, NULL));
		scols_line_refer_data(line, 0, title_of(total, *column, false));
		scols_line_refer_data(line, 1, value_of(total, 0, *column));
		if (repeated && *column != FLAGS_COLUMN)
			add_range(line, total, *column);
	}
	print_grid(output, grid, &heading, repeated);
	free(columns);
}
