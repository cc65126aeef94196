// SPDX-License-Identifier: GPL-2.0-only
/* Finds the workloads, or the rows of one workload, that both sides have. */
#include <stdlib.h>
#include <string.h>

#include "compare/compare.h"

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

/* Equal for the same thing in two tools' files: a thread by its tid, a function by its name. */
static uint64_t key_of(const struct row *row)
{
	int number = row->kind == ROW_CPU     ? row->cpu :
		     row->kind == ROW_PROCESS ? row->pid :
						row->tid;
	uint64_t key = hash_u64(row->kind, number);

	return number != ID_NA ? key : hash_u64(hash_text(key, row->name), row->cpu);
}

/* A new table with one row for each key, which @index then leads to. */
static struct table *fold(const struct table *from, enum grouping by, struct map *index)
{
	struct table *grouped = table_group(from, by), *table = table_new_like(grouped);

	for (size_t row = 0; row < grouped->nr_rows; row++) {
		uint64_t key = key_of(&grouped->rows[row]);

		if (map_get(index, key) == MAP_NONE)
			map_put(index, key, table_copy_row(table, grouped, row));
		else
			table_merge_row(table, map_get(index, key), grouped, row);
	}
	table_free(grouped);
	return table;
}

static void pair_rows(struct comparison *comparison, const struct table *exact_rows,
		      const struct table *other_rows, enum grouping by)
{
	struct map indexes[2] = {};
	struct table *tables[] = { fold(exact_rows, by, &indexes[0]),
				   fold(other_rows, by, &indexes[1]) };
	struct pairer *pairer = pairer_new(comparison, tables[0], tables[1]);
	char *flag = xasprintf("--by %s", grouping_names[by]);

	for (int side = 0; side < 2; side++) {
		struct strays strays = {};

		for (size_t row = 0; row < tables[side]->nr_rows; row++) {
			const struct row *own = &tables[side]->rows[row];
			size_t match = map_get(&indexes[!side], key_of(own));
			char *label = row_label(own);

			/* Other tools give interrupts no rows. */
			if (match == MAP_NONE && !row_kind_is_interrupt(own->kind))
				add_stray(&strays, label);
			else if (match != MAP_NONE && !side)
				pairer_add(pairer, label, row, match);
			free(label);
		}
		tell_strays(comparison, &strays, side ? "OTHER" : "EXACT");
	}
	check_metrics(comparison, 0, flag);
	pairer_free(pairer);
	for (int side = 0; side < 2; side++) {
		table_free(tables[side]);
		map_free(&indexes[side]);
	}
	free(flag);
}

/* The total of the workload that starts at @first, or the median of its runs; or NULL. */
static struct table *total_of(struct comparison *comparison, const struct runs *runs, size_t first,
			      const char *side)
{
	size_t end = runs_name_end(runs, first), count = 0;
	struct table **totals = xcalloc(end - first, sizeof(struct table *)), *median;
	const char *name = runs->list[first].name;
	char *prefix = xasprintf("%s: ", side);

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
		document_notes_of(comparison->document, prefix, total);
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
	free(prefix);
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
	}
	table_free(totals[0]);
	table_free(totals[1]);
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
				    strverscmp(exact->list[i].name, other->list[j].name);

		if (order)
			add_stray(&strays[order > 0],
				  order > 0 ? other->list[j].name : exact->list[i].name);
		else
			pair_totals(comparison, exact->list[i].name, exact, i, other, j);
		i = order <= 0 ? runs_name_end(exact, i) : i;
		j = order >= 0 ? runs_name_end(other, j) : j;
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
	const struct output *output = &comparison->document->output;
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
		comparison->nr_scopes += !i || comparison->pairs[i].scope !=
						       comparison->pairs[i - 1].scope;
}
