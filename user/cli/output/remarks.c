// SPDX-License-Identifier: GPL-2.0-only
#include "output/format.h"

#define IMBALANCES_SHOWN 8
#define FLAGGED_PREFIX	 MESSAGE_PREFIX "the result is flagged "

void remark(FILE *stream, const char *fmt, ...)
{
	g_autofree char *text = NULL, *shown = NULL;
	va_list args;

	va_start(args, fmt);
	text = g_strdup_vprintf(fmt, args);
	va_end(args);
	shown = text_display(text, 0);
	fprintf(stream, "%s\n", shown);
}

void remark_notes(FILE *stream, const char *prefix, const struct table *table, size_t first)
{
	for (size_t i = first; i < table->nr_notes; i++)
		remark(stream, "%s%s", prefix, table->notes[i]);
}

void remark_flags(FILE *stream, const char *prefix, unsigned int flags)
{
	for (int bit = 0; bit < NR_ROW_FLAGS; bit++) {
		if (flags & 1U << bit)
			fprintf(stream, "%s%s: %s\n", prefix, row_flags[bit].name,
				row_flags[bit].meaning);
	}
}

static void remark_imbalance(FILE *stream, const char *prefix, const struct table *table,
			     const struct balance *balance)
{
	char residual[NUMBER_SIZE], counter[NUMBER_SIZE], buckets[NUMBER_SIZE];
	g_autofree char *where = g_strdup(table->columns[balance->column].name);
	uint64_t low = MIN(balance->counter, balance->buckets);

	if (balance->cpu != ID_NA)
		list_append(&where, " ", "on CPU %d", balance->cpu);
	remark(stream, "%sresidual %s%s for %s: the counter counted %s, the buckets hold %s",
	       prefix, low == balance->counter ? "-" : "",
	       number_grouped(residual, MAX(balance->counter, balance->buckets) - low), where,
	       number_grouped(counter, balance->counter),
	       number_grouped(buckets, balance->buckets));
}

void remark_balance(FILE *stream, const char *prefix, const struct table *table)
{
	size_t wrong = 0;

	for (size_t i = 0; i < table->nr_balances; i++) {
		const struct balance *balance = &table->balances[i];

		if (balance->counter != balance->buckets && wrong++ < IMBALANCES_SHOWN)
			remark_imbalance(stream, prefix, table, balance);
	}
	if (wrong > IMBALANCES_SHOWN)
		fprintf(stream, "%s%zu more residuals are not 0; -f json lists them all\n", prefix,
			wrong - IMBALANCES_SHOWN);
	if (table->nr_balances && !wrong)
		fprintf(stream, "%sresidual 0: the rows add up to what the counters counted\n",
			prefix);
}

/* For the formats that hold the 17 keys alone. A key's other modes go without saying. */
static void remark_keyless(const struct table *sum)
{
	for (int column = COL_LAST_KEY + 1; column < sum->nr_columns; column++) {
		const char *name = sum->columns[column].name;
		enum event_mode mode;
		int key = schema_key_of(name, &mode);

		if (key != NO_COLUMN && table_is_na(sum, 0, key) && !table_is_na(sum, 0, column))
			diag_note("%s is NA, since it counts user mode; -f csv has %s",
				  schema_columns[key].name, name);
	}
}

void remark_left_out(const struct output *output)
{
	if (output->format->own_remarks)
		return;
	if (output->format->total_only)
		remark_flags(stderr, FLAGGED_PREFIX, output->sum->rows[0].flags);
	if (output->format->keys_only)
		remark_keyless(output->sum);
	if (!is_for_people(output->format) && !output->format->monotonic)
		remark_balance(stderr, MESSAGE_PREFIX, output->sum);
}

void output_remarks(const struct table *table)
{
	remark_notes(stderr, MESSAGE_PREFIX, table, 0);
	remark_flags(stderr, FLAGGED_PREFIX, flags_in(table));
	remark_balance(stderr, MESSAGE_PREFIX, table);
}
