// SPDX-License-Identifier: GPL-2.0-only
/* [time,][place,[cpus,]]value,unit,event,[cgroup,][variance%,]runtime,percent,metric,unit */
#include <inttypes.h>

#include "perf/style.h"

static const char *separator_of(const struct perf_line *line)
{
	return line->readings->request->separator;
}

/* There is no quoting, and readers count the fields. */
static void put_text(const struct perf_line *line, const char *text)
{
	g_autoptr(GString) cell = g_string_new(text);

	g_string_replace(cell, separator_of(line), "_", 0);
	fputs(cell->str, line->stream);
}

static void put_name(const struct perf_line *line, const char *name)
{
	g_autofree char *cell = text_to_cell(name);

	put_text(line, cell);
	fputs(separator_of(line), line->stream);
}

static void put_prefix(const struct perf_line *line)
{
	const struct perf_request *request = line->readings->request;
	uint64_t time_ns = line->readings->meta.end_ns;

	if (request->counting.interval_ns)
		fprintf(line->stream, "%" PRIu64 ".%09" PRIu64 "%s", time_ns / NS_PER_SECOND,
			time_ns % NS_PER_SECOND, request->separator);
	if (request->split == SPLIT_CPUS)
		fputs("CPU", line->stream);
	if (request->split != SPLIT_NONE)
		put_name(line, line->place->name);
	if (request->split == SPLIT_UNITS)
		fprintf(line->stream, "%zu%s", line->place->nr_cpus, request->separator);
}

/* Only --topdown has one. */
static void put_heading(const struct perf_line *line)
{
	const struct perf_request *request = line->readings->request;

	if (!line->nr_ratios)
		return;
	if (request->counting.interval_ns)
		put_name(line, "time");
	if (request->split != SPLIT_NONE)
		put_name(line, request->split == SPLIT_THREADS ? "comm-pid" : request->noun);
	if (request->split == SPLIT_UNITS)
		put_name(line, "cpus");
	for (size_t i = 0; i < line->nr_ratios; i++)
		put_name(line, line->ratios[i].unit);
	fputc('\n', line->stream);
}

static void put_value(const struct perf_line *line, size_t index)
{
	if (index < line->nr_ratios && !isnan(line->ratios[index].value))
		fprintf(line->stream, "%.*f", line->ratios[index].decimals,
			line->ratios[index].value);
	fputs(separator_of(line), line->stream);
}

static void put_ratio(const struct perf_line *line, size_t index)
{
	g_autofree char *unit = perf_marked_unit(line, index);

	put_value(line, index);
	put_text(line, unit);
	fputc('\n', line->stream);
}

static void put_count(const struct perf_line *line)
{
	const struct perf_request *request = line->readings->request;
	g_autofree char *event = text_escape(line->counter->name);
	bool repeats = request->counting.repeats > 1;
	int nr_fields = 5 + !!request->cgroups + repeats;
	const char *separator = request->separator;
	FILE *stream = line->stream;

	put_prefix(line);
	if (line->absence)
		fputs(line->absence, stream);
	else
		fprintf(stream, "%.*Lf", line->decimals, line->value);
	/* The event stays as it was typed, commas and all, since scripts look for that. */
	fprintf(stream, "%s%s%s%s%s", separator, line->unit, separator, event, separator);
	if (request->cgroups)
		put_name(line, line->counter->cgroup ?: "");
	if (repeats)
		fprintf(stream, "%.2f%%%s", line->variance, separator);
	fprintf(stream, "%" PRIu64 "%s100.00%s", line->runtime_ns, separator, separator);
	put_ratio(line, 0);
	for (size_t i = 1; i < line->nr_ratios; i++) {
		put_prefix(line);
		for (int field = 0; field < nr_fields; field++)
			fputs(separator, stream);
		put_ratio(line, i);
	}
}

/* The last field is empty in perf. */
static void put_metrics(const struct perf_line *line)
{
	put_prefix(line);
	for (size_t i = 0; i < line->nr_ratios; i++)
		put_value(line, i);
	put_text(line, line->mark);
	fputc('\n', line->stream);
}

const struct perf_style perf_csv_style = { put_heading, put_count, put_metrics };
