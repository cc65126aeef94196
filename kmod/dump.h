/* SPDX-License-Identifier: GPL-2.0-only */
/* The answer to a DUMP or GET. It owns its rows, and may outlive the set. */
#ifndef TASKPMU_DUMP_H
#define TASKPMU_DUMP_H

#include "watch.h"

struct taskpmu_dump {
	struct list_head rows;
	u64 set_id, now_ns, nr_untracked, nr_withheld;
	enum taskpmu_shortage shortage;
	struct taskpmu_layout layout;
	u32 unreliable;		/* gap bits of every tally */
	unsigned int nr_counts; /* that may be sent */
	bool faults;		/* they are meaningful */
};

enum taskpmu_dump_mode {
	TASKPMU_DUMP_EXACT,
	TASKPMU_DUMP_NO_IPI,
	TASKPMU_DUMP_EXITED_ONLY,
};

/* These leave no row on failure. */
int taskpmu_dump_all(struct taskpmu_dump *dump, const struct taskpmu_reader *reader,
		     struct taskpmu_watch *watch, enum taskpmu_dump_mode mode);
int taskpmu_dump_task(struct taskpmu_dump *dump, const struct taskpmu_reader *reader,
		      struct task_struct *task);

/* Where the totals of a kept set begin. Mark it when a set that already runs is kept. */
int taskpmu_dump_origin(struct taskpmu_dump *dump, const struct taskpmu_reader *reader);
int taskpmu_dump_mark_origin(struct taskpmu_set *set);
void taskpmu_dump_forget_origin(struct taskpmu_set *set);

#endif
