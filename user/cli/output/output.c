// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing the destinations of a result. */
#include <stdlib.h>
#include <unistd.h>

#include "output/format.h"
#include "output/sink.h"

static void choose_format(struct output *output)
{
	const struct format *separated = output->is_document ? &csv_format : &perf_format;

	if (!output->format)
		output->format = output->separator ? separated : &table_format;
	if (output->separator && !output->format->takes_separator)
		die_usage("-x applies to -f csv%s, not to -f %s",
			  output->is_document ? "" : ", perf and runs", output->format->name);
	if (!output->separator)
		output->separator = ",";
	if (!output->format->total_only ||
	    (output->format->has_cpus && grouping_is_by_cpus(output->by)))
		return;
	if (output->by_given && output->by != BY_TOTAL)
		die_usage("-f %s holds only the total; for --by %s use -f csv or -f json",
			  output->format->name, grouping_names[output->by]);
	output->by = BY_TOTAL;
}

static FILE *stream_of(struct output *output, const struct sink *sink)
{
	if (sink)
		return sink_stream(sink);
	output_discard(output);
	exit(diag_failure_status());
}

static struct sink *choose_sink(const struct output *output)
{
	if (output->path && !g_str_equal(output->path, "-"))
		return sink_open(output->path);
	if (!output->path && output->has_command && is_for_people(output->format))
		return sink_open_fd(STDERR_FILENO);
	return sink_open_fd(STDOUT_FILENO);
}

void output_open(struct output *output)
{
	const char *page = output->html_path;

	if (page && (g_str_equal(page, "-") || !g_strcmp0(page, output->path)))
		die_usage("--html needs a file of its own, not '%s'", page);
	choose_format(output);
	if (!output->sink)
		output->sink = choose_sink(output);
	output->stream = stream_of(output, output->sink);
	if (output->is_document) {
		output->notes = g_ptr_array_new_with_free_func(g_free);
		output->kinds = g_hash_table_new(g_str_hash, g_str_equal);
	}
	if (page) {
		output->html_sink = sink_open(page);
		output->html = stream_of(output, output->html_sink);
	}
}

bool output_takes_stdout(const struct output *output)
{
	return !is_for_people(output->format) && !output->format->own_remarks &&
	       sink_fd(output->sink) == STDOUT_FILENO;
}

int output_close(struct output *output)
{
	int status = 0;

	if (output->notes) {
		document_end(output);
		if (output->html)
			status = sink_close(g_steal_pointer(&output->html_sink));
		status |= sink_close(g_steal_pointer(&output->sink));
		document_remark_left_out(output);
	} else if (output->sum) {
		if (output->format->end_counts)
			output->format->end_counts(output);
		status = sink_close(g_steal_pointer(&output->sink));
		remark_left_out(output);
	}
	output_discard(output);
	return status;
}

void output_discard(struct output *output)
{
	g_clear_pointer(&output->sink, sink_discard);
	g_clear_pointer(&output->html_sink, sink_discard);
	g_clear_pointer(&output->sum, table_free);
	g_clear_pointer(&output->interrupts, table_free);
	g_clear_pointer(&output->kinds, g_hash_table_unref);
	g_clear_pointer(&output->notes, g_ptr_array_unref);
	output->stream = NULL;
	output->html = NULL;
}
