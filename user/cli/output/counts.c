// SPDX-License-Identifier: GPL-2.0-only
/* The way from a table of counts to its format: grouping, and the running total. */
#include "output/format.h"
#include "table/group.h"
#include "table/quantity.h"
#include "table/repeat.h"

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
	if (!is_for_people(output->format) && !output->format->own_remarks)
		remark_notes(stderr, MESSAGE_PREFIX, output->sum, known_notes);
}

static void emit(struct output *output, const struct counts *counts)
{
	accumulate(output, counts->total);
	if (output->format->write_counts)
		output->format->write_counts(output, counts);
	output->nr_tables++;
	output->nr_rows += counts->rows->nr_rows;
	fflush(output->stream);
}

void output_write(struct output *output, const struct table *table)
{
	g_autoptr(table_t) extended = table_has_mode_ipcs(table) ? table_copy(table) : NULL;
	g_autoptr(table_t) grouped = NULL, total = NULL;
	struct table source;

	/* Added last, so that they move no other column. */
	if (extended)
		table_add_mode_ipcs(extended);
	/* To apply --trials. It shares its storage, so it is only to be read. */
	source = extended ? *extended : *table;
	if (output->trials)
		source.meta.trials = output->trials;
	grouped = output->by == BY_THREAD ? NULL : table_group(&source, output->by);
	total = table_total(&source);
	emit(output, &(struct counts){ &source, grouped ? grouped : &source, total });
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
	g_autofree char *names = NULL;

	for (int column = 0; column < total->nr_columns; column++) {
		if (total->columns[column].event && !table_is_na(total, 0, column) &&
		    table_is_steady(total, 0, column) == identical)
			list_append(&names, ", ", "%s", total->columns[column].name);
	}
	if (names)
		table_note(total, "%s %u runs: %s", identical ? "identical in all" : "varied over",
			   total->meta.repeats, names);
}

void output_write_repeats(struct output *output, struct table *const *runs, size_t count)
{
	g_autoptr(table_t) rows = NULL, total = NULL;

	if (output->format->each_run || count < 2) {
		for (size_t i = 0; i < count; i++)
			output_write(output, runs[i]);
		return;
	}
	/* The median of the totals, which is not the total of the medians. */
	total = summarize(output, runs, count, BY_TOTAL);
	rows = summarize(output, runs, count, output->by);
	if (!is_for_people(output->format)) {
		note_steadiness(total, true);
		note_steadiness(total, false);
	}
	emit(output, &(struct counts){ rows, rows, total });
}
