// SPDX-License-Identifier: GPL-2.0-only
/* Totals that are read again and again, by a program that takes their differences. */
#include "count/filter.h"
#include "count/session.h"

void monotonic_check(const struct count_options *options, const char *format)
{
	const GPtrArray *cgroups = options->filter ? options->filter->words : NULL;

	if (options->by != BY_NAME && options->by != BY_CPU && !grouping_is_by_place(options->by))
		die_usage("-f %s takes --by cgroup, user, name or cpu, not %s: %s", format,
			  grouping_names[options->by],
			  options->by == BY_TOTAL || grouping_is_by_cpus(options->by) ?
				  "a query can add up any of those" :
				  "such rows do not last, and counters must");
	if (options->no_ipi)
		die_usage("-f %s cannot be used with --no-ipi: stale totals could go back", format);
	for (size_t i = 0; cgroups && i < cgroups->len; i++) {
		const char *word = cgroups->pdata[i];

		if (*word != '/')
			die_usage(
				"with -f %s, -G needs a path from '/': '%s' may come to mean another cgroup, and totals could go back",
				format, word);
	}
}

static uint64_t stamp_of(const struct rows_source *source, const struct taskpmu_tally *tally,
			 const struct taskpmu_causes *causes, unsigned int *flags)
{
	bool partial = tally->partial & source->partial_events;

	*flags |= (tally->gap ? FLAG_GAP : 0) | (partial ? FLAG_PARTIAL : 0);
	return (uint64_t)(tally->gap ? causes->gaps : 0) + (partial ? causes->partials : 0);
}

void monotonic_mark_row(const struct rows_source *source, struct table *table, size_t row,
			const struct taskpmu_row *from)
{
	int stamp = table_add_column(table, STAMP_COLUMN, COLUMN_COUNT, MERGE_SUM);
	unsigned int *flags = &table->rows[row].flags;

	table_add(table, row, stamp, stamp_of(source, &from->own, &from->own_causes, flags));
	/* What hit a row is written beside it, and has no other row to carry its flags. */
	for (int i = 0; i < TASKPMU_NR_CLASSES; i++)
		table_add(table, row, stamp,
			  stamp_of(source, &from->hit[i], &from->hit_causes[i], flags));
	if (from->kind == TASKPMU_KIND_GROUP)
		table_set(table, row, table_add_column(table, RANK_COLUMN, COLUMN_COUNT, MERGE_MIN),
			  from->id);
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* Within one tick the coarse clocks stand still, so this gives the same in every dump. */
static uint64_t realtime_offset(void)
{
	uint64_t monotonic, real;

	do {
		monotonic = read_clock(CLOCK_MONOTONIC_COARSE);
		real = read_clock(CLOCK_REALTIME_COARSE);
	} while (monotonic != read_clock(CLOCK_MONOTONIC_COARSE));
	return real - monotonic;
}

void monotonic_finish(struct table *table, const struct taskpmu_snapshot *snapshot)
{
	int stamp = table_add_column(table, STAMP_COLUMN, COLUMN_COUNT, MERGE_SUM);
	/* The causes that are no row's own. A gap in all rows never ends. */
	uint64_t common = snapshot->nr_unsplit + (snapshot->gap ? snapshot->end_ns : 0);

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (snapshot->rows[i]->kind == TASKPMU_KIND_UNTRACKED)
			common += snapshot->rows[i]->own.time_ns;
	}
	for (size_t row = 0; row < table->nr_rows; row++)
		table_add(table, row, stamp,
			  table->rows[row].flags & (FLAG_GAP | FLAG_PARTIAL) ? (uint32_t)common :
									       0);
	table->meta.kept_ns = snapshot->start_ns + realtime_offset();
}
