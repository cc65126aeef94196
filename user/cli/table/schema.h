/* SPDX-License-Identifier: GPL-2.0-only */
/* The standard metric schema: the columns that every table has, and their modes. */
#ifndef CLI_TABLE_SCHEMA_H
#define CLI_TABLE_SCHEMA_H

#include "lib/keys.h"
#include "util/util.h"

#define SCHEMA_VERSION 1
#define OWN_SOURCE     "taskpmu"

/* Appended columns that writers know. */
#define INTERVAL_COLUMN "T_NS"
#define RUNS_COLUMN	"RUNS"
#define WINDOW_COLUMN	"WINDOW"
#define COVERAGE_COLUMN "COVERAGE"
/* Of a count that includes the regions or functions inside. */
#define INCLUSIVE_SUFFIX "_INCL"
/* For monotonic formats only. A later group has a higher rank; a stamp changes with new flags. */
#define RANK_COLUMN  "RANK"
#define STAMP_COLUMN "FLAG_STAMP"

#define NO_COLUMN (-1)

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

enum event_mode {
	MODE_USER = TASKPMU_COUNT_USER,
	MODE_KERNEL = TASKPMU_COUNT_KERNEL,
	MODE_BOTH = ALL_MODES,
};

struct schema_key {
	const char *name;
	const char *event; /* its name without a modifier, or NULL */
	bool derived;
};

extern const struct schema_key schema_columns[NR_SCHEMA_COLUMNS];

/* For people: "user", "kernel" or "user+kernel". lib/keys.h has the other spellings. */
const char *mode_word(enum event_mode mode);
/* A key's column in @mode, to be freed: INSTR, INSTR_K or INSTR_UK. */
char *schema_column_name(const char *key, enum event_mode mode);
/* The key that column @name counts in any mode (INSTR_UK: COL_INSTR), or NO_COLUMN. */
int schema_key_of(const char *name, enum event_mode *mode);

#endif
