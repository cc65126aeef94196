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

#include "util/util.h"

#define SCHEMA_VERSION 1
#define OWN_SOURCE     "taskpmu"

/* Appended columns that writers know. */
#define INTERVAL_COLUMN "T_NS"
#define RUNS_COLUMN	"RUNS"
#define COVERAGE_COLUMN "COVERAGE"

/* NA is COUNT_NA in a count, NAN in a ratio, NULL in text and ID_NA in a pid or CPU. */
#define COUNT_NA  UINT64_MAX
#define ID_NA	  (-1)
#define NO_COLUMN (-1)
#define NO_ROW	  MAP_NONE

/* schema.c */

enum row_kind {
	ROW_TASK,
	ROW_IRQ,
	ROW_SOFTIRQ,
	ROW_NMI,
	ROW_IDLE,
	ROW_OVERFLOW,
	ROW_PROCESS,
	ROW_NAME,
	ROW_CPU,
	ROW_TOTAL,
	ROW_REGION,
	ROW_FUNCTION,
	NR_ROW_KINDS
};

enum row_state { STATE_NA, STATE_LIVE, STATE_EXITED, NR_ROW_STATES };

/* Bit n is row_flags[n]. A sum carries the flags of all its parts. */
enum row_flag {
	FLAG_PARTIAL = 1 << 0,
	FLAG_GAP = 1 << 1,
	FLAG_STALE = 1 << 2,
	FLAG_CORRECTED = 1 << 3,
	FLAG_SCALED = 1 << 4,
	FLAG_DRIFT = 1 << 5,
	FLAG_ESTIMATE = 1 << 6,
	FLAG_OVERFLOW = 1 << 7,
	FLAG_WINDOW = 1 << 8,
	FLAG_SAMPLED = 1 << 9,
	FLAG_FAILED = 1 << 10,
};

#define NR_ROW_FLAGS 11
#define FLAGS_SIZE   128

/* Every table starts with these columns, which follow struct row's fields in the CSV. */
enum schema_column {
	COL_TIME_NS,
	COL_SWITCHES,
	COL_INTERRUPTS,
	COL_FAULTS,
	COL_CYCLES,
	COL_INSTR,
	COL_IPC,
	COL_CACHE_LOADS,
	COL_CACHE_MISS,
	COL_L1_LOADS,
	COL_L1_MISSES,
	COL_L2_LOADS,
	COL_L2_MISSES,
	COL_L3_LOADS,
	COL_L3_MISSES,
	COL_TLB_LOADS,
	COL_TLB_MISSES,
	COL_BRANCH_INSTR,
	COL_BRANCH_MISSES,
	COL_MISS_PER_TRIAL,
	COL_CYCLES_PER_TRIAL,
	COL_CYCLES_K,
	COL_INSTR_K,
	NR_SCHEMA_COLUMNS
};

/* The 17 keys of the standard metric schema. */
#define COL_FIRST_KEY COL_CYCLES
#define COL_LAST_KEY  COL_CYCLES_PER_TRIAL

enum row_field {
	FIELD_KIND,
	FIELD_ID,
	FIELD_PID,
	FIELD_TID,
	FIELD_PPID,
	FIELD_NAME,
	FIELD_CPU,
	FIELD_STATE,
	FIELD_FLAGS,
	NR_ROW_FIELDS
};

enum event_mode { MODE_USER = 1, MODE_KERNEL = 2, MODE_BOTH = 3 };

enum interrupt_class { CLASS_HARD, CLASS_SOFT, CLASS_NMI, NR_INTERRUPT_CLASSES };

struct table;

/* A derived cell, computed whenever it is read. Returns NAN for NA. */
typedef double (*table_formula)(const struct table *table, size_t row, const void *arg);

struct schema_key {
	const char *name;
	const char *event; /* perf's generic name without a modifier, or NULL */
	table_formula formula;
};

struct flag_name {
	const char *name;
	const char *meaning;
};

extern const struct schema_key schema_columns[NR_SCHEMA_COLUMNS];
extern const char *const row_field_names[NR_ROW_FIELDS];
extern const char *const row_kind_names[NR_ROW_KINDS];
extern const char *const row_state_names[NR_ROW_STATES];
extern const struct flag_name row_flags[NR_ROW_FLAGS];

/* "partial+gap", or "" for none. */
char *row_flags_text(char buffer[FLAGS_SIZE], unsigned int flags);
/* A key's column in @mode, to be freed: INSTR, INSTR_K or INSTR_UK. */
char *schema_column_name(const char *key, enum event_mode mode);
/* The key that column @name counts in any mode (INSTR_UK: COL_INSTR), or NO_COLUMN. */
int schema_key_of(const char *name, enum event_mode *mode);

/* Whether there are events, and all leave out the kernel. */
bool table_counts_user_only(const struct table *table);
/* Adds IPC_UK if the table has its events, and IPC_K if it has those and none for IPC. */
void table_add_mode_ipcs(struct table *table);
bool table_has_mode_ipcs(const struct table *table);

static inline bool row_kind_is_interrupt(enum row_kind kind)
{
	return kind == ROW_IRQ || kind == ROW_SOFTIRQ || kind == ROW_NMI;
}

/* table.c */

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

/* machine.c: fills in the source, CPU, microcode, kernel, governor, SMT and start time. */
void table_describe_machine(struct table *table);

/* group.c */

enum grouping {
	BY_THREAD,   /* the rows as they are */
	BY_PROCESS,  /* tasks by process, and each other bucket summed over CPUs */
	BY_NAME,     /* tasks by name, the same */
	BY_TOTAL,    /* one row; see enum table_scope */
	BY_CPU,	     /* what the total holds, by the CPU field */
	BY_REGION,   /* only region rows, by name */
	BY_FUNCTION, /* only function rows, by name */
	NR_GROUPINGS
};

extern const char *const grouping_names[NR_GROUPINGS];

/* A new table, in order of first appearance. Key columns keep rows apart. */
struct table *table_group(const struct table *table, enum grouping by);
/* A new table of exactly one row: the total over all intervals and other keys. */
struct table *table_total(const struct table *table);
/* Adds @from's row to @row, cell by cell. Columns are as for table_copy_row(). */
void table_merge_row(struct table *table, size_t row, const struct table *from, size_t from_row);
/* Key columns: whether two rows agree in them, and where the rows that agree with @row end. */
bool table_same_keys(const struct table *table, size_t a, size_t b);
size_t table_key_run_end(const struct table *table, size_t row);
uint64_t table_hash_keys(const struct table *table, size_t row, uint64_t hash);
/* Within each interval, tasks by serial, then overflow, interrupts and idle, each by ID and CPU. */
void table_sort(struct table *table);

/*
 * match.c: for each row of @other, the row of @base that is the same thing in another run,
 * or NO_ROW; to be freed. A command's tasks match by their place in the fork tree: the
 * n-th child of matching parents. Other rows match by kind, ID, name and CPU.
 */
size_t *table_match(const struct table *base, const struct table *other);
/* A number for each row, equal where rows match; to be freed. */
uint64_t *table_fingerprints(const struct table *table);

/* repeat.c: medians over @count grouped runs, with _MIN and _MAX columns and RUNS. */
struct table *table_summarize(struct table *const *runs, size_t count);
/* The same for runs that are still to be grouped. */
struct table *table_summarize_by(struct table *const *runs, size_t count, enum grouping by);
/* @column's _MIN or _MAX column, for MERGE_MIN or MERGE_MAX. */
int table_find_bound_column(const struct table *table, int column, enum column_merge bound);
/* Whether a count was the same in every run. */
bool table_is_steady(const struct table *summary, size_t row, int column);

#endif
