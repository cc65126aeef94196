/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where each row's cycles went. Losses are a table whose schema columns hold all counted modes
 * together, followed by the columns below. All of them add up.
 */
#ifndef CLI_REPORT_LOSSES_H
#define CLI_REPORT_LOSSES_H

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

enum loss_column {
	LOSS_ICACHE_MISSES = NR_SCHEMA_COLUMNS,
	LOSS_ITLB_MISSES,
	LOSS_CAPPED, /* cycles of estimate that the row had no room for */
	LOSS_SIZE,   /* how much the row did: its cycles, or else what was counted */
	LOSS_LOST,
	LOSS_CAUSES,			      /* cycles lost to each cause */
	LOSS_BASES = LOSS_CAUSES + NR_CAUSES, /* the same cycles, by how they are known */
	LOSS_TIME = LOSS_BASES + NR_BASES,    /* T_NS */
};

#define NR_PENALTIES 7

struct penalty {
	const char *name, *what;
	double cycles;
	enum cause cause;
	int misses, accesses; /* columns of the losses */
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
 * The losses of @counts' rows, without idle time. The notes say what they rest on. *@measure
 * names what LOSS_SIZE holds, for as long as the table and its copies live; NULL for cycles.
 */
struct table *losses_new(const struct table *counts, const struct assumptions *assumptions,
			 const char **measure);
/* Whether the loss of anything but interrupts is known. */
bool losses_are_known(const struct table *losses);

#endif
