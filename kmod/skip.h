/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unless a user of the set wants the whole machine, the tasks that nobody wants
 * are *skipped*. A CPU that runs one *rests*: its hooks read nothing, and the fold
 * that ends the rest goes to a tally that is no part of any total.
 */
#ifndef TASKPMU_SKIP_H
#define TASKPMU_SKIP_H

#include "cpu.h"

/*
 * A task that these two stop skipping may be running. taskpmu_hotplug_wake() sees to
 * that, or for current, taskpmu_skip_wake().
 */
void taskpmu_skip_set_whole(struct taskpmu_set *set, bool whole);
/* Count @record, and what it starts, for as long as the set runs. */
void taskpmu_skip_want(struct taskpmu_set *set, struct taskpmu_record *record);

/* Whether this CPU rests although current is wanted. Needs interrupts off. */
bool taskpmu_skip_overslept(struct taskpmu_cpu *cpu);
/* If so, begin to charge current. Not under the records' lock. */
void taskpmu_skip_wake(struct taskpmu_cpu *cpu);

#endif
