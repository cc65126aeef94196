// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "output/html.h"

#define LONG_TEXT 32

extern const char page_style[];

asm(".pushsection .rodata\n"
    "page_style:\n"
    ".incbin \"user/cli/output/page.css\"\n"
    ".byte 0\n"
    ".popsection\n");

void html_text(FILE *page, const char *text)
{
	char *valid = text_escape(text);

	for (const char *c = valid; *c; c++) {
		if (strchr("<>&\"'", *c))
			fprintf(page, "&#%d;", *c);
		else
			fputc(*c, page);
	}
	free(valid);
}

void html_element(FILE *page, const char *tag, const char *text)
{
	fprintf(page, "<%s>", tag);
	html_text(page, text);
	fprintf(page, "</%s>\n", tag);
}

void html_begin(FILE *page, const char *title)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
	      page);
	html_element(page, "title", title);
	fprintf(page, "<style>\n%s</style>\n</head>\n<body>\n", page_style);
}

static void put_cell(FILE *page, const char *tag, const struct sheet_cell *cell, const char *text)
{
	const char *class = strlen(text) > LONG_TEXT ? " class=\"long\"" : "";

	fprintf(page, "<%s%s>", tag, cell->style == SHEET_TEXT ? class : " class=\"number\"");
	html_text(page, text);
	fprintf(page, "</%s>", tag);
}

void html_sheet(FILE *page, const struct sheet *sheet, size_t rows)
{
	bool *shown = xcalloc(sheet->nr_columns, sizeof(*shown));

	fputs("<div class=\"sheet\"><table>\n<tr>", page);
	for (size_t column = 0; column < sheet->nr_columns; column++) {
		shown[column] = sheet_shows(sheet, column, rows);
		if (shown[column])
			put_cell(page, "th", sheet_cell(sheet, 0, column),
				 sheet->columns[column].title);
	}
	for (size_t row = 0; row < rows; row++) {
		fputs("</tr>\n<tr>", page);
		for (size_t column = 0; column < sheet->nr_columns; column++) {
			char *text = sheet_readable(sheet_cell(sheet, row, column));

			if (shown[column])
				put_cell(page, "td", sheet_cell(sheet, row, column), text);
			free(text);
		}
	}
	fputs("</tr>\n</table></div>\n", page);
	free(shown);
}

void html_end(FILE *page, const char *const *notes, size_t nr_notes)
{
	if (nr_notes) {
		fputs("<h2>Notes</h2>\n<ul>\n", page);
		for (size_t i = 0; i < nr_notes; i++)
			html_element(page, "li", notes[i]);
		fputs("</ul>\n", page);
	}
	fputs("</body>\n</html>\n", page);
}
