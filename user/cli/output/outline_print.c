// SPDX-License-Identifier: GPL-2.0-only
/* Which columns of counts people see, and how their cells read. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "output/outline.h"
#include "output/sink.h"
#include "table/repeat.h"

#define GAP_WIDTH    (sizeof(GRID_GAP) - 1)
#define BRANCH_WIDTH 2
#define TEXT_WIDTH   40
#define FILE_WIDTH   160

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
	int *chosen = g_new(int, table->nr_columns + 2), count = 0, events = 0;

	if (is_shown(output, table, COL_TIME_NS))
		chosen[count++] = COL_TIME_NS;
	for (int column = COL_FIRST_KEY; column < table->nr_columns; column++) {
		if (is_shown(output, table, column))
			chosen[count + events++] = column;
	}
	count += events;
	/* With no PMU, show what is missing. */
	for (int column = COL_CYCLES; !events && !table->meta.software && column <= COL_IPC;
	     column++)
		chosen[count++] = column;
	for (int column = COL_SWITCHES; column <= COL_FAULTS; column++) {
		if (is_shown(output, table, column))
			chosen[count++] = column;
	}
	if (flags_in(table))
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
	if (ratio >= 10000 && ratio < (double)INT64_MAX)
		return g_strdup(number_grouped(buffer, (uint64_t)llround(ratio)));
	return g_strdup_printf("%.*f", index != COL_IPC && ratio != 0 && fabs(ratio) < 0.1 ? 4 : 2,
			       ratio);
}

static char *cell_of(const struct outline *outline, size_t line, int column)
{
	size_t row = outline_line(outline, line)->row;

	return row == NO_ROW ? title_of(outline->table, column, true) :
			       value_of(outline->table, row, column);
}

static size_t column_width(const struct outline *outline, int column)
{
	size_t width = 0;

	for (size_t line = 0; line < outline->lines->len; line++) {
		g_autofree char *cell = cell_of(outline, line, column);

		width = MAX(width, text_width(cell));
	}
	return GAP_WIDTH + width;
}

/* Of the tree of labels, and of the IDs with their gap: 0 if no line has one. */
struct margin {
	size_t labels, ids;
};

static struct margin margin_of(const struct outline *outline)
{
	struct margin margin = {};

	for (size_t i = 0; i < outline->lines->len; i++) {
		const struct outline_line *line = outline_line(outline, i);
		size_t width = text_width(line->label);

		for (size_t up = line->parent; up != NO_ROW; up = outline_line(outline, up)->parent)
			width += BRANCH_WIDTH;
		margin.labels = MAX(margin.labels, width);
		margin.ids = MAX(margin.ids, line->id ? GAP_WIDTH + strlen(line->id) : 0);
	}
	return margin;
}

static void print_block(const struct output *output, const struct outline *outline,
			const int *columns, size_t count)
{
	g_autofree struct libscols_line **lines = g_new(struct libscols_line *,
							outline->lines->len);
	struct libscols_table *grid = grid_new();
	size_t first = margin_of(outline).ids ? 2 : 1;

	grid_add_column(grid, SCOLS_FL_TREE, 0);
	if (first > 1)
		grid_add_column(grid, SCOLS_FL_RIGHT, 0);
	for (size_t i = 0; i < count; i++) {
		bool is_text = columns[i] == FLAGS_COLUMN ||
			       outline->table->columns[columns[i]].type == COLUMN_TEXT;

		grid_add_column(grid, is_text ? 0 : SCOLS_FL_RIGHT, 0);
	}
	for (size_t line = 0; line < outline->lines->len; line++) {
		const struct outline_line *own = outline_line(outline, line);

		lines[line] = grid_add_line(grid, own->style);
		scols_line_set_data(lines[line], 0, own->label);
		if (own->id)
			scols_line_set_data(lines[line], 1, own->id);
		for (size_t i = 0; i < count; i++)
			scols_line_refer_data(lines[line], first + i,
					      cell_of(outline, line, columns[i]));
	}
	for (size_t line = 0; line < outline->lines->len; line++) {
		if (outline_line(outline, line)->parent != NO_ROW)
			scols_line_add_child(lines[outline_line(outline, line)->parent],
					     lines[line]);
	}
	grid_print(output->stream, grid, can_embolden(output));
}

void outline_print(const struct output *output, const struct outline *outline)
{
	struct margin margin = margin_of(outline);
	size_t page = page_width(output);
	g_autofree int *columns = choose_columns(output, outline->table);

	for (size_t first = 0, end; columns[first] != NO_COLUMN; first = end) {
		size_t width = margin.labels + margin.ids + column_width(outline, columns[first]);

		for (end = first + 1; columns[end] != NO_COLUMN; end++) {
			width += column_width(outline, columns[end]);
			if (width > page)
				break;
		}
		if (first)
			fputc('\n', output->stream);
		print_block(output, outline, columns + first, end - first);
	}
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

void outline_print_total(const struct output *output, const struct table *total)
{
	static const char *const titles[] = { "TOTAL", "MEDIAN", "MIN", "MAX", "SPREAD" };
	bool repeated = total->meta.repeats > 1;
	g_autofree int *columns = choose_columns(output, total);
	struct libscols_table *grid = grid_new();
	struct libscols_line *line;

	for (size_t i = 0; i < (repeated ? ARRAY_SIZE(titles) : 2); i++)
		grid_add_column(grid, i ? SCOLS_FL_RIGHT : 0, 0);
	if (repeated) {
		line = grid_add_line(grid, GRID_HEADING);
		for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
			scols_line_set_data(line, i, titles[i]);
	}
	for (const int *column = columns; *column != NO_COLUMN; column++) {
		line = grid_add_line(grid, GRID_PLAIN);
		scols_line_refer_data(line, 0, title_of(total, *column, false));
		scols_line_refer_data(line, 1, value_of(total, 0, *column));
		if (repeated && *column != FLAGS_COLUMN)
			add_range(line, total, *column);
	}
	grid_print(output->stream, grid, can_embolden(output));
}
