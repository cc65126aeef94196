/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a task's usage that its unprivileged owner may see. */
#ifndef TASKPMU_OWNER_H
#define TASKPMU_OWNER_H

#include "record.h"

/* An exec has made @record nobody's. The owner's counts stand still from here on. */
void taskpmu_owner_hide(struct taskpmu_set *set, struct taskpmu_record *record);

enum taskpmu_handover {
	TASKPMU_HANDOVER_NONE,
	TASKPMU_HANDOVER_RESUMED,	/* the owner's counts go on */
	TASKPMU_HANDOVER_NEW,		/* they begin anew */
};

/* An exec has made @record @owner's. */
enum taskpmu_handover taskpmu_owner_give(struct taskpmu_set *set, struct taskpmu_record *record,
					 struct taskpmu_owner owner);

/* Replace @part by the rest of @whole. */
void taskpmu_owner_flip(const struct taskpmu_layout *layout, struct taskpmu_usage *part,
			const struct taskpmu_usage *whole);
/* Since the set was kept. */
void taskpmu_owner_read(const struct taskpmu_layout *layout, const struct taskpmu_record *record,
			struct taskpmu_usage *usage);
/* Make the totals that all owners see begin now. */
int taskpmu_owner_restart_all(struct taskpmu_set *set);

#endif
