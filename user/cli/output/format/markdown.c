// SPDX-License-Identifier: GPL-2.0-only
/* A document as a comment on a pull request, in the Markdown of GitHub and GitLab. */
#include "output/format.h"

#define CELL_CHARACTERS 100
#define LINE_CHARACTERS 400

/*
 * A word that no renderer takes for markup, a link or a mention. All others go into a code span,
 * since a backslash does not stop "@name" or "#12".
 */
#define PLAIN_WORD                                                           \
	"(?!\\S*www\\.)(?:\\.\\.\\.|[(']?[-+]{0,2}[[:alnum:]]+(?:[-_.,:/=']" \
	"[[:alnum:]]+)*[)'%.,;:]*)"

static bool is_plain(const char *text)
{
	return g_regex_match_simple("^(?:" PLAIN_WORD "(?: |$))*+$", text,
				    G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static char *shortened(const char *text, long most)
{
	g_autofree char *valid = text_escape(text);

	if (g_utf8_strlen(valid, -1) <= most)
		return g_steal_pointer(&valid);
	*g_utf8_offset_to_pointer(valid, most) = '\0';
	return g_strconcat(valid, "...", NULL);
}

static void put_text(FILE *stream, const char *text, bool in_table)
{
	g_autoptr(GString) fence = g_string_new("`");
	const char *space = strchr(text, '`') ? " " : "";

	if (is_plain(text)) {
		fputs(text, stream);
		return;
	}
	while (strstr(text, fence->str))
		g_string_append_c(fence, '`');
	fprintf(stream, "%s%s", fence->str, space);
	for (; *text; text++)
		fprintf(stream, "%s%c", in_table && *text == '|' ? "\\" : "", *text);
	fprintf(stream, "%s%s", space, fence->str);
}

static void say(FILE *stream, enum line_role role, const char *text)
{
	g_autofree char *line = shortened(text, LINE_CHARACTERS);
	g_auto(GStrv) words = g_strsplit(line, " ", 0);

	if (!*line)
		return;
	fputs(role == LINE_TITLE ? "### " : role == LINE_HEADING ? "#### " : "", stream);
	for (char **word = words; *word; word++) {
		put_text(stream, *word, false);
		fputs(word[1] ? " " : "\n\n", stream);
	}
}

static void show(FILE *stream, const struct shown_column *columns, size_t count, size_t rows)
{
	g_autofree const char **cursors = g_new(const char *, count);

	for (size_t i = 0; i < count; i++) {
		fputs(i ? " | " : "| ", stream);
		put_text(stream, columns[i].title, true);
		cursors[i] = columns[i].cells->str;
	}
	fputs(" |\n|", stream);
	for (size_t i = 0; i < count; i++)
		fputs(columns[i].is_text ? "---|" : "--:|", stream);
	for (size_t row = 0; row < rows; row++) {
		fputs("\n|", stream);
		for (size_t i = 0; i < count; i++) {
			g_autofree char *cell = shortened(next_cell(&cursors[i]), CELL_CHARACTERS);

			fputc(' ', stream);
			if (columns[i].is_text)
				put_text(stream, cell, true);
			else
				fputs(cell, stream);
			fputs(" |", stream);
		}
	}
	fputs("\n\n", stream);
}

const struct format markdown_format = {
	.name = "markdown",
	.say = say,
	.show = show,
	.holds_warnings = true,
};
