// SPDX-License-Identifier: GPL-2.0-only
/* Recognises a file's format and hands the file to its reader. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "import/perf.h"

/* How much of a log may stand above the data. */
#define MAX_PREAMBLE   (16 << 20)
#define JSON_LOOKAHEAD 256

static const struct import_format *const formats[] = {
	&csv_format,	       &json_format,	    &gem5_format,      &valgrind_format,
	&champsim_format,      &sniper_format,	    &qemu_format,      &perf_json_format,
	&perf_report_format,   &perf_script_format, &perf_text_format, &perf_csv_format,
	&champsim_json_format,
};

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

const char *import_format_name(size_t index)
{
	return index < ARRAY_SIZE(formats) ? formats[index]->name : NULL;
}

const char *import_option_format(const char *text)
{
	const char *names[ARRAY_SIZE(formats)];

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		names[i] = formats[i]->name;
	return names[option_choice("--from", text, names, ARRAY_SIZE(names))];
}

uint64_t import_option_dump(const char *text)
{
	return strcmp(text, "last") ? option_count("--dump", text, 1, UINT32_MAX) :
				      IMPORT_LAST_DUMP;
}

static bool allowed(const struct importer *importer, const struct import_format *format)
{
	const char *name = importer->options.format;

	return !name || !strcmp(name, format->name) ||
	       (format == &champsim_json_format && !strcmp(name, champsim_format.name));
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
	const char *text;
	size_t length;

	text = source_peek(source, JSON_LOOKAHEAD, &length);
	for (size_t i = 0; i < ARRAY_SIZE(binaries); i++) {
		if (!strncmp(text, binaries[i].magic, strlen(binaries[i].magic))) {
			fail_unrecognised(importer, binaries[i].fix, binaries[i].what);
			return NULL;
		}
	}
	while (importer->options.format || source->offset < MAX_PREAMBLE) {
		text = source_peek(source, JSON_LOOKAHEAD, &length);
		for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
			if (formats[i]->starts && allowed(importer, formats[i]) &&
			    formats[i]->starts(text, MIN(length, JSON_LOOKAHEAD)))
				return formats[i];
		}
		text = source_line(source);
		if (!text)
			break;
		for (size_t i = 0; *text && i < ARRAY_SIZE(formats); i++) {
			if (formats[i]->probe && allowed(importer, formats[i]) &&
			    formats[i]->probe(text)) {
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
	bool ours = format == &csv_format || format == &json_format;

	importer->table->meta.scope = SCOPE_TASKS;
	format->read(importer);
	if (importer->source.line_is_open && format != &json_format && !importer->is_whole)
		import_doubt_end(importer, "its last line has no line end");
	nr_dumps = importer->nr_dumps ? importer->nr_dumps : 1;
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
	struct importer importer = { .table = table_new(), .error = error };
	const struct import_format *format;

	*error = (struct import_error){};
	if (options)
		importer.options = *options;
	source_open(&importer.source, stream);
	format = recognise(&importer);
	if (format)
		read_format(&importer, format);
	source_close(&importer.source);
	map_free(&importer.row_index);
	free(importer.row_keys);
	if (!error->message)
		return importer.table;
	table_free(importer.table);
	return NULL;
}

struct table *import_path(const char *path, const struct import_options *options,
			  struct import_error *error)
{
	FILE *stream = strcmp(path, "-") ? fopen(path, "re") : stdin;
	struct table *table;

	if (!stream) {
		*error = (struct import_error){ .message = g_strdup(strerror(errno)) };
		return NULL;
	}
	table = import_stream(stream, options, error);
	if (stream != stdin)
		fclose(stream);
	return table;
}

void import_complain(const char *path, struct import_error *error)
{
	diag_error("cannot read '%s': %s", path, error->message);
	if (error->fix)
		diag_fix("%s", error->fix);
	free(error->message);
	error->message = NULL;
}

struct table *import_file(const char *path, const struct import_options *options)
{
	struct import_error error;
	struct table *table = import_path(path, options, &error);

	if (!table)
		import_complain(path, &error);
	return table;
}
