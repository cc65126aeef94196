// SPDX-License-Identifier: GPL-2.0-only
/* Gets the runs of both versions, and makes them alike. */
#include <string.h>

#include "compare/diff.h"

static bool load_side(const struct diff *diff, enum side side, struct runs *runs)
{
	const struct tags *shared = &diff->loading.tags;
	struct runs_options loading = diff->loading;
	bool loaded;

	loading.tags = (struct tags){};
	if (diff->tags[side])
		tags_add(&loading.tags, diff->tags[side]);
	if (diff->tags[side] && tags_find(shared, loading.tags.list[0].key))
		die_usage("the tag '%s' tells the sides apart, so --tag cannot name it too",
			  loading.tags.list[0].key);
	for (size_t i = 0; i < shared->count; i++)
		tags_put(&loading.tags, shared->list[i].key, shared->list[i].value);
	loaded = runs_load(runs, diff->operands[side], &loading);
	tags_free(&loading.tags);
	/* Other files would ignore the tag, and so be equal to themselves. */
	if (loaded && diff->tags[side] && !(runs->is_suite && runs->has_tags)) {
		diag_error("'%s' has no tags", diff->operands[side]);
		diag_fix("name a dataset of 'taskpmu record --tag', or its export");
		return false;
	}
	return loaded;
}

/* The grouping that shows the most of @table. Regions and functions are what was asked for. */
static enum grouping grouping_of(const struct table *table)
{
	static const enum grouping of_kind[NR_ROW_KINDS] = {
		[ROW_TASK] = BY_PROCESS,  [ROW_PROCESS] = BY_PROCESS,	[ROW_NAME] = BY_NAME,
		[ROW_REGION] = BY_REGION, [ROW_FUNCTION] = BY_FUNCTION, [ROW_CPU] = BY_CPU,
		[ROW_CGROUP] = BY_CGROUP, [ROW_USER] = BY_USER,
	};
	enum grouping by = BY_TOTAL;

	for (const struct row *row = table->rows; row < table->rows + table->nr_rows; row++) {
		if (of_kind[row->kind] && (by == BY_TOTAL || row_kind_is_code(row->kind)))
			by = of_kind[row->kind];
	}
	return by;
}

#define for_each_run(run, runs)                           \
	for (enum side side = 0; side < NR_SIDES; side++) \
		for (struct run *run = runs[side].list;   \
		     run && run < runs[side].list + runs[side].count; run++)

/* That of the saved runs, if they agree. */
static enum grouping default_grouping(const struct runs runs[NR_SIDES])
{
	enum grouping by = NR_GROUPINGS;

	for_each_run(run, runs) {
		if (by != NR_GROUPINGS && by != grouping_of(run->table))
			return BY_TOTAL;
		by = grouping_of(run->table);
	}
	return by == NR_GROUPINGS ? BY_PROCESS : by;
}

static bool has_only_code(const struct table *table)
{
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (!row_kind_is_code(table->rows[row].kind))
			return false;
	}
	return table->nr_rows;
}

/* The total of a file of regions is theirs alone, so the other side's must be too. */
static void keep_common_rows(struct runs runs[NR_SIDES], enum grouping wanted)
{
	enum grouping by = BY_THREAD;

	for_each_run(run, runs) {
		if (has_only_code(run->table))
			by = grouping_is_by_code(wanted) ? wanted : grouping_of(run->table);
	}
	for_each_run(run, runs) {
		g_autoptr(table_t) whole = by == BY_THREAD ? NULL : run->table;

		if (whole)
			run->table = table_group(whole, by);
	}
}

/* Intervals are summed. So are the ranges in a file of 'stat -r', whose rows may vary together. */
static void prepare_sums(struct runs runs[NR_SIDES])
{
	for_each_run(run, runs) {
		size_t index = run - runs[side].list;
		bool is_alone = runs_name_end(&runs[side], index) == index + 1 &&
				(!index || runs_name_end(&runs[side], index - 1) == index);

		for (int i = 0; i < run->table->nr_columns; i++) {
			struct column *column = &run->table->columns[i];

			if (column->merge == MERGE_KEY)
				column->merge = MERGE_SAME;
			if (is_alone && column_is_bound(column))
				column->merge = MERGE_SUM;
		}
	}
}

static void refuse_counting(const struct count_options *options)
{
	if (options->events || options->metrics)
		die_usage("-e and -m are for commands; among saved metrics, choose with --only");
	if (options->repeats || options->warmups || options->stable || options->correct ||
	    options->passes || options->pre || options->post || options->delay_ns ||
	    options->timeout_ns || options->control || options->all || options->nr_ids ||
	    options->filter || options->nr_cpus || options->functions)
		die_usage("both sides are saved, so the options for counting do not apply");
}

/* Saved runs come first: they say how to count, and a wrong path costs no runs. */
static bool get_runs(struct diff *diff, struct runs runs[NR_SIDES])
{
	const char *lines[NR_SIDES] = {};
	struct output *output = &diff->output;

	for (enum side side = 0; side < NR_SIDES; side++) {
		if (!diff->tags[side] && turns_is_command(diff->operands[side]))
			lines[side] = diff->operands[side];
	}
	if (!lines[SIDE_OLD] && !lines[SIDE_NEW])
		refuse_counting(&diff->counting);
	diff->loading.import.by = output->by_given ? output->by : BY_THREAD;
	for (enum side side = 0; side < NR_SIDES; side++) {
		if (!lines[side] && !load_side(diff, side, &runs[side]))
			return false;
		if (!lines[side] && lines[!side] &&
		    runs_name_end(&runs[side], 0) < runs[side].count) {
			diag_error(
				"'%s' has several workloads or sets of tags, and a command is one",
				diff->operands[side]);
			diag_fix("choose with --name and --tag");
			return false;
		}
	}
	diff->rules.gates_parts = output->by_given || diff->counting.functions;
	if (!output->by_given)
		output->by = default_grouping(runs);
	if (diff->counting.functions)
		output->by = output->by_given ? count_grouping(&diff->counting, output->by, true) :
						BY_FUNCTION;
	diff->counting.by = output->by;
	if ((lines[SIDE_OLD] || lines[SIDE_NEW]) && !turns_run(diff, lines, runs))
		return false;
	keep_common_rows(runs, output->by);
	prepare_sums(runs);
	return true;
}

static int compare_runs(struct diff *diff, struct runs runs[NR_SIDES])
{
	struct comparison comparison;
	int status = EXIT_USAGE;
	char *titles[NR_SIDES];

	for (enum side side = 0; side < NR_SIDES; side++)
		titles[side] = g_strjoin(" ", diff->operands[side], diff->tags[side], NULL);
	comparison_init(&comparison, &diff->rules, &diff->output, runs);
	if (!comparison.failed)
		status = changes_show(&comparison, titles);
	else
		output_discard(&diff->output);
	if (!comparison.failed && output_close(&diff->output))
		status = EXIT_USAGE;
	comparison_free(&comparison);
	g_free(titles[SIDE_OLD]);
	g_free(titles[SIDE_NEW]);
	return status;
}

int diff_run(struct diff *diff)
{
	struct runs runs[NR_SIDES] = {};
	int status = EXIT_USAGE;

	diff->rules.of_versions = true;
	output_open(&diff->output);
	if (get_runs(diff, runs))
		status = compare_runs(diff, runs);
	else
		output_discard(&diff->output);
	runs_free(&runs[SIDE_OLD]);
	runs_free(&runs[SIDE_NEW]);
	return status;
}
