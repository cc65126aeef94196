// SPDX-License-Identifier: GPL-2.0-only
#include "output/document.h"
#include "output/html.h"

#define NOTES_SHOWN 20

/* Declares @text, which holds the formatted arguments until the function returns. */
#define FORMATTED(text, fmt)                        \
	g_autofree char *text = ({                  \
		va_list args;                       \
		char *made;                         \
                                                    \
		va_start(args, fmt);                \
		made = g_strdup_vprintf(fmt, args); \
		va_end(args);                       \
		made;                               \
	})

bool document_is_read(const struct output *output)
{
	return is_for_people(output->format) || output->html;
}

static void say(struct output *output, enum line_role role, const char *text)
{
	/* A heading that starts a document is its title. */
	if (role == LINE_HEADING && !output->has_lines)
		role = LINE_TITLE;
	output->has_lines = true;
	if (is_for_people(output->format))
		output->format->say(output->stream, role, text);
	if (output->html)
		html_say(output->html, role, text);
}

void document_title(struct output *output, const char *fmt, ...)
{
	FORMATTED(text, fmt);

	say(output, LINE_TITLE, text);
}

void document_heading(struct output *output, const char *fmt, ...)
{
	FORMATTED(text, fmt);

	say(output, LINE_HEADING, text);
}

void document_line(struct output *output, const char *fmt, ...)
{
	FORMATTED(text, fmt);

	say(output, LINE_TEXT, text);
}

void document_blank_line(struct output *output)
{
	if (is_for_people(output->format))
		output->format->say(output->stream, LINE_TEXT, "");
}

size_t document_limit(const struct output *output, size_t rows)
{
	return output->max_rows ? output->max_rows : rows;
}

static void add_note(struct output *output, enum note_kind kind, const char *prefix,
		     const char *text)
{
	struct note *note = g_malloc(sizeof(*note) + strlen(prefix) + strlen(text) + 1);

	note->kind = kind;
	stpcpy(stpcpy(note->text, prefix), text);
	if (g_hash_table_contains(output->noted, note->text)) {
		g_free(note);
		return;
	}
	g_hash_table_add(output->noted, note->text);
	g_ptr_array_add(output->notes, note);
}

void document_note(struct output *output, const char *fmt, ...)
{
	FORMATTED(text, fmt);

	add_note(output, NOTE_PLAIN, "", text);
}

void document_fact(struct output *output, const char *fmt, ...)
{
	FORMATTED(text, fmt);

	if (is_for_people(output->format))
		say(output, LINE_TEXT, text);
	else
		add_note(output, NOTE_VITAL, "", text);
}

void document_warn(struct output *output, const char *text)
{
	add_note(output, NOTE_WARNING, "warning: ", text);
}

void document_notes_of(struct output *output, const char *prefix, const struct table *table)
{
	for (size_t i = 0; i < table->nr_notes; i++)
		add_note(output, NOTE_PLAIN, prefix, table->notes[i]);
}

void document_flags(struct output *output, unsigned int flags)
{
	for (int bit = 0; bit < NR_ROW_FLAGS; bit++) {
		g_autofree char *name = NULL;

		if (!(flags & 1U << bit))
			continue;
		name = g_strconcat(row_flags[bit].name, ": ", NULL);
		add_note(output, NOTE_VITAL, name, row_flags[bit].meaning);
	}
}

/* What people see of the @warnings, of the @others, or of both. To be freed by g_strfreev(). */
static char **shown_notes(const struct output *output, bool others, bool warnings)
{
	g_autoptr(GStrvBuilder) shown = g_strv_builder_new();
	size_t counts[NR_NOTE_KINDS] = {}, limit = MAX(output->max_rows, NOTES_SHOWN);

	for (size_t i = 0; i < output->notes->len; i++) {
		const struct note *note = output->notes->pdata[i];

		if ((note->kind == NOTE_WARNING ? warnings : others) &&
		    (note->kind == NOTE_VITAL || ++counts[note->kind] <= limit))
			g_strv_builder_add(shown, note->text);
	}
	for (int kind = 0; kind < NR_NOTE_KINDS; kind++) {
		g_autofree char *more =
			g_strdup_printf("... and %zu more %s; --rows all shows them",
					counts[kind] - limit,
					kind == NOTE_WARNING ? "warnings" : "notes");

		if (counts[kind] > limit)
			g_strv_builder_add(shown, more);
	}
	return g_strv_builder_end(shown);
}

void document_end(struct output *output)
{
	g_auto(GStrv) notes = shown_notes(output, true, false);
	g_auto(GStrv) with_warnings = shown_notes(output, true, true);

	if (*notes)
		document_blank_line(output);
	for (char **note = notes; is_for_people(output->format) && *note; note++)
		output->format->say(output->stream, LINE_TEXT, *note);
	if (output->html)
		html_end(output->html, with_warnings);
}

static void remark(const struct output *output, bool warnings)
{
	g_auto(GStrv) notes = shown_notes(output, !warnings, warnings);

	for (char **note = notes; *note; note++) {
		g_autofree char *text = text_display(*note, 0);

		fprintf(stderr, MESSAGE_PREFIX "%s\n", text);
	}
}

void document_remark_left_out(const struct output *output)
{
	if (!is_for_people(output->format))
		remark(output, false);
	remark(output, true);
}
