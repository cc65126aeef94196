/* SPDX-License-Identifier: GPL-2.0-only */
/* Consistent copies of tallies that keep changing. */
#ifndef TASKPMU_CUT_H
#define TASKPMU_CUT_H

#include "account.h"
#include "watch.h"

struct taskpmu_cut {
	const struct taskpmu_view *view;
	const struct taskpmu_watch *watch; /* may be NULL */

	/* Results. Each CPU's are in its ledger and buckets. */
	struct list_head rows; /* of tasks; not yet identified */
	/* Dead records, taken from the reaper. Only the later ones have a row. */
	struct llist_node *died_before, *died_after;
	u64 now_ns;
	u64 serial; /* of the youngest task in the cut */

	struct list_head spare;
};

/*
 * These need taskpmu_mutex. The caller frees the rows and reaps the dead, also on
 * failure. The first is for the privileged, and interrupts every CPU. The second
 * reads one task after another, and interrupts only CPUs that are running one of
 * them; if @quiet, none, at the price of rows that lag.
 */
int taskpmu_cut_take(struct taskpmu_cut *cut);
int taskpmu_cut_walk(struct taskpmu_cut *cut, bool quiet);

/* One task's sheet as of now, also if it runs. False if it is hidden. Needs taskpmu_mutex. */
bool taskpmu_cut_task(const struct taskpmu_view *view, const struct taskpmu_record *record,
		      struct taskpmu_sheet *sheet);

/* In a switch: @next is on the other side of a cut from @cpu. */
void taskpmu_cut_meet(struct taskpmu_cpu *cpu, struct taskpmu_record *next);

#endif
