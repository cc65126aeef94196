/* SPDX-License-Identifier: GPL-2.0-only */
/* The answer to a DUMP or GET. It owns its rows, and may outlive the set. */
#ifndef TASKPMU_DUMP_H
#define TASKPMU_DUMP_H

#include "epoch.h"

struct taskpmu_dump {
	struct list_head rows;
	u64 set_id, now_ns, nr_untracked, nr_withheld, nr_unsplit;
	enum taskpmu_shortage shortage;
	struct taskpmu_layout layout;
	u32 unreliable;		/* gap bits of every tally */
	u32 slots;		/* that may be sent */
	bool split;		/* tasks are in parts */

	/* Set by the caller. */
	bool cpus_only;		/* other rows are not to be sent */
	bool expects_eviction;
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
/* The groups of a kept set, for a privileged reader. */
int taskpmu_dump_groups(struct taskpmu_dump *dump, const struct taskpmu_reader *reader,
			enum taskpmu_by by, enum taskpmu_dump_mode mode);
/* Where the totals of a kept set begin. */
int taskpmu_dump_origin(struct taskpmu_dump *dump, const struct taskpmu_reader *reader);

/* The live tasks and the CPUs. The caller frees the rows and reaps snapshot->died_after. */
int taskpmu_dump_snapshot(struct taskpmu_dump *dump, struct taskpmu_snapshot *snapshot,
			  enum taskpmu_dump_mode mode);

#endif
