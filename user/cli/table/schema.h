/* SPDX-License-Identifier: GPL-2.0-only */
/* The standard metric schema: kinds of row, flags, keys and modes. */
#ifndef CLI_SCHEMA_H
#define CLI_SCHEMA_H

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

#endif
