/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one table of rows. Sources fill it, transforms reshape it, writers print it.
 *
 *	struct table *table = table_new();
 *	int column = table_add_event(table, "INSTR", "instructions:u", MODE_USER);
 *	size_t row = table_add_row(table, ROW_TASK, "gzip");
 *
 *	table->rows[row].pid = 42;
 *	table_set(table, row, column, 1000);
 *
 * Rows and columns are addressed by index. A column keeps its index for life, also
 * in copies. Every cell starts as NA, and a column takes no memory until it is set.
 * The table copies the text that it is given. Running out of memory ends the program.
 */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include <math.h>

#include "table/column.h"
#include "table/meta.h"
#include "table/row.h"

struct table {
	struct row *rows; /* moves when a row is added */
	size_t nr_rows;
	struct column *columns; /* moves when a column is added */
	int nr_columns;
	struct table_meta meta;
	const char **notes;
	size_t nr_notes;
	struct balance *balances;
	size_t nr_balances;

	/* Private. The arrays above are the contents of these. */
	GArray *row_array, *column_array, *note_array, *balance_array;
	size_t expected_rows;
	GHashTable *column_index;
	GStringChunk **texts; /* shared with copies, so that rows move between them freely */
};

struct table *table_new(void);
void table_free(struct table *table);
/* For g_autoptr(table_t), which needs a type of one word. */
typedef struct table table_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table_t, table_free)
/* The same columns, metadata, notes and balances, and no rows. */
struct table *table_new_like(const struct table *model);
struct table *table_copy(const struct table *table);
/* Replaces the metadata by that of @from. */
void table_copy_meta(struct table *table, const struct table *from);
/* Takes over the columns and notes that @table lacks, and adds @from's balances to its own. */
void table_absorb(struct table *table, const struct table *from);
/* Drops rows and balances, ready for the next interval. */
void table_clear(struct table *table);
/* A copy of @text that lives as long as the table. NULL stays NULL. */
const char *table_intern(struct table *table, const char *text);

int table_find_column(const struct table *table, const char *name);
/* These return the column of that name if there is one already. */
int table_add_column(struct table *table, const char *name, enum column_type type,
		     enum column_merge merge);
int table_add_event(struct table *table, const char *name, const char *event, enum event_mode mode);
/* @arg must outlive the table and its copies. */
int table_add_derived(struct table *table, const char *name, table_formula formula,
		      const void *arg);
/* A column like @from's @column, for joining tables. */
int table_adopt_column(struct table *table, const struct table *from, int column);
/* Makes every cell of @column NA, and of @type. */
void table_reset_column(struct table *table, int column, enum column_type type);
void table_add_encoding(struct table *table, int column, const struct event_encoding *encoding);
/* T_NS: when the row's interval ended, counted from the start. */
int table_add_interval_column(struct table *table);
/* Appends nameless counts to a new table, for the caller's own enum, until it has @end columns. */
void table_add_scratch_columns(struct table *table, int end);

/* Saves moving the cells while the table grows to @count rows. */
void table_expect_rows(struct table *table, size_t count);
size_t table_add_row(struct table *table, enum row_kind kind, const char *name);
/* Appends a row that has the fields of @model, which may be of any table, and no cells. */
size_t table_add_row_like(struct table *table, const struct row *model);
/* Appends a row of a table whose columns are a prefix of ours, as in table_new_like(). */
size_t table_copy_row(struct table *table, const struct table *from, size_t row);
void table_copy_cell(struct table *table, size_t row, int column, const struct table *from,
		     size_t from_row, int from_column);
void table_flag_rows(struct table *table, unsigned int flags);
/* Those that any row has. */
unsigned int table_flags(const struct table *table);
/* Keeps just the @count rows listed in @order, in that order. */
void table_select(struct table *table, const size_t *order, size_t count);

/* Both are private. The first is NULL for a cell that takes no memory, and so is NA. */
static inline const union cell *table_stored_cell(const struct table *table, size_t row, int column,
						  enum column_type type)
{
	if (column == NO_COLUMN || row >= table->columns[column].nr_cells ||
	    table->columns[column].type != type)
		return NULL;
	return &table->columns[column].cells[row];
}

void table_store_count(struct table *table, size_t row, int column, uint64_t value);

/* Reading NO_COLUMN gives NA. */
static inline uint64_t table_get(const struct table *table, size_t row, int column)
{
	const union cell *cell = table_stored_cell(table, row, column, COLUMN_COUNT);

	return cell ? cell->count : COUNT_NA;
}

/* A count or ratio as a double, so that NA passes through arithmetic. */
double table_get_ratio(const struct table *table, size_t row, int column);
/* The same without a double's rounding. */
long double table_get_exact(const struct table *table, size_t row, int column);
const char *table_get_text(const struct table *table, size_t row, int column);
bool table_is_na(const struct table *table, size_t row, int column);
bool table_column_has_values(const struct table *table, int column);

/* A column is mostly filled from the top down, which takes no call. */
static inline void table_set(struct table *table, size_t row, int column, uint64_t value)
{
	struct column *own = &table->columns[column];

	if (row == own->nr_cells && row < own->max_cells && own->type == COLUMN_COUNT)
		own->cells[own->nr_cells++].count = value;
	else
		table_store_count(table, row, column, value);
}

/* Adds to a count. An NA cell starts from 0, and adding NA changes nothing. */
void table_add(struct table *table, size_t row, int column, uint64_t value);
/* In a derived column this overrides the formula, until the row is merged with another. */
void table_set_ratio(struct table *table, size_t row, int column, double value);
void table_set_text(struct table *table, size_t row, int column, const char *text);

/* One line for the reader of the results. A repeated note is said once. */
void table_note(struct table *table, const char *fmt, ...) __printf(2, 3);
void table_add_balance(struct table *table, int column, int cpu, uint64_t counter,
		       uint64_t buckets);

static inline double ratio_of(double dividend, double divisor)
{
	return divisor == 0 ? NAN : dividend / divisor;
}

/* A sum that skips NA, and is NA only if both are. */
static inline long double add_known(long double a, long double b)
{
	return isnan(a) ? b : isnan(b) ? a : a + b;
}

#endif
