/* SPDX-License-Identifier: GPL-2.0-only */
/* One dump of gem5's statistics, as gem5.c reads it and gem5_rows.c makes rows of it. */
#ifndef CLI_IMPORT_GEM5_H
#define CLI_IMPORT_GEM5_H

#include "import/format.h"

#define IDLE_COLUMN "IDLE_CYCLES"

enum stat {
	CYCLES,
	INSTR,
	BRANCHES,
	MISPREDICTS,
	TLB_LOADS,
	TLB_MISSES,
	ACCESSES,
	MISSES,
	FILLS, /* the misses that did not join a pending one */
	IDLE_CYCLES,
	MINOR_INSTR, /* numInsts is what was committed only in MinorCPU, ... */
	MINOR_MARK,  /* ... which alone has this */
	NR_STATS
};

enum global { SIM_INSTS, SIM_TICKS, FINAL_TICK, SIM_FREQ, NR_GLOBALS };

struct object {
	uint64_t values[NR_STATS];
	size_t suffixes[NR_STATS]; /* which one gave each value */
	int level;		   /* of a data or unified cache, from 1; else 0 */
	bool is_outer;
	char path[];
};

struct dump {
	uint64_t globals[NR_GLOBALS];
	GPtrArray *objects;
	GHashTable *by_path;

	/* The CPUs that ran: how many, the last of them, and each by a number that no other has. */
	size_t nr_active;
	const struct object *active;
	GHashTable *active_by_number;
};

uint64_t gem5_first_tick(const struct dump *dump);
void gem5_add_dump(struct importer *importer, struct dump *dump);

#endif
