/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A task's life falls into *parts*, each with one place: a cgroup, a user and a
 * name. The switch knows nothing of them. When the place changes, the task's
 * totals are copied into a record that ends the old part and, for the groups,
 * into one that begins the new. The reaper gets both.
 */
#ifndef TASKPMU_PART_H
#define TASKPMU_PART_H

#include "record.h"

/* Under the records' lock. */
struct taskpmu_parts {
	bool tracked;		/* records have places */
	bool unsplit;		/* some record may have a place that is out of date */
	u32 stamp;		/* of the latest snapshot; changes under the set's mutex */
	struct list_head queue;
	unsigned int nr_queued;
	bool moves_queued;	/* they hold tasks and cgroups, so the reaper must not take long */
	/* How often a change was not split where it happened. */
	u64 nr_late_moves, nr_late_renames;
};

/* The most spare records that one change takes. */
#define TASKPMU_PART_RECORDS 3

/* Give a record its first place. The first form is for one that has just got its quota. */
void taskpmu_part_born(struct taskpmu_record *record);
void taskpmu_part_first(struct taskpmu_set *set, struct taskpmu_record *record);

/* The task is, or is about to be, in another place. Its usage is up to date. */
void taskpmu_part_move(struct taskpmu_set *set, struct taskpmu_record *record);
void taskpmu_part_set_cred(struct taskpmu_set *set, struct taskpmu_record *record,
			   const struct cred *cred);
void taskpmu_part_rename(struct taskpmu_set *set, struct taskpmu_record *record, const char *name);

/* Split at a change that was missed, and own up to that. With @all, even if none is known of. */
void taskpmu_part_catch_up(struct taskpmu_set *set, struct taskpmu_record *record, bool all);

#endif
