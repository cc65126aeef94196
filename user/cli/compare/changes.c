// SPDX-License-Identifier: GPL-2.0-only
/* What changed between two versions, and whether that passes. */
#include <stdlib.h>
#include <string.h>

#include "compare/diff.h"
#include "compare/print.h"

/* Of each listing for people. With many metrics there are fewer, so that it all fits a comment. */
#define ROWS_SHOWN  15
#define FEW_SHOWN   5
#define FEW_METRICS 4

enum change { CHANGE_NONE, CHANGE_NOISE, CHANGE_RISE, CHANGE_FALL };
/* In order of urgency. */
enum gate { GATE_NONE, GATE_PASS, GATE_UNCHECKED, GATE_FAIL, NR_GATES };

static const char *const change_names[] = { "none", "noise", "rise", "fall" };
static const char *const gate_names[] = { NULL, "pass", "unchecked", "fail" };

static const struct listing_column change_columns[] = {
	{ "SCOPE", "SCOPE" }, { "METRIC", "METRIC" },
	{ "OLD", "OLD" },     { "NEW", "NEW" },
	{ "DIFF", "DIFF" },   { "DIFF_PCT", "CHANGE" },
	{ "NOTE", "NOTE" },   { "KIND" },
	{ "WORKLOAD" },	      { "OLD_MIN" },
	{ "OLD_MAX" },	      { "NEW_MIN" },
	{ "NEW_MAX" },	      { "CHANGE" },
	{ "LIMIT_PCT" },      { "GATE" },
	{ "FLAGS" },
};

static const struct listing_column range_columns[] = {
	{ .title = "WORKLOAD" }, { .title = "METRIC" },	 { .title = "OLD MIN" },
	{ .title = "OLD MAX" },	 { .title = "NEW MIN" }, { .title = "NEW MAX" },
};

/* One metric over all scopes. */
struct metric {
	const char *name;
	bool is_count, is_troubled;
	bool varies, is_repeated, is_unrepeated; /* in some total */
};

struct line {
	const struct scope *scope;
	struct pair pair;
};

struct changes {
	struct comparison *comparison;
	struct output *output;
	GArray *metrics;
	const char *lead; /* the metric by which scopes are ordered */
	size_t nr_totals, gates[NR_GATES];

	/* For the visitors. */
	const struct scope *scope;
	const char *wanted;
	GArray *lines;
	struct listing *listing;
};

#define for_each_metric(metric, changes)                                                   \
	for (struct metric *metric = (struct metric *)(changes)->metrics->data;            \
	     metric < (struct metric *)(changes)->metrics->data + (changes)->metrics->len; \
	     metric++)

static bool varies(const struct pair *pair)
{
	return pair->lows[SIDE_OLD] < pair->highs[SIDE_OLD] ||
	       pair->lows[SIDE_NEW] < pair->highs[SIDE_NEW];
}

/* Noise is a difference between ranges that meet. A single run is a range of one value. */
static enum change change_of(const struct pair *pair)
{
	bool rose = pair->other > pair->exact;

	if (pair->exact == pair->other)
		return CHANGE_NONE;
	if (rose ? fmaxl(pair->highs[SIDE_OLD], pair->exact) >=
			    fminl(pair->lows[SIDE_NEW], pair->other) :
		   fminl(pair->lows[SIDE_OLD], pair->exact) <=
			    fmaxl(pair->highs[SIDE_NEW], pair->other))
		return CHANGE_NOISE;
	return rose ? CHANGE_RISE : CHANGE_FALL;
}

static enum gate gate_of(const struct pair *pair)
{
	if (isnan(pair->tolerance))
		return GATE_NONE;
	if (pair->is_doubtful)
		return GATE_UNCHECKED;
	return pair->other > pair->exact && pair_is_outside(pair) ? GATE_FAIL : GATE_PASS;
}

static bool is_total(const struct scope *scope)
{
	return scope->kind == ROW_TOTAL;
}

static void visit_scope(struct changes *changes, const struct scope *scope, pair_visitor visit)
{
	changes->scope = scope;
	pairer_each(scope, visit, changes);
}

static void visit_all(struct changes *changes, pair_visitor visit)
{
	const GArray *scopes = changes->comparison->scopes;

	for (size_t i = 0; i < scopes->len; i++)
		visit_scope(changes, &g_array_index(scopes, struct scope, i), visit);
}

static void judge(const struct pair *pair, void *context)
{
	struct changes *changes = context;
	struct metric *metric = &g_array_index(changes->metrics, struct metric,
					       summary_find(&changes->comparison->summary, pair));
	enum gate gate = gate_of(pair);

	metric->name = pair->metric;
	metric->is_count = pair->is_count;
	metric->is_troubled |= gate > GATE_PASS;
	changes->gates[gate]++;
	if (gate == GATE_FAIL && change_of(pair) == CHANGE_NOISE)
		comparison_warn(
			changes->comparison,
			"%s varies by more than its limit; use --stable, a higher -r or a higher limit",
			pair->metric);
	if (!is_total(changes->scope))
		return;
	metric->varies |= varies(pair);
	if (isnan(pair->lows[SIDE_OLD]) && isnan(pair->lows[SIDE_NEW]))
		metric->is_unrepeated = true;
	else
		metric->is_repeated = true;
}

static void look_for(const struct pair *pair, void *context)
{
	struct changes *changes = context;

	if (changes->wanted && rules_word_means(changes->wanted, pair->metric))
		changes->wanted = NULL;
}

/* A count that is NA gives no pair, so nothing else would tell that its limit went unchecked. */
static void find_missing(struct changes *changes, const struct scope *scope)
{
	for (const GSList *each = changes->comparison->rules->tolerances; each; each = each->next) {
		changes->wanted = ((const struct tolerance *)each->data)->metric;
		visit_scope(changes, scope, look_for);
		if (changes->wanted)
			warn_of_gap(changes->comparison, "%s has no count of %s on one side",
				    scope->label, changes->wanted);
	}
}

static bool is_named(const struct rules *rules, const char *metric)
{
	for (const GSList *each = rules->tolerances; each; each = each->next) {
		const char *word = ((const struct tolerance *)each->data)->metric;

		if (word && rules_word_means(word, metric))
			return true;
	}
	return false;
}

static const char *choose_lead(const struct changes *changes)
{
	const char *lead = NULL;
	int best = -1;

	for_each_metric(metric, changes) {
		int merit = 4 * is_named(changes->comparison->rules, metric->name) +
			    2 * rules_word_means(schema_columns[COL_INSTR].name, metric->name) +
			    rules_is_event(metric->name);

		if (merit > best) {
			best = merit;
			lead = metric->name;
		}
	}
	return lead;
}

/* Workloads differ in size, so theirs is a share. The parts of one compete for the same total. */
static long double size_of(const struct scope *scope, const struct pair *pair)
{
	return fabsl(is_total(scope) ? pair_error(pair) : pair->other - pair->exact);
}

static void weigh(const struct pair *pair, void *context)
{
	struct changes *changes = context;

	if (pair->metric == changes->lead)
		((struct scope *)changes->scope)->weight = (double)size_of(changes->scope, pair);
}

static int by_weight(const void *left, const void *right)
{
	const struct scope *a = left, *b = right;

	return COMPARE(is_total(b), is_total(a)) ?: COMPARE(b->weight, a->weight);
}

static void assess(struct changes *changes)
{
	struct comparison *comparison = changes->comparison;

	g_array_set_size(changes->metrics, comparison->summary.statistics->len);
	visit_all(changes, judge);
	for (size_t i = 0; i < comparison->scopes->len; i++) {
		const struct scope *scope = &g_array_index(comparison->scopes, struct scope, i);

		changes->nr_totals += is_total(scope);
		if (!is_total(scope) && !scope->is_free)
			find_missing(changes, scope);
	}
	if (comparison->rules->tolerances && !comparison->summary.nr_checked)
		warn_of_gap(comparison, "the sides have no event in common that the limit is for");
	changes->lead = choose_lead(changes);
	visit_all(changes, weigh);
	g_array_sort(comparison->scopes, by_weight);
}

/* Returns the exit status, and in *@text why, unless there is nothing to say. */
static int verdict_of(const struct changes *changes, char **text)
{
	const struct comparison *comparison = changes->comparison;
	size_t limits = comparison->summary.nr_checked;
	const size_t *gates = changes->gates;

	if (comparison->has_failure) {
		*text = g_strdup("Not passed: a saved run had failed");
		return EXIT_USAGE;
	}
	if (gates[GATE_FAIL]) {
		*text = g_strdup_printf("Failed: %zu of %zu above the limit", gates[GATE_FAIL],
					limits);
		return EXIT_OUTSIDE;
	}
	if (gates[GATE_UNCHECKED] || (comparison->has_gap && comparison->rules->tolerances)) {
		*text = g_strdup("Not passed: a count that has a limit is flagged or missing");
		return EXIT_USAGE;
	}
	if (comparison->warned && comparison->rules->strict) {
		*text = g_strdup("Failed: there are warnings, and --strict allows none");
		return EXIT_OUTSIDE;
	}
	if (limits)
		*text = g_strdup_printf("Passed: %zu of %zu within the limit", limits, limits);
	return EXIT_SUCCESS;
}

static char *note_of(const struct scope *scope, const struct pair *pair)
{
	enum gate gate = gate_of(pair);
	char *note = NULL;

	if (gate == GATE_UNCHECKED)
		list_append(&note, "; ", "NOT CHECKED");
	else if (gate)
		list_append(&note, "; ", "%s %g%%", gate == GATE_FAIL ? "ABOVE" : "within",
			    pair->tolerance);
	if (change_of(pair) == CHANGE_NOISE)
		list_append(&note, "; ", "inside the noise");
	if (scope->note)
		list_append(&note, "; ", "%s", scope->note);
	if (pair->note)
		list_append(&note, "; ", "%s", pair->note);
	return note ?: g_strdup("");
}

static void list_range(struct listing *listing, const struct pair *pair)
{
	for (enum side side = 0; side < NR_SIDES; side++) {
		listing_number(listing, pair->is_count ? STYLE_COUNT : STYLE_RATIO,
			       pair->lows[side]);
		listing_number(listing, pair->is_count ? STYLE_COUNT : STYLE_RATIO,
			       pair->highs[side]);
	}
}

/* @label and @metric may be NULL where people have them in a heading. */
static void list_change(struct listing *listing, const struct scope *scope, const struct pair *pair,
			const char *label, const char *metric)
{
	char flags[FLAGS_SIZE];

	if (!listing_row(listing))
		return;
	listing_text(listing, label);
	listing_text(listing, metric);
	list_difference(listing, pair->exact, pair->other, pair->is_count);
	listing_take(listing, note_of(scope, pair));
	listing_text(listing, row_kind_names[scope->kind]);
	listing_text(listing, scope->workload);
	list_range(listing, pair);
	listing_text(listing, change_names[change_of(pair)]);
	listing_number(listing, STYLE_RATIO, pair->tolerance);
	listing_text(listing, gate_names[gate_of(pair)]);
	listing_text(listing, row_flags_text(flags, pair->flags));
}

static void list_for_programs(const struct pair *pair, void *context)
{
	struct changes *changes = context;

	list_change(changes->listing, changes->scope, pair, pair->scope, pair->metric);
}

static void list_total(const struct pair *pair, void *context)
{
	struct changes *changes = context;

	list_change(changes->listing, changes->scope, pair, NULL, pair->metric);
}

static void collect(const struct pair *pair, void *context)
{
	struct changes *changes = context;

	if (pair->metric == changes->wanted)
		g_array_append_vals(changes->lines, &(struct line){ changes->scope, *pair }, 1);
}

static int by_urgency(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return COMPARE(MAX(gate_of(&b->pair), GATE_PASS), MAX(gate_of(&a->pair), GATE_PASS)) ?:
		       COMPARE(size_of(b->scope, &b->pair), size_of(a->scope, &a->pair));
}

/* One metric of the scopes from @first to @end, which are all totals or all parts. */
static void show_metric(struct changes *changes, const char *metric, size_t first, size_t end,
			size_t max_rows)
{
	const struct scope *scopes = (const struct scope *)changes->comparison->scopes->data;
	const char *noun = first < changes->nr_totals ? "workload" :
							grouping_names[changes->output->by];
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct line));
	g_autofree char *title = g_ascii_strup(noun, -1);
	struct listing *listing;
	size_t same = 0;

	changes->wanted = metric;
	changes->lines = lines;
	for (size_t i = first; i < end; i++)
		visit_scope(changes, &scopes[i], collect);
	if (!lines->len)
		return;
	g_array_sort(lines, by_urgency);
	document_heading(changes->output, "%s by %s, largest change first", metric, noun);
	listing = listing_for_people(changes->output, change_columns, ARRAY_SIZE(change_columns),
				     max_rows);
	listing_retitle(listing, "SCOPE", title);
	for (size_t i = 0; i < lines->len; i++) {
		const struct line *line = &g_array_index(lines, struct line, i);
		g_autofree char *label = NULL;

		if (!is_total(line->scope) && !change_of(&line->pair) &&
		    gate_of(&line->pair) <= GATE_PASS && changes->output->max_rows != SIZE_MAX) {
			same++;
			continue;
		}
		if (!is_total(line->scope) && changes->nr_totals > 1)
			label = g_strdup(line->scope->workload);
		list_append(&label, ": ", "%s", line->scope->label);
		list_change(listing, line->scope, &line->pair, label, NULL);
	}
	listing_end(listing);
	if (same)
		document_line(changes->output, "Unchanged: %zu of %u", same, lines->len);
}

static bool is_featured(const struct changes *changes, const struct metric *metric)
{
	const struct rules *rules = changes->comparison->rules;

	return metric->name == changes->lead || metric->is_troubled || rules->only ||
	       is_named(rules, metric->name);
}

static void show_featured(struct changes *changes, size_t first, size_t end)
{
	size_t count = 0;

	for_each_metric(metric, changes)
		count += is_featured(changes, metric);
	for_each_metric(metric, changes) {
		if (is_featured(changes, metric))
			show_metric(changes, metric->name, first, end,
				    count > FEW_METRICS ? FEW_SHOWN : ROWS_SHOWN);
	}
}

static void list_noise(const struct pair *pair, void *context)
{
	struct changes *changes = context;
	bool is_suite = changes->nr_totals > 1;
	const struct metric *metric = &g_array_index(
		changes->metrics, struct metric, summary_find(&changes->comparison->summary, pair));

	if (!is_total(changes->scope) || !varies(pair) ||
	    (is_suite && !is_featured(changes, metric)) || !listing_row(changes->listing))
		return;
	listing_text(changes->listing, is_suite ? pair->scope : NULL);
	listing_text(changes->listing, pair->metric);
	list_range(changes->listing, pair);
}

static void show_noise(struct changes *changes)
{
	g_autofree char *steady = NULL;
	g_autofree char *others = NULL;

	for_each_metric(metric, changes) {
		if (metric->varies)
			list_append(&others, ", ", "%s", metric->name);
		else if (metric->is_count && metric->is_repeated && !metric->is_unrepeated)
			list_append(&steady, ", ", "%s", metric->name);
	}
	if (steady || others)
		document_heading(changes->output, "From run to run");
	if (steady)
		document_fact(changes->output, "Identical in every run: %s", steady);
	if (others)
		document_fact(changes->output, "Varying, and given as medians: %s", others);
	changes->listing = listing_for_people(changes->output, range_columns,
					      ARRAY_SIZE(range_columns), ROWS_SHOWN);
	visit_all(changes, list_noise);
	listing_end(changes->listing);
}

static void show_side(const struct changes *changes, enum side side, const char *title)
{
	const struct comparison *comparison = changes->comparison;
	size_t runs = comparison->fewest_runs[side];

	if (runs > 1)
		document_fact(changes->output, "%s: %s (%s%zu runs)", comparison->sides[side],
			      title, changes->nr_totals > 1 ? "at least " : "", runs);
	else
		document_fact(changes->output, "%s: %s (%s run, so its noise is unknown)",
			      comparison->sides[side], title,
			      changes->nr_totals > 1 ? "a workload has one" : "one");
}

static void show_changes(struct changes *changes)
{
	const GArray *scopes = changes->comparison->scopes;

	if (changes->nr_totals == 1) {
		document_blank_line(changes->output);
		changes->listing = listing_for_people(changes->output, change_columns,
						      ARRAY_SIZE(change_columns), SIZE_MAX);
		visit_scope(changes, &g_array_index(scopes, struct scope, 0), list_total);
		listing_end(changes->listing);
	} else {
		show_featured(changes, 0, changes->nr_totals);
	}
	show_featured(changes, changes->nr_totals, scopes->len);
}

int changes_show(struct comparison *comparison, char *const titles[NR_SIDES])
{
	g_autoptr(GArray) metrics = g_array_new(false, true, sizeof(struct metric));
	struct changes changes = { comparison, comparison->output, metrics };
	struct output *output = comparison->output;
	g_autofree char *verdict = NULL;
	int status;

	assess(&changes);
	status = verdict_of(&changes, &verdict);
	document_title(output, "%s", verdict ?: "What changed");
	for (enum side side = 0; side < NR_SIDES; side++)
		show_side(&changes, side, titles[side]);
	if (document_is_read(output))
		show_changes(&changes);
	show_noise(&changes);
	if (!document_is_read(output)) {
		changes.listing = listing_for_programs(output, change_columns,
						       ARRAY_SIZE(change_columns), "diff");
		visit_all(&changes, list_for_programs);
		listing_end(changes.listing);
	}
	/* The log of a job that fails should say why, wherever the result goes. */
	if (status && (output->path || output->format != &table_format))
		diag_error("%s", verdict);
	return status;
}
