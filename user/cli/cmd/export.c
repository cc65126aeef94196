// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "dataset/dataset.h"
#include "import/import.h"
#include "import/scan.h"
#include "output/output.h"
#include "table/group.h"

#define TAG_PREFIX "TAG_"

struct export
{
	struct output output;
	enum grouping by;

	struct table *counts; /* the rows of all runs */
	struct table *labels; /* row for row, what run each is from */
	size_t nr_failed;
};

static const struct argp_option flags[] = {
	{ "name", OPTION_LONG_ONLY, "WORKLOAD", 0, "only this workload's runs" },
	{},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	const char **workload = state->input;

	if (key != OPTION_LONG_ONLY)
		return ARGP_ERR_UNKNOWN;
	*workload = value;
	return 0;
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.args_doc = "DIR...",
	.doc = "Print the runs that 'taskpmu record' put in DIR as one table, oldest first. "
	       "The default format is csv. --by groups within each run, and --trials takes "
	       "the place of the recorded number.\v"
	       "Examples:\n"
	       "  taskpmu export results --by total > results.csv\n"
	       "  taskpmu export results --tag cflags=-O2 -f runs\n"
	       "  taskpmu export laptop server -f json",
};

static void label_text(struct table *labels, size_t row, const char *name, const char *text)
{
	table_set_text(labels, row, table_add_column(labels, name, COLUMN_TEXT, MERGE_SAME), text);
}

static void label_count(struct table *labels, size_t row, const char *name, uint64_t value,
			bool known)
{
	table_set(labels, row, table_add_column(labels, name, COLUMN_COUNT, MERGE_SAME),
		  known ? value : COUNT_NA);
}

static size_t add_labels(struct table *labels, const struct dataset_run *run,
			 const struct table_meta *meta)
{
	struct json_object *tags = json_object_object_get(run->description, "tags");
	char *started = dataset_text(run->description, "started");
	size_t row = table_add_row(labels, ROW_TOTAL, NULL);
	struct json_object_iter tag;

	label_text(labels, row, "WORKLOAD", meta->workload);
	label_text(labels, row, "RUN", meta->run_id);
	label_text(labels, row, "STARTED", started);
	label_text(labels, row, "CPU_MODEL", meta->cpu_model);
	label_text(labels, row, "KERNEL", meta->kernel);
	label_count(labels, row, "WALL_NS", meta->wall_ns, meta->wall_ns);
	label_count(labels, row, "EXIT_STATUS", meta->exit_status, meta->exit_status != ID_NA);
	label_count(labels, row, "TRIALS", meta->trials, meta->trials);
	json_object_object_foreachC(tags, tag) {
		char *name = g_strdup_printf(TAG_PREFIX "%s", tag.key),
		     *value = dataset_text(tags, tag.key);

		label_text(labels, row, name, value);
		free(value);
		free(name);
	}
	free(started);
	return row;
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

static void append_run(struct export *export, const struct dataset_run *run,
		       const struct table *table)
{
	struct table *rows = table_group(table, export->by), *counts = export->counts;
	size_t first = counts->nr_rows, label = NO_ROW;

	for (size_t row = 0; row < rows->nr_rows; row++) {
		table_add_row(counts, rows->rows[row].kind, NULL);
		counts->rows[first + row] = rows->rows[row];
		counts->rows[first + row].name = table_intern(counts, rows->rows[row].name);
		if (label == NO_ROW)
			label = add_labels(export->labels, run, &rows->meta);
		else
			table_copy_row(export->labels, export->labels, label);
	}
	for (int column = 0; column < rows->nr_columns; column++)
		copy_column(counts, first, rows, column);
	table_free(rows);
}

static void export_run(struct export *export, const struct dataset_run *run)
{
	struct table *table = dataset_read(run);

	if (export->output.trials)
		table->meta.trials = export->output.trials;
	json_object_array_add(export->output.json_runs, json_object_get(run->description));
	for (size_t i = 0; i < table->nr_notes; i++) {
		if (after(table->notes[i], CUT_SHORT_NOTE))
			diag_warn("%s/" DATASET_COUNTS ": %s", run->folder, table->notes[i]);
	}
	/* A run's notes and balance were reported when it was recorded, and stay in its JSON. */
	table->nr_notes = 0;
	table->nr_balances = 0;
	if (export->output.format != FORMAT_RUNS)
		append_run(export, run, table);
	else if (table->meta.exit_status > 0)
		export->nr_failed++;
	else
		output_write(&export->output, table);
	table_free(table);
}

static void export_all(struct export *export, const struct dataset *dataset)
{
	for (size_t i = 0; i < dataset->nr_runs; i++)
		export_run(export, &dataset->runs[i]);
	if (export->nr_failed == dataset->nr_runs)
		die("-f csv shows them, flagged", "every run's command failed");
	if (export->nr_failed)
		diag_warn("%zu failed run%s left out, since -f runs has no flags; -f csv has all",
			  export->nr_failed, export->nr_failed == 1 ? " is" : "s are");
	if (export->output.format == FORMAT_RUNS)
		return;
	for (int column = NR_SCHEMA_COLUMNS; column < export->labels->nr_columns; column++)
		copy_column(export->counts, 0, export->labels, column);
	output_write(&export->output, export->counts);
}

/* A failure half way through the runs must leave no file behind. */
static struct output *open_output;

static void discard_output(void)
{
	if (open_output)
		output_discard(open_output);
}

int cmd_export(int argc, char **argv)
{
	struct export export = { .output = { .format = FORMAT_CSV } };
	struct output *output = &export.output;
	struct dataset dataset = {};
	const char *workload = NULL;
	struct tags tags = {};
	const struct option_group groups[] = { { &argp, &workload },
					       { &tags_argp, &tags },
					       { &output_argp, output },
					       { &output_columns_argp, output },
					       {} };
	char **folders;
	int status;

	output->formats = 1 << FORMAT_CSV | 1 << FORMAT_JSON | 1 << FORMAT_RUNS;
	folders = option_parse(argc, argv, 0, groups);
	if (!*folders)
		die_usage("name the folder of a dataset");

	output_open(output);
	open_output = output;
	atexit(discard_output);
	/* Each run is grouped by itself. */
	export.by = output->by;
	output->by = BY_THREAD;
	while (*folders)
		dataset_open(&dataset, *folders++);
	dataset_select(&dataset, workload, &tags);
	export.counts = table_new();
	export.counts->meta.source = OWN_SOURCE;
	export.counts->meta.scope = SCOPE_TASKS;
	export.labels = table_new();
	output->json_runs = xcheck(json_object_new_array());
	export_all(&export, &dataset);
	status = output_close(output) ? EXIT_FAILURE : EXIT_SUCCESS;
	open_output = NULL;
	json_object_put(output->json_runs);
	table_free(export.labels);
	table_free(export.counts);
	dataset_free(&dataset);
	tags_free(&tags);
	return status;
}
