// SPDX-License-Identifier: GPL-2.0-only
/* Joins a dataset's runs into one table. */
#include <stdlib.h>

#include "dataset/dataset.h"
#include "output/output.h"

struct joined {
	struct output *output;
	enum grouping by;

	struct table *counts; /* the rows of all runs */
	struct table *labels; /* row for row, what run each is from */
	size_t nr_failed;
};

static void label_text(struct table *labels, const char *name, const char *text)
{
	table_set_text(labels, 0, table_add_column(labels, name, COLUMN_TEXT, MERGE_SAME), text);
}

static void label_count(struct table *labels, const char *name, uint64_t value, bool known)
{
	table_set(labels, 0, table_add_column(labels, name, COLUMN_COUNT, MERGE_SAME),
		  known ? value : COUNT_NA);
}

/* A new table of one row. */
static struct table *labels_of(const struct dataset_run *run, const struct table_meta *meta)
{
	g_autoptr(GDateTime)
		started = meta->started ? g_date_time_new_from_unix_utc(meta->started) : NULL;
	g_autofree char *date = started ? g_date_time_format_iso8601(started) : NULL;
	struct table *labels = table_new();

	table_add_row(labels, ROW_TOTAL, NULL);
	table_add_column(labels, WORKLOAD_COLUMN, COLUMN_TEXT, MERGE_KEY);
	table_add_column(labels, RUN_COLUMN, COLUMN_TEXT, MERGE_KEY);
	label_text(labels, WORKLOAD_COLUMN, meta->workload);
	label_text(labels, RUN_COLUMN, meta->run_id);
	label_text(labels, "STARTED", date);
	label_text(labels, "CPU_MODEL", meta->cpu_model);
	label_text(labels, "KERNEL", meta->kernel);
	label_count(labels, "WALL_NS", meta->wall_ns, meta->wall_ns);
	label_count(labels, "EXIT_STATUS", meta->exit_status, meta->exit_status != ID_NA);
	label_count(labels, "TRIALS", meta->trials, meta->trials);
	dataset_add_tags(labels, run);
	return labels;
}

/*
 * Copies the cells of @from's @column to the rows from @first on. The column is no event
 * here, and formulas become values: encodings and trials differ from run to run.
 */
static void copy_column(struct table *table, size_t first, const struct table *from, int column)
{
	const struct column *model = &from->columns[column];
	int own = table_add_column(table, model->name, model->type, model->merge);

	table->columns[own].detail = model->detail;
	if (table->columns[own].type != model->type && table_column_has_values(from, column)) {
		if (table_column_has_values(table, own))
			die("export those runs apart, with --name or --tag",
			    "column %s of run %s is of another type than in earlier runs",
			    model->name, from->meta.run_id);
		table_reset_column(table, own, model->type);
	}
	for (size_t row = 0; row < from->nr_rows; row++) {
		if (model->formula)
			table_set_ratio(table, first + row, own,
					table_get_ratio(from, row, column));
		else
			table_copy_cell(table, first + row, own, from, row, column);
	}
}

static void append_run(struct joined *joined, const struct dataset_run *run,
		       const struct table *table)
{
	g_autoptr(table_t) rows = table_group(table, joined->by);
	g_autoptr(table_t) labels = labels_of(run, &rows->meta);
	size_t first = joined->counts->nr_rows;

	for (size_t row = 0; row < rows->nr_rows; row++) {
		table_add_row_like(joined->counts, &rows->rows[row]);
		table_add_row(joined->labels, ROW_TOTAL, NULL);
		if (row)
			table_copy_row(labels, labels, 0);
	}
	for (int column = 0; column < rows->nr_columns; column++)
		copy_column(joined->counts, first, rows, column);
	for (int column = NR_SCHEMA_COLUMNS; rows->nr_rows && column < labels->nr_columns; column++)
		copy_column(joined->labels, first, labels, column);
}

static void export_run(struct joined *joined, const struct dataset_run *run)
{
	g_autoptr(table_t) table = dataset_read(run);

	if (!table_check_grouping(table, joined->by, run->folder))
		exit(diag_failure_status());
	if (joined->output->trials)
		table->meta.trials = joined->output->trials;
	if (joined->output->format == &json_format)
		json_object_array_add(joined->output->json_runs, dataset_describe(run));
	for (size_t i = 0; i < table->nr_notes; i++) {
		if (g_str_has_prefix(table->notes[i], CUT_SHORT_NOTE))
			diag_warn("%s/" DATASET_COUNTS ": %s", run->folder, table->notes[i]);
	}
	/* A run's notes and balance were reported when it was recorded, and stay in its JSON. */
	table->nr_notes = 0;
	table->nr_balances = 0;
	if (joined->output->format != &runs_format)
		append_run(joined, run, table);
	else if (table->meta.exit_status > 0)
		joined->nr_failed++;
	else
		output_write(joined->output, table);
}

static void export_all(struct joined *joined, const struct dataset *dataset)
{
	for (size_t i = 0; i < dataset->nr_runs; i++)
		export_run(joined, &dataset->runs[i]);
	if (joined->nr_failed == dataset->nr_runs)
		die("-f csv shows them, flagged", "every run's command failed");
	if (joined->nr_failed)
		diag_warn("%zu failed run%s left out, since -f runs has no flags; -f csv has all",
			  joined->nr_failed, joined->nr_failed == 1 ? " is" : "s are");
	if (joined->output->format == &runs_format)
		return;
	for (int column = NR_SCHEMA_COLUMNS; column < joined->labels->nr_columns; column++) {
		struct column *label = &joined->labels->columns[column];

		/* The readable table has a block for each run, which needs only its tags. */
		label->detail = joined->output->format == &table_format &&
				label->merge != MERGE_KEY &&
				!g_str_has_prefix(label->name, TAG_PREFIX);
		copy_column(joined->counts, 0, joined->labels, column);
	}
	output_write(joined->output, joined->counts);
}

/* A failure half way through the runs must leave no file behind. */
static struct output *open_output;

static void discard_output(void)
{
	if (open_output)
		output_discard(open_output);
}

int dataset_export(char **folders, const char *workload, const struct tags *tags,
		   struct output *output)
{
	g_autoptr(table_t) counts = table_new(), labels = table_new();
	g_autoptr(json_object) descriptions = xcheck(json_object_new_array());
	struct joined joined = { output, output->by, counts, labels };
	struct dataset dataset = {};

	output_open(output);
	open_output = output;
	atexit(discard_output);
	/* Each run is grouped by itself. */
	output->by = BY_THREAD;
	output->json_runs = descriptions;
	while (*folders)
		dataset_open(&dataset, *folders++);
	dataset_select(&dataset, workload, tags);
	counts->meta.source = OWN_SOURCE;
	counts->meta.scope = SCOPE_TASKS;
	export_all(&joined, &dataset);
	dataset_free(&dataset);
	open_output = NULL;
	return output_close(output) ? EXIT_FAILURE : EXIT_SUCCESS;
}
