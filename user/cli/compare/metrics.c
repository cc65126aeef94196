// SPDX-License-Identifier: GPL-2.0-only
/* Finds what two rows both counted, and whether they counted it alike. */
#include <stdlib.h>
#include <string.h>

#include "compare/compare.h"
#include "compare/meaning.h"
#include "import/scan.h"
#include "table/quantity.h"

enum side { EXACT, OTHER, NR_SIDES };

static const char *const side_names[NR_SIDES] = { "EXACT", "OTHER" };
static const char *const mode_names[] = { NULL, "user", "kernel", "user+kernel" };

struct metric_source {
	char *base;
	struct quantity sides[NR_SIDES];
	const char *columns[NR_SIDES]; /* @base, or what stands in for it */
	enum likeness likeness;
	char *difference; /* why it is not MEANS_SAME */
	bool paired, alone[NR_SIDES];
};

struct pairer {
	struct comparison *comparison;
	const struct table *tables[NR_SIDES];
	struct metric_source *sources;
	size_t nr_sources;
	const struct metric_source *instr, *cycles;
	bool lists_coverage[NR_SIDES]; /* says for each event whether it was scaled */

	const char *scope;
	size_t rows[NR_SIDES];
};

void comparison_warn(struct comparison *comparison, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = g_strdup_vprintf(fmt, args);
	va_end(args);
	document_warn(comparison->document, text);
	comparison->warned = true;
	free(text);
}

static bool is_metric(const struct column *column)
{
	if (column->detail || strstr(column->name, "_IN_") || !strcmp(column->name, SAMPLES_COLUMN))
		return false;
	return column->type == COLUMN_COUNT ?
		       column->merge == MERGE_SUM :
		       column->type == COLUMN_RATIO && column->merge != MERGE_MIN;
}

static void add_source(struct pairer *pairer, struct map *known, const char *column)
{
	struct metric_source *source = &pairer->sources[pairer->nr_sources];
	char *base = quantity_base(column);
	enum event_mode mode;
	int *columns;

	if (map_get(known, hash_text(0, base)) != MAP_NONE) {
		free(base);
		return;
	}
	map_put(known, hash_text(0, base), pairer->nr_sources++);
	source->base = base;
	for (enum side side = 0; side < NR_SIDES; side++) {
		const char *stand_in = meaning_stand_in(pairer->tables[side], pairer->tables[!side],
							base);

		source->columns[side] = stand_in ? stand_in : base;
		source->sides[side] = quantity_find(pairer->tables[side], source->columns[side]);
		/* It is compared here, and so is not a metric that one side lacks. */
		if (stand_in)
			map_put(known, hash_text(0, stand_in), pairer->nr_sources - 1);
	}
	source->likeness = meanings_compare(pairer->tables, source->columns, base,
					    &source->difference);
	columns = source->sides[OTHER].columns;
	if (pairer->comparison->rules->full_system && schema_key_of(base, &mode) != NO_COLUMN &&
	    table_column_has_values(pairer->tables[OTHER], columns[MODE_USER])) {
		columns[MODE_BOTH] = columns[MODE_USER];
		columns[MODE_USER] = NO_COLUMN;
	}
	if (!strcmp(column, schema_columns[COL_INSTR].name))
		pairer->instr = source;
	if (!strcmp(column, schema_columns[COL_CYCLES].name))
		pairer->cycles = source;
}

struct pairer *pairer_new(struct comparison *comparison, const struct table *exact,
			  const struct table *other)
{
	struct pairer *pairer = xmalloc(sizeof(*pairer));
	struct map known = {};

	*pairer = (struct pairer){ comparison,
				   { exact, other },
				   xcalloc(exact->nr_columns + other->nr_columns,
					   sizeof(*pairer->sources)) };
	for (enum side side = 0; side < NR_SIDES; side++) {
		const struct table *table = pairer->tables[side];

		for (int column = 0; column < table->nr_columns; column++) {
			if (is_metric(&table->columns[column]))
				add_source(pairer, &known, table->columns[column].name);
			pairer->lists_coverage[side] |= ends_with(table->columns[column].name,
								  "_" COVERAGE_COLUMN);
		}
	}
	map_free(&known);
	return pairer;
}

static void tell_alone(const struct pairer *pairer, enum side side, const char *names)
{
	/* Only the module counts interrupts. Between two of its runs, no event should get lost. */
	if (side == EXACT && table_column_has_values(pairer->tables[EXACT], COL_INTERRUPTS) &&
	    table_column_has_values(pairer->tables[OTHER], COL_INTERRUPTS))
		comparison_warn(pairer->comparison, "only in EXACT: %s", names);
	else
		document_note(pairer->comparison->document, "only in %s: %s", side_names[side],
			      names);
}

void pairer_free(struct pairer *pairer)
{
	for (enum side side = 0; side < NR_SIDES; side++) {
		char *names = NULL;

		for (size_t i = 0; i < pairer->nr_sources; i++) {
			const struct metric_source *source = &pairer->sources[i];

			if (source->alone[side] && !source->paired)
				list_append(&names, ", ", "%.*s",
					    (int)strlen(source->base) -
						    ends_with(source->base, ":"),
					    source->base);
		}
		if (names && !pairer->comparison->rules->only)
			tell_alone(pairer, side, names);
		free(names);
	}
	for (size_t i = 0; i < pairer->nr_sources; i++) {
		free(pairer->sources[i].base);
		free(pairer->sources[i].difference);
	}
	free(pairer->sources);
	free(pairer);
}

static bool is_ipc(const struct metric_source *source)
{
	return !strcmp(source->base, schema_columns[COL_IPC].name);
}

static long double value_of(const struct pairer *pairer, const struct metric_source *source,
			    enum side side, enum event_mode mode)
{
	size_t row = pairer->rows[side];
	long double cycles = quantity_in(&pairer->cycles->sides[side], row, mode);

	if (!is_ipc(source))
		return quantity_in(&source->sides[side], row, mode);
	return cycles > 0 ? quantity_in(&pairer->instr->sides[side], row, mode) / cycles : NAN;
}

/* Whether a side has no column for @mode, and so adds up two others. */
static bool is_sum(const struct pairer *pairer, const struct metric_source *source, enum side side,
		   enum event_mode mode)
{
	return isnan(quantity_stored(&(is_ipc(source) ? pairer->instr : source)->sides[side],
				     pairer->rows[side], mode));
}

/* The percentage of the time that perf counted: NAN if all of it, and negative if unknown. */
static double coverage_of(const struct pairer *pairer, const struct metric_source *source,
			  enum side side, enum event_mode mode)
{
	const struct table *table = pairer->tables[side];
	const struct metric_source *parts[] = { source, NULL, NULL };
	double least = NAN;

	if (!(table->rows[pairer->rows[side]].flags & FLAG_SCALED))
		return NAN;
	if (!pairer->lists_coverage[side])
		return -1;
	if (is_ipc(source)) {
		parts[0] = pairer->instr;
		parts[1] = pairer->cycles;
	}
	for (size_t i = 0; parts[i]; i++) {
		for (enum event_mode each = MODE_USER; each <= MODE_BOTH; each++) {
			int column = parts[i]->sides[side].columns[each];
			char *name;

			if (column == NO_COLUMN ||
			    (each != mode && !is_sum(pairer, source, side, mode)))
				continue;
			name = g_strdup_printf("%s_" COVERAGE_COLUMN, table->columns[column].name);
			least = fmin(least, table_get_ratio(table, pairer->rows[side],
							    table_find_column(table, name)));
			free(name);
		}
	}
	return least;
}

static void note_side(const struct pairer *pairer, const struct metric_source *source,
		      enum side side, enum event_mode mode, char **note)
{
	unsigned int flags = pairer->tables[side]->rows[pairer->rows[side]].flags;
	double coverage = coverage_of(pairer, source, side, mode);
	char text[FLAGS_SIZE];

	if (is_sum(pairer, source, side, mode))
		list_append(note, "; ", "%s adds user and kernel", side_names[side]);
	if (isnan(coverage))
		flags &= ~FLAG_SCALED;
	if (flags)
		list_append(note, "; ", "%s is %s", side_names[side], row_flags_text(text, flags));
	if (coverage >= 0)
		list_append(note, " ", "(coverage %.1f%%)", coverage);
	for (int bit = 0; bit < NR_ROW_FLAGS; bit++) {
		if (flags & ~FLAG_CORRECTED & 1U << bit)
			comparison_warn(pairer->comparison, "%s is flagged %s: %s",
					side_names[side], row_flags[bit].name,
					row_flags[bit].meaning);
	}
}

static bool comes_from(const struct table *table, const char *source)
{
	return after(table->meta.source ? table->meta.source : OWN_SOURCE, source);
}

/* Names that are equal, and yet count different things. */
static void check_meaning(const struct pairer *pairer, const struct metric_source *source,
			  enum event_mode mode, char **note)
{
	const struct table *exact = pairer->tables[EXACT], *other = pairer->tables[OTHER];
	bool ours = comes_from(other, OWN_SOURCE);

	if (mode & MODE_KERNEL && !ours && comes_from(exact, OWN_SOURCE) &&
	    exact->meta.scope != SCOPE_SYSTEM)
		document_note(
			pairer->comparison->document,
			"OTHER's kernel counts include the interrupts that hit the tasks, and EXACT's do not");
	for (enum side side = 0; side < NR_SIDES; side++) {
		if (source->columns[side] != source->base)
			list_append(note, "; ", "%s is %s", side_names[side],
				    source->columns[side]);
	}
	if (source->likeness == MEANS_USUALLY_SAME)
		document_note(pairer->comparison->document, "%s", source->difference);
	if (source->likeness != MEANS_OTHER)
		return;
	list_append(note, "; ",
		    after(source->base, "CACHE_") && meaning_levels_differ(pairer->tables) ?
			    "cache levels differ" :
			    "meanings differ");
	comparison_warn(pairer->comparison, "%s", source->difference);
}

static void add_pair(struct pairer *pairer, struct metric_source *source,
		     enum event_mode exact_mode, enum event_mode other_mode)
{
	struct comparison *comparison = pairer->comparison;
	char *metric = quantity_name(source->base, exact_mode), *note = NULL;
	int column = source->sides[EXACT]
			     .columns[is_sum(pairer, source, EXACT, exact_mode) ? MODE_USER :
										  exact_mode];

	source->paired = true;
	if (!rules_include(comparison->rules, metric)) {
		free(metric);
		return;
	}
	if (exact_mode != other_mode) {
		list_append(&note, "; ", "modes differ: %s against %s", mode_names[exact_mode],
			    mode_names[other_mode]);
		comparison_warn(
			comparison,
			"modes differ: one side counts user mode, the other also the kernel; add :u or :uk to the events");
	}
	note_side(pairer, source, EXACT, exact_mode, &note);
	note_side(pairer, source, OTHER, other_mode, &note);
	check_meaning(pairer, source, other_mode, &note);
	comparison->pairs = xgrow(comparison->pairs, &comparison->capacity, comparison->nr_pairs,
				  sizeof(*comparison->pairs));
	comparison->pairs[comparison->nr_pairs++] = (struct pair){
		.scope = pairer->scope,
		.metric = table_intern(comparison->pool, metric),
		.note = table_intern(comparison->pool, note),
		.exact = value_of(pairer, source, EXACT, exact_mode),
		.other = value_of(pairer, source, OTHER, other_mode),
		.is_count = !is_ipc(source) &&
			    pairer->tables[EXACT]->columns[column].type == COLUMN_COUNT,
	};
	free(metric);
	free(note);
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
			sums += is_sum(pairer, source, side, mode);
			source->alone[side] = true;
			if (mode != MODE_KERNEL)
				nearest[side] = mode;
		}
		if (sides == NR_SIDES && sums < NR_SIDES) {
			add_pair(pairer, source, mode, mode);
			paired = true;
		}
	}
	if (!paired && nearest[EXACT] && nearest[OTHER])
		add_pair(pairer, source, nearest[EXACT], nearest[OTHER]);
}

void pairer_add(struct pairer *pairer, const char *scope, size_t exact_row, size_t other_row)
{
	pairer->scope = table_intern(pairer->comparison->pool, scope);
	pairer->rows[EXACT] = exact_row;
	pairer->rows[OTHER] = other_row;
	for (size_t i = 0; i < pairer->nr_sources; i++)
		pair_source(pairer, &pairer->sources[i]);
}
