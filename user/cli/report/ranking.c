// SPDX-License-Identifier: GPL-2.0-only
/* Orders a ledger's rows, and says what holds each of them back. */
#include <stdlib.h>

#include "report/ledger.h"
#include "table/group.h"
#include "table/quantity.h"

static bool has_kind(const struct table *table, enum row_kind kind)
{
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (table->rows[row].kind == kind)
			return true;
	}
	return false;
}

/* Equal for the rows of one task in all intervals, and of one interrupt on all CPUs. */
static uint64_t identity_of(const struct row *row)
{
	uint64_t hash = hash_u64(row->kind, row->id);

	if ((row->kind == ROW_TASK || row->kind == ROW_PROCESS) && row->id != COUNT_NA)
		return hash_u64(hash, row->pid);
	hash = hash_u64(hash_u64(hash_text(hash, row->name), row->pid), row->tid);
	return row_kind_is_interrupt(row->kind) ? hash : hash_u64(hash, row->cpu);
}

/* Sums either the interrupts or all rows over time, and sorts them. @ranks may be NULL. */
static struct table *rank(const struct table *from, bool only_interrupts, size_t *ranks)
{
	struct table *table = table_new_like(from);
	struct map index = {};

	for (size_t row = 0; row < from->nr_rows; row++) {
		uint64_t identity = identity_of(&from->rows[row]);
		size_t sum = map_get(&index, identity);

		if (only_interrupts && !row_kind_is_interrupt(from->rows[row].kind))
			continue;
		if (sum == MAP_NONE) {
			sum = table_copy_row(table, from, row);
			map_put(&index, identity, sum);
		} else {
			table_merge_row(table, sum, from, row);
		}
		table->rows[sum].name = from->rows[row].name;
		if (row_kind_is_interrupt(from->rows[row].kind))
			table->rows[sum].cpu = ID_NA;
	}
	table_sort_down(table, ledger_has_losses(table) ? LEDGER_LOST : LEDGER_SIZE, LEDGER_SIZE);
	for (size_t row = 0; ranks && row < table->nr_rows; row++)
		map_put(&index, identity_of(&table->rows[row]), row);
	for (size_t row = 0; ranks && row < from->nr_rows; row++)
		ranks[row] = map_get(&index, identity_of(&from->rows[row]));
	map_free(&index);
	return table;
}

/* Leaves out what other rows hold as well: parts of tasks, and interrupts that tasks bear. */
static void drop_overlaps(struct table *table, enum grouping by)
{
	size_t *kept = xcalloc(table->nr_rows, sizeof(*kept)), count = 0;

	for (size_t row = 0; row < table->nr_rows; row++) {
		enum row_kind kind = table->rows[row].kind;

		if (row_kind_is_interrupt(kind) ?
			    table->meta.scope == SCOPE_SYSTEM :
			    by != BY_THREAD || (kind != ROW_REGION && kind != ROW_FUNCTION))
			kept[count++] = row;
	}
	table_select(table, kept, count);
	free(kept);
}

void ranking_init(struct ranking *ranking, const struct table *counts, enum grouping by,
		  const struct assumptions *assumptions)
{
	struct table *ledger = ledger_new(counts, assumptions, &ranking->measure);

	if (by == NR_GROUPINGS && has_kind(ledger, ROW_FUNCTION))
		by = BY_FUNCTION;
	else if (by == NR_GROUPINGS)
		by = has_kind(ledger, ROW_REGION) ? BY_REGION : BY_THREAD;
	ranking->total = table_total(ledger);
	ranking->sources = rank(ledger, true, NULL);
	ranking->history = table_group(ledger, by);
	drop_overlaps(ranking->history, by);
	ranking->ranks = xcalloc(ranking->history->nr_rows, sizeof(*ranking->ranks));
	ranking->rows = rank(ranking->history, false, ranking->ranks);
	ranking->by_loss = ledger_has_losses(ranking->rows);
	table_free(ledger);
}

void ranking_free(struct ranking *ranking)
{
	table_free(ranking->rows);
	table_free(ranking->total);
	table_free(ranking->sources);
	table_free(ranking->history);
	free(ranking->ranks);
}

static bool is_positive(const struct table *ledger, size_t row, int column)
{
	return table_get_ratio(ledger, row, column) > 0;
}

enum cause ledger_bottleneck(const struct table *ledger, size_t row)
{
	enum cause worst = NR_CAUSES;
	double most = 0;

	for (enum cause cause = 0; cause < NR_CAUSES; cause++) {
		if (table_get_ratio(ledger, row, LEDGER_CAUSES + cause) > most) {
			most = table_get_ratio(ledger, row, LEDGER_CAUSES + cause);
			worst = cause;
		}
	}
	return worst;
}

char *ledger_basis(const struct table *ledger, size_t row)
{
	char *text = NULL;

	for (enum basis basis = 0; basis < NR_BASES; basis++) {
		if (is_positive(ledger, row, LEDGER_BASES + basis))
			list_append(&text, "+", "%s", basis_names[basis]);
	}
	return text;
}

static void add_misses(char **text, const struct table *ledger, size_t row,
		       const struct penalty *penalty)
{
	double misses = table_get_ratio(ledger, row, penalty->misses);
	double rate = ratio_of(misses, table_get_ratio(ledger, row, penalty->accesses));
	char buffer[NUMBER_SIZE], *percent;

	if (!(misses > 0))
		return;
	list_append(text, ", ", "%s %s", number_short(buffer, misses), penalty->what);
	if (isnan(rate))
		return;
	percent = number_percent(rate);
	list_append(text, " ", "(%s)", percent);
	free(percent);
}

char *ledger_evidence(const struct table *ledger, size_t row, const struct assumptions *assumptions)
{
	enum cause cause = ledger_bottleneck(ledger, row);
	double cycles = table_get_ratio(ledger, row, COL_CYCLES);
	double calls = table_get_ratio(ledger, row, COL_INTERRUPTS);
	char buffer[NUMBER_SIZE], *text = NULL, *share;
	double lost;

	if (cause == NR_CAUSES)
		return NULL;
	lost = table_get_ratio(ledger, row, LEDGER_CAUSES + cause);
	if (cycles > 0 && cause != CAUSE_UNKNOWN &&
	    !row_kind_is_interrupt(ledger->rows[row].kind)) {
		share = number_percent(lost / cycles);
		list_append(&text, ", ", "%s of its cycles", share);
		free(share);
	}
	for (size_t i = 0; i < NR_PENALTIES; i++) {
		if (assumptions->penalties[i].cause == cause)
			add_misses(&text, ledger, row, &assumptions->penalties[i]);
	}
	if (cause == CAUSE_INTERRUPTS && calls > 0) {
		list_append(&text, ", ", "%s calls", number_short(buffer, calls));
		list_append(&text, " ", "of %s cycles", number_short(buffer, lost / calls));
	}
	if (cause == CAUSE_UNKNOWN)
		list_append(&text, ", ", "IPC %.2f", table_get_ratio(ledger, row, COL_IPC));
	if (is_positive(ledger, row, LEDGER_CAPPED))
		list_append(&text, ", ", "capped");
	return text;
}
