/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A snapshot balances only if every count is on the same side of it in its task
 * and in its CPU. Stopping the machine would do, but would take as long as
 * there are tasks. Instead a snapshot has an *epoch*, which CPUs and records
 * take on as they are copied, and no CPU runs a task of another epoch than its
 * own: whichever is behind is copied first, in the switch.
 */
#ifndef TASKPMU_EPOCH_H
#define TASKPMU_EPOCH_H

#include "cpu.h"
#include "watch.h"

struct taskpmu_snapshot {
	struct taskpmu_set *set;
	const struct taskpmu_reader *reader;
	const struct taskpmu_watch *watch; /* may be NULL */

	/* Results. Each CPU's are in its tallies and buckets. */
	struct list_head rows; /* of tasks; not yet identified */
	/* Dead records, taken from the reaper. Only the later ones have a row. */
	struct llist_node *died_before, *died_after;
	u64 now_ns;
	u64 serial; /* of the youngest task in the snapshot */

	struct list_head spare; /* room for rows, since a switch cannot allocate */
};

/* @snapshot must last until every CPU and record has the new epoch. */
void taskpmu_epoch_begin(struct taskpmu_snapshot *snapshot);

/* Copy this CPU and its task, if they are behind. */
void taskpmu_epoch_catch_up(struct taskpmu_cpu *cpu);
/* Copy a record that runs on this CPU or on none, if it is behind. */
void taskpmu_epoch_copy_record(struct taskpmu_set *set, struct taskpmu_record *record);
/* Copy any CPU as of its last fold. */
void taskpmu_epoch_copy_cpu(const struct taskpmu_snapshot *snapshot, struct taskpmu_cpu *cpu);

/* In a switch: @next has another epoch than @cpu. */
void taskpmu_epoch_switch(struct taskpmu_cpu *cpu, struct taskpmu_record *next);

#endif
