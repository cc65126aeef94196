// SPDX-License-Identifier: GPL-2.0-only
/* Recognises a file's format and hands the file to its reader. */
#include <errno.h>

#include "import/perf.h"

/* How much of a log may stand above the data. */
#define MAX_PREAMBLE (16 << 20)

#define FORMAT(name) &name##_import
static const struct import_format *const formats[] = { IMPORT_FORMATS };

/* Files that people bring in place of the text that we need. */
static const struct {
	const char *magic, *what, *fix;
} binaries[] = {
	{ "PERFILE2", "perf's binary data",
	  "perf script -F comm,pid,tid,period,event -i FILE | taskpmu import -" },
	{ "\x1f\x8b", "compressed with gzip", "zcat FILE | taskpmu import -" },
	{ "\xfd\x37zXZ", "compressed with xz", "xzcat FILE | taskpmu import -" },
	{ "\x28\xb5\x2f\xfd", "compressed with zstd", "zstdcat FILE | taskpmu import -" },
	{ "PK\x03\x04", "a zip archive or a spreadsheet's own format", "save it as CSV" },
};

const char *import_choose_format(const char *text)
{
	const char *names[ARRAY_SIZE(formats)];

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		names[i] = formats[i]->name;
	return names[option_choice("--from", text, names, ARRAY_SIZE(names))];
}

/* A format's name also stands for its variants, as champsim does for champsim-json. */
static bool allowed(const struct importer *importer, const struct import_format *format)
{
	const char *name = importer->options.format;

	return !name || g_str_has_prefix(format->name, name);
}

static void fail_unrecognised(struct importer *importer, const char *fix, const char *cause)
{
	importer->error->unrecognised = true;
	importer->source.line_number = 0;
	import_fail(importer, fix, "the file is %s", cause);
}

static const struct import_format *recognise(struct importer *importer)
{
	struct source *source = &importer->source;
	char head[IMPORT_HEAD_SIZE];
	const char *text = import_head(importer, head);

	for (size_t i = 0; i < ARRAY_SIZE(binaries); i++) {
		if (g_str_has_prefix(head, binaries[i].magic)) {
			fail_unrecognised(importer, binaries[i].fix, binaries[i].what);
			return NULL;
		}
	}
	while (importer->options.format || source->offset < MAX_PREAMBLE) {
		import_head(importer, head);
		for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
			if (allowed(importer, formats[i]) && matches(head, formats[i]->head))
				return formats[i];
		}
		text = source_line(source);
		if (!text)
			break;
		for (size_t i = 0; *text && i < ARRAY_SIZE(formats); i++) {
			if (allowed(importer, formats[i]) &&
			    (formats[i]->probe ? formats[i]->probe(text) :
						 matches(text, formats[i]->line))) {
				source_repeat(source);
				return formats[i];
			}
		}
		importer->crashed |= perf_is_crash(text);
		importer->has_metrics |= perf_names_metric(text);
	}

	importer->error->unrecognised = true;
	importer->error->empty = !source->offset && !source->error;
	if (source->error)
		import_fail(importer, NULL, "%s", source->error);
	else if (!source->offset)
		fail_unrecognised(importer,
				  "perf stat writes to standard error; save it with perf's -o FILE",
				  "empty");
	else if (importer->has_metrics)
		fail_unrecognised(importer, FIX_METRIC_ONLY,
				  "perf's metrics, without their counts");
	else if (importer->options.format)
		fail_unrecognised(importer, "leave out --from", "not in that format");
	else if (text)
		fail_unrecognised(importer, "if the data comes later, name its format with --from",
				  "in no known format, to judge by its first 16 MiB");
	else
		fail_unrecognised(importer, "'taskpmu import --help' lists the formats",
				  "in no known format");
	return NULL;
}

static void read_format(struct importer *importer, const struct import_format *format)
{
	uint64_t dump = importer->options.dump, nr_dumps;
	bool ours = format == &csv_import || format == &json_import;

	importer->table->meta.scope = SCOPE_TASKS;
	format->read(importer);
	if (importer->source.line_is_open && format != &json_import && !importer->is_whole)
		import_doubt_end(importer, "its last line has no line end");
	nr_dumps = MAX(importer->nr_dumps, 1);
	importer->source.line_number = 0;
	if (dump != IMPORT_LAST_DUMP && dump > nr_dumps)
		import_fail(importer, NULL, "there is no dump %" PRIu64 ": the file holds %" PRIu64,
			    dump, nr_dumps);
	if (!ours && !importer->table->nr_rows)
		import_fail(importer, "check that the run finished",
			    "the file starts as %s, but holds no counts", format->name);
}

struct table *import_stream(FILE *stream, const struct import_options *options,
			    struct import_error *error)
{
	struct importer importer = { .table = table_new() };
	const struct import_format *format;

	if (options)
		importer.options = *options;
	importer_open(&importer, stream, error);
	format = recognise(&importer);
	if (format)
		read_format(&importer, format);
	importer_close(&importer);
	if (!error->message)
		return importer.table;
	table_free(importer.table);
	return NULL;
}

static FILE *open_path(const char *path, struct import_error *error)
{
	FILE *stream = strcmp(path, "-") ? fopen(path, "re") : stdin;

	if (!stream)
		*error = (struct import_error){ .message = g_strdup(strerror(errno)) };
	return stream;
}

struct table *import_path(const char *path, const struct import_options *options,
			  struct import_error *error)
{
	FILE *stream = open_path(path, error);
	struct table *table = stream ? import_stream(stream, options, error) : NULL;

	if (stream && stream != stdin)
		fclose(stream);
	return table;
}

struct json_object *import_json_path(const char *path, struct import_error *error)
{
	FILE *stream = open_path(path, error);
	struct importer importer = {};
	struct json_object *value;

	if (!stream)
		return NULL;
	importer_open(&importer, stream, error);
	importer.source.line_number++;
	value = import_json_value(&importer);
	if (!value)
		import_fail(&importer, NULL, "it is only null");
	error->unrecognised = !value;
	importer_close(&importer);
	fclose(stream);
	return value;
}

void import_complain(const char *path, struct import_error *error)
{
	diag_error("cannot read '%s': %s", path, error->message);
	if (error->fix)
		diag_fix("%s", error->fix);
	g_clear_pointer(&error->message, g_free);
}
