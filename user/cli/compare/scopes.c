// SPDX-License-Identifier: GPL-2.0-only
/* Finds the workloads, or the rows of one workload, that both sides have. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "compare/compare.h"
#include "import/scan.h"
#include "table/group.h"
#include "table/repeat.h"

#define NAMES_SHOWN 8

/* What one side has and the other lacks. */
struct strays {
	char *names;
	size_t count;
};

static void add_stray(struct strays *strays, const char *name)
{
	if (strays->count++ < NAMES_SHOWN)
		list_append(&strays->names, ", ", "%s", name);
}

static void tell_strays(struct comparison *comparison, struct strays *strays, const char *side)
{
	if (strays->count > NAMES_SHOWN)
		list_append(&strays->names, " ", "and %zu more", strays->count - NAMES_SHOWN);
	if (strays->count)
		comparison_warn(comparison, "not compared, as only %s has them: %s", side,
				strays->names);
	free(strays->names);
}

static bool is_compared(const struct comparison *comparison, size_t first, const char *word)
{
	for (size_t i = first; i < comparison->nr_pairs; i++) {
		if (rules_word_means(word, comparison->pairs[i].metric))
			return true;
	}
	return false;
}

/* A metric that the user names and nobody checks would let a gate pass unseen. */
static void require(struct comparison *comparison, size_t first, const char *scope,
		    const char *word)
{
	char *names = NULL;

	if (!word || comparison->failed || is_compared(comparison, first, word))
		return;
	for (size_t i = first; i < comparison->nr_pairs &&
			       comparison->pairs[i].scope == comparison->pairs[first].scope;
	     i++)
		list_append(&names, ", ", "%s", comparison->pairs[i].metric);
	diag_error("'%s' is not a metric that is compared for '%s'", word, scope);
	if (names)
		diag_fix("those are %s", names);
	comparison->failed = true;
	free(names);
}

static void check_metrics(struct comparison *comparison, size_t first, const char *scope)
{
	const struct rules *rules = comparison->rules;

	for (char **word = rules->only; word && *word; word++)
		require(comparison, first, scope, *word);
	for (size_t i = 0; i < rules->nr_tolerances; i++)
		require(comparison, first, scope, rules->tolerances[i].metric);
	if (first < comparison->nr_pairs || comparison->failed)
		return;
	diag_error("the two sides have nothing in common for '%s'", scope);
	diag_fix("'taskpmu import FILE' shows the rows and metrics of each");
	comparison->failed = true;
}

/* What the program did, unlike the buckets that every run has. */
static bool is_work(enum row_kind kind)
{
	return !row_kind_is_interrupt(kind) && kind != ROW_IDLE && kind != ROW_OVERFLOW;
}

static void pair_matched(struct pairer *pairer, const struct row_match *match, bool work)
{
	struct map labels = {};

	for (size_t row = 0; row < match->tables[0]->nr_rows; row++) {
		const struct row *own = &match->tables[0]->rows[row];
		char *label;

		if (match->partners[0][row] == NO_ROW || is_work(own->kind) != work)
			continue;
		label = row_label(own);
		if (map_get(&labels, hash_text(0, label)) != MAP_NONE && own->id != COUNT_NA)
			list_append(&label, " ", "(ID %" PRIu64 ")", own->id);
		map_put(&labels, hash_text(0, label), row);
		pairer_add(pairer, label, row, match->partners[0][row]);
		free(label);
	}
	map_free(&labels);
}

/* Returns how many there are. */
static size_t tell_unmatched(struct comparison *comparison, const struct row_match *match, int side)
{
	struct strays strays = {};

	for (size_t row = 0; row < match->tables[side]->nr_rows; row++) {
		const struct row *own = &match->tables[side]->rows[row];
		char *label;

		/* Other tools give interrupts no rows. */
		if (match->partners[side][row] != NO_ROW || row_kind_is_interrupt(own->kind))
			continue;
		label = row_label(own);
		add_stray(&strays, label);
		free(label);
	}
	tell_strays(comparison, &strays, side ? "OTHER" : "EXACT");
	return strays.count;
}

/* A task that is new or renamed has no partner, and only the total shows what it costs. */
static void pair_sums(struct comparison *comparison, const struct row_match *match)
{
	struct table *totals[] = { table_total(match->tables[0]), table_total(match->tables[1]) };
	struct pairer *pairer = pairer_new(comparison, totals[0], totals[1]);
	size_t first = comparison->nr_pairs;

	pairer_add(pairer, "total", 0, 0);
	while (first < comparison->nr_pairs)
		comparison->pairs[first++].is_sum = true;
	pairer_free(pairer);
	table_free(totals[0]);
	table_free(totals[1]);
}

static void take_notes(struct comparison *comparison, const char *side, const struct table *table)
{
	for (size_t i = 0; i < table->nr_notes; i++) {
		if (after(table->notes[i], CUT_SHORT_NOTE))
			comparison_warn(comparison, "%s: %s", side, table->notes[i]);
		else
			document_note(comparison->document, "%s: %s", side, table->notes[i]);
	}
}

static void pair_rows(struct comparison *comparison, const struct table *exact,
		      const struct table *other, enum grouping by)
{
	char *flag = g_strdup_printf("--by %s", grouping_names[by]);
	struct row_match match;
	struct pairer *pairer;
	size_t nr_strays;

	take_notes(comparison, "EXACT", exact);
	take_notes(comparison, "OTHER", other);
	row_match_init(&match, exact, other, by);
	pairer = pairer_new(comparison, match.tables[0], match.tables[1]);
	pair_matched(pairer, &match, true);
	nr_strays = tell_unmatched(comparison, &match, 0);
	nr_strays += tell_unmatched(comparison, &match, 1);
	if (!comparison->nr_pairs && match.across_runs && nr_strays) {
		diag_error("the two sides have nothing in common for '%s': no task matches", flag);
		diag_fix(
			"tasks of two runs match by name and parent; compare --by name or --by total");
		comparison->failed = true;
	}
	check_metrics(comparison, 0, flag);
	pair_matched(pairer, &match, false);
	pairer_free(pairer);
	if (nr_strays && match.across_runs)
		pair_sums(comparison, &match);
	row_match_free(&match);
	free(flag);
}

/* The total of the workload that starts at @first, or the median of its runs; or NULL. */
static struct table *total_of(struct comparison *comparison, const struct runs *runs, size_t first,
			      const char *side)
{
	size_t end = runs_name_end(runs, first), count = 0;
	struct table **totals = xcalloc(end - first, sizeof(struct table *)), *median;
	const char *name = runs->list[first].name;

	for (size_t i = first; i < end; i++) {
		struct table *total = table_total(runs->list[i].table);

		if (runs->is_suite &&
		    (total->rows[0].flags & FLAG_FAILED || total->meta.exit_status > 0)) {
			comparison_warn(comparison, "%s: a failed run of %s is left out", side,
					name);
			table_free(total);
			continue;
		}
		if (count && total->meta.source && totals[0]->meta.source &&
		    strcmp(total->meta.source, totals[0]->meta.source))
			comparison_warn(comparison, "%s: the runs of %s come from different tools",
					side, name);
		take_notes(comparison, side, total);
		/* A key, such as an exported run's id, would keep the totals apart. */
		for (int column = 0; column < total->nr_columns; column++) {
			if (total->columns[column].merge == MERGE_KEY)
				total->columns[column].merge = MERGE_SAME;
		}
		totals[count++] = total;
	}
	median = count > 1 ? table_summarize(totals, count) : totals[0];
	if (count > 1)
		document_note(comparison->document, "%s: %s is the median of %zu runs", side, name,
			      count);
	while (count-- && totals[0] != median)
		table_free(totals[count]);
	free(totals);
	return median;
}

static void pair_totals(struct comparison *comparison, const char *scope, const struct runs *exact,
			size_t exact_first, const struct runs *other, size_t other_first)
{
	struct table *totals[] = { total_of(comparison, exact, exact_first, "EXACT"),
				   total_of(comparison, other, other_first, "OTHER") };
	size_t first = comparison->nr_pairs;

	if (totals[0] && totals[1]) {
		struct pairer *pairer = pairer_new(comparison, totals[0], totals[1]);

		pairer_add(pairer, scope, 0, 0);
		pairer_free(pairer);
		check_metrics(comparison, first, scope);
	} else {
		comparison_gap(comparison, "%s is not compared, as all runs of one side failed",
			       scope);
	}
	table_free(totals[0]);
	table_free(totals[1]);
}

/* Pairs the runs of one workload, which start at @exact_first and @other_first. */
static void pair_variants(struct comparison *comparison, const struct runs *exact,
			  size_t exact_first, const struct runs *other, size_t other_first,
			  struct strays strays[2])
{
	struct variants ours = runs_variants(exact, exact_first),
			theirs = runs_variants(other, other_first);
	bool *used = xcalloc(exact->count, sizeof(*used));

	for (size_t j = theirs.first; j < theirs.end; j = runs_name_end(other, j)) {
		const char *name = other->list[j].name;
		bool is_alone = runs_name_end(other, theirs.first) == theirs.end;
		size_t i, nr_fits = variants_match(&ours, &theirs, j, &i);

		if (nr_fits == 1) {
			pair_totals(comparison, is_alone ? exact->list[i].name : name, exact, i,
				    other, j);
			used[i] = true;
			continue;
		}
		add_stray(&strays[1], name);
		if (nr_fits)
			comparison_gap(comparison,
				       "%s fits %zu sets of tags in EXACT; choose one with --tag",
				       name, nr_fits);
	}
	if (!memchr(used + ours.first, true, ours.end - ours.first))
		comparison_gap(comparison, "%s is not compared, as its tags do not match",
			       exact->list[ours.first].workload);
	for (size_t i = ours.first; i < ours.end; i = runs_name_end(exact, i)) {
		if (!used[i])
			add_stray(&strays[0], exact->list[i].name);
	}
	free(used);
}

static void pair_workloads(struct comparison *comparison, const struct runs *exact,
			   const struct runs *other)
{
	struct strays strays[2] = {};
	size_t i = 0, j = 0;

	while (i < exact->count || j < other->count) {
		int order = i == exact->count ?
				    1 :
			    j == other->count ?
				    -1 :
				    strverscmp(exact->list[i].workload, other->list[j].workload);

		if (order)
			add_stray(&strays[order > 0],
				  order > 0 ? other->list[j].workload : exact->list[i].workload);
		else
			pair_variants(comparison, exact, i, other, j, strays);
		i = order <= 0 ? runs_variants(exact, i).end : i;
		j = order >= 0 ? runs_variants(other, j).end : j;
	}
	if (!comparison->nr_pairs && !comparison->failed && strays[0].count && strays[1].count) {
		diag_error("no workload is on both sides: EXACT has %s; OTHER has %s",
			   strays[0].names, strays[1].names);
		diag_fix(
			"name each file after its workload, and choose among a dataset's variants with --tag");
		comparison->failed = true;
	}
	tell_strays(comparison, &strays[0], "EXACT");
	tell_strays(comparison, &strays[1], "OTHER");
}

void comparison_fill(struct comparison *comparison, const struct runs *exact,
		     const struct runs *other)
{
	const struct output *output = comparison->document;
	bool single = runs_name_end(exact, 0) == exact->count &&
		      runs_name_end(other, 0) == other->count;

	if (output->by_given && output->by != BY_TOTAL && exact->count + other->count > 2) {
		diag_error("--by %s compares the rows of two runs, but there are %zu and %zu",
			   grouping_names[output->by], exact->count, other->count);
		diag_fix("name one file for each side");
		comparison->failed = true;
	} else if (output->by_given && output->by != BY_TOTAL) {
		pair_rows(comparison, exact->list[0].table, other->list[0].table, output->by);
	} else if (single && !(exact->is_suite && other->is_suite)) {
		pair_totals(comparison, "total", exact, 0, other, 0);
	} else {
		pair_workloads(comparison, exact, other);
	}
	if (!comparison->nr_pairs && !comparison->failed) {
		diag_error("nothing is left to compare without the runs that failed");
		comparison->failed = true;
	}
	for (size_t i = 0; i < comparison->nr_pairs; i++)
		comparison->nr_scopes += !comparison->pairs[i].is_sum &&
					 (!i || comparison->pairs[i].scope !=
							comparison->pairs[i - 1].scope);
}
