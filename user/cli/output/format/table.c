// SPDX-License-Identifier: GPL-2.0-only
/* The readable table: a title, the rows, and remarks on them. */
#include <string.h>

#include "output/outline.h"
#include "table/group.h"
#include "table/quantity.h"

#define DEFAULT_ROWS 25
#define TITLE_WIDTH  100
#define SHARES_SHOWN 2

/* An event with no modifier counts less here than in perf. */
static void put_modes(FILE *stream, const struct table *table)
{
	g_autofree char *modes = NULL;

	if (table_counts_user_only(table)) {
		fputs("Modes: user only; :uk after an event adds the kernel, as perf does by default\n",
		      stream);
		return;
	}
	for (enum event_mode mode = MODE_USER; mode <= MODE_BOTH; mode++) {
		g_autofree char *names = NULL;

		for (int column = 0; column < table->nr_columns; column++) {
			if (table->columns[column].event && table->columns[column].mode == mode)
				list_append(&names, ", ", "%s", table->columns[column].name);
		}
		if (names)
			list_append(&modes, "; ", "%s in %s",
				    mode == MODE_BOTH ? "user and kernel" : mode_word(mode), names);
	}
	if (modes)
		remark(stream, "Modes: %s", modes);
}

static void put_title(const struct output *output, const struct table *table)
{
	const struct table_meta *meta = &table->meta;
	const char *subject = meta->command ? meta->command : meta->target;
	g_autofree char *shown = NULL;
	char buffer[NUMBER_SIZE];

	if (meta->scope == SCOPE_SYSTEM)
		subject = meta->target ? meta->target : "the whole machine";
	shown = text_display(subject ? subject : meta->source ? meta->source : "", TITLE_WIDTH);
	/* Set apart from whatever the command printed. */
	if (output->has_command && !output->path)
		fputc('\n', output->stream);
	fprintf(output->stream, "Counts%s%s", subject ? " for " : *shown ? " from " : "", shown);
	if (meta->wall_ns && !output->intervals)
		fprintf(output->stream, ", over %s", number_duration(buffer, meta->wall_ns));
	if (meta->passes > 1)
		fprintf(output->stream, ", in %u passes", meta->passes);
	if (meta->repeats > 1)
		fprintf(output->stream, ", median of %u runs", meta->repeats);
	if (meta->exit_status > 0)
		fprintf(output->stream, ", exit status %d", meta->exit_status);
	fputc('\n', output->stream);
	if (meta->source && !strcmp(meta->source, OWN_SOURCE))
		put_modes(output->stream, table);
}

/* Says which interval, or other key, the rows of @table belong to. False if there is none. */
static bool put_keys(FILE *stream, const struct table *table)
{
	g_autofree char *keys = NULL;
	char buffer[NUMBER_SIZE];

	for (int column = 0; table->nr_rows && column < table->nr_columns; column++) {
		const char *name = table->columns[column].name;
		const char *text = table_get_text(table, 0, column);

		if (table->columns[column].merge != MERGE_KEY || table_is_na(table, 0, column))
			continue;
		if (!strcmp(name, INTERVAL_COLUMN))
			list_append(&keys, ", ", "At %.3f s",
				    table_get_ratio(table, 0, column) / NS_PER_SECOND);
		else
			list_append(&keys, ", ", "%s %s", name,
				    text ? text : cell_number(buffer, table, 0, column));
	}
	if (keys)
		remark(stream, "%s:", keys);
	return keys;
}

static void put_rows(struct output *output, const struct table *rows, const struct table *total)
{
	struct outline outline;

	fputc('\n', output->stream);
	if (!put_keys(output->stream, rows) && rows->nr_rows == 1 &&
	    rows->rows[0].kind == ROW_TOTAL) {
		outline_print_total(output, total);
		return;
	}
	outline_build(&outline, rows, total, output->max_rows ? output->max_rows : DEFAULT_ROWS);
	outline_print(output, &outline);
	output->hid_rows |= outline.hides_rows;
	outline_free(&outline);
	if (total->meta.repeats > 1) {
		fputc('\n', output->stream);
		outline_print_total(output, total);
	}
}

static void put_keyed_rows(struct output *output, const struct table *rows)
{
	for (size_t row = 0; row < rows->nr_rows;) {
		g_autoptr(table_t) part = table_new_like(rows);
		g_autoptr(table_t) total = NULL;

		for (size_t end = table_key_run_end(rows, row); row < end; row++)
			table_copy_row(part, rows, row);
		total = table_total(part);
		put_rows(output, part, total);
	}
}

/* Sums the interrupt rows, over all intervals, for the closing remark. */
static void tally_interrupts(struct output *output, const struct table *source)
{
	for (size_t row = 0; source->meta.scope != SCOPE_SYSTEM && row < source->nr_rows; row++) {
		if (!row_kind_is_interrupt(source->rows[row].kind))
			continue;
		if (output->interrupts) {
			table_merge_row(output->interrupts, 0, source, row);
		} else {
			output->interrupts = table_new_like(source);
			table_copy_row(output->interrupts, source, row);
		}
	}
}

static void write_table(struct output *output, const struct counts *counts)
{
	const struct table *rows = counts->rows;

	if (!output->nr_tables)
		put_title(output, rows);
	if (rows->nr_rows && table_key_run_end(rows, 0) < rows->nr_rows)
		put_keyed_rows(output, rows);
	else if (rows->nr_rows || !output->intervals)
		put_rows(output, rows, counts->total);
	tally_interrupts(output, counts->source);
	output->sum->rows[0].flags |= flags_in(rows);
}

/* Adds the interrupts' share of @column to *@shares. Returns whether the column could tell. */
static bool add_share(char **shares, const struct output *output, int column)
{
	const char *name = output->sum->columns[column].name;
	double foreign = table_get_ratio(output->interrupts, 0,
					 table_find_column(output->interrupts, name));
	double share = ratio_of(foreign, table_get_ratio(output->sum, 0, column) + foreign);
	g_autofree char *percent = number_percent(share);

	if (!isnan(share))
		list_append(shares, ", ", "%s of %s", percent,
			    column == COL_TIME_NS ? "the time" : name);
	return !isnan(share);
}

/* perf leaves a task's counters running while interrupts hit it. */
static void put_foreign_share(const struct output *output)
{
	uint64_t calls = table_get(output->interrupts, 0, COL_INTERRUPTS);
	g_autofree char *shares = NULL;
	int count = add_share(&shares, output, COL_TIME_NS);
	char number[NUMBER_SIZE];

	if (calls == COUNT_NA)
		return;
	for (int column = 0; column < output->sum->nr_columns && count <= SHARES_SHOWN; column++) {
		enum event_mode mode = output->sum->columns[column].mode;

		schema_key_of(output->sum->columns[column].name, &mode);
		if (mode & MODE_KERNEL)
			count += add_share(&shares, output, column);
	}
	remark(output->stream, "Counted apart: %s interrupt%s, which your program may have caused.",
	       number_grouped(number, calls), calls == 1 ? " or softirq" : "s and softirqs");
	remark(output->stream, "perf would charge %s to it%s%s.", calls == 1 ? "that" : "them",
	       shares ? " as " : "", shares ? shares : "");
}

static void end_table(struct output *output)
{
	const struct table *sum = output->sum;

	if (output->intervals) {
		fputs("\nAll intervals:\n", output->stream);
		outline_print_total(output, sum);
	}
	if (output->interrupts || output->hid_rows || sum->rows[0].flags || sum->nr_notes ||
	    sum->nr_balances)
		fputc('\n', output->stream);
	if (output->interrupts)
		put_foreign_share(output);
	if (output->hid_rows)
		fputs("Only the largest rows are listed; --rows all or -f csv gives every one.\n",
		      output->stream);
	remark_flags(output->stream, "", sum->rows[0].flags);
	remark_notes(output->stream, "note: ", sum, 0);
	remark_balance(output->stream, "", sum);
}

static void say(FILE *stream, enum line_role role, const char *text)
{
	if (role == LINE_HEADING)
		fputc('\n', stream);
	remark(stream, "%s", text);
}

const struct format table_format = {
	.name = "table",
	.write_counts = write_table,
	.end_counts = end_table,
	.say = say,
	.show = grid_print_listing,
};
