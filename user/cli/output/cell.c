// SPDX-License-Identifier: GPL-2.0-only
/* Cells as formats for programs spell them. */
#include "output/format.h"

/* Written from the end of @buffer: printf would take most of a large table's time. */
static const char *digits(char buffer[NUMBER_SIZE], uint64_t value)
{
	buffer[NUMBER_SIZE - 1] = '\0';
	return number_digits(buffer + NUMBER_SIZE - 1, value);
}

const char *cell_number(char buffer[NUMBER_SIZE], const struct table *table, size_t row, int column)
{
	uint64_t count = table_get(table, row, column);
	double ratio;

	if (count != COUNT_NA)
		return digits(buffer, count);
	/* Most of a row is keys that were not counted. */
	if (!table->columns[column].formula && table->columns[column].type != COLUMN_RATIO)
		return "NA";
	ratio = table_get_ratio(table, row, column);
	return isnan(ratio) ? "NA" : number_ratio(buffer, ratio);
}

static const char *id_text(char buffer[NUMBER_SIZE], int id)
{
	return id < 0 ? NULL : digits(buffer, id);
}

const char *cell_field(char buffer[FLAGS_SIZE], const struct row *row, enum row_field field)
{
	switch (field) {
	case FIELD_KIND:
		return row_kind_names[row->kind];
	case FIELD_ID:
		return row->id == COUNT_NA ? NULL : digits(buffer, row->id);
	case FIELD_PID:
		return id_text(buffer, row->pid);
	case FIELD_TID:
		return id_text(buffer, row->tid);
	case FIELD_PPID:
		return id_text(buffer, row->ppid);
	case FIELD_NAME:
		return row->name;
	case FIELD_CPU:
		return id_text(buffer, row->cpu);
	case FIELD_STATE:
		return row->state == STATE_NA ? NULL : row_state_names[row->state];
	default:
		return row_flags_text(buffer, row->flags);
	}
}
