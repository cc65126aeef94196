// SPDX-License-Identifier: GPL-2.0-only
/* Reading text and numbers, with failures that name their line. */
#include "import/format.h"

#define MAX_JSON_VALUE (16 << 20)
#define JSON_STEP      4096

#define FIX_SPREADSHEET "use the original file, or set the column to plain numbers before saving"

void importer_open(struct importer *importer, FILE *stream, struct import_error *error)
{
	*error = (struct import_error){};
	importer->error = error;
	importer->tokener = xcheck(json_tokener_new());
	importer->perf_events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	source_open(&importer->source, stream);
}

void importer_close(struct importer *importer)
{
	g_clear_pointer(&importer->row_index, g_hash_table_unref);
	g_hash_table_unref(importer->perf_events);
	json_tokener_free(importer->tokener);
	source_close(&importer->source);
}

bool import_failed(const struct importer *importer)
{
	return importer->error->message;
}

void import_fail(struct importer *importer, const char *fix, const char *fmt, ...)
{
	uint64_t line = importer->source.line_number;
	g_autofree char *cause = NULL;
	va_list args;

	if (import_failed(importer))
		return;
	va_start(args, fmt);
	cause = g_strdup_vprintf(fmt, args);
	va_end(args);
	importer->error->message = line ? g_strdup_printf("line %" PRIu64 ": %s", line, cause) :
					  g_strdup(cause);
	importer->error->fix = fix;
}

const char *import_head(struct importer *importer, char head[IMPORT_HEAD_SIZE])
{
	size_t length;

	g_snprintf(head, IMPORT_HEAD_SIZE, "%.*s", IMPORT_HEAD_SIZE - 1,
		   source_peek(&importer->source, IMPORT_HEAD_SIZE, &length));
	return head;
}

char *import_line(struct importer *importer)
{
	char *line = import_failed(importer) ? NULL : source_line(&importer->source);

	if (importer->source.error)
		import_fail(importer, NULL, "%s", importer->source.error);
	else if (line && importer->source.line_had_nul)
		import_fail(importer, NULL, "a NUL byte stands in the text; the file is damaged");
	return import_failed(importer) ? NULL : line;
}

void import_doubt_end(struct importer *importer, const char *why)
{
	table_note(importer->table, CUT_SHORT_NOTE "%s", why);
}

struct json_object *import_json_value(struct importer *importer)
{
	struct json_tokener *tokener = importer->tokener;
	enum json_tokener_error error = json_tokener_continue;
	struct json_object *value = NULL;
	size_t length, used = 0;

	json_tokener_reset(tokener);
	while (!import_failed(importer) && error == json_tokener_continue) {
		const char *text = source_peek(&importer->source, 1, &length);

		if (!length) {
			import_fail(importer, NULL, "%s",
				    importer->source.error ?: "the JSON is cut short");
			break;
		}
		value = json_tokener_parse_ex(tokener, text, (int)MIN(length, JSON_STEP));
		error = json_tokener_get_error(tokener);
		used += json_tokener_get_parse_end(tokener);
		source_skip(&importer->source, json_tokener_get_parse_end(tokener));
		if (error != json_tokener_success && error != json_tokener_continue)
			import_fail(importer, NULL, "the JSON is damaged: %s",
				    json_tokener_error_desc(error));
		if (used > MAX_JSON_VALUE)
			import_fail(importer, NULL, "one value is past the limit of %d MiB",
				    MAX_JSON_VALUE >> 20);
	}
	return value;
}

bool import_numeral(struct importer *importer, const char *text, const char *what,
		    enum numeral_guess guess, struct numeral *numeral)
{
	static const char *const causes[] = {
		[NUMERAL_ROUNDED] = "has lost its last digits, as happens in a spreadsheet",
		[NUMERAL_AMBIGUOUS] = "may have a decimal mark or a thousands separator",
		[NUMERAL_TOO_LARGE] = "does not fit in 64 bits",
		[NUMERAL_INVALID] = "is not a number",
	};
	enum numeral_status status = numeral_parse(text, guess, &importer->decimal_mark, numeral);

	if (status == NUMERAL_AMBIGUOUS && !importer->any_decimals)
		status = NUMERAL_OK;
	if (status != NUMERAL_OK)
		import_fail(importer, status <= NUMERAL_AMBIGUOUS ? FIX_SPREADSHEET : NULL,
			    "%.60s: '%.40s' %s", what, text, causes[status]);
	else if (numeral->negative)
		import_fail(importer, NULL, "%.60s: '%.40s' is negative", what, text);
	return !import_failed(importer);
}

uint64_t import_count(struct importer *importer, const char *text, const char *what)
{
	struct numeral numeral;

	if (!import_numeral(importer, text, what, GUESS_THOUSANDS, &numeral))
		return 0;
	if (numeral.billionths)
		import_fail(importer, NULL, "%.60s: '%.40s' is not a whole number", what, text);
	else if (numeral.whole == COUNT_NA)
		import_fail(importer, NULL, "%.60s: '%.40s' is too large for a count", what, text);
	return import_failed(importer) ? 0 : numeral.whole;
}

uint64_t import_sum(struct importer *importer, uint64_t a, uint64_t b, const char *what)
{
	if (a == COUNT_NA || b == COUNT_NA)
		return MIN(a, b);
	if (b >= COUNT_NA - a)
		import_fail(importer, NULL, "the sum of %.60s does not fit in 64 bits", what);
	return a + b;
}
