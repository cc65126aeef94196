// SPDX-License-Identifier: GPL-2.0-only
#include "output/format.h"

#define NOTES_SHOWN 20

bool document_is_read(const struct output *output)
{
	return is_for_people(output->format) || output->html;
}

void document_say(struct output *output, enum line_role role, const char *fmt, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, fmt);
	text = g_strdup_vprintf(fmt, args);
	va_end(args);
	/* A heading that starts a document is its title. */
	if (role == LINE_HEADING && !output->has_lines)
		role = LINE_TITLE;
	output->has_lines = true;
	if (is_for_people(output->format))
		output->format->say(output->stream, role, text);
	if (output->html)
		html_say(output->html, role, text);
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

void document_add_note(struct output *output, enum note_kind kind, const char *fmt, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, fmt);
	text = g_strdup_vprintf(fmt, args);
	va_end(args);
	if (kind == NOTE_FACT && is_for_people(output->format)) {
		document_line(output, "%s", text);
	} else if (!g_hash_table_contains(output->kinds, text)) {
		g_hash_table_insert(output->kinds, text, GINT_TO_POINTER(kind));
		g_ptr_array_add(output->notes, g_steal_pointer(&text));
	}
}

void document_notes_of(struct output *output, const char *prefix, const struct table *table)
{
	for (size_t i = 0; i < table->nr_notes; i++)
		document_note(output, "%s%s", prefix, table->notes[i]);
}

void document_flags(struct output *output, unsigned int flags)
{
	for (int bit = 0; bit < NR_ROW_FLAGS; bit++) {
		if (flags & 1U << bit)
			document_add_note(output, NOTE_FLAG, "%s: %s", row_flags[bit].name,
					  row_flags[bit].meaning);
	}
}

/* What people see of the @warnings, of the @others, or of both. To be freed by g_strfreev(). */
static char **shown_notes(const struct output *output, bool others, bool warnings)
{
	g_autoptr(GStrvBuilder) shown = g_strv_builder_new();
	size_t counts[NR_NOTE_KINDS] = {}, limit = MAX(output->max_rows, NOTES_SHOWN);

	for (size_t i = 0; i < output->notes->len; i++) {
		const char *text = output->notes->pdata[i];
		enum note_kind kind = GPOINTER_TO_INT(g_hash_table_lookup(output->kinds, text));

		if ((kind == NOTE_WARNING ? warnings : others) &&
		    (++counts[kind] <= limit || kind > NOTE_WARNING))
			g_strv_builder_add(shown, text);
	}
	for (int kind = NOTE_PLAIN; kind <= NOTE_WARNING; kind++) {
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
	g_auto(GStrv) notes = shown_notes(output, true, output->format->holds_warnings);
	g_auto(GStrv) with_warnings = shown_notes(output, true, true);

	if (*notes)
		document_blank_line(output);
	for (char **note = notes; is_for_people(output->format) && *note; note++)
		output->format->say(output->stream, LINE_TEXT, *note);
	if (output->html)
		html_end(output->html, with_warnings);
}

void document_remark_left_out(const struct output *output)
{
	g_auto(GStrv) notes = shown_notes(output, !is_for_people(output->format), false);
	g_auto(GStrv) warnings = shown_notes(output, false, true);

	for (char **note = notes; *note; note++)
		remark(stderr, MESSAGE_PREFIX "%s", *note);
	for (char **note = warnings; *note; note++)
		remark(stderr, MESSAGE_PREFIX "%s", *note);
}
