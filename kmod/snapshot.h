/* SPDX-License-Identifier: GPL-2.0-only */
/* Consistent copies of tallies that keep changing. */
#ifndef TASKPMU_SNAPSHOT_H
#define TASKPMU_SNAPSHOT_H

#include "epoch.h"

/*
 * The caller frees the rows and reaps the dead, also on failure. The first is
 * for the privileged, and interrupts every CPU. The second reads one task after
 * another, and interrupts only CPUs that are running one of them; if @quiet,
 * none, at the price of rows that lag.
 */
int taskpmu_snapshot_take(struct taskpmu_snapshot *snapshot);
int taskpmu_snapshot_walk(struct taskpmu_snapshot *snapshot, bool quiet);

/* Read row->record as of now, also if it runs. False if it is hidden. */
bool taskpmu_snapshot_task(const struct taskpmu_reader *reader, struct taskpmu_row *row);

#endif
