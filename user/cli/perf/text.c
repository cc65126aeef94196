// SPDX-License-Identifier: GPL-2.0-only
/* perf stat's output for people. Many scripts read it too, so its words and columns are perf's. */
#include <inttypes.h>
#include <string.h>

#include "perf/style.h"

#define COUNT_WIDTH  18
#define UNIT_WIDTH   4
#define EVENT_WIDTH  32
#define CGROUP_WIDTH 16
#define RATIO_WIDTH  38
#define METRIC_WIDTH 20
#define NAME_WIDTH   16
#define TID_WIDTH    7

static int place_width(const struct perf_request *request)
{
	if (request->split != SPLIT_UNITS)
		return 6;
	switch (request->unit) {
	case UNIT_SOCKET:
	case UNIT_NODE:
		return 6;
	case UNIT_DIE:
		return 12;
	case UNIT_CORE:
		return 18;
	default:
		return request->unit == UNIT_CLUSTER ? 20 : 22;
	}
}

static void put_thread(FILE *stream, const char *name)
{
	g_autofree char *shown = text_display(name, 0);
	char *tid = strrchr(shown, '-');

	*tid++ = '\0';
	fprintf(stream, "%*s-%-*s ", NAME_WIDTH, shown, TID_WIDTH, tid);
}

static void put_prefix(const struct perf_line *line)
{
	const struct perf_request *request = line->readings->request;
	uint64_t time_ns = line->readings->meta.end_ns;
	const struct place *place = line->place;

	if (request->counting.interval_ns)
		fprintf(line->stream, "%6" PRIu64 ".%09" PRIu64 " ", time_ns / NS_PER_SECOND,
			time_ns % NS_PER_SECOND);
	if (request->split == SPLIT_THREADS)
		put_thread(line->stream, place->name);
	else if (request->split == SPLIT_CPUS)
		fprintf(line->stream, "CPU%-3s ", place->name);
	else if (request->split == SPLIT_UNITS)
		fprintf(line->stream, "%-*s %4zu ", place_width(request), place->name,
			place->nr_cpus);
}

static char *subject_of(const struct perf_request *request)
{
	const struct count_options *counting = &request->counting;
	g_autofree char *list = NULL;

	if (counting->all)
		return g_strdup("'system wide'");
	if (request->cpu_list)
		return g_strdup_printf("'CPU(s) %s'", request->cpu_list);
	for (size_t i = 0; i < counting->nr_ids; i++)
		list_append(&list, ",", "%d", counting->ids[i]);
	if (list)
		return g_strdup_printf("%s id '%s'", counting->threads ? "thread" : "process",
				       list);
	list = g_strjoinv(" ", counting->command);
	return g_strdup_printf("'%s'", list);
}

static void put_title(const struct perf_line *line)
{
	g_autofree char *subject = subject_of(line->readings->request);
	g_autofree char *shown = text_display(subject, 0);

	fprintf(line->stream, "\n Performance counter stats for %s", shown);
	if (line->readings->request->counting.repeats > 1)
		fprintf(line->stream, " (%zu runs)", line->readings->wall_ns.count);
	fputs(":\n\n", line->stream);
}

/* With @named, the titles of put_prefix()'s columns; or else as much space. */
static void put_margin(const struct perf_line *line, bool named)
{
	const struct perf_request *request = line->readings->request;

	if (request->counting.interval_ns)
		fprintf(line->stream, "#%15s ", "time");
	if (request->split == SPLIT_THREADS)
		fprintf(line->stream, "%*s ", NAME_WIDTH + 1 + TID_WIDTH,
			named ? "comm-pid    " : "");
	else if (request->split != SPLIT_NONE)
		fprintf(line->stream, "%-*s ", place_width(request), named ? request->noun : "");
	if (request->split == SPLIT_UNITS)
		fprintf(line->stream, "%4s ", named ? "cpus" : "");
}

static int metric_width(const struct ratio *ratio)
{
	return MAX(METRIC_WIDTH, (int)strlen(ratio->unit));
}

static void put_heading(const struct perf_line *line)
{
	bool intervals = line->readings->request->counting.interval_ns;

	if (!intervals)
		put_title(line);
	if (!intervals && !line->nr_ratios)
		return;
	put_margin(line, intervals);
	if (!line->nr_ratios)
		fprintf(line->stream, "%*s unit events", COUNT_WIDTH, "counts");
	for (size_t i = 0; i < line->nr_ratios; i++)
		fprintf(line->stream, "%*s ", metric_width(&line->ratios[i]), line->ratios[i].unit);
	fputc('\n', line->stream);
}

static void put_ratio(const struct perf_line *line, size_t index)
{
	g_autofree char *unit = perf_marked_unit(line, index);
	const struct ratio *ratio = index < line->nr_ratios ? &line->ratios[index] : NULL;
	g_autofree char *text = NULL;

	if (ratio && ratio->decimals == 2)
		text = g_strdup_printf(" # %7.2f%c %s", ratio->value,
				       ratio->has_percent_sign ? '%' : ' ', unit);
	else if (ratio)
		text = g_strdup_printf(" # %8.*f %s", ratio->decimals, ratio->value, unit);
	else
		text = g_strconcat(*unit ? " # " : "", unit, NULL);
	fprintf(line->stream, "%-*s", RATIO_WIDTH, text);
}

static void put_variance(FILE *stream, double percent)
{
	if (percent)
		fprintf(stream, "  ( +-%6.2f%% )", percent);
}

static void put_count(const struct perf_line *line)
{
	g_autofree char *name = text_display(line->counter->name, 0);
	g_autofree char *cgroup = text_display(line->counter->cgroup ?: "", 0);
	FILE *stream = line->stream;
	int width = COUNT_WIDTH + 1 + UNIT_WIDTH + 1 + EVENT_WIDTH;

	put_prefix(line);
	if (line->absence)
		fprintf(stream, "%*s", COUNT_WIDTH, line->absence);
	else
		fprintf(stream, "%'*.*Lf", COUNT_WIDTH, line->decimals, line->value);
	fprintf(stream, " %-*s %-*s", UNIT_WIDTH, line->unit, EVENT_WIDTH, name);
	if (line->readings->request->cgroups)
		width += fprintf(stream, " %-*s", CGROUP_WIDTH, cgroup);
	put_ratio(line, 0);
	for (size_t i = 1; i < line->nr_ratios; i++) {
		fputc('\n', stream);
		put_prefix(line);
		fprintf(stream, "%*s", width, "");
		put_ratio(line, i);
	}
	put_variance(stream, line->variance);
	fputc('\n', stream);
}

static void put_metrics(const struct perf_line *line)
{
	put_prefix(line);
	for (const struct ratio *ratio = line->ratios; ratio < line->ratios + line->nr_ratios;
	     ratio++) {
		if (isnan(ratio->value))
			fprintf(line->stream, "%*s ", metric_width(ratio), "");
		else
			fprintf(line->stream, "%*.*f ", metric_width(ratio), ratio->decimals,
				ratio->value);
	}
	fprintf(line->stream, "%s\n", line->mark);
}

static void put_footer(const struct perf_line *line)
{
	const struct readings *readings = line->readings;
	const struct spread *wall = &readings->wall_ns;
	double mean = (double)(wall->sum / wall->count) / NS_PER_SECOND;
	double error = spread_error(wall, wall->count) / NS_PER_SECOND;
	/* Two digits beyond the first that the error touches. */
	int decimals = error ? 2 + MAX((int)ceil(-log10(error)), 0) : 9;
	FILE *stream = line->stream;

	if (readings->request->counting.repeats > 1) {
		fprintf(stream, "\n %17.*f +- %.*f seconds time elapsed", decimals, mean, decimals,
			error);
		put_variance(stream, error ? 100 * error / mean : 0);
	} else {
		fprintf(stream, "\n %17.9f seconds time elapsed", mean);
	}
	if (readings->request->counting.repeats <= 1 && readings->meta.scope == SCOPE_COMMAND)
		fprintf(stream, "\n\n %17.9f seconds user\n %17.9f seconds sys\n",
			(double)readings->meta.user_ns / NS_PER_SECOND,
			(double)readings->meta.system_ns / NS_PER_SECOND);
	fputs("\n\n", stream);
}

const struct perf_style perf_text_style = { put_heading, put_count, put_metrics, put_footer };
