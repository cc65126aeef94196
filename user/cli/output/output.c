// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output/sink.h"
#include "output/writer.h"
#include "table/group.h"
#include "table/quantity.h"
#include "table/repeat.h"

#define MESSAGE_PREFIX "taskpmu: "
#define FLAGGED_PREFIX MESSAGE_PREFIX "the result is flagged "

const char *const format_names[NR_FORMATS] = {
	"table", "csv", "json", "shell", "perf", "runs",
};

static const struct writer *const writers[NR_FORMATS] = {
	&text_writer, &csv_writer, &json_writer, &shell_writer, &perf_writer, &runs_writer,
};

static void settle_flags(struct output *output)
{
	if (output->separator && !output->format_given && output->format == FORMAT_TABLE)
		output->format = FORMAT_PERF;
	if (output->separator && !writers[output->format]->takes_separator)
		die_usage("-x applies to -f csv, perf and runs, not to -f %s",
			  format_names[output->format]);
	if (!output->separator)
		output->separator = ",";
	if (writers[output->format]->shows_flags ||
	    (output->format == FORMAT_PERF && output->by == BY_CPU))
		return;
	if (output->by_given && output->by != BY_TOTAL)
		die_usage("-f %s holds only the total; for --by %s use -f csv or -f json",
			  format_names[output->format], grouping_names[output->by]);
	output->by = BY_TOTAL;
}

void output_open(struct output *output)
{
	settle_flags(output);
	if (output->path && strcmp(output->path, "-"))
		output->sink = sink_open(output->path);
	else if (!output->path && output->has_command && output->format == FORMAT_TABLE)
		output->sink = sink_open_fd(STDERR_FILENO);
	else
		output->sink = sink_open_fd(STDOUT_FILENO);
	if (!output->sink)
		exit(diag_failure_status());
	output->stream = sink_stream(output->sink);
}

bool output_takes_stdout(const struct output *output)
{
	return output->format != FORMAT_TABLE && sink_fd(output->sink) == STDOUT_FILENO;
}

static bool is_blank(const struct table *total)
{
	for (int column = 0; column < total->nr_columns; column++) {
		if (!table_is_na(total, 0, column))
			return false;
	}
	return true;
}

/* An interval in which nothing ran has a blank total, which is not a missing count. */
static void add_interval(struct table *sum, const struct table *total, uint64_t earlier_ns)
{
	sum->meta.wall_ns += earlier_ns;
	if (is_blank(total))
		return;
	if (!is_blank(sum)) {
		table_merge_row(sum, 0, total, 0);
		return;
	}
	sum->nr_rows = 0;
	table_copy_row(sum, total, 0);
}

/* Keeps the running total, with the latest metadata and every note and balance. */
static void accumulate(struct output *output, const struct table *total)
{
	size_t known_notes = output->sum ? output->sum->nr_notes : 0;

	if (!output->sum) {
		output->sum = table_copy(total);
	} else {
		uint64_t earlier_ns = output->sum->meta.wall_ns;

		table_absorb(output->sum, total);
		table_copy_meta(output->sum, total);
		if (output->intervals)
			add_interval(output->sum, total, earlier_ns);
		else
			output->sum->rows[0].flags |= total->rows[0].flags;
	}
	if (output->format != FORMAT_TABLE)
		remark_notes(stderr, MESSAGE_PREFIX, output->sum, known_notes);
}

static void emit(struct output *output, const struct result *result)
{
	const struct writer *writer = writers[output->format];

	accumulate(output, result->total);
	if (writer->write)
		writer->write(output, result);
	output->nr_tables++;
	output->nr_rows += result->rows->nr_rows;
	fflush(output->stream);
}

/* @table with --trials applied. It shares its storage, so it is only to be read. */
static struct table with_trials(const struct output *output, const struct table *table)
{
	struct table view = *table;

	if (output->trials)
		view.meta.trials = output->trials;
	return view;
}

static void write_table(struct output *output, const struct table *table)
{
	struct table source = with_trials(output, table);
	struct table *grouped = output->by == BY_THREAD ? NULL : table_group(&source, output->by);
	struct table *total = table_total(&source);

	emit(output, &(struct result){ &source, grouped ? grouped : &source, total });
	table_free(total);
	table_free(grouped);
}

void output_write(struct output *output, const struct table *table)
{
	struct table *extended = table_has_mode_ipcs(table) ? table_copy(table) : NULL;

	/* Added last, so that they move no other column. */
	if (extended)
		table_add_mode_ipcs(extended);
	write_table(output, extended ? extended : table);
	table_free(extended);
}

static struct table *summarize(const struct output *output, struct table *const *runs, size_t count,
			       enum grouping by)
{
	struct table *summary = table_summarize_by(runs, count, by);

	if (output->trials)
		summary->meta.trials = output->trials;
	table_add_mode_ipcs(summary);
	return summary;
}

/* Names the events whose total was the same in every run, or those where it was not. */
static void note_steadiness(struct table *total, bool identical)
{
	char *names = NULL;

	for (int column = 0; column < total->nr_columns; column++) {
		char *longer;

		if (!total->columns[column].event || table_is_na(total, 0, column) ||
		    table_is_steady(total, 0, column) != identical)
			continue;
		longer = g_strdup_printf("%s%s%s", names ? names : "", names ? ", " : "",
					 total->columns[column].name);
		free(names);
		names = longer;
	}
	if (names)
		table_note(total, "%s %u runs: %s", identical ? "identical in all" : "varied over",
			   total->meta.repeats, names);
	free(names);
}

void output_write_repeats(struct output *output, struct table *const *runs, size_t count)
{
	struct table *rows, *total;

	if (output->format == FORMAT_RUNS || count < 2) {
		for (size_t i = 0; i < count; i++)
			output_write(output, runs[i]);
		return;
	}
	/* The median of the totals, which is not the total of the medians. */
	total = summarize(output, runs, count, BY_TOTAL);
	rows = summarize(output, runs, count, output->by);
	if (output->format != FORMAT_TABLE) {
		note_steadiness(total, true);
		note_steadiness(total, false);
	}
	emit(output, &(struct result){ rows, rows, total });
	table_free(rows);
	table_free(total);
}

/* For the formats that hold the 17 keys alone. A key's other modes go without saying. */
static void remark_keyless(const struct output *output)
{
	const struct table *sum = output->sum;

	for (int column = COL_LAST_KEY + 1; column < sum->nr_columns; column++) {
		const char *name = sum->columns[column].name;
		enum event_mode mode;
		int key = schema_key_of(name, &mode);

		if (key != NO_COLUMN && table_is_na(sum, 0, key) && !table_is_na(sum, 0, column))
			diag_note("%s is NA, since it counts user mode; -f csv has %s",
				  schema_columns[key].name, name);
	}
}

int output_close(struct output *output)
{
	const struct writer *writer = writers[output->format];
	int status;

	if (!output->sum) {
		output_discard(output);
		return 0;
	}
	if (writer->end)
		writer->end(output);
	status = sink_close(output->sink);
	output->sink = NULL;
	if (!writer->shows_flags)
		remark_flags(stderr, FLAGGED_PREFIX, output->sum->rows[0].flags);
	if (output->format == FORMAT_SHELL || output->format == FORMAT_RUNS)
		remark_keyless(output);
	if (output->format != FORMAT_TABLE)
		remark_balance(stderr, MESSAGE_PREFIX, output->sum);
	output_discard(output);
	return status;
}

void output_discard(struct output *output)
{
	if (output->sink)
		sink_discard(output->sink);
	table_free(output->sum);
	table_free(output->interrupts);
	output->interrupts = NULL;
	output->sink = NULL;
	output->stream = NULL;
	output->sum = NULL;
}

void output_remarks(const struct table *table)
{
	unsigned int flags = 0;

	for (size_t row = 0; row < table->nr_rows; row++)
		flags |= table->rows[row].flags;
	remark_notes(stderr, MESSAGE_PREFIX, table, 0);
	remark_flags(stderr, FLAGGED_PREFIX, flags);
	remark_balance(stderr, MESSAGE_PREFIX, table);
}
