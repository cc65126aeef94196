// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "output/format.h"

#define LONG_TEXT 32

extern const char page_style[];

asm(".pushsection .rodata\n"
    "page_style:\n"
    ".incbin \"user/cli/output/page.css\"\n"
    ".byte 0\n"
    ".popsection\n");

void html_text(FILE *page, const char *before, const char *text, const char *after)
{
	g_autofree char *valid = text_escape(text);

	fputs(before, page);
	for (const char *c = valid; *c; c++) {
		if (strchr("<>&\"'", *c))
			fprintf(page, "&#%d;", *c);
		else
			fputc(*c, page);
	}
	fputs(after, page);
}

static void begin(FILE *page, const char *title)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
	      page);
	html_text(page, "<title>", title, "</title>\n");
	fprintf(page, "<style>\n%s</style>\n</head>\n<body>\n", page_style);
	html_text(page, "<h1>", title, "</h1>\n");
}

void html_say(FILE *page, enum line_role role, const char *text)
{
	if (role == LINE_TITLE)
		begin(page, text);
	else if (role == LINE_HEADING)
		html_text(page, "<h2>", text, "</h2>\n");
	else
		html_text(page, "<p>", text, "</p>\n");
}

static void put_cell(FILE *page, const char *tag, bool is_text, const char *text)
{
	const char *class = strlen(text) > LONG_TEXT ? " class=\"long\"" : "";

	fprintf(page, "<%s%s", tag, is_text ? class : " class=\"number\"");
	html_text(page, ">", text, "</");
	fprintf(page, "%s>", tag);
}

void html_show(FILE *page, const struct shown_column *columns, size_t count, size_t rows)
{
	g_autofree const char **cursors = g_new(const char *, count);

	fputs("<div class=\"sheet\"><table>\n<tr>", page);
	for (size_t i = 0; i < count; i++) {
		put_cell(page, "th", columns[i].is_text, columns[i].title);
		cursors[i] = columns[i].cells->str;
	}
	for (size_t row = 0; row < rows; row++) {
		fputs("</tr>\n<tr>", page);
		for (size_t i = 0; i < count; i++)
			put_cell(page, "td", columns[i].is_text, next_cell(&cursors[i]));
	}
	fputs("</tr>\n</table></div>\n", page);
}

void html_end(FILE *page, char *const *notes)
{
	if (*notes) {
		fputs("<h2>Notes</h2>\n<ul>\n", page);
		for (; *notes; notes++)
			html_text(page, "<li>", *notes, "</li>\n");
		fputs("</ul>\n", page);
	}
	fputs("</body>\n</html>\n", page);
}
