// SPDX-License-Identifier: GPL-2.0-only
#include <libsmartcols/libsmartcols.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/describe.h"
#include "output/document.h"
#include "output/html.h"
#include "output/sink.h"
#include "output/writer.h"

#define TEXT_WIDTH 48
#define WARNING	   "warning: "

void document_open(struct document *document)
{
	struct output *output = &document->output;
	const char *page = document->html_path;

	if (page && (!strcmp(page, "-") || (output->path && !strcmp(page, output->path))))
		die_usage("--html needs a file of its own, not '%s'", page);
	if (output->separator && !output->format_given)
		output->format = FORMAT_CSV;
	output_open(output);
	document->text = output->format == FORMAT_TABLE ? output->stream : NULL;
	document->notes = table_new();
	if (!page)
		return;
	document->html_sink = sink_open(page);
	if (!document->html_sink) {
		document_discard(document);
		exit(diag_failure_status());
	}
	document->html = sink_stream(document->html_sink);
}

void document_discard(struct document *document)
{
	if (document->html_sink)
		sink_discard(document->html_sink);
	output_discard(&document->output);
	table_free(document->notes);
}

static void print_notes(FILE *stream, const char *prefix, const struct table *notes, bool warnings)
{
	for (size_t i = 0, printed = 0; i < notes->nr_notes; i++) {
		char *text = text_display(notes->notes[i], 0);

		if (warnings == !strncmp(text, WARNING, strlen(WARNING)))
			fprintf(stream, "%s%s%s\n", *prefix || printed++ ? "" : "\n", prefix, text);
		free(text);
	}
}

int document_close(struct document *document)
{
	const struct table *notes = document->notes;
	int status = 0;

	if (document->text)
		print_notes(document->text, "", notes, false);
	if (document->html) {
		html_end(document->html, notes->notes, notes->nr_notes);
		status = sink_close(document->html_sink);
	}
	status |= sink_close(document->output.sink);
	if (!document->text)
		print_notes(stderr, "taskpmu: ", notes, false);
	print_notes(stderr, "taskpmu: ", notes, true);
	table_free(document->notes);
	return status;
}

static void say(struct document *document, const char *tag, const char *fmt, va_list args)
{
	char *text = g_strdup_vprintf(fmt, args), *shown = text_display(text, 0);
	bool is_title = !strcmp(tag, "h1");

	if (document->text)
		fprintf(document->text, "%s%s\n", strcmp(tag, "h2") ? "" : "\n", shown);
	if (document->html && is_title)
		html_begin(document->html, text);
	if (document->html)
		html_element(document->html, tag, text);
	free(shown);
	free(text);
}

void document_title(struct document *document, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(document, "h1", fmt, args);
	va_end(args);
}

void document_heading(struct document *document, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(document, "h2", fmt, args);
	va_end(args);
}

void document_line(struct document *document, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(document, "p", fmt, args);
	va_end(args);
}

void document_note(struct document *document, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = g_strdup_vprintf(fmt, args);
	va_end(args);
	table_note(document->notes, "%s", text);
	free(text);
}

void document_warn(struct document *document, const char *text)
{
	document_note(document, WARNING "%s", text);
}

void document_notes_of(struct document *document, const char *prefix, const struct table *table)
{
	for (size_t i = 0; i < table->nr_notes; i++)
		document_note(document, "%s%s", prefix, table->notes[i]);
}

void document_flags(struct document *document, unsigned int flags)
{
	for (int bit = 0; bit < NR_ROW_FLAGS; bit++) {
		if (flags & 1U << bit)
			document_note(document, "%s: %s", row_flags[bit].name,
				      row_flags[bit].meaning);
	}
}

static void fill_column(struct libscols_table *grid, const struct sheet *sheet, size_t column)
{
	bool is_text = sheet_cell(sheet, 0, column)->style == SHEET_TEXT;
	bool is_last = column + 1 == sheet->nr_columns;
	struct libscols_column *own = xcheck(scols_table_new_column(
		grid, sheet->columns[column].title, 0, is_text ? 0 : SCOLS_FL_RIGHT));
	struct libscols_iter *lines = xcheck(scols_new_iter(SCOLS_ITER_FORWARD));
	struct libscols_line *line;

	for (size_t row = 0; !scols_table_next_line(grid, lines, &line); row++) {
		char *text = sheet_readable(sheet_cell(sheet, row, column));

		scols_line_refer_column_data(line, own,
					     text_display(text, is_last ? 0 : TEXT_WIDTH));
		free(text);
	}
	scols_free_iter(lines);
}

static void print_sheet(FILE *stream, const struct sheet *sheet, size_t rows)
{
	struct libscols_table *grid = xcheck(scols_new_table());
	char *text = NULL;

	scols_table_set_termforce(grid, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_noencoding(grid, true);
	scols_table_set_column_separator(grid, "  ");
	xcheck(scols_table_new_column(grid, "", 0, SCOLS_FL_HIDDEN));
	for (size_t row = 0; row < rows; row++)
		xcheck(scols_table_new_line(grid, NULL));
	for (size_t column = 0; column < sheet->nr_columns; column++) {
		if (sheet_shows(sheet, column, rows))
			fill_column(grid, sheet, column);
	}
	scols_print_table_to_string(grid, &text);
	for (char *rest = xcheck(text); rest;) {
		const char *line = strsep(&rest, "\n");
		int length = (int)strlen(line);

		while (length && line[length - 1] == ' ')
			length--;
		fprintf(stream, "%.*s\n", length, line);
	}
	free(text);
	scols_unref_table(grid);
}

size_t document_limit(const struct document *document, size_t rows)
{
	return document->output.max_rows ? document->output.max_rows : rows;
}

void document_sheet(struct document *document, const struct sheet *sheet, size_t rows)
{
	size_t all = sheet_rows(sheet) + sheet->nr_omitted;

	rows = MIN(sheet_rows(sheet), document_limit(document, rows));
	if (rows && document->text)
		print_sheet(document->text, sheet, rows);
	if (rows && document->html)
		html_sheet(document->html, sheet, rows);
	if (rows < all)
		document_line(document, "... and %zu more; --rows all shows them", all - rows);
}

static void write_csv(const struct output *output, const struct sheet *sheet)
{
	char buffer[NUMBER_SIZE];

	/* Line 0 is the header. */
	for (size_t line = 0; line <= sheet_rows(sheet); line++) {
		for (size_t column = 0, written = 0; column < sheet->nr_columns; column++) {
			const struct sheet_cell *cell = line ? sheet_cell(sheet, line - 1, column) :
							       NULL;

			if (!sheet->columns[column].name)
				continue;
			if (!cell)
				csv_put_plain(output, sheet->columns[column].name, !written++);
			else if (cell->style == SHEET_TEXT)
				csv_put_text(output, cell->text, !written++);
			else
				csv_put_plain(output, sheet_plain(buffer, cell), !written++);
		}
		fputc('\n', output->stream);
	}
}

static void put_json(FILE *stream, const char *before, struct json_object *value)
{
	fprintf(stream, "%s%s", before, json_object_to_json_string_ext(value, DESCRIBE_FLAGS));
	json_object_put(value);
}

static struct json_object *json_row(const struct sheet *sheet, size_t row)
{
	struct json_object *object = xcheck(json_object_new_object());
	char buffer[NUMBER_SIZE];

	for (size_t column = 0; column < sheet->nr_columns; column++) {
		const struct sheet_cell *cell = sheet_cell(sheet, row, column);
		const char *name = sheet->columns[column].name, *number = sheet_plain(buffer, cell);

		if (name)
			json_object_object_add(
				object, name,
				number ? json_object_new_double_s((double)cell->number, number) :
					 describe_text(cell->text));
	}
	return object;
}

static void write_json(const struct document *document, const char *result,
		       const struct sheet *sheet)
{
	FILE *stream = document->output.stream;

	fprintf(stream, "{\n  \"result\": \"%s\",\n  \"schema_version\": %d,\n  \"notes\": [",
		result, SCHEMA_VERSION);
	for (size_t i = 0; i < document->notes->nr_notes; i++)
		put_json(stream, i ? ",\n    " : "\n    ",
			 describe_text(document->notes->notes[i]));
	fputs("\n  ],\n  \"rows\": [", stream);
	for (size_t row = 0; row < sheet_rows(sheet); row++)
		put_json(stream, row ? ",\n    " : "\n    ", json_row(sheet, row));
	fputs("\n  ]\n}\n", stream);
}

void document_data(struct document *document, const char *result, const struct sheet *sheet)
{
	if (document->output.format == FORMAT_CSV)
		write_csv(&document->output, sheet);
	else if (document->output.format == FORMAT_JSON)
		write_json(document, result, sheet);
}
