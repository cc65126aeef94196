// SPDX-License-Identifier: GPL-2.0-only
/* Finds the workloads, or the rows of one workload, that both sides have. */
#include <inttypes.h>
#include <string.h>

#include "compare/comparison.h"
#include "count/count.h"
#include "count/stable.h"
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
				comparison->sides[side], strays->names);
	g_free(strays->names);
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

static void check_metrics(struct comparison *comparison, const GPtrArray *metrics,
			  const char *scope)
{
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

static void pair_matched(struct comparison *comparison, struct pairer *pairer,
			 const struct row_match *match, bool work)
{
	g_autoptr(GHashTable) labels = index_new();

	for (size_t row = 0; row < match->tables[SIDE_EXACT]->nr_rows; row++) {
		const struct row *own = &match->tables[SIDE_EXACT]->rows[row];
		size_t partner = match->partners[SIDE_EXACT][row];
		g_autofree char *label = NULL;

		if (partner == NO_ROW || row_kind_is_work(own->kind) != work)
			continue;
		label = row_label(own);
		if (index_get(labels, hash_text(0, label)) != NO_ROW && own->id != COUNT_NA)
			list_append(&label, " ", "(ID %" PRIu64 ")", own->id);
		index_put(labels, hash_text(0, label), row);
		comparison_add(comparison, (struct scope){ pairer, label, { row, partner } });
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

	comparison_add(comparison, (struct scope){ pairer, "total", .is_sum = true });
	pairer_tell_unpaired(pairer);
}

static bool has_note(const struct table *table, const char *note)
{
	for (size_t i = 0; table && i < table->nr_notes; i++) {
		if (!strcmp(table->notes[i], note))
			return true;
	}
	return false;
}

/* Those that @other has too are said once. It may be NULL. */
static void take_notes(struct comparison *comparison, enum side side, const struct table *table,
		       const struct table *other)
{
	for (size_t i = 0; i < table->nr_notes; i++) {
		const char *note = table->notes[i];
		bool is_cut = g_str_has_prefix(note, CUT_SHORT_NOTE);

		/* What is missing would pass for a fall. */
		comparison->has_gap |= comparison->rules->of_versions &&
				       comparison->rules->tolerances &&
				       (is_cut || !strcmp(note, STOPPED_NOTE));
		if (is_cut)
			comparison_warn(comparison, "%s: %s", comparison->sides[side], note);
		else if (has_note(other, note))
			document_note(comparison->output, "%s", note);
		else
			document_note(comparison->output, "%s: %s", comparison->sides[side], note);
	}
}

static void pair_rows(struct comparison *comparison, struct runs runs[NR_SIDES], enum grouping by)
{
	g_autofree char *flag = g_strdup_printf("--by %s", grouping_names[by]);
	struct row_match match = {};
	struct pairer *pairer;
	size_t nr_strays;

	for (enum side side = 0; side < NR_SIDES; side++) {
		g_autoptr(table_t) table = g_steal_pointer(&runs[side].list[0].table);

		take_notes(comparison, side, table, NULL);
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
	check_metrics(comparison, pairer_metrics(pairer), flag);
	pair_matched(comparison, pairer, &match, false);
	pairer_tell_unpaired(pairer);
	if (nr_strays && match.across_runs)
		pair_sums(comparison, &match);
	g_free(match.partners[SIDE_EXACT]);
	g_free(match.partners[SIDE_OTHER]);
}

/* The tables of the variant that starts at @first. Of a suite, those of failed runs are left out. */
static GPtrArray *tables_of(struct comparison *comparison, const struct runs *runs, size_t first,
			    enum side side)
{
	const char *name = runs->list[first].name, *source = NULL;
	GPtrArray *tables = g_ptr_array_new();

	for (size_t i = first, end = runs_name_end(runs, first); i < end; i++) {
		struct table *table = runs->list[i].table;
		bool failed = table_flags(table) & FLAG_FAILED || table->meta.exit_status > 0;

		comparison->has_failure |= failed;
		if (runs->is_suite && failed) {
			comparison_warn(comparison, "%s: a failed run of %s is left out",
					comparison->sides[side], name);
			continue;
		}
		if (!tables->len)
			source = table->meta.source;
		if (source && table->meta.source && strcmp(table->meta.source, source))
			comparison_warn(comparison, "%s: the runs of %s come from different tools",
					comparison->sides[side], name);
		if (!comparison->rules->of_versions)
			take_notes(comparison, side, table, NULL);
		g_ptr_array_add(tables, table);
	}
	if (tables->len > 1 && !comparison->rules->of_versions)
		document_note(comparison->output, "%s: %s is the median of %u runs",
			      comparison->sides[side], name, tables->len);
	return tables;
}

/* A summary has the ranges only of counts. */
static void add_ratio_ranges(struct table *summary, const GPtrArray *totals)
{
	for (int column = 0, end = summary->nr_columns; column < end; column++) {
		const char *name = summary->columns[column].name;
		g_autofree char *min = g_strconcat(name, "_MIN", NULL);
		g_autofree char *max = g_strconcat(name, "_MAX", NULL);
		double low = NAN, high = NAN;

		for (size_t i = 0; summary->columns[column].formula && i < totals->len; i++) {
			const struct table *total = totals->pdata[i];
			double value = table_get_ratio(total, 0, table_find_column(total, name));

			low = fmin(low, value);
			high = fmax(high, value);
		}
		if (isnan(low))
			continue;
		table_set_ratio(summary, 0, table_add_column(summary, min, COLUMN_RATIO, MERGE_MIN),
				low);
		table_set_ratio(summary, 0, table_add_column(summary, max, COLUMN_RATIO, MERGE_MAX),
				high);
	}
}

/* The total of one table, or the median of several. */
static struct table *total_of(const GPtrArray *tables)
{
	g_autoptr(GPtrArray) totals = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
	struct table *summary;

	for (size_t i = 0; i < tables->len; i++) {
		struct table *total = table_total(tables->pdata[i]);

		/* A key, such as an exported run's id, would keep the totals apart. */
		for (int column = 0; column < total->nr_columns; column++) {
			if (total->columns[column].merge == MERGE_KEY)
				total->columns[column].merge = MERGE_SAME;
		}
		g_ptr_array_add(totals, total);
	}
	if (totals->len == 1)
		return g_ptr_array_steal_index(totals, 0);
	summary = table_summarize((struct table **)totals->pdata, totals->len);
	add_ratio_ranges(summary, totals);
	return summary;
}

/* Says what else differs between two versions' totals, and could pass for the change. */
static void check_conditions(struct comparison *comparison, struct table *const totals[NR_SIDES])
{
	const struct table *old = totals[SIDE_OLD], *new = totals[SIDE_NEW];

	if (old->meta.cpu_model && new->meta.cpu_model &&
	    strcmp(old->meta.cpu_model, new->meta.cpu_model))
		comparison_warn(comparison, "OLD ran on %s, and NEW on %s", old->meta.cpu_model,
				new->meta.cpu_model);
	/* A CSV has neither a command nor notes. */
	if (old->meta.command && new->meta.command &&
	    has_note(old, STABLE_NOTE) != has_note(new, STABLE_NOTE))
		comparison_warn(comparison, "only one side was counted with --stable");
	else if ((old->rows[0].flags ^ new->rows[0].flags) & FLAG_CORRECTED)
		comparison_warn(comparison, "only one side was counted with --correct or --stable");
	for (enum side side = 0; side < NR_SIDES; side++) {
		const struct table *total = totals[side];
		uint64_t runs = table_get(total, 0, table_find_column(total, RUNS_COLUMN));
		size_t *fewest = &comparison->fewest_runs[side];

		runs = total->meta.repeats ?: runs == COUNT_NA ? 1 : runs;
		*fewest = *fewest ? MIN(*fewest, runs) : runs;
		take_notes(comparison, side, total, totals[!side]);
	}
}

static void pair_versions(struct comparison *comparison, struct scope total,
			  GPtrArray *const tables[NR_SIDES])
{
	g_autoptr(GPtrArray) metrics = NULL;
	const struct pairer *parts;

	total.kind = ROW_TOTAL;
	total.workload = strcmp(total.label, "total") ? total.label : NULL;
	comparison_add(comparison, total);
	metrics = g_ptr_array_copy((GPtrArray *)pairer_metrics(total.pairer), NULL, NULL);
	if (comparison->output->by != BY_TOTAL) {
		parts = parts_pair(comparison, total.workload, tables);
		/* Calls and inclusive counts have no total. */
		if (comparison->rules->gates_parts)
			g_ptr_array_extend(metrics, (GPtrArray *)pairer_metrics(parts), NULL, NULL);
		if (comparison->rules->gates_parts && !pairer_metrics(parts)->len)
			warn_of_gap(comparison, "%s has no row by %s to compare",
				    total.workload ?: "a side",
				    grouping_names[comparison->output->by]);
	}
	pairer_tell_unpaired(total.pairer);
	check_metrics(comparison, metrics, total.label);
}

/* Pairs the variants that start at runs number @exact and @other. */
static void pair_totals(struct comparison *comparison, const char *label,
			const struct runs runs[NR_SIDES], size_t exact, size_t other)
{
	g_autoptr(GPtrArray) ours = tables_of(comparison, &runs[SIDE_EXACT], exact, SIDE_EXACT);
	g_autoptr(GPtrArray) theirs = tables_of(comparison, &runs[SIDE_OTHER], other, SIDE_OTHER);
	struct scope scope = { .label = label };
	struct table *totals[NR_SIDES];

	if (!ours->len || !theirs->len) {
		warn_of_gap(comparison, "%s is not compared, as all runs of one side failed",
			    label);
		return;
	}
	totals[SIDE_EXACT] = total_of(ours);
	totals[SIDE_OTHER] = total_of(theirs);
	scope.pairer = pairer_new(comparison, totals);
	if (comparison->rules->of_versions) {
		check_conditions(comparison, totals);
		pair_versions(comparison, scope, (GPtrArray *[]){ ours, theirs });
		return;
	}
	comparison_add(comparison, scope);
	pairer_tell_unpaired(scope.pairer);
	check_metrics(comparison, pairer_metrics(scope.pairer), label);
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
				    "%s fits %zu sets of tags in %s; choose one with --tag", name,
				    nr_fits, comparison->sides[SIDE_EXACT]);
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
		diag_error("no workload is on both sides: %s has %s; %s has %s",
			   comparison->sides[SIDE_EXACT], strays[SIDE_EXACT].names,
			   comparison->sides[SIDE_OTHER], strays[SIDE_OTHER].names);
		diag_fix(
			"name each file after its workload, and choose among a dataset's variants with --tag");
		comparison->failed = true;
	}
	/* The new version may have crashed before it was recorded. */
	comparison->has_gap |= comparison->rules->of_versions && strays[SIDE_OLD].count;
	for (enum side side = 0; side < NR_SIDES; side++)
		tell_strays(comparison, &strays[side], side);
}

void comparison_init(struct comparison *comparison, const struct rules *rules,
		     struct output *output, struct runs runs[NR_SIDES])
{
	static const char *const sides[][NR_SIDES] = { { "EXACT", "OTHER" }, { "OLD", "NEW" } };
	const struct runs *exact = &runs[SIDE_EXACT], *other = &runs[SIDE_OTHER];
	bool by_row = !rules->of_versions && output->by_given && output->by != BY_TOTAL;
	bool single = runs_name_end(exact, 0) == exact->count &&
		      runs_name_end(other, 0) == other->count;

	*comparison = (struct comparison){
		.rules = rules,
		.output = output,
		.sides = sides[rules->of_versions],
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
