// SPDX-License-Identifier: GPL-2.0-only
/* Finds the workloads, or the rows of one workload, that both sides have. */
#include <inttypes.h>
#include <string.h>

#include "compare/comparison.h"
#include "table/index.h"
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

static void tell_strays(struct comparison *comparison, struct strays *strays, enum side side)
{
	if (strays->count > NAMES_SHOWN)
		list_append(&strays->names, " ", "and %zu more", strays->count - NAMES_SHOWN);
	if (strays->count)
		comparison_warn(comparison, "not compared, as only %s has them: %s",
				side_names[side], strays->names);
	g_free(strays->names);
}

/* The same warning for a workload that goes unchecked, which no gate may pass. */
#define warn_of_gap(comparison, ...) \
	((comparison)->has_gap = true, comparison_warn(comparison, __VA_ARGS__))

static void add_scope(struct comparison *comparison, struct scope scope)
{
	scope.label = g_string_chunk_insert(comparison->texts, scope.label);
	if (pairer_each(&scope, summary_add, &comparison->summary))
		g_array_append_val(comparison->scopes, scope);
}

/* A metric that the user names and nobody checks would let a gate pass unseen. */
static void require(struct comparison *comparison, const GPtrArray *metrics, const char *scope,
		    const char *word)
{
	g_autofree char *names = NULL;

	if (!word || comparison->failed)
		return;
	for (size_t i = 0; i < metrics->len; i++) {
		if (rules_word_means(word, metrics->pdata[i]))
			return;
		list_append(&names, ", ", "%s", (const char *)metrics->pdata[i]);
	}
	diag_error("'%s' is not a metric that is compared for '%s'", word, scope);
	if (names)
		diag_fix("those are %s", names);
	comparison->failed = true;
}

static void check_metrics(struct comparison *comparison, const struct pairer *pairer,
			  const char *scope)
{
	const GPtrArray *metrics = pairer_metrics(pairer);
	const struct rules *rules = comparison->rules;

	for (char **word = rules->only; word && *word; word++)
		require(comparison, metrics, scope, *word);
	for (const GSList *each = rules->tolerances; each; each = each->next)
		require(comparison, metrics, scope, ((struct tolerance *)each->data)->metric);
	if (metrics->len || comparison->failed)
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

static void pair_matched(struct comparison *comparison, struct pairer *pairer,
			 const struct row_match *match, bool work)
{
	g_autoptr(GHashTable) labels = index_new();

	for (size_t row = 0; row < match->tables[SIDE_EXACT]->nr_rows; row++) {
		const struct row *own = &match->tables[SIDE_EXACT]->rows[row];
		size_t partner = match->partners[SIDE_EXACT][row];
		g_autofree char *label = NULL;

		if (partner == NO_ROW || is_work(own->kind) != work)
			continue;
		label = row_label(own);
		if (index_get(labels, hash_text(0, label)) != NO_ROW && own->id != COUNT_NA)
			list_append(&label, " ", "(ID %" PRIu64 ")", own->id);
		index_put(labels, hash_text(0, label), row);
		add_scope(comparison, (struct scope){ pairer, label, { row, partner } });
	}
}

/* Returns how many there are. */
static size_t tell_unmatched(struct comparison *comparison, const struct row_match *match,
			     enum side side)
{
	struct strays strays = {};

	for (size_t row = 0; row < match->tables[side]->nr_rows; row++) {
		const struct row *own = &match->tables[side]->rows[row];

		/* Other tools give interrupts no rows. */
		if (match->partners[side][row] == NO_ROW && !row_kind_is_interrupt(own->kind)) {
			g_autofree char *label = row_label(own);

			add_stray(&strays, label);
		}
	}
	tell_strays(comparison, &strays, side);
	return strays.count;
}

/* A task that is new or renamed has no partner, and only the total shows what it costs. */
static void pair_sums(struct comparison *comparison, const struct row_match *match)
{
	struct table *totals[] = { table_total(match->tables[0]), table_total(match->tables[1]) };
	struct pairer *pairer = pairer_new(comparison, totals);

	add_scope(comparison, (struct scope){ pairer, "total", .is_sum = true });
	pairer_tell_unpaired(pairer);
}

static void take_notes(struct comparison *comparison, enum side side, const struct table *table)
{
	for (size_t i = 0; i < table->nr_notes; i++) {
		const char *note = table->notes[i];

		if (g_str_has_prefix(note, CUT_SHORT_NOTE))
			comparison_warn(comparison, "%s: %s", side_names[side], note);
		else
			document_note(comparison->output, "%s: %s", side_names[side], note);
	}
}

static void pair_rows(struct comparison *comparison, struct runs runs[NR_SIDES], enum grouping by)
{
	g_autofree char *flag = g_strdup_printf("--by %s", grouping_names[by]);
	struct row_match match;
	struct pairer *pairer;
	size_t nr_strays;

	for (enum side side = 0; side < NR_SIDES; side++) {
		g_autoptr(table_t) table = g_steal_pointer(&runs[side].list[0].table);

		take_notes(comparison, side, table);
		match.tables[side] = by == BY_THREAD ? g_steal_pointer(&table) :
						       table_group(table, by);
	}
	match_rows(&match, by == BY_THREAD || by == BY_PROCESS);
	pairer = pairer_new(comparison, match.tables);
	pair_matched(comparison, pairer, &match, true);
	nr_strays = tell_unmatched(comparison, &match, SIDE_EXACT);
	nr_strays += tell_unmatched(comparison, &match, SIDE_OTHER);
	if (!comparison->scopes->len && match.across_runs && nr_strays) {
		diag_error("the two sides have nothing in common for '%s': no task matches", flag);
		diag_fix(
			"tasks of two runs match by name and parent; compare --by name or --by total");
		comparison->failed = true;
	}
	check_metrics(comparison, pairer, flag);
	pair_matched(comparison, pairer, &match, false);
	pairer_tell_unpaired(pairer);
	if (nr_strays && match.across_runs)
		pair_sums(comparison, &match);
	g_free(match.partners[SIDE_EXACT]);
	g_free(match.partners[SIDE_OTHER]);
}

/* The total of the variant that starts at @first, or the median of its runs; or NULL. */
static struct table *total_of(struct comparison *comparison, const struct runs *runs, size_t first,
			      enum side side)
{
	g_autoptr(GPtrArray) totals = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
	const char *name = runs->list[first].name, *source = NULL;

	for (size_t i = first, end = runs_name_end(runs, first); i < end; i++) {
		g_autoptr(table_t) total = table_total(runs->list[i].table);

		if (runs->is_suite &&
		    (total->rows[0].flags & FLAG_FAILED || total->meta.exit_status > 0)) {
			comparison_warn(comparison, "%s: a failed run of %s is left out",
					side_names[side], name);
			continue;
		}
		if (!totals->len)
			source = total->meta.source;
		if (source && total->meta.source && strcmp(total->meta.source, source))
			comparison_warn(comparison, "%s: the runs of %s come from different tools",
					side_names[side], name);
		take_notes(comparison, side, total);
		/* A key, such as an exported run's id, would keep the totals apart. */
		for (int column = 0; column < total->nr_columns; column++) {
			if (total->columns[column].merge == MERGE_KEY)
				total->columns[column].merge = MERGE_SAME;
		}
		g_ptr_array_add(totals, g_steal_pointer(&total));
	}
	if (totals->len < 2)
		return totals->len ? g_ptr_array_steal_index(totals, 0) : NULL;
	document_note(comparison->output, "%s: %s is the median of %u runs", side_names[side], name,
		      totals->len);
	return table_summarize((struct table **)totals->pdata, totals->len);
}

/* Pairs the variants that start at runs number @exact and @other. */
static void pair_totals(struct comparison *comparison, const char *scope,
			const struct runs runs[NR_SIDES], size_t exact, size_t other)
{
	struct table *totals[NR_SIDES];
	struct pairer *pairer;

	totals[SIDE_EXACT] = total_of(comparison, &runs[SIDE_EXACT], exact, SIDE_EXACT);
	totals[SIDE_OTHER] = total_of(comparison, &runs[SIDE_OTHER], other, SIDE_OTHER);
	if (!totals[SIDE_EXACT] || !totals[SIDE_OTHER]) {
		warn_of_gap(comparison, "%s is not compared, as all runs of one side failed",
			    scope);
		table_free(totals[SIDE_EXACT] ?: totals[SIDE_OTHER]);
		return;
	}
	pairer = pairer_new(comparison, totals);
	add_scope(comparison, (struct scope){ pairer, scope });
	pairer_tell_unpaired(pairer);
	check_metrics(comparison, pairer, scope);
}

/* Pairs the runs of one workload, which start at @exact_first and @other_first. */
static void pair_variants(struct comparison *comparison, const struct runs runs[NR_SIDES],
			  size_t exact_first, size_t other_first, struct strays strays[NR_SIDES])
{
	const struct runs *exact = &runs[SIDE_EXACT], *other = &runs[SIDE_OTHER];
	struct variants ours = runs_variants(exact, exact_first);
	struct variants theirs = runs_variants(other, other_first);
	bool is_alone = runs_name_end(other, theirs.first) == theirs.end;
	g_autofree bool *used = g_new0(bool, exact->count);

	for (size_t j = theirs.first; j < theirs.end; j = runs_name_end(other, j)) {
		const char *name = other->list[j].name;
		size_t i, nr_fits = variants_match(&ours, &theirs, j, &i);

		if (nr_fits == 1) {
			pair_totals(comparison, is_alone ? exact->list[i].name : name, runs, i, j);
			used[i] = true;
			continue;
		}
		add_stray(&strays[SIDE_OTHER], name);
		if (nr_fits)
			warn_of_gap(comparison,
				    "%s fits %zu sets of tags in EXACT; choose one with --tag",
				    name, nr_fits);
	}
	if (!memchr(used + ours.first, true, ours.end - ours.first))
		warn_of_gap(comparison, "%s is not compared, as its tags do not match",
			    exact->list[ours.first].workload);
	for (size_t i = ours.first; i < ours.end; i = runs_name_end(exact, i)) {
		if (!used[i])
			add_stray(&strays[SIDE_EXACT], exact->list[i].name);
	}
}

static void pair_workloads(struct comparison *comparison, const struct runs runs[NR_SIDES])
{
	const struct runs *exact = &runs[SIDE_EXACT], *other = &runs[SIDE_OTHER];
	struct strays strays[NR_SIDES] = {};
	size_t i = 0, j = 0;

	while (i < exact->count || j < other->count) {
		int order = i < exact->count ? -1 : 1;

		if (i < exact->count && j < other->count)
			order = strverscmp(exact->list[i].workload, other->list[j].workload);
		if (order < 0)
			add_stray(&strays[SIDE_EXACT], exact->list[i].workload);
		else if (order > 0)
			add_stray(&strays[SIDE_OTHER], other->list[j].workload);
		else
			pair_variants(comparison, runs, i, j, strays);
		i = order <= 0 ? runs_variants(exact, i).end : i;
		j = order >= 0 ? runs_variants(other, j).end : j;
	}
	if (!comparison->scopes->len && !comparison->failed && strays[0].count && strays[1].count) {
		diag_error("no workload is on both sides: EXACT has %s; OTHER has %s",
			   strays[SIDE_EXACT].names, strays[SIDE_OTHER].names);
		diag_fix(
			"name each file after its workload, and choose among a dataset's variants with --tag");
		comparison->failed = true;
	}
	for (enum side side = 0; side < NR_SIDES; side++)
		tell_strays(comparison, &strays[side], side);
}

void comparison_init(struct comparison *comparison, const struct rules *rules,
		     struct output *output, struct runs runs[NR_SIDES])
{
	const struct runs *exact = &runs[SIDE_EXACT], *other = &runs[SIDE_OTHER];
	bool by_row = output->by_given && output->by != BY_TOTAL;
	bool single = runs_name_end(exact, 0) == exact->count &&
		      runs_name_end(other, 0) == other->count;

	*comparison = (struct comparison){
		.rules = rules,
		.output = output,
		.texts = g_string_chunk_new(BUFSIZ),
		.pairers = g_ptr_array_new_with_free_func(pairer_free),
		.scopes = g_array_new(false, false, sizeof(struct scope)),
	};
	summary_init(&comparison->summary);
	if (by_row && exact->count + other->count > 2) {
		diag_error("--by %s compares the rows of two runs, but there are %zu and %zu",
			   grouping_names[output->by], exact->count, other->count);
		diag_fix("name one file for each side");
		comparison->failed = true;
	} else if (by_row) {
		pair_rows(comparison, runs, output->by);
	} else if (single && !(exact->is_suite && other->is_suite)) {
		pair_totals(comparison, "total", runs, 0, 0);
	} else {
		pair_workloads(comparison, runs);
	}
	if (!comparison->scopes->len && !comparison->failed) {
		diag_error("nothing is left to compare without the runs that failed");
		comparison->failed = true;
	}
}

void comparison_each(const struct comparison *comparison, pair_visitor visit, void *context)
{
	for (size_t i = 0; i < comparison->scopes->len; i++)
		pairer_each(&g_array_index(comparison->scopes, struct scope, i), visit, context);
}

void comparison_free(struct comparison *comparison)
{
	summary_free(&comparison->summary);
	g_array_unref(comparison->scopes);
	g_ptr_array_unref(comparison->pairers);
	g_string_chunk_free(comparison->texts);
}
