// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>

#include "import/scan.h"
#include "import/source.h"

#define NO_BREAK  "\u00a0"
#define UTF8_MARK "\ufeff"

static void read_chunk(struct source *source)
{
	source->raw_length += fread(source->raw + source->raw_length, 1,
				    SOURCE_CHUNK - source->raw_length, source->stream);
	source->at_end = source->raw_length < SOURCE_CHUNK;
	if (ferror(source->stream))
		source->error = strerror(errno);
}

/* Appends the chunk to the unread text. A character may span two chunks. */
static void decode_chunk(struct source *source)
{
	/* UTF-8 takes at most half as much room again as UTF-16. */
	char decoded[SOURCE_CHUNK * 3 / 2], *to = decoded, *from = source->raw;
	GString *text = g_string_erase(source->text, 0, source->next - source->text->str);
	size_t room = sizeof(decoded);

	if (!source->converter) {
		to = mempcpy(to, from, source->raw_length);
		source->raw_length = 0;
	} else if (g_iconv(source->converter, &from, &source->raw_length, &to, &room) &&
		   (errno != EINVAL || source->at_end)) {
		source->error = "the UTF-16 text is damaged";
		source->at_end = true;
	}
	memmove(source->raw, from, source->raw_length);
	source->next = g_string_append_len(text, decoded, to - decoded)->str;
	source->end = text->str + text->len;
}

static void fill(struct source *source)
{
	read_chunk(source);
	decode_chunk(source);
}

void source_open(struct source *source, FILE *stream)
{
	*source = (struct source){ .stream = stream, .text = g_string_new(NULL) };
	source->next = source->text->str;
	read_chunk(source);
	/* Windows writes UTF-16. Anything else stays as it is: a task's name may hold any byte. */
	if (!memcmp(source->raw, "\xff\xfe", 2) || !memcmp(source->raw, "\xfe\xff", 2))
		source->converter = g_iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)source->converter == -1) {
		source->converter = NULL;
		source->error = "the text is UTF-16, which this system cannot convert";
	}
	decode_chunk(source);
	if (g_str_has_prefix(source->next, UTF8_MARK))
		source->next += strlen(UTF8_MARK);
}

void source_close(struct source *source)
{
	g_clear_pointer(&source->converter, g_iconv_close);
	g_string_free(source->text, true);
}

char *source_line(struct source *source)
{
	size_t length = 0, taken;
	char *stop;

	if (source->repeat) {
		source->repeat = false;
		return source->line;
	}
	/* One byte past the line's end is needed, to tell CR from CRLF. */
	for (;; fill(source)) {
		length += strcspn(source->next + length, "\r\n");
		stop = source->next + length;
		if (length >= SOURCE_MAX_LINE) {
			source->line_number++;
			source->error = "the line is longer than the limit of 1 MiB";
		}
		if (source->error)
			return NULL;
		if (stop + 1 < source->end || source->at_end)
			break;
	}
	if (source->next == source->end)
		return NULL;

	taken = length + (stop < source->end) + (stop[0] == '\r' && stop[1] == '\n');
	source->line_had_nul = stop < source->end && !*stop;
	source->line_is_open = stop == source->end && *skip_blanks(source->next);
	*stop = '\0';
	source->line = source->next;
	source->next += taken;
	source->offset += taken;
	source->line_number++;
	if (strchr(source->line, '\033'))
		replace_all(source->line, "\033\\[[0-9;?]*.?", "");
	/* Text that was copied from a page has these. Between digits they group thousands. */
	if (!source->keep_spaces && strstr(source->line, NO_BREAK))
		replace_all(source->line, "(?<!\\d)" NO_BREAK "|" NO_BREAK "(?!\\d)", " ");
	return source->line;
}

void source_repeat(struct source *source)
{
	source->repeat = true;
}

const char *source_peek(struct source *source, size_t wanted, size_t *length)
{
	while ((size_t)(source->end - source->next) < wanted && !source->at_end)
		fill(source);
	*length = source->end - source->next;
	return source->next;
}

void source_skip(struct source *source, size_t length)
{
	const char *stop = source->next + length;

	for (const char *at = source->next; (at = memchr(at, '\n', stop - at)); at++)
		source->line_number++;
	source->next += length;
	source->offset += length;
}
