// SPDX-License-Identifier: GPL-2.0-only
/* Finds what two rows both counted, and whether they counted it alike. */
#include <string.h>

#include "compare/comparison.h"
#include "compare/meaning.h"
#include "table/quantity.h"
#include "table/repeat.h"

/* Counts with these are still exact counts of what ran. */
#define HARMLESS_FLAGS (FLAG_CORRECTED | FLAG_DRIFT)

/* A quantity that either side has, which gives a metric in each mode. */
struct metric_source {
	const char *base;
	struct quantity sides[NR_SIDES];
	const char *columns[NR_SIDES]; /* @base, or what stands in for it */
	enum likeness likeness;
	const char *difference; /* why it is not MEANS_SAME */
	bool is_ipc, paired, alone[NR_SIDES];
	struct {
		const char *name; /* NULL until it is first paired */
		bool included;
		double tolerance;
	} metrics[MODE_BOTH + 1];
};

struct pairer {
	struct comparison *comparison;
	const struct table *tables[NR_SIDES];
	GArray *sources;
	GPtrArray *metrics;
	struct quantity instr[NR_SIDES], cycles[NR_SIDES];
	bool lists_coverage[NR_SIDES]; /* says for each event whether it was scaled */

	/* During pairer_each(). */
	const struct scope *scope;
	pair_visitor visit;
	void *context;
	bool visited;
};

void comparison_warn(struct comparison *comparison, const char *fmt, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, fmt);
	text = g_strdup_vprintf(fmt, args);
	va_end(args);
	document_warn(comparison->output, text);
	comparison->warned = true;
}

/* Frees @text, which may be NULL. */
static const char *intern(const struct pairer *pairer, char *text)
{
	g_autofree char *own = text;

	return own ? g_string_chunk_insert_const(pairer->comparison->texts, own) : NULL;
}

bool column_is_bound(const struct column *column)
{
	return g_str_has_suffix(column->name, "_MIN") || g_str_has_suffix(column->name, "_MAX");
}

static bool is_metric(const struct column *column)
{
	if (column->detail || column_is_bound(column) || strstr(column->name, "_IN_") ||
	    !strcmp(column->name, SAMPLES_COLUMN))
		return false;
	return column->type == COLUMN_COUNT ?
		       column->merge == MERGE_SUM :
		       column->type == COLUMN_RATIO && column->merge != MERGE_MIN;
}

static bool has_values(const struct metric_source *source)
{
	for (enum side side = 0; side < NR_SIDES; side++) {
		for (enum event_mode mode = MODE_USER; mode <= MODE_BOTH; mode++) {
			if (table_column_has_values(source->sides[side].table,
						    source->sides[side].columns[mode]))
				return true;
		}
	}
	return false;
}

static void add_source(struct pairer *pairer, GHashTable *known, const char *column)
{
	const char *base = intern(pairer, quantity_base(column));
	struct metric_source source = { base,
					.is_ipc = !strcmp(base, schema_columns[COL_IPC].name) };
	int *columns = source.sides[SIDE_OTHER].columns;
	char *difference = NULL;
	enum event_mode mode;

	if (!g_hash_table_add(known, (char *)base))
		return;
	for (enum side side = 0; side < NR_SIDES; side++) {
		source.columns[side] =
			meaning_stand_in(pairer->tables[side], pairer->tables[!side], base) ?: base;
		source.sides[side] = quantity_find(pairer->tables[side], source.columns[side]);
		/* A stand-in is compared here, and so is not a metric that one side lacks. */
		g_hash_table_add(known, (char *)source.columns[side]);
	}
	if (pairer->comparison->rules->full_system && schema_key_of(base, &mode) != NO_COLUMN &&
	    table_column_has_values(pairer->tables[SIDE_OTHER], columns[MODE_USER])) {
		columns[MODE_BOTH] = columns[MODE_USER];
		columns[MODE_USER] = NO_COLUMN;
	}
	if (!strcmp(base, schema_columns[COL_INSTR].name))
		memcpy(pairer->instr, source.sides, sizeof(source.sides));
	if (!strcmp(base, schema_columns[COL_CYCLES].name))
		memcpy(pairer->cycles, source.sides, sizeof(source.sides));
	if (!source.is_ipc && !has_values(&source))
		return;
	source.likeness = meanings_compare(pairer->tables, source.columns, base, &difference);
	source.difference = intern(pairer, difference);
	g_array_append_val(pairer->sources, source);
}

struct pairer *pairer_new(struct comparison *comparison, struct table *tables[NR_SIDES])
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	struct pairer *pairer = g_new(struct pairer, 1);

	*pairer = (struct pairer){
		.comparison = comparison,
		.tables = { tables[SIDE_EXACT], tables[SIDE_OTHER] },
		.sources = g_array_new(false, false, sizeof(struct metric_source)),
		.metrics = g_ptr_array_new(),
	};
	for (enum side side = 0; side < NR_SIDES; side++) {
		for (int i = 0; i < tables[side]->nr_columns; i++) {
			const struct column *column = &tables[side]->columns[i];

			if (is_metric(column))
				add_source(pairer, known, column->name);
			if (g_str_has_suffix(column->name, "_" COVERAGE_COLUMN))
				pairer->lists_coverage[side] = true;
		}
	}
	g_ptr_array_add(comparison->pairers, pairer);
	return pairer;
}

void pairer_free(void *own)
{
	struct pairer *pairer = own;

	for (enum side side = 0; side < NR_SIDES; side++)
		table_free((struct table *)pairer->tables[side]);
	g_array_unref(pairer->sources);
	g_ptr_array_unref(pairer->metrics);
	g_free(pairer);
}

const GPtrArray *pairer_metrics(const struct pairer *pairer)
{
	return pairer->metrics;
}

void pairer_tell_unpaired(const struct pairer *pairer)
{
	/* Only the module counts interrupts. Between two of its runs, no event should get lost. */
	bool both_counted = table_column_has_values(pairer->tables[SIDE_EXACT], COL_INTERRUPTS) &&
			    table_column_has_values(pairer->tables[SIDE_OTHER], COL_INTERRUPTS);
	struct comparison *comparison = pairer->comparison;
	const struct rules *rules = comparison->rules;

	for (enum side side = 0; side < NR_SIDES; side++) {
		g_autofree char *names = NULL;

		for (size_t i = 0; i < pairer->sources->len; i++) {
			const struct metric_source *source =
				&g_array_index(pairer->sources, struct metric_source, i);
			g_autofree char *title = quantity_title(source->base);
			g_autofree char *name = quantity_name(source->base, MODE_USER);

			if (!source->alone[side] || source->paired)
				continue;
			list_append(&names, ", ", "%s", title);
			if (side == SIDE_OLD && rules->of_versions && rules_include(rules, name) &&
			    !isnan(rules_tolerance(rules, name)))
				warn_of_gap(comparison, "%s has a limit, and NEW lacks it", title);
		}
		if (!names || rules->only)
			continue;
		if (side == SIDE_EXACT && both_counted)
			comparison_warn(comparison, "only in %s: %s", comparison->sides[side],
					names);
		else
			document_note(comparison->output, "only in %s: %s", comparison->sides[side],
				      names);
	}
}

static long double value_of(const struct pairer *pairer, const struct metric_source *source,
			    enum side side, enum event_mode mode)
{
	size_t row = pairer->scope->rows[side];
	long double cycles;

	if (!source->is_ipc)
		return quantity_in(&source->sides[side], row, mode);
	cycles = quantity_in(&pairer->cycles[side], row, mode);
	return cycles > 0 ? quantity_in(&pairer->instr[side], row, mode) / cycles : NAN;
}

/* The least or the most of a quantity over a side's runs, or NAN if there was one. */
static long double quantity_bound(const struct quantity *quantity, size_t row, enum event_mode mode,
				  enum column_merge bound)
{
	const struct table *table = quantity->table;
	struct quantity bounds = { table, { NO_COLUMN } };

	for (enum event_mode each = MODE_USER; each <= MODE_BOTH; each++) {
		int column = quantity->columns[each];

		bounds.columns[each] = column == NO_COLUMN ?
					       NO_COLUMN :
					       table_find_bound_column(table, column, bound);
	}
	/* In some run, this row did not exist. */
	if (bound == MERGE_MIN && table->rows[row].kind != ROW_TOTAL &&
	    table_get(table, row, table_find_column(table, RUNS_COLUMN)) < table->meta.repeats)
		return 0;
	return quantity_in(&bounds, row, mode);
}

static long double bound_of(const struct pairer *pairer, const struct metric_source *source,
			    enum side side, enum event_mode mode, enum column_merge bound)
{
	size_t row = pairer->scope->rows[side];

	if (!source->is_ipc)
		return quantity_bound(&source->sides[side], row, mode, bound);
	return quantity_bound(&pairer->instr[side], row, mode, bound) /
	       quantity_bound(&pairer->cycles[side], row, mode,
			      bound == MERGE_MIN ? MERGE_MAX : MERGE_MIN);
}

/* Whether a side has no column for @mode, and so adds up two others. */
static bool adds_modes(const struct pairer *pairer, const struct metric_source *source,
		       enum side side, enum event_mode mode)
{
	return isnan(quantity_stored(source->is_ipc ? &pairer->instr[side] : &source->sides[side],
				     pairer->scope->rows[side], mode));
}

/* The least of the columns that give @quantity in @mode, or of all its columns for 0. */
static double least_coverage(const struct quantity *quantity, size_t row, enum event_mode mode)
{
	const struct table *table = quantity->table;
	double least = NAN;

	for (enum event_mode each = MODE_USER; each <= MODE_BOTH; each++) {
		int column = quantity->columns[each];
		g_autofree char *name = NULL;

		if (column == NO_COLUMN || (mode && each != mode))
			continue;
		name = g_strdup_printf("%s_" COVERAGE_COLUMN, table->columns[column].name);
		least = fmin(least, table_get_ratio(table, row, table_find_column(table, name)));
	}
	return least;
}

/* The percentage of the time that perf counted: NAN if all of it, and negative if unknown. */
static double coverage_of(const struct pairer *pairer, const struct metric_source *source,
			  enum side side, enum event_mode mode)
{
	size_t row = pairer->scope->rows[side];

	if (!(pairer->tables[side]->rows[row].flags & FLAG_SCALED))
		return NAN;
	if (!pairer->lists_coverage[side])
		return -1;
	if (adds_modes(pairer, source, side, mode))
		mode = 0;
	if (!source->is_ipc)
		return least_coverage(&source->sides[side], row, mode);
	return fmin(least_coverage(&pairer->instr[side], row, mode),
		    least_coverage(&pairer->cycles[side], row, mode));
}

/* Returns the flags that hold for this side of the pair. */
static unsigned int note_side(const struct pairer *pairer, const struct metric_source *source,
			      enum side side, enum event_mode mode, char **note)
{
	unsigned int flags = pairer->tables[side]->rows[pairer->scope->rows[side]].flags;
	double coverage = coverage_of(pairer, source, side, mode);
	char text[FLAGS_SIZE];

	if (adds_modes(pairer, source, side, mode))
		list_append(note, "; ", "%s adds user and kernel", pairer->comparison->sides[side]);
	if (isnan(coverage))
		flags &= ~FLAG_SCALED;
	/* Both versions were corrected, or a warning says otherwise. */
	if (flags & ~(pairer->comparison->rules->of_versions ? FLAG_CORRECTED : 0))
		list_append(note, "; ", "%s is %s", pairer->comparison->sides[side],
			    row_flags_text(text, flags));
	if (coverage >= 0)
		list_append(note, " ", "(coverage %.1f%%)", coverage);
	for (int bit = 0; bit < NR_ROW_FLAGS; bit++) {
		if (flags & ~FLAG_CORRECTED & 1U << bit)
			comparison_warn(pairer->comparison, "%s is flagged %s: %s",
					pairer->comparison->sides[side], row_flags[bit].name,
					row_flags[bit].meaning);
	}
	return flags;
}

static bool is_ours(const struct table *table)
{
	return g_str_has_prefix(table->meta.source ?: OWN_SOURCE, OWN_SOURCE);
}

/* Names that are equal, and yet count different things. */
static void check_meaning(const struct pairer *pairer, const struct metric_source *source,
			  enum event_mode mode, char **note)
{
	const struct table *exact = pairer->tables[SIDE_EXACT], *other = pairer->tables[SIDE_OTHER];

	if (mode & MODE_KERNEL && !is_ours(other) && is_ours(exact) &&
	    exact->meta.scope != SCOPE_SYSTEM)
		document_note(
			pairer->comparison->output,
			"%s's kernel counts include the interrupts that hit the tasks, and %s's do not",
			pairer->comparison->sides[SIDE_OTHER],
			pairer->comparison->sides[SIDE_EXACT]);
	for (enum side side = 0; side < NR_SIDES; side++) {
		if (source->columns[side] != source->base)
			list_append(note, "; ", "%s is %s", pairer->comparison->sides[side],
				    source->columns[side]);
	}
	if (source->likeness == MEANS_USUALLY_SAME)
		document_note(pairer->comparison->output, "%s", source->difference);
	if (source->likeness != MEANS_OTHER)
		return;
	list_append(note, "; ",
		    g_str_has_prefix(source->base, "CACHE_") &&
				    meaning_levels_differ(pairer->tables) ?
			    "cache levels differ" :
			    "meanings differ");
	comparison_warn(pairer->comparison, "%s", source->difference);
}

/* Asks the rules about a metric, the first time that it is paired. */
static void meet_metric(struct pairer *pairer, struct metric_source *source, enum event_mode mode)
{
	const struct rules *rules = pairer->comparison->rules;
	const char *name = intern(pairer, quantity_name(source->base, mode));

	source->paired = true;
	source->metrics[mode].name = name;
	source->metrics[mode].included = rules_include(rules, name);
	source->metrics[mode].tolerance = rules_tolerance(rules, name);
	if (source->metrics[mode].included)
		g_ptr_array_add(pairer->metrics, (char *)name);
}

static void visit_pair(struct pairer *pairer, struct metric_source *source, enum event_mode mode,
		       enum event_mode other_mode)
{
	const int *columns = source->sides[SIDE_EXACT].columns;
	int column = columns[adds_modes(pairer, source, SIDE_EXACT, mode) ? MODE_USER : mode];
	struct pair pair;
	char *note = NULL;

	if (!source->metrics[mode].name)
		meet_metric(pairer, source, mode);
	if (!source->metrics[mode].included)
		return;
	pair = (struct pair){
		.exact = value_of(pairer, source, SIDE_EXACT, mode),
		.other = value_of(pairer, source, SIDE_OTHER, other_mode),
		.scope = pairer->scope->label,
		.metric = source->metrics[mode].name,
		.tolerance = pairer->scope->is_free ? NAN : source->metrics[mode].tolerance,
		.is_count = !source->is_ipc &&
			    pairer->tables[SIDE_EXACT]->columns[column].type == COLUMN_COUNT,
		.is_sum = pairer->scope->is_sum,
	};
	if (mode != other_mode) {
		list_append(&note, "; ", "modes differ: %s against %s", mode_word(mode),
			    mode_word(other_mode));
		comparison_warn(
			pairer->comparison,
			"modes differ: one side counts user mode, the other also the kernel; add :u or :uk to the events");
	}
	pair.flags = note_side(pairer, source, SIDE_EXACT, mode, &note);
	pair.flags |= note_side(pairer, source, SIDE_OTHER, other_mode, &note);
	check_meaning(pairer, source, other_mode, &note);
	pair.is_doubtful = pair.flags & ~HARMLESS_FLAGS || mode != other_mode ||
			   source->likeness == MEANS_OTHER;
	for (enum side side = 0; pairer->comparison->rules->of_versions && side < NR_SIDES;
	     side++) {
		pair.lows[side] = bound_of(pairer, source, side, side ? other_mode : mode,
					   MERGE_MIN);
		pair.highs[side] = bound_of(pairer, source, side, side ? other_mode : mode,
					    MERGE_MAX);
	}
	pair.note = intern(pairer, note);
	pairer->visit(&pair, pairer->context);
	pairer->visited = true;
}

static void pair_source(struct pairer *pairer, struct metric_source *source)
{
	enum event_mode nearest[NR_SIDES] = {};
	bool paired = false;

	for (enum event_mode mode = MODE_USER; mode <= MODE_BOTH; mode++) {
		int sides = 0, sums = 0;

		for (enum side side = 0; side < NR_SIDES; side++) {
			if (isnan(value_of(pairer, source, side, mode)))
				continue;
			sides++;
			sums += adds_modes(pairer, source, side, mode);
			source->alone[side] = true;
			if (mode != MODE_KERNEL)
				nearest[side] = mode;
		}
		if (sides == NR_SIDES && sums < NR_SIDES) {
			visit_pair(pairer, source, mode, mode);
			paired = true;
		}
	}
	if (!paired && nearest[SIDE_EXACT] && nearest[SIDE_OTHER])
		visit_pair(pairer, source, nearest[SIDE_EXACT], nearest[SIDE_OTHER]);
}

bool pairer_each(const struct scope *scope, pair_visitor visit, void *context)
{
	struct pairer *pairer = scope->pairer;

	pairer->scope = scope;
	pairer->visit = visit;
	pairer->context = context;
	pairer->visited = false;
	for (size_t i = 0; i < pairer->sources->len; i++)
		pair_source(pairer, &g_array_index(pairer->sources, struct metric_source, i));
	return pairer->visited;
}

bool comparison_add(struct comparison *comparison, struct scope scope)
{
	scope.label = g_string_chunk_insert(comparison->texts, scope.label);
	scope.workload = intern(scope.pairer, g_strdup(scope.workload));
	scope.note = intern(scope.pairer, g_strdup(scope.note));
	if (!pairer_each(&scope, summary_add, &comparison->summary))
		return false;
	g_array_append_val(comparison->scopes, scope);
	return true;
}
