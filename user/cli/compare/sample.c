// SPDX-License-Identifier: GPL-2.0-only
/* perf record's estimate and the exact count of one and the same run. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "compare/compare.h"
#include "compare/sampler.h"
#include "count/count.h"
#include "output/chart.h"
#include "table/cost.h"
#include "table/group.h"
#include "table/quantity.h"

#define ROWS_SHOWN 15
/* Standard deviations. */
#define CHANCE 3
#define CLOCK  "task-clock"

/* What a trial's table adds to the schema's columns. */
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
struct trial {
	const struct study *study;
	uint64_t period;
	struct table *rows, *total;
	long double mean_error; /* of the threads, weighted by their work */
};

struct study {
	struct output *document;
	const struct rules *rules;
	char *event;	  /* ours; NULL for time */
	char *column;	  /* where its count arrives */
	char *perf_event; /* the same in perf's words */
	struct trial *trials;
	size_t nr_trials;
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
	error = taskpmu_events_parse(NULL, name ? name : "cycles:uk", &event, 1, &count, why,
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
	const struct trial *trial = context;

	sampler_start(trial->study->perf_event, trial->period, child);
}

static size_t thread_row(struct table *threads, struct map *by_tid, const struct row *thread)
{
	size_t row = map_get(by_tid, thread->tid);

	if (row == MAP_NONE) {
		row = table_add_row(threads, ROW_TASK, NULL);
		threads->rows[row] = *thread;
		threads->rows[row].name = table_intern(threads, thread->name);
		threads->rows[row].flags &= ~FLAG_SAMPLED;
		map_put(by_tid, thread->tid, row);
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
	struct map by_tid = {};

	table_copy_meta(threads, counts);
	table_add_scratch_columns(threads, END);
	for (size_t from = 0; from < counts->nr_rows; from++) {
		long double cost = table_get_cost(counts, from, column);
		size_t row;

		if (counts->rows[from].kind != ROW_TASK && counts->rows[from].kind != ROW_OVERFLOW)
			continue;
		row = thread_row(threads, &by_tid, &counts->rows[from]);
		threads->rows[row].flags |= counts->rows[from].flags;
		table_add(threads, row, EXACT, table_get(counts, from, column));
		table_add(threads, row, INTERRUPT_WORK, isnan(cost) ? COUNT_NA : (uint64_t)cost);
		table_add(threads, row, THREADS, 1);
	}
	for (size_t from = 0; from < samples->nr_rows; from++) {
		size_t row = thread_row(threads, &by_tid, &samples->rows[from]);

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
	map_free(&by_tid);
	return threads;
}

/* Returns the command's status. */
static int run_trial(struct trial *trial, char **command)
{
	const struct study *study = trial->study;
	struct output *document = study->document;
	struct count_options options = {
		.events = study->event,
		.command = command,
		.stdout_to_stderr = output_takes_stdout(document),
		.hook = &(struct count_hook){ .attach = attach, .context = trial },
	};
	struct table *counts = count_run(&options), *samples, *threads;
	char *prefix = g_strdup_printf("period %" PRIu64 ": ", trial->period);
	int status = counts->meta.exit_status;

	if (!counts->nr_rows)
		exit(diag_failure_status());
	samples = sampler_finish();
	threads = join(study, counts, samples);
	document_notes_of(document, "", counts);
	document_notes_of(document, prefix, samples);
	trial->total = table_total(threads);
	trial->rows = table_group(threads, document->by);
	table_sort_down(trial->rows, EXACT, SAMPLED);
	for (size_t row = 0; row < threads->nr_rows; row++)
		trial->mean_error += fabsl(add_known(table_get_exact(threads, row, SAMPLED),
						     -table_get_exact(threads, row, EXACT)));
	trial->mean_error *= 100 / table_get_exact(trial->total, 0, EXACT);
	document_flags(document, trial->total->rows[0].flags);
	table_free(threads);
	table_free(samples);
	table_free(counts);
	free(prefix);
	return status;
}

/* One standard deviation of a count of independent samples, in percent. */
static long double expected_error(const struct table *table, size_t row)
{
	return 100 / sqrtl(table_get_exact(table, row, SAMPLES));
}

static bool is_total_outside(const struct trial *trial)
{
	return is_outside(table_get_exact(trial->total, 0, EXACT),
			  table_get_exact(trial->total, 0, SAMPLED),
			  rules_tolerance(trial->study->rules, trial->study->column));
}

static void add_row(struct listing *sheet, const struct trial *trial, const struct table *table,
		    size_t row)
{
	const struct row *own = &table->rows[row];
	char flags[FLAGS_SIZE], *note = NULL;

	if (table == trial->total && is_total_outside(trial))
		list_append(&note, "; ", "outside %g%%",
			    rules_tolerance(trial->study->rules, trial->study->column));
	if (!table_get(table, row, SAMPLES))
		list_append(&note, "; ", "never sampled");
	if (table_is_na(table, row, THREADS))
		list_append(&note, "; ", "samples of no counted thread");
	else if (own->kind == ROW_TASK && table_get(table, row, THREADS) > 1)
		list_append(&note, "; ", "%" PRIu64 " threads had this tid",
			    table_get(table, row, THREADS));
	if (own->flags)
		list_append(&note, "; ", "EXACT is %s", row_flags_text(flags, own->flags));
	listing_row(sheet);
	listing_take(sheet, row_label(own));
	listing_text(sheet, trial->study->column);
	listing_difference(sheet, table_get_exact(table, row, EXACT),
			   table_get_exact(table, row, SAMPLED), true);
	listing_text(sheet, note ? note : "");
	listing_number(sheet, STYLE_COUNT, trial->period);
	listing_number(sheet, STYLE_COUNT, table_get_exact(table, row, SAMPLES));
	listing_number(sheet, STYLE_PERCENT, expected_error(table, row));
	for (int column = INTERRUPT_WORK; column < END; column++)
		listing_number(sheet, STYLE_COUNT, table_get_exact(table, row, column));
	listing_id(sheet, own->pid);
	listing_id(sheet, own->tid);
	listing_text(sheet, own->name);
	listing_take(sheet, note);
}

static void add_trial(struct listing *sheet, const struct trial *trial)
{
	add_row(sheet, trial, trial->total, 0);
	for (size_t row = 0; trial->study->document->by != BY_TOTAL && row < trial->rows->nr_rows;
	     row++)
		add_row(sheet, trial, trial->rows, row);
}

static void show_trial(const struct trial *trial)
{
	struct output *document = trial->study->document;
	struct listing *sheet = listing_for_people(document, thread_columns,
						   ARRAY_SIZE(thread_columns), ROWS_SHOWN);
	const struct table *total = trial->total;
	char period[NUMBER_SIZE];

	if (fabsl(relative_error(table_get_exact(total, 0, EXACT),
				 table_get_exact(total, 0, SAMPLED))) >
	    CHANCE * expected_error(total, 0))
		document_note(
			document,
			"period %" PRIu64
			": the total's error is more than chance; threads shorter than a period, interrupt work and late overflow interrupts (as under QEMU) cause that",
			trial->period);
	add_trial(sheet, trial);
	document_heading(document, "One sample for every %s",
			 number_grouped(period, trial->period));
	listing_end(sheet);
}

static void show_periods(const struct study *study)
{
	struct listing *sheet = listing_for_people(study->document, period_columns,
						   ARRAY_SIZE(period_columns), SIZE_MAX);

	for (const struct trial *trial = study->trials; trial < study->trials + study->nr_trials;
	     trial++) {
		const struct table *total = trial->total;
		long double exact = table_get_exact(total, 0, EXACT);

		listing_row(sheet);
		listing_number(sheet, STYLE_COUNT, trial->period);
		listing_number(sheet, STYLE_COUNT, table_get_exact(total, 0, SAMPLES));
		listing_number(sheet, STYLE_PERCENT, expected_error(total, 0));
		listing_number(sheet, STYLE_PERCENT_CHANGE,
			       relative_error(exact, table_get_exact(total, 0, SAMPLED)));
		listing_number(sheet, STYLE_PERCENT, trial->mean_error);
		listing_take(sheet,
			     g_strdup_printf("%" PRIu64 " of %" PRIu64, table_get(total, 0, UNSEEN),
					     table_get(total, 0, THREADS)));
		listing_number(sheet, STYLE_PERCENT,
			       100 * table_get_exact(total, 0, UNSEEN_WORK) / exact);
		listing_number(sheet, STYLE_PERCENT,
			       100 * table_get_exact(total, 0, INTERRUPT_WORK) / exact);
	}
	document_heading(study->document, "Error against period");
	listing_end(sheet);
}

static void plot_periods(const struct study *study)
{
	struct chart chart = { "Error by period",
			       "period",
			       "error in percent",
			       { "mean over threads", "of the total", "expected of the total" } };

	for (const struct trial *trial = study->trials; trial < study->trials + study->nr_trials;
	     trial++) {
		const long double errors[] = {
			trial->mean_error,
			fabsl(relative_error(table_get_exact(trial->total, 0, EXACT),
					     table_get_exact(trial->total, 0, SAMPLED))),
			expected_error(trial->total, 0),
		};

		for (size_t series = 0; series < ARRAY_SIZE(errors); series++)
			chart_point(&chart, g_strdup_printf("%.3Lg%%", errors[series]), series,
				    (double)trial->period, (double)errors[series]);
	}
	chart_points(study->nr_trials > 1 ? study->document->html : NULL, &chart, false);
}

static void plot_threads(const struct study *study)
{
	struct chart chart = { "Exact against sampled, by period", "exact", "sampled" };
	char names[CHART_SERIES][NUMBER_SIZE];

	for (size_t series = 0; series < MIN(study->nr_trials, CHART_SERIES); series++) {
		const struct table *rows = study->trials[series].rows;

		chart.series[series] = number_grouped(names[series], study->trials[series].period);
		for (size_t row = 0; row < MIN(rows->nr_rows, CHART_POINTS / study->nr_trials);
		     row++)
			chart_point(&chart, row_label(&rows->rows[row]), series,
				    table_get_ratio(rows, row, EXACT),
				    table_get_ratio(rows, row, SAMPLED));
	}
	chart_points(study->document->html, &chart, true);
}

static void show(const struct study *study)
{
	struct output *document = study->document;
	struct listing *data;

	document_title(document, "Sampled against exact %s: %s",
		       study->event ? study->event : CLOCK, study->trials[0].total->meta.command);
	for (size_t i = 0; i < study->nr_trials; i++)
		show_trial(&study->trials[i]);
	show_periods(study);
	plot_periods(study);
	plot_threads(study);
	if (document_is_read(document))
		document_note(
			document,
			"EXPECTED is 1/sqrt(samples). INTERRUPT WORK is what interrupts did while they hit the task: sampling charges it to the task, and EXACT leaves it out");
	data = listing_for_programs(document, thread_columns, ARRAY_SIZE(thread_columns), "sample");
	for (size_t i = 0; i < study->nr_trials; i++)
		add_trial(data, &study->trials[i]);
	listing_end(data);
}

static int by_period(const void *left, const void *right)
{
	return COMPARE(((const struct trial *)left)->period, ((const struct trial *)right)->period);
}

static void plan_trials(struct study *study, const char *periods)
{
	char **words = split_list(periods, ',', &study->nr_trials);

	study->trials = xcalloc(study->nr_trials, sizeof(*study->trials));
	for (size_t i = 0; i < study->nr_trials; i++)
		study->trials[i] =
			(struct trial){ study, option_count("--sample", words[i], 1, INT64_MAX) };
	qsort(study->trials, study->nr_trials, sizeof(*study->trials), by_period);
	free(words);
}

int compare_samples(struct output *document, const struct rules *rules, const char *periods,
		    const char *event, char **command)
{
	struct study study = { document, rules };
	int failure = 0, status = EXIT_SUCCESS;
	size_t done = 0;

	plan_trials(&study, periods);
	choose_event(&study, event);
	for (size_t i = 0; i < rules->nr_tolerances; i++) {
		if (rules->tolerances[i].metric &&
		    !rules_word_means(rules->tolerances[i].metric, study.column))
			die_usage("--tolerance names %s, but %s is sampled",
				  rules->tolerances[i].metric, study.column);
	}
	output_open(document);
	do {
		failure = run_trial(&study.trials[done], command);
		if (is_total_outside(&study.trials[done]))
			status = EXIT_OUTSIDE;
	} while (++done < study.nr_trials && !failure && !count_interrupted());
	study.nr_trials = done;
	show(&study);
	if (output_close(document))
		status = EXIT_USAGE;
	if (failure) {
		diag_error("the command ended with status %d", failure);
		status = EXIT_USAGE;
	}
	while (done--) {
		table_free(study.trials[done].rows);
		table_free(study.trials[done].total);
	}
	free(study.trials);
	free(study.event);
	free(study.column);
	free(study.perf_event);
	return status;
}
