// SPDX-License-Identifier: GPL-2.0-only
#include "output/format.h"

struct listing {
	struct output *output;
	const struct listing_column *columns;
	size_t nr_columns;
	size_t nr_rows, max_rows, nr_omitted;
	size_t next; /* the next cell's column, or @nr_columns in a row that nobody will see */

	/* For people; NULL in a listing for programs. */
	struct shown_column *shown;

	/* For programs: the columns with which a row starts and ends. */
	size_t first_named, last_named;
};

static struct listing *listing_new(struct output *output, const struct listing_column *columns,
				   size_t count, size_t max_rows)
{
	struct listing listing = { output, columns, count, .max_rows = max_rows, .next = count };

	return g_memdup2(&listing, sizeof(listing));
}

struct listing *listing_for_people(struct output *output, const struct listing_column *columns,
				   size_t count, size_t max_rows)
{
	struct listing *listing = listing_new(output, columns, count, 0);

	if (document_is_read(output))
		listing->max_rows = document_limit(output, max_rows);
	listing->shown = g_new(struct shown_column, count);
	for (size_t i = 0; i < count; i++)
		listing->shown[i] = (struct shown_column){ columns[i].title, g_string_new(NULL),
							   .has_value = columns[i].always };
	return listing;
}

struct listing *listing_for_programs(struct output *output, const struct listing_column *columns,
				     size_t count, const char *result)
{
	bool is_written = output->format->write_data;
	struct listing *listing = listing_new(output, columns, count, is_written ? SIZE_MAX : 0);

	while (!columns[listing->first_named].name)
		listing->first_named++;
	for (listing->last_named = count - 1; !columns[listing->last_named].name;)
		listing->last_named--;
	if (is_written)
		output->format->begin_data(output, columns, count, result);
	return listing;
}

void listing_retitle(struct listing *listing, const char *from, const char *to)
{
	for (size_t i = 0; listing->shown && i < listing->nr_columns; i++) {
		if (!g_strcmp0(listing->columns[i].title, from))
			listing->shown[i].title = to;
	}
}

bool listing_row(struct listing *listing)
{
	bool is_seen = listing->nr_rows < listing->max_rows;

	listing->nr_rows += is_seen;
	listing->nr_omitted += !is_seen;
	listing->next = is_seen ? 0 : listing->nr_columns;
	return is_seen;
}

void listing_omit(struct listing *listing, size_t rows)
{
	listing->nr_omitted += rows;
}

/* Moves on to the next cell, unless that is one which the listing's reader will see. */
static bool skip_cell(struct listing *listing)
{
	const struct listing_column *column = &listing->columns[listing->next];

	if (listing->next == listing->nr_columns)
		return true;
	if (listing->shown ? column->title : column->name)
		return false;
	listing->next++;
	return true;
}

static void store_cell(struct listing *listing, const char *text, bool is_text, bool has_value)
{
	struct shown_column *column = &listing->shown[listing->next++];

	g_string_append_len(column->cells, text, (gssize)strlen(text) + 1);
	column->is_text = is_text;
	column->has_value |= has_value;
}

static void write_cell(struct listing *listing, const char *text, bool is_number)
{
	size_t column = listing->next++;
	struct data_cell cell = {
		.name = listing->columns[column].name,
		.text = text,
		.is_number = is_number,
		.starts_row = column == listing->first_named,
		.ends_row = column == listing->last_named,
		.in_first_row = listing->nr_rows == 1,
	};

	listing->output->format->write_data(listing->output, &cell);
}

void listing_text(struct listing *listing, const char *text)
{
	if (skip_cell(listing))
		return;
	if (listing->shown)
		store_cell(listing, text ? text : "", true, text && *text);
	else
		write_cell(listing, text, false);
}

void listing_take(struct listing *listing, char *text)
{
	listing_text(listing, text);
	g_free(text);
}

void listing_printf(struct listing *listing, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	listing_take(listing, g_strdup_vprintf(fmt, args));
	va_end(args);
}

static bool is_whole(enum cell_style style)
{
	return style == STYLE_ID || style == STYLE_COUNT || style == STYLE_COUNT_CHANGE;
}

/* NULL for NA. */
static const char *plain_number(char buffer[NUMBER_SIZE], enum cell_style style, long double number)
{
	if (!isfinite(number) || fabsl(number) > 1e30)
		return NULL;
	if (!is_whole(style))
		return number_ratio(buffer, (double)number);
	snprintf(buffer, NUMBER_SIZE, "%.0Lf", roundl(number) + 0);
	return buffer;
}

static char *readable_number(enum cell_style style, long double number)
{
	const char *sign = number < 0 ? "-" : number > 0 && style >= STYLE_COUNT_CHANGE ? "+" : "";
	long double size = fabsl(number);
	char buffer[NUMBER_SIZE];

	if (!isfinite(size))
		return g_strdup(style == STYLE_ID ? "" : "NA");
	if (style == STYLE_ID)
		return g_strdup_printf("%.0Lf", size);
	if (is_whole(style))
		return g_strconcat(
			sign, number_grouped(buffer, (uint64_t)fminl(roundl(size), UINT64_MAX)),
			NULL);
	if (style != STYLE_PERCENT && style != STYLE_PERCENT_CHANGE)
		return g_strdup_printf("%s%.*Lf", sign, style == STYLE_MEAN ? 1 : 4, size);
	if (size > 0 && size < 0.005)
		return g_strdup_printf("%s<0.01%%", sign);
	return g_strdup_printf("%s%.*Lf%%", sign, style == STYLE_PERCENT && size >= 1 ? 1 : 2,
			       size);
}

void listing_number(struct listing *listing, enum cell_style style, long double number)
{
	char buffer[NUMBER_SIZE];

	if (skip_cell(listing))
		return;
	if (listing->shown) {
		g_autofree char *text = readable_number(style, number);

		store_cell(listing, text, false, isfinite(number));
	} else {
		write_cell(listing, plain_number(buffer, style, number), true);
	}
}

void listing_id(struct listing *listing, int id)
{
	listing_number(listing, STYLE_ID, id == ID_NA ? NAN : (long double)id);
}

static void show(const struct listing *listing)
{
	g_autofree struct shown_column *columns = g_new(struct shown_column, listing->nr_columns);
	struct output *output = listing->output;
	size_t count = 0;

	for (size_t i = 0; listing->nr_rows && i < listing->nr_columns; i++) {
		columns[count] = listing->shown[i];
		columns[count].is_last = i + 1 == listing->nr_columns;
		count += listing->shown[i].has_value;
	}
	if (count && is_for_people(output->format))
		output->format->show(output->stream, columns, count, listing->nr_rows);
	if (count && output->html)
		html_show(output->html, columns, count, listing->nr_rows);
	if (listing->nr_omitted)
		document_line(output, "... and %zu more; --rows all shows them",
			      listing->nr_omitted);
}

void listing_end(struct listing *listing)
{
	if (listing->shown) {
		show(listing);
		for (size_t i = 0; i < listing->nr_columns; i++)
			g_string_free(listing->shown[i].cells, true);
		g_free(listing->shown);
	} else if (listing->output->format->end_data) {
		listing->output->format->end_data(listing->output);
	}
	g_free(listing);
}
