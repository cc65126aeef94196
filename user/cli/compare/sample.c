// SPDX-License-Identifier: GPL-2.0-only
/* perf record's estimate and the exact count of one and the same run. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "compare/compare.h"
#include "compare/print.h"
#include "compare/sampler.h"
#include "count/count.h"
#include "output/chart.h"
#include "table/cost.h"
#include "table/index.h"

#define ROWS_SHOWN 15
/* Standard deviations. */
#define CHANCE 3
#define CLOCK  "task-clock"

/* What a run's table adds to the schema's columns. */
enum {
	EXACT = NR_SCHEMA_COLUMNS,
	SAMPLED,
	SAMPLES,
	INTERRUPT_WORK,
	THREADS,
	UNSEEN,
	UNSEEN_WORK,
	END
};

static const struct listing_column thread_columns[] = {
	DIFFERENCE_COLUMNS("NAME", NULL, "SAMPLED", NULL),
	{ "PERIOD" },
	{ "SAMPLES", "SAMPLES" },
	{ "EXPECTED_PCT", "EXPECTED" },
	{ "INTERRUPT_WORK", "INTERRUPT WORK" },
	{ "THREADS" },
	{ "UNSEEN_THREADS" },
	{ "UNSEEN_WORK" },
	{ "PID" },
	{ "TID" },
	{ "NAME" },
	{ .title = "NOTE" },
};

static const struct listing_column period_columns[] = {
	{ .title = "PERIOD" },	    { .title = "SAMPLES" },	   { .title = "EXPECTED" },
	{ .title = "TOTAL ERROR" }, { .title = "MEAN |ERROR|" },   { .title = "UNSEEN THREADS" },
	{ .title = "THEIR WORK" },  { .title = "INTERRUPT WORK" },
};

/* One run of the command. */
struct sampled_run {
	const struct study *study;
	uint64_t period;
	struct table *rows, *total;
	long double mean_error; /* of the threads, weighted by their work */
};

struct study {
	struct output *output;
	const struct rules *rules;
	char *event;	  /* ours; NULL for time */
	char *column;	  /* where its count arrives */
	char *perf_event; /* the same in perf's words */
	struct sampled_run *runs;
	size_t nr_runs;
};

static void choose_event(struct study *study, const char *name)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];
	struct taskpmu_event event;
	size_t count = 0;
	int error;

	if (name ? !strcasecmp(name, CLOCK) : !taskpmu_machine_has_pmu(NULL, why, sizeof(why))) {
		study->column = g_strdup(schema_columns[COL_TIME_NS].name);
		study->perf_event = g_strdup(CLOCK "/name=" SAMPLER_EVENT "/");
		return;
	}
	error = taskpmu_events_parse(NULL, name ?: "cycles:uk", &event, 1, &count, why,
				     sizeof(why));
	if (error == -E2BIG)
		die_usage("--sample takes one event, not '%s'", name);
	if (error)
		die("'taskpmu list' shows the events, and -e " CLOCK " needs no PMU", "%s", why);
	study->event = g_strdup(event.name);
	study->column = g_strdup(event.column);
	study->perf_event = sampler_spell(&event);
}

static void attach(void *context, pid_t child)
{
	const struct sampled_run *run = context;

	sampler_start(run->study->perf_event, run->period, child);
}

static size_t thread_row(struct table *threads, GHashTable *by_tid, const struct row *thread)
{
	size_t row = index_get(by_tid, thread->tid);

	if (row == NO_ROW) {
		row = table_add_row_like(threads, thread);
		threads->rows[row].flags &= ~FLAG_SAMPLED;
		index_put(by_tid, thread->tid, row);
		table_set(threads, row, SAMPLED, 0);
		table_set(threads, row, SAMPLES, 0);
	}
	return row;
}

/* A sample knows only its tid, so threads that had the same one share a row. */
static struct table *join(const struct study *study, const struct table *counts,
			  const struct table *samples)
{
	int column = table_find_column(counts, study->column);
	struct table *threads = table_new();
	g_autoptr(GHashTable) by_tid = index_new();

	table_copy_meta(threads, counts);
	table_add_scratch_columns(threads, END);
	for (size_t from = 0; from < counts->nr_rows; from++) {
		long double cost = table_get_cost(counts, from, column);
		size_t row;

		if (counts->rows[from].kind != ROW_TASK && counts->rows[from].kind != ROW_OVERFLOW)
			continue;
		row = thread_row(threads, by_tid, &counts->rows[from]);
		threads->rows[row].flags |= counts->rows[from].flags;
		table_add(threads, row, EXACT, table_get(counts, from, column));
		table_add(threads, row, INTERRUPT_WORK, isnan(cost) ? COUNT_NA : (uint64_t)cost);
		table_add(threads, row, THREADS, 1);
	}
	for (size_t from = 0; from < samples->nr_rows; from++) {
		size_t row = thread_row(threads, by_tid, &samples->rows[from]);

		table_add(threads, row, SAMPLED,
			  table_get(samples, from, table_find_column(samples, SAMPLER_COLUMN)));
		table_add(threads, row, SAMPLES,
			  table_get(samples, from, table_find_column(samples, SAMPLES_COLUMN)));
	}
	for (size_t row = 0; row < threads->nr_rows; row++) {
		bool seen = table_get(threads, row, SAMPLES);

		table_set(threads, row, UNSEEN, seen ? 0 : table_get(threads, row, THREADS));
		table_set(threads, row, UNSEEN_WORK, seen ? 0 : table_get(threads, row, EXACT));
	}
	return threads;
}

/* Returns the command's status. */
static int count_and_sample(struct sampled_run *run, char **command)
{
	const struct study *study = run->study;
	struct output *output = study->output;
	struct count_options options = {
		.events = study->event,
		.command = command,
		.stdout_to_stderr = output_takes_stdout(output),
		.attach = attach,
		.context = run,
	};
	g_autofree char *prefix = g_strdup_printf("period %" PRIu64 ": ", run->period);
	g_autoptr(table_t) counts = count_run(&options);
	g_autoptr(table_t) samples = NULL;
	g_autoptr(table_t) threads = NULL;

	if (!counts->nr_rows)
		exit(diag_failure_status());
	samples = sampler_finish();
	threads = join(study, counts, samples);
	document_notes_of(output, "", counts);
	document_notes_of(output, prefix, samples);
	run->total = table_total(threads);
	run->rows = table_group(threads, output->by);
	table_sort_down(run->rows, EXACT, SAMPLED);
	for (size_t row = 0; row < threads->nr_rows; row++)
		run->mean_error += fabsl(add_known(table_get_exact(threads, row, SAMPLED),
						   -table_get_exact(threads, row, EXACT)));
	run->mean_error *= 100 / table_get_exact(run->total, 0, EXACT);
	document_flags(output, table_flags(run->rows) | run->total->rows[0].flags);
	return counts->meta.exit_status;
}

/* One standard deviation of a count of independent samples, in percent. */
static long double expected_error(const struct table *table, size_t row)
{
	return 100 / sqrtl(table_get_exact(table, row, SAMPLES));
}

static long double total_error(const struct sampled_run *run)
{
	return relative_error(table_get_exact(run->total, 0, EXACT),
			      table_get_exact(run->total, 0, SAMPLED));
}

static bool is_total_outside(const struct sampled_run *run)
{
	return is_outside(table_get_exact(run->total, 0, EXACT),
			  table_get_exact(run->total, 0, SAMPLED),
			  rules_tolerance(run->study->rules, run->study->column));
}

static void add_row(struct listing *listing, const struct sampled_run *run,
		    const struct table *table, size_t row)
{
	const struct row *own = &table->rows[row];
	char flags[FLAGS_SIZE], *note = NULL;

	if (!listing_row(listing))
		return;
	if (table == run->total && is_total_outside(run))
		list_append(&note, "; ", "outside %g%%",
			    rules_tolerance(run->study->rules, run->study->column));
	if (!table_get(table, row, SAMPLES))
		list_append(&note, "; ", "never sampled");
	if (table_is_na(table, row, THREADS))
		list_append(&note, "; ", "samples of no counted thread");
	else if (own->kind == ROW_TASK && table_get(table, row, THREADS) > 1)
		list_append(&note, "; ", "%" PRIu64 " threads had this tid",
			    table_get(table, row, THREADS));
	if (own->flags)
		list_append(&note, "; ", "EXACT is %s", row_flags_text(flags, own->flags));
	listing_take(listing, row_label(own));
	listing_text(listing, run->study->column);
	list_difference(listing, table_get_exact(table, row, EXACT),
			table_get_exact(table, row, SAMPLED), true);
	listing_text(listing, note ?: "");
	listing_number(listing, STYLE_COUNT, run->period);
	listing_number(listing, STYLE_COUNT, table_get_exact(table, row, SAMPLES));
	listing_number(listing, STYLE_PERCENT, expected_error(table, row));
	for (int column = INTERRUPT_WORK; column < END; column++)
		listing_number(listing, STYLE_COUNT, table_get_exact(table, row, column));
	listing_id(listing, own->pid);
	listing_id(listing, own->tid);
	listing_text(listing, own->name);
	listing_take(listing, note);
}

static void add_run(struct listing *listing, const struct sampled_run *run)
{
	add_row(listing, run, run->total, 0);
	for (size_t row = 0; run->study->output->by != BY_TOTAL && row < run->rows->nr_rows; row++)
		add_row(listing, run, run->rows, row);
}

static void show_run(const struct sampled_run *run)
{
	struct output *output = run->study->output;
	struct listing *listing;
	char period[NUMBER_SIZE];

	if (fabsl(total_error(run)) > CHANCE * expected_error(run->total, 0))
		document_note(
			output,
			"period %" PRIu64
			": the total's error is more than chance; threads shorter than a period, interrupt work and late overflow interrupts (as under QEMU) cause that",
			run->period);
	document_heading(output, "One sample for every %s", number_grouped(period, run->period));
	listing = listing_for_people(output, thread_columns, ARRAY_SIZE(thread_columns),
				     ROWS_SHOWN);
	add_run(listing, run);
	listing_end(listing);
}

static void show_periods(const struct study *study)
{
	struct listing *listing;

	document_heading(study->output, "Error against period");
	listing = listing_for_people(study->output, period_columns, ARRAY_SIZE(period_columns),
				     SIZE_MAX);
	for (size_t i = 0; i < study->nr_runs; i++) {
		const struct sampled_run *run = &study->runs[i];
		const struct table *total = run->total;
		long double exact = table_get_exact(total, 0, EXACT);

		if (!listing_row(listing))
			continue;
		listing_number(listing, STYLE_COUNT, run->period);
		listing_number(listing, STYLE_COUNT, table_get_exact(total, 0, SAMPLES));
		listing_number(listing, STYLE_PERCENT, expected_error(total, 0));
		listing_number(listing, STYLE_PERCENT_CHANGE, total_error(run));
		listing_number(listing, STYLE_PERCENT, run->mean_error);
		listing_printf(listing, "%" PRIu64 " of %" PRIu64, table_get(total, 0, UNSEEN),
			       table_get(total, 0, THREADS));
		listing_number(listing, STYLE_PERCENT,
			       100 * table_get_exact(total, 0, UNSEEN_WORK) / exact);
		listing_number(listing, STYLE_PERCENT,
			       100 * table_get_exact(total, 0, INTERRUPT_WORK) / exact);
	}
	listing_end(listing);
}

static void plot_periods(const struct study *study)
{
	struct chart chart = { "Error by period",
			       "period",
			       "error in percent",
			       { "mean over threads", "of the total", "expected of the total" } };

	for (size_t i = 0; i < study->nr_runs; i++) {
		const struct sampled_run *run = &study->runs[i];
		const long double errors[] = { run->mean_error, fabsl(total_error(run)),
					       expected_error(run->total, 0) };

		for (size_t series = 0; series < ARRAY_SIZE(errors); series++)
			chart_point(&chart, g_strdup_printf("%.3Lg%%", errors[series]), series,
				    (double)run->period, (double)errors[series]);
	}
	chart_points(study->nr_runs > 1 ? study->output->html : NULL, &chart, false);
}

static void plot_threads(const struct study *study)
{
	struct chart chart = { "Exact against sampled, by period", "exact", "sampled" };
	char names[CHART_SERIES][NUMBER_SIZE];

	for (size_t series = 0; series < MIN(study->nr_runs, CHART_SERIES); series++) {
		const struct table *rows = study->runs[series].rows;

		chart.series[series] = number_grouped(names[series], study->runs[series].period);
		for (size_t row = 0; row < MIN(rows->nr_rows, CHART_POINTS / study->nr_runs); row++)
			chart_point(&chart, row_label(&rows->rows[row]), series,
				    table_get_ratio(rows, row, EXACT),
				    table_get_ratio(rows, row, SAMPLED));
	}
	chart_points(study->output->html, &chart, true);
}

static void show(const struct study *study)
{
	struct output *output = study->output;
	struct listing *data;

	document_title(output, "Sampled against exact %s: %s", study->event ?: CLOCK,
		       study->runs[0].total->meta.command);
	for (size_t i = 0; i < study->nr_runs; i++)
		show_run(&study->runs[i]);
	show_periods(study);
	plot_periods(study);
	plot_threads(study);
	if (document_is_read(output))
		document_note(
			output,
			"EXPECTED is 1/sqrt(samples). INTERRUPT WORK is what interrupts did while they hit the task: sampling charges it to the task, and EXACT leaves it out");
	data = listing_for_programs(output, thread_columns, ARRAY_SIZE(thread_columns), "sample");
	for (size_t i = 0; i < study->nr_runs; i++)
		add_run(data, &study->runs[i]);
	listing_end(data);
}

static int by_period(const void *left, const void *right)
{
	return COMPARE(((const struct sampled_run *)left)->period,
		       ((const struct sampled_run *)right)->period);
}

static void plan_runs(struct study *study, const char *periods)
{
	g_auto(GStrv) words = g_strsplit(periods, ",", 0);

	study->nr_runs = g_strv_length(words);
	if (!study->nr_runs)
		die_usage("--sample needs a period, such as 1e6");
	study->runs = g_new(struct sampled_run, study->nr_runs);
	for (size_t i = 0; i < study->nr_runs; i++)
		study->runs[i] = (struct sampled_run){ study, option_count("--sample", words[i], 1,
									   INT64_MAX) };
	qsort(study->runs, study->nr_runs, sizeof(*study->runs), by_period);
}

int compare_samples(struct output *output, const struct rules *rules, const char *periods,
		    const char *event, char **command)
{
	struct study study = { output, rules };
	int failure = 0, status = EXIT_SUCCESS;
	size_t done = 0;

	plan_runs(&study, periods);
	choose_event(&study, event);
	for (const GSList *each = rules->tolerances; each; each = each->next) {
		const char *metric = ((struct tolerance *)each->data)->metric;

		if (metric && !rules_word_means(metric, study.column))
			die_usage("--tolerance names %s, but %s is sampled", metric, study.column);
	}
	output_open(output);
	do {
		failure = count_and_sample(&study.runs[done], command);
		if (is_total_outside(&study.runs[done]))
			status = EXIT_OUTSIDE;
	} while (++done < study.nr_runs && !failure && !count_interrupted());
	study.nr_runs = done;
	show(&study);
	if (output_close(output))
		status = EXIT_USAGE;
	if (failure) {
		diag_error("the command ended with status %d", failure);
		status = EXIT_USAGE;
	}
	while (done--) {
		table_free(study.runs[done].rows);
		table_free(study.runs[done].total);
	}
	g_free(study.runs);
	g_free(study.event);
	g_free(study.column);
	g_free(study.perf_event);
	return status;
}
