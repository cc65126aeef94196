// SPDX-License-Identifier: GPL-2.0-only
/* Which lines there are, what they hold, and in which order. */
#include <locale.h>

#include "perf/style.h"

#define INTERVALS_PER_HEADING 26

struct printer {
	const struct perf_style *style;
	struct perf_line blank; /* what all lines share */
};

static char *mark_of(unsigned int flags)
{
	char words[FLAGS_SIZE];

	return flags ? g_strconcat(FLAGS_MARK, row_flags_text(words, flags), "]", NULL) :
		       g_strdup("");
}

static const char *absence_of(const struct counter *counter, const struct reading *reading)
{
	bool could_count = counter->kind == COUNTER_HARDWARE ||
			   counter->kind == COUNTER_FORBIDDEN ||
			   (counter->kind != COUNTER_UNSUPPORTED && !reading->is_missing);

	return could_count ? "<not counted>" : "<not supported>";
}

static bool has_line(const struct readings *readings, const struct place *place, size_t index)
{
	const struct counter *counter = &readings->counters->list[index];
	const struct perf_request *request = readings->request;

	if (counter->kind == COUNTER_METRIC)
		return false;
	if (counter_is_time(counter) || counter->kind == COUNTER_UNSUPPORTED)
		return place == readings->places->pdata[0] ||
		       (!counter_is_time(counter) &&
			(request->split != SPLIT_THREADS || request->counting.nr_ids));
	/* Of all the machine's threads, only those that counted. */
	return request->split != SPLIT_THREADS || request->counting.nr_ids ||
	       place->readings[index].value.sum || place->readings[index].flags & ~FLAG_FAILED;
}

static void print_count(const struct printer *printer, const struct place *place, size_t index)
{
	const struct reading *reading = &place->readings[index];
	struct perf_line line = printer->blank;
	size_t runs = line.readings->wall_ns.count;
	g_autoptr(GArray) ratios = NULL;
	g_autofree char *mark = NULL;

	if (!has_line(line.readings, place, index))
		return;
	ratios = ratios_beside(line.readings, place, index);
	line.ratios = (struct ratio *)ratios->data;
	line.nr_ratios = ratios->len;
	line.place = place;
	line.counter = &line.readings->counters->list[index];
	mark = mark_of(line.counter->kind == COUNTER_UNSUPPORTED ? 0 : reading->flags);
	line.mark = mark;
	line.value = readings_mean(line.readings, place, index);
	line.unit = counter_is_time(line.counter) ? "ns" : "";
	line.runtime_ns = (uint64_t)(reading->runtime_ns / runs);
	if (isnan(line.value))
		line.absence = absence_of(line.counter, reading);
	else if (line.value)
		line.variance = 100 * spread_error(&reading->value, runs) / (double)line.value;
	if (line.counter->kind == COUNTER_CLOCK) {
		line.value /= NS_PER_MS;
		line.decimals = 2;
		line.unit = "msec";
	}
	printer->style->count(&line);
}

static void print_counts(const struct printer *printer)
{
	const struct readings *readings = printer->blank.readings;
	size_t count = readings->counters->count;

	if (readings->request->split == SPLIT_UNITS) {
		for_each_place(place, readings) {
			for (size_t i = 0; i < count; i++)
				print_count(printer, place, i);
		}
		return;
	}
	for (size_t i = 0; i < count; i++) {
		for_each_place(place, readings)
			print_count(printer, place, i);
	}
}

/* Gives @write a line of all the metrics in @place, or with NULL of their names. */
static void print_metrics(const struct printer *printer, const struct place *place,
			  void (*write)(const struct perf_line *line))
{
	g_autoptr(GArray) ratios = g_array_new(false, false, sizeof(struct ratio));
	struct perf_line line = printer->blank;
	const struct counters *counters = line.readings->counters;
	g_autofree char *mark = NULL;
	unsigned int flags = 0;

	for (size_t i = 0; i < counters->count; i++) {
		struct ratio ratio;

		if (counters->list[i].kind != COUNTER_METRIC)
			continue;
		ratio = ratio_of_metric(line.readings, place, i);
		g_array_append_val(ratios, ratio);
		flags |= place ? place->readings[i].flags : 0;
	}
	line.ratios = (struct ratio *)ratios->data;
	line.nr_ratios = ratios->len;
	line.place = place;
	mark = mark_of(flags);
	line.mark = mark;
	write(&line);
}

void perf_print(FILE *stream, const struct readings *readings, size_t number)
{
	const struct perf_request *request = readings->request;
	bool only_metrics = request->topdown && !request->events && !request->detail;
	struct printer printer = { &perf_text_style, { stream, readings } };
	const struct perf_style *style;

	if (request->json || request->separator)
		printer.style = request->json ? &perf_json_style : &perf_csv_style;
	style = printer.style;
	/* perf's text follows the locale, and scripts are written for that. */
	if (style == &perf_text_style)
		setlocale(LC_NUMERIC, "");
	if (style->heading && !(number % INTERVALS_PER_HEADING)) {
		if (only_metrics)
			print_metrics(&printer, NULL, style->heading);
		else
			style->heading(&printer.blank);
	}
	if (only_metrics) {
		for_each_place(place, readings)
			print_metrics(&printer, place, style->metrics);
	} else {
		print_counts(&printer);
	}
	if (style->footer && !request->counting.interval_ns)
		style->footer(&printer.blank);
	setlocale(LC_NUMERIC, "C");
}
