// SPDX-License-Identifier: GPL-2.0-only
/* One object on each line. Its spacing is perf's, for the scripts that use sed on it. */
#include <inttypes.h>

#include "output/json.h"
#include "perf/style.h"

static void put_text(FILE *stream, const char *key, const char *text, const char *end)
{
	fprintf(stream, "\"%s\" : ", key);
	json_put_text(stream, text);
	fputs(end, stream);
}

static void put_prefix(const struct perf_line *line)
{
	const struct perf_request *request = line->readings->request;
	uint64_t time_ns = line->readings->meta.end_ns;

	fputc('{', line->stream);
	if (request->counting.interval_ns)
		fprintf(line->stream, "\"interval\" : %" PRIu64 ".%09" PRIu64 ", ",
			time_ns / NS_PER_SECOND, time_ns % NS_PER_SECOND);
	if (request->split != SPLIT_NONE)
		put_text(line->stream, request->noun, line->place->name, ", ");
	if (request->split == SPLIT_UNITS)
		fprintf(line->stream, "\"aggregate-number\" : %zu, ", line->place->nr_cpus);
}

static void put_ratio(const struct perf_line *line, size_t index)
{
	g_autofree char *unit = perf_marked_unit(line, index);

	fprintf(line->stream, "\"metric-value\" : \"%f\", ",
		index < line->nr_ratios ? line->ratios[index].value : 0);
	put_text(line->stream, "metric-unit", unit, "}\n");
}

static void put_count(const struct perf_line *line)
{
	const struct perf_request *request = line->readings->request;
	FILE *stream = line->stream;

	put_prefix(line);
	if (line->absence)
		put_text(stream, "counter-value", line->absence, ", ");
	else
		fprintf(stream, "\"counter-value\" : \"%Lf\", ", line->value);
	put_text(stream, "unit", line->unit, ", ");
	put_text(stream, "event", line->counter->name, ", ");
	if (request->cgroups)
		put_text(stream, "cgroup", line->counter->cgroup ?: "", ", ");
	if (request->counting.repeats > 1)
		fprintf(stream, "\"variance\" : %.2f, ", line->variance);
	fprintf(stream, "\"event-runtime\" : %" PRIu64 ", \"pcnt-running\" : 100.00, ",
		line->runtime_ns);
	put_ratio(line, 0);
	for (size_t i = 1; i < line->nr_ratios; i++) {
		put_prefix(line);
		put_ratio(line, i);
	}
}

static void put_metrics(const struct perf_line *line)
{
	const char *comma = "";

	put_prefix(line);
	for (const struct ratio *ratio = line->ratios; ratio < line->ratios + line->nr_ratios;
	     ratio++) {
		if (isnan(ratio->value))
			continue;
		fputs(comma, line->stream);
		json_put_text(line->stream, ratio->unit);
		fprintf(line->stream, " : \"%.*f\"", ratio->decimals, ratio->value);
		comma = ", ";
	}
	if (!*comma)
		put_text(line->stream, "metric-value", "none", "");
	if (*line->mark) {
		fputs(", ", line->stream);
		put_text(line->stream, "metric-unit", line->mark, "");
	}
	fputs("}\n", line->stream);
}

const struct perf_style perf_json_style = { .count = put_count, .metrics = put_metrics };
