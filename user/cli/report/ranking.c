// SPDX-License-Identifier: GPL-2.0-only
#include "report/ranking.h"

static bool has_kind(const struct table *table, enum row_kind kind)
{
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (table->rows[row].kind == kind)
			return true;
	}
	return false;
}

uint64_t ranking_key(const struct row *row)
{
	uint64_t hash = hash_u64(row->kind, row->id);

	if (row_kind_is_task(row->kind) && row->id != COUNT_NA)
		return hash_u64(hash, row->pid);
	hash = hash_u64(hash_u64(hash_text(hash, row->name), row->pid), row->tid);
	return row_kind_is_interrupt(row->kind) ? hash : hash_u64(hash, row->cpu);
}

/* Sums the rows over time, and sorts them. */
static void rank(struct table *table)
{
	table_fold(table, ranking_key);
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (row_kind_is_interrupt(table->rows[row].kind))
			table->rows[row].cpu = ID_NA;
	}
	table_sort_down(table, losses_are_known(table) ? LOSS_LOST : LOSS_SIZE, LOSS_SIZE);
}

/* Other rows already hold the parts of tasks, and the interrupts that tasks bear. */
static bool stands_alone(const struct table *table, size_t row, const void *by)
{
	enum row_kind kind = table->rows[row].kind;

	if (row_kind_is_interrupt(kind))
		return table->meta.scope == SCOPE_SYSTEM;
	return *(const enum grouping *)by != BY_THREAD || !row_kind_is_code(kind);
}

struct ranking *ranking_new(const struct run *run, enum grouping by,
			    const struct assumptions *assumptions)
{
	struct ranking *ranking = g_new0(struct ranking, 1);
	g_autoptr(table_t) losses = losses_new(run->table, assumptions, &ranking->measure);

	if (by == NR_GROUPINGS && has_kind(losses, ROW_FUNCTION))
		by = BY_FUNCTION;
	else if (by == NR_GROUPINGS)
		by = has_kind(losses, ROW_REGION) ? BY_REGION : BY_THREAD;
	ranking->run = run;
	ranking->name = g_strdup(run->name);
	ranking->total = table_total(losses);
	ranking->sources = table_new_like(losses);
	for (size_t row = 0; row < losses->nr_rows; row++) {
		if (row_kind_is_interrupt(losses->rows[row].kind))
			table_copy_row(ranking->sources, losses, row);
	}
	rank(ranking->sources);
	ranking->history = table_group(losses, by);
	table_filter(ranking->history, stands_alone, &by);
	ranking->rows = table_copy(ranking->history);
	rank(ranking->rows);
	ranking->by_loss = losses_are_known(ranking->rows);
	ranking->flags = table_flags(ranking->total) | table_flags(ranking->rows);
	return ranking;
}

void ranking_free(struct ranking *ranking)
{
	table_free(ranking->rows);
	table_free(ranking->total);
	table_free(ranking->sources);
	table_free(ranking->history);
	g_free(ranking->name);
	g_free(ranking);
}

static bool is_positive(const struct table *losses, size_t row, int column)
{
	return table_get_ratio(losses, row, column) > 0;
}

/* The cause with the most cycles; NR_CAUSES if none has any. */
static enum cause bottleneck_of(const struct table *losses, size_t row)
{
	enum cause worst = NR_CAUSES;
	double most = 0;

	for (enum cause cause = 0; cause < NR_CAUSES; cause++) {
		if (table_get_ratio(losses, row, LOSS_CAUSES + cause) > most) {
			most = table_get_ratio(losses, row, LOSS_CAUSES + cause);
			worst = cause;
		}
	}
	return worst;
}

const char *losses_bottleneck(const struct table *losses, size_t row)
{
	enum cause cause = bottleneck_of(losses, row);

	if (table_is_na(losses, row, LOSS_LOST))
		return NULL;
	return cause == NR_CAUSES ? "none" : cause_names[cause];
}

char *losses_basis(const struct table *losses, size_t row)
{
	char *text = NULL;

	for (enum basis basis = 0; basis < NR_BASES; basis++) {
		if (is_positive(losses, row, LOSS_BASES + basis))
			list_append(&text, "+", "%s", basis_names[basis]);
	}
	return text;
}

static void add_misses(char **text, const struct table *losses, size_t row,
		       const struct penalty *penalty)
{
	double misses = table_get_ratio(losses, row, penalty->misses);
	double rate = ratio_of(misses, table_get_ratio(losses, row, penalty->accesses));
	g_autofree char *percent = number_percent(rate);
	char buffer[NUMBER_SIZE];

	if (!(misses > 0))
		return;
	list_append(text, ", ", "%s %s", number_short(buffer, misses), penalty->what);
	if (!isnan(rate))
		list_append(text, " ", "(%s)", percent);
}

char *losses_evidence(const struct table *losses, size_t row, const struct assumptions *assumptions)
{
	enum cause cause = bottleneck_of(losses, row);
	double cycles = table_get_ratio(losses, row, COL_CYCLES);
	double calls = table_get_ratio(losses, row, COL_INTERRUPTS);
	char buffer[NUMBER_SIZE], *text = NULL;
	double lost;

	if (cause == NR_CAUSES)
		return NULL;
	lost = table_get_ratio(losses, row, LOSS_CAUSES + cause);
	if (cycles > 0 && cause != CAUSE_UNKNOWN &&
	    !row_kind_is_interrupt(losses->rows[row].kind)) {
		g_autofree char *share = number_percent(lost / cycles);

		list_append(&text, ", ", "%s of its cycles", share);
	}
	for (size_t i = 0; i < NR_PENALTIES; i++) {
		if (assumptions->penalties[i].cause == cause)
			add_misses(&text, losses, row, &assumptions->penalties[i]);
	}
	if (cause == CAUSE_INTERRUPTS && calls > 0) {
		list_append(&text, ", ", "%s calls", number_short(buffer, calls));
		list_append(&text, " ", "of %s cycles", number_short(buffer, lost / calls));
	}
	if (cause == CAUSE_UNKNOWN)
		list_append(&text, ", ", "IPC %.2f", table_get_ratio(losses, row, COL_IPC));
	if (is_positive(losses, row, LOSS_CAPPED))
		list_append(&text, ", ", "capped");
	return text;
}
