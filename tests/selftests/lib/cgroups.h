/* SPDX-License-Identifier: GPL-2.0-only */
/* Cgroups, by their paths from the root, and counts by place. A failure here ends the test. */
#ifndef CGROUPS_H
#define CGROUPS_H

#include "life.h"

/* The mount point, which only this process and its children see. */
#define CGROUPS "cgroups"

/* Mount the v2 hierarchy, and remove what earlier tests have left in it. */
void cgroups_mount(void);
/* Make a cgroup, unless it is there. Its parent must be. */
void cgroups_make(const char *path);
/* The same, and move a process there. A @pid of 0 is the caller. */
void cgroups_move(const char *path, pid_t pid);
void cgroups_remove(const char *path);
void cgroups_remove_all(void);

/*
 * Event 0 as text, which lasts until the next call. A flagged count ends in "!".
 * A thread's parts in order, as in "/a=5 /a:1000=7", with the user unless that is root.
 */
const char *cgroups_parts(const struct taskpmu_snapshot *dump, pid_t tid);
/* The groups that have a count or a flag, sorted, as in "/a=5 /b=7 dropped=1". */
const char *cgroups_totals(const struct taskpmu_snapshot *groups);

#endif
