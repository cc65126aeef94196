// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "output/writer.h"

#define IMBALANCES_SHOWN 8

void remark_notes(FILE *stream, const char *prefix, const struct table *table, size_t first)
{
	for (size_t i = first; i < table->nr_notes; i++) {
		char *note = text_display(table->notes[i], 0);

		fprintf(stream, "%s%s\n", prefix, note);
		free(note);
	}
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
	char *name = text_display(table->columns[balance->column].name, 0);
	bool negative = balance->counter < balance->buckets;

	number_grouped(residual, negative ? balance->buckets - balance->counter :
					    balance->counter - balance->buckets);
	fprintf(stream, "%sresidual %s%s for %s", prefix, negative ? "-" : "", residual, name);
	if (balance->cpu != ID_NA)
		fprintf(stream, " on CPU %d", balance->cpu);
	fprintf(stream, ": the counter counted %s, the buckets hold %s\n",
		number_grouped(counter, balance->counter),
		number_grouped(buckets, balance->buckets));
	free(name);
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
