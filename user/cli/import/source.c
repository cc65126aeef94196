// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "import/scan.h"
#include "import/source.h"
#include "util/util.h"

#define NO_BREAK   "\u00a0"
#define CHUNK_SIZE (16 << 10)
/* UTF-8 takes at most half as much room again as UTF-16. */
#define CHUNK_ROOM (CHUNK_SIZE * 3 / 2)

static size_t read_bytes(struct source *source, char *to, size_t size)
{
	size_t length = fread(to, 1, size, source->stream);

	if (ferror(source->stream))
		source->error = strerror(errno);
	source->at_end = length < size;
	return length;
}

static void convert(struct source *source)
{
	size_t room = CHUNK_ROOM;
	char *rest = source->raw;

	if (iconv(source->converter, &rest, &source->raw_length, &source->end, &room) &&
	    (errno != EINVAL || source->at_end)) {
		source->error = "the UTF-16 text is damaged";
		source->at_end = true;
	}
	memmove(source->raw, rest, source->raw_length);
}

/* Appends a chunk to the unread text, which must be no longer than SOURCE_MAX_LINE. */
static void fill(struct source *source)
{
	size_t unread = source->end - source->next;

	if (unread)
		memmove(source->buffer, source->next, unread);
	if (source->capacity <= unread + CHUNK_ROOM) {
		source->capacity = 2 * unread + CHUNK_ROOM + 1;
		source->buffer = xreallocarray(source->buffer, source->capacity, 1);
	}
	source->next = source->buffer;
	source->end = source->buffer + unread;
	if (source->raw) {
		source->raw_length += read_bytes(source, source->raw + source->raw_length,
						 CHUNK_SIZE - source->raw_length);
		convert(source);
	} else {
		source->end += read_bytes(source, source->end, CHUNK_SIZE);
	}
	*source->end = '\0';
}

/* Windows shells and spreadsheets write UTF-16. */
static void start_converting(struct source *source, const char *encoding)
{
	size_t length = source->end - source->next - 2;

	source->end = source->next;
	source->converter = iconv_open("UTF-8", encoding);
	if ((intptr_t)source->converter == -1) {
		source->error = "the text is UTF-16, which this system cannot convert";
		source->at_end = true;
	} else {
		source->raw = memcpy(xmalloc(CHUNK_SIZE), source->next + 2, length);
		source->raw_length = length;
		convert(source);
	}
	*source->end = '\0';
}

void source_open(struct source *source, FILE *stream)
{
	const char *buffer;

	*source = (struct source){ .stream = stream };
	fill(source);
	buffer = source->buffer;
	if (!strncmp(buffer, "\xef\xbb\xbf", 3))
		source->next += 3;
	else if (!strncmp(buffer, "\xff\xfe", 2))
		start_converting(source, "UTF-16LE");
	else if (!strncmp(buffer, "\xfe\xff", 2))
		start_converting(source, "UTF-16BE");
}

void source_close(struct source *source)
{
	if (source->raw)
		iconv_close(source->converter);
	free(source->raw);
	free(source->buffer);
}

static void strip_colours(char *line)
{
	char *from = strchr(line, '\033'), *to = from;

	if (!from)
		return;
	while (*from) {
		if (from[0] == '\033' && from[1] == '[') {
			from += 2 + strspn(from + 2, "0123456789;?");
			from += *from != '\0';
		} else {
			*to++ = *from++;
		}
	}
	*to = '\0';
}

/* Text that was copied from a page has no-break spaces. Between digits they group thousands. */
static void plain_spaces(char *line)
{
	char *from = strstr(line, NO_BREAK), *to = from;

	if (!from)
		return;
	while (*from) {
		if (strncmp(from, NO_BREAK, 2) ||
		    (to > line && is_digit(to[-1]) && is_digit(from[2]))) {
			*to++ = *from++;
		} else {
			*to++ = ' ';
			from += 2;
		}
	}
	*to = '\0';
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
	strip_colours(source->line);
	if (!source->keep_spaces)
		plain_spaces(source->line);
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
