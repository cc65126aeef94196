// SPDX-License-Identifier: GPL-2.0-only
#include <csv.h>
#include <string.h>

#include "output/format.h"

static void put_field(const struct output *output, const char *text, bool first, bool quote)
{
	size_t length = strlen(text);

	if (!first)
		fputc_unlocked(*output->separator, output->stream);
	if (quote || strchr(text, *output->separator) || strchr(text, '"'))
		csv_fwrite(output->stream, text, length);
	else
		fwrite_unlocked(text, 1, length, output->stream);
}

void csv_put_plain(const struct output *output, const char *text, bool first)
{
	put_field(output, text ? text : "NA", first, false);
}

void csv_put_text(const struct output *output, const char *text, bool first)
{
	g_autofree char *safe = NULL;

	if (!text || !*text) {
		csv_put_plain(output, text, first);
		return;
	}
	safe = text_to_cell(text);
	/* Also quoted: what a reader might trim, take for NA or split at another separator. */
	put_field(output, safe, first,
		  *safe == ' ' || safe[strlen(safe) - 1] == ' ' || !strcmp(safe, "NA") ||
			  strpbrk(safe, ",;"));
}

/*
 * Most fields are short words, at which stdio is slow. So they are gathered in a line, and
 * each of the add_ functions writes at @end, a separator first, and returns the new end.
 */
struct line {
	const struct output *output;
	char *text;		  /* has room for a separator and a word for each field */
	int *columns, nr_columns; /* those that are written */
};

#define MAX_WORD FLAGS_SIZE

/* -x allows no separator that a number or NA could hold. */
static char *add_word(char *end, char separator, const char *word)
{
	*end++ = separator;
	while (*word)
		*end++ = *word++;
	return end;
}

static inline char *add_count(char *end, char separator, uint64_t count)
{
	*end++ = separator;
	if (count == COUNT_NA)
		return mempcpy(end, "NA", 2);
	for (uint64_t rest = count; rest >= 10; rest /= 10)
		end++;
	number_digits(++end, count);
	return end;
}

/* Whether users' text is sure to need neither quotes nor escapes. */
static bool is_word(const char *text, char separator)
{
	const char *end = text;

	while (g_ascii_isalnum(*end) ||
	       (*end != separator && (*end == '/' || *end == ':' || *end == '.' || *end == '_' ||
				      (*end == '-' && end > text))))
		end++;
	return !*end && end - text < MAX_WORD && (end - text != 2 || strcmp(text, "NA"));
}

static char *add_text(const struct line *line, char *end, const char *text)
{
	const struct output *output = line->output;

	if (!text || is_word(text, *output->separator))
		return add_word(end, *output->separator, text ?: "NA");
	fwrite_unlocked(line->text, 1, end - line->text, output->stream);
	csv_put_text(output, text, false);
	return line->text;
}

static bool is_written(const struct output *output, const struct column *column)
{
	return !column->detail || output->all_columns;
}

static void write_header(const struct line *line, const struct table *table)
{
	for (int field = 0; field < NR_ROW_FIELDS; field++)
		csv_put_plain(line->output, row_field_names[field], !field);
	for (int i = 0; i < line->nr_columns; i++)
		csv_put_text(line->output, table->columns[line->columns[i]].name, false);
	fputc('\n', line->output->stream);
}

static char *add_id(char *end, char separator, int id)
{
	return add_count(end, separator, id < 0 ? COUNT_NA : (uint64_t)id);
}

/* As cell_field() spells them, but with no copy of each. */
static char *begin_row(const struct line *line, const struct row *row)
{
	char flags[FLAGS_SIZE], separator = *line->output->separator;
	char *end = stpcpy(line->text, row_kind_names[row->kind]);

	_Static_assert(NR_ROW_FIELDS == 9, "each field is written below");
	end = add_count(end, separator, row->id);
	end = add_id(end, separator, row->pid);
	end = add_id(end, separator, row->tid);
	end = add_id(end, separator, row->ppid);
	end = add_text(line, end, row->name);
	end = add_id(end, separator, row->cpu);
	end = add_word(end, separator, row_state_names[row->state]);
	return add_text(line, end, row_flags_text(flags, row->flags));
}

static void write_row(const struct line *line, const struct table *table, size_t row)
{
	char buffer[NUMBER_SIZE], separator = *line->output->separator;
	char *end = begin_row(line, &table->rows[row]);

	for (int i = 0; i < line->nr_columns; i++) {
		int column = line->columns[i];
		const struct column *own = &table->columns[column];

		if (own->type == COLUMN_COUNT && !own->formula)
			end = add_count(end, separator, table_get(table, row, column));
		else if (own->type == COLUMN_TEXT)
			end = add_text(line, end, table_get_text(table, row, column));
		else
			end = add_word(end, separator, cell_number(buffer, table, row, column));
	}
	*end++ = '\n';
	fwrite_unlocked(line->text, 1, end - line->text, line->output->stream);
}

static void write_csv(struct output *output, const struct counts *counts)
{
	const struct table *table = counts->rows;
	g_autofree char *text = g_malloc_n(NR_ROW_FIELDS + table->nr_columns, 1 + MAX_WORD);
	g_autofree int *columns = g_new(int, table->nr_columns);
	struct line line = { output, text, columns };

	for (int column = 0; column < table->nr_columns; column++) {
		if (is_written(output, &table->columns[column]))
			columns[line.nr_columns++] = column;
	}
	if (!output->nr_tables)
		write_header(&line, table);
	for (size_t row = 0; row < table->nr_rows; row++)
		write_row(&line, table, row);
}

void output_csv(FILE *stream, const struct table *table)
{
	struct output output = { .separator = ",", .all_columns = true, .stream = stream };

	write_csv(&output, &(struct counts){ .rows = table });
}

static void begin_data(const struct output *output, const struct listing_column *columns,
		       size_t count, const char *result)
{
	for (size_t i = 0, written = 0; i < count; i++) {
		if (columns[i].name)
			csv_put_plain(output, columns[i].name, !written++);
	}
	fputc('\n', output->stream);
}

static void write_data(const struct output *output, const struct data_cell *cell)
{
	if (cell->is_number)
		csv_put_plain(output, cell->text, cell->starts_row);
	else
		csv_put_text(output, cell->text, cell->starts_row);
	if (cell->ends_row)
		fputc_unlocked('\n', output->stream);
}

const struct format csv_format = {
	.name = "csv",
	.takes_separator = true,
	.write_counts = write_csv,
	.begin_data = begin_data,
	.write_data = write_data,
};
