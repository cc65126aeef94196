/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A kept set's totals by cgroup, user and name.
 *
 * When a part ends, its task's totals are added to its group, and when one
 * begins they are subtracted from its group. So a group's total, plus the totals
 * of the tasks that are in it now, is exactly what was done there.
 */
#ifndef TASKPMU_GROUP_H
#define TASKPMU_GROUP_H

#include "row.h"

/* Begin now. @origin has the rows of the tasks that have counts already, and must last. */
int taskpmu_group_start(struct taskpmu_set *set, struct list_head *origin);
void taskpmu_group_stop(struct taskpmu_set *set);

/* The first is for a part's record or a final one, the second for a final one with its name. */
void taskpmu_group_add_part(struct taskpmu_set *set, const struct taskpmu_record *record);
void taskpmu_group_add_task(struct taskpmu_set *set, const struct taskpmu_record *record);

/* Append the groups to @rows, given the rows of all live @tasks. */
int taskpmu_group_rows(const struct taskpmu_reader *reader, enum taskpmu_by by,
		       struct list_head *tasks, struct list_head *rows);
u64 taskpmu_group_nr_unsplit(const struct taskpmu_set *set, enum taskpmu_by by);

void taskpmu_group_clear(struct taskpmu_set *set, u32 events);

#endif
