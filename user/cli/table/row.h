/* SPDX-License-Identifier: GPL-2.0-only */
/* What a row is, apart from its counts: its kind, identity, state and flags. */
#ifndef CLI_TABLE_ROW_H
#define CLI_TABLE_ROW_H

#include "util/util.h"

/* NA is COUNT_NA in a count, NAN in a ratio, NULL in text and ID_NA in a pid or CPU. */
#define COUNT_NA UINT64_MAX
#define ID_NA	 (-1)
#define NO_ROW	 SIZE_MAX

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
	ROW_CGROUP,
	ROW_USER,
	ROW_CORE,
	ROW_SOCKET,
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
/* On a line of perf stat's, which has no field for them, flags follow this, up to a "]". */
#define FLAGS_MARK "[flagged="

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

struct row {
	uint64_t id;	  /* a task's serial, an interrupt's line or vector, a uid, or COUNT_NA */
	uint64_t parent;  /* serial of the task that created this one, or COUNT_NA */
	uint64_t process; /* a serial that all threads of a process share, or COUNT_NA */
	const char *name; /* raw bytes from table_intern(), or NULL; writers escape them */
	int pid, tid, ppid, cpu;
	unsigned int flags;
	unsigned char kind;  /* enum row_kind */
	unsigned char state; /* enum row_state */
};

struct flag_name {
	const char *name;
	const char *meaning;
};

extern const char *const row_field_names[NR_ROW_FIELDS];
extern const char *const row_kind_names[NR_ROW_KINDS];
extern const char *const row_state_names[NR_ROW_STATES];
extern const struct flag_name row_flags[NR_ROW_FLAGS];

/* "partial+gap", or "" for none. */
char *row_flags_text(char buffer[FLAGS_SIZE], unsigned int flags);
/* The flag with that name, in any letter case, or 0. */
unsigned int row_flag_named(const char *name);
/* What people call a row: "gzip-42", "irq 27 timer", "CPU 3". To be freed. */
char *row_label(const struct row *row);

/* A row with every other field NA. */
static inline struct row row_of(enum row_kind kind, const char *name)
{
	return (struct row){
		.id = COUNT_NA,
		.parent = COUNT_NA,
		.process = COUNT_NA,
		.name = name,
		.pid = ID_NA,
		.tid = ID_NA,
		.ppid = ID_NA,
		.cpu = ID_NA,
		.kind = kind,
	};
}

static inline bool row_kind_is_interrupt(enum row_kind kind)
{
	return kind == ROW_IRQ || kind == ROW_SOFTIRQ || kind == ROW_NMI;
}

static inline bool row_kind_is_task(enum row_kind kind)
{
	return kind == ROW_TASK || kind == ROW_PROCESS;
}

/* Where and as whom tasks ran. A task that moves is shared out among such rows. */
static inline bool row_kind_is_place(enum row_kind kind)
{
	return kind == ROW_CGROUP || kind == ROW_USER;
}

static inline bool row_kind_is_cpus(enum row_kind kind)
{
	return kind == ROW_CPU || kind == ROW_CORE || kind == ROW_SOCKET;
}

static inline bool row_kind_is_code(enum row_kind kind)
{
	return kind == ROW_REGION || kind == ROW_FUNCTION;
}

#endif
