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
#include <time.h>

#include "table/schema.h"

struct row {
	uint64_t id;	  /* a task's serial, an interrupt's line or vector, or COUNT_NA */
	uint64_t parent;  /* serial of the task that created this one, or COUNT_NA */
	uint64_t process; /* a serial that all threads of a process share, or COUNT_NA */
	const char *name; /* raw bytes from table_intern(), or NULL; writers escape them */
	int pid, tid, ppid, cpu;
	unsigned int flags;
	unsigned char kind;  /* enum row_kind */
	unsigned char state; /* enum row_state */
};

enum column_type { COLUMN_COUNT, COLUMN_RATIO, COLUMN_TEXT };

/* What grouping does with a column. NA cells are skipped, except in a key. */
enum column_merge {
	MERGE_SUM,
	MERGE_MIN,
	MERGE_MAX,
	MERGE_SAME, /* kept if all parts agree, otherwise NA */
	MERGE_KEY,  /* rows that differ here stay apart, as with T_NS */
};

struct event_encoding {
	const char *pmu; /* "cpu_atom", or NULL where one encoding serves every CPU */
	uint32_t type;
	uint64_t config, config1, config2;
};

struct column {
	const char *name;
	enum column_type type;
	enum column_merge merge;
	bool detail;  /* written to JSON, and elsewhere only with --all-columns */
	bool percent; /* a ratio that the readable table shows as a percentage */
	table_formula formula;
	const void *formula_arg;

	/* Events only: @event is NULL in other columns. */
	const char *event; /* as perf would name it, with its modifier */
	enum event_mode mode;
	struct event_encoding *encodings;
	size_t nr_encodings;
	unsigned int pass; /* the pass or window that counted it, from 1; 0 without passes */
	uint64_t window_start_ns, window_end_ns; /* both 0 if it spans the run */

	union cell *cells;
};

enum table_scope {
	SCOPE_COMMAND, /* a command and its descendants; the total is the tasks alone */
	SCOPE_TASKS,   /* chosen tasks, or an imported file; the same */
	SCOPE_SYSTEM,  /* every bucket; the total is all of them */
};

/* What is known of the run. Text comes from table_intern(); NULL or 0 is unknown. */
struct table_meta {
	enum table_scope scope;
	const char *source; /* "taskpmu", "gem5", ... */
	const char *cpu_model, *microcode, *arch, *kernel, *governor, *smt;
	const char *cpu_family;	       /* in the CPU tables; a hybrid's are joined by "+" */
	const char *command;	       /* see text_command() */
	const char *target;	       /* without a command: "process 42", "CPUs 0-3" */
	const char *workload, *run_id; /* of a dataset's run */
	time_t started;
	uint64_t wall_ns;
	uint64_t trials;
	unsigned int passes;
	unsigned int repeats;
	int exit_status; /* as a shell gives it; ID_NA without a command */
};

/* What one CPU's counter counted, and what that CPU's buckets add up to. */
struct balance {
	int column;
	int cpu;
	uint64_t counter, buckets;
};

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

	/* Private. */
	size_t row_capacity, column_capacity, note_capacity, balance_capacity;
	struct map column_index;
	struct text_pool *pool;
};

struct table *table_new(void);
void table_free(struct table *table);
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
/*
 * What interrupts of one class consumed of @column while they interrupted a task: the
 * detail column INSTR_K_IN_IRQ, _IN_SOFTIRQ or _IN_NMI. For COL_INTERRUPTS, their number.
 */
int table_add_cost_column(struct table *table, int column, enum interrupt_class class);
int table_find_cost_column(const struct table *table, int column, enum interrupt_class class);

size_t table_add_row(struct table *table, enum row_kind kind, const char *name);
/* Appends a row of a table whose columns are a prefix of ours, as in table_new_like(). */
size_t table_copy_row(struct table *table, const struct table *from, size_t row);
void table_copy_cell(struct table *table, size_t row, int column, const struct table *from,
		     size_t from_row, int from_column);
void table_flag_rows(struct table *table, unsigned int flags);
/* Keeps just the @count rows listed in @order, in that order. */
void table_select(struct table *table, const size_t *order, size_t count);

/* Reading NO_COLUMN gives NA. */
uint64_t table_get(const struct table *table, size_t row, int column);
/* A count or ratio as a double, so that NA passes through arithmetic. */
double table_get_ratio(const struct table *table, size_t row, int column);
const char *table_get_text(const struct table *table, size_t row, int column);
bool table_is_na(const struct table *table, size_t row, int column);
bool table_column_has_values(const struct table *table, int column);

void table_set(struct table *table, size_t row, int column, uint64_t value);
/* Adds to a count. An NA cell starts from 0, and adding NA changes nothing. */
void table_add(struct table *table, size_t row, int column, uint64_t value);
/* In a derived column this overrides the formula, until the row is merged with another. */
void table_set_ratio(struct table *table, size_t row, int column, double value);
void table_set_text(struct table *table, size_t row, int column, const char *text);

/* One line for the reader of the results. A repeated note is kept once. */
void table_note(struct table *table, const char *fmt, ...) __printf(2, 3);
void table_add_balance(struct table *table, int column, int cpu, uint64_t counter,
		       uint64_t buckets);

static inline double ratio_of(double dividend, double divisor)
{
	return divisor == 0 ? NAN : dividend / divisor;
}

#endif
