/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A ledger says where each row's cycles went. It is a table whose schema columns hold all
 * counted modes together, followed by the columns below. All of them add up.
 */
#ifndef CLI_REPORT_LEDGER_H
#define CLI_REPORT_LEDGER_H

#include "table/group.h"

enum cause {
	CAUSE_FRONT_END,
	CAUSE_BACK_END,
	CAUSE_SPECULATION,
	CAUSE_MEMORY,
	CAUSE_TLB,
	CAUSE_INTERRUPTS,
	CAUSE_UNKNOWN,
	NR_CAUSES
};

enum basis { BASIS_TOP_DOWN, BASIS_STALLS, BASIS_COUNTED, BASIS_ESTIMATE, NR_BASES };

enum ledger_column {
	LEDGER_ICACHE_MISSES = NR_SCHEMA_COLUMNS,
	LEDGER_ITLB_MISSES,
	LEDGER_CAPPED, /* cycles of estimate that the row had no room for */
	LEDGER_SIZE,   /* how much the row did: its cycles, or else what was counted */
	LEDGER_LOST,
	LEDGER_CAUSES,				  /* cycles lost to each cause */
	LEDGER_BASES = LEDGER_CAUSES + NR_CAUSES, /* the same cycles, by how they are known */
	LEDGER_TIME = LEDGER_BASES + NR_BASES,	  /* T_NS */
};

#define NR_PENALTIES 7

struct penalty {
	const char *name, *what;
	double cycles;
	enum cause cause;
	int misses, accesses; /* the ledger's columns */
};

/* All that an estimate assumes. */
struct assumptions {
	struct penalty penalties[NR_PENALTIES];
	double ideal_ipc;
};

extern const struct assumptions default_assumptions;
extern const char *const cause_names[NR_CAUSES];
extern const char *const basis_names[NR_BASES];

/* Takes the value of --penalty, or dies. */
void assumptions_change(struct assumptions *assumptions, const char *text);

/*
 * A new ledger of @counts' rows, without idle time. Its notes say what it rests on. *@measure
 * names what LEDGER_SIZE holds, for as long as the ledger and its copies live; NULL for cycles.
 */
struct table *ledger_new(const struct table *counts, const struct assumptions *assumptions,
			 const char **measure);
/* Whether the loss of anything but interrupts is known. */
bool ledger_has_losses(const struct table *ledger);

/* ranking.c */

struct ranking {
	struct table *rows;    /* of the ledger: grouped, summed over time, and ranked */
	struct table *total;   /* one row: the whole run */
	struct table *sources; /* the interrupts, the largest first */
	struct table *history; /* @rows before the sum over time */
	const char *measure;   /* see ledger_new() */
	bool by_loss;	       /* and not by size alone */
	size_t *ranks;	       /* for each row of @history, its place in @rows */
};

/* With NR_GROUPINGS for @by, ranks the finest rows that @counts has. */
void ranking_init(struct ranking *ranking, const struct table *counts, enum grouping by,
		  const struct assumptions *assumptions);
void ranking_free(struct ranking *ranking);

/* The cause with the most cycles; NR_CAUSES if none has any. */
enum cause ledger_bottleneck(const struct table *ledger, size_t row);
/* Why that is the bottleneck, and how the row's loss is known. To be freed; may be NULL. */
char *ledger_evidence(const struct table *ledger, size_t row,
		      const struct assumptions *assumptions);
char *ledger_basis(const struct table *ledger, size_t row);

#endif
