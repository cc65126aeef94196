/* SPDX-License-Identifier: GPL-2.0-only */
/* Task records: one per task, found by its task_struct. */
#ifndef TASKPMU_RECORD_H
#define TASKPMU_RECORD_H

#include <linux/llist.h>
#include <linux/rculist.h>
#include <linux/sched.h>

#include "access.h"
#include "cgroup.h"
#include "ids.h"
#include "quota.h"
#include "usage.h"

struct taskpmu_set;

/* It has been handed to the reaper. Only maintained while its CPU does not count. */
#define TASKPMU_RECORD_DEAD		BIT(0)
/* Its exec gave it the ID of its thread group. */
#define TASKPMU_RECORD_LEADER		BIT(1)
#define TASKPMU_RECORD_KTHREAD		BIT(2)
/* An exec has hidden it from its owner, or it was hidden when it exited. */
#define TASKPMU_RECORD_HIDDEN		BIT(3)
/* In a base: the hidden part is not just the task's beginning. */
#define TASKPMU_RECORD_RETURNED		BIT(4)
/* In a base: it was added at KEEP, and does not count towards the limit. */
#define TASKPMU_RECORD_UNCHARGED	BIT(5)
/* It has a place. */
#define TASKPMU_RECORD_PLACED		BIT(6)
/* Its cgroup or user, or its name, is out of date: there was no room for another part. */
#define TASKPMU_RECORD_LATE_MOVE	BIT(7)
#define TASKPMU_RECORD_LATE_RENAME	BIT(8)
/* It is a copy, made where a part ends or begins; with the third, for a new name only. */
#define TASKPMU_RECORD_END		BIT(9)
#define TASKPMU_RECORD_BEGIN		BIT(10)
#define TASKPMU_RECORD_RENAME		BIT(11)
/* It, or an ancestor, has been read on its own, and so is never skipped. */
#define TASKPMU_RECORD_WANTED		BIT(12)

/* Where a task's work is charged; see part.h. */
struct taskpmu_place {
	union {
		struct cgroup *cgroup;		/* a reference */
		struct taskpmu_path *path;	/* the same, once reaped */
	};
	kuid_t uid;
	u32 part;
	char name[TASK_COMM_LEN]; /* padded with zeroes */
};

/* @from may be changing. */
static inline void taskpmu_copy_name(char to[TASK_COMM_LEN], const char *from)
{
	size_t length = strnlen(from, TASK_COMM_LEN - 1);

	memset(to, 0, TASK_COMM_LEN);
	memcpy(to, from, length);
}

/*
 * The usage belongs to the CPU that runs the task. The rest changes under the
 * records' lock. A switch touches the first cache line, and the fourth, which
 * holds the task's own tally as far as the fourth slot.
 */
struct taskpmu_record {
	struct hlist_node hash;
	struct task_struct *task; /* a reference; NULL once reaped */
	union {
		struct {
			u16 epoch;	/* of the last snapshot that has copied it */
			bool skipped;	/* see skip.h */
			u8 softirq;	/* PREEMPT_RT: 1 + the softirq in which it was preempted */
		};
		u32 state;
	};
	u16 flags;
	u16 quota;
	unsigned long watches;	/* bits of taskpmu_watch.bit */
	struct list_head link;	/* in the list of records, the queue of parts, or the history */
	union {
		struct {
			/* While it lives; written by its CPU. */
			u32 forks;	 /* the tasks that it has started */
			u32 nr_excluded; /* rises when it runs on a CPU that the set excludes */
			/* Until it is reaped: of the last snapshot that has made a row of it. */
			u32 stamp;
			/* In a base: how often an exec has given the task to an owner. */
			u32 nr_returns;
		};
		struct llist_node dead; /* waiting for the reaper */
		struct taskpmu_domain domain; /* once reaped */
	};
	u64 serial;
	u64 parent;
	union taskpmu_ids ids;
	/*
	 * NULL, or a record whose usage is the part that the owner may not see;
	 * while HIDDEN, the part that they may. Its watches are those that saw the
	 * task go or come. Its own base has what the owner's totals were at KEEP.
	 */
	struct taskpmu_record *base;
	struct taskpmu_owner owner;	/* the latest that it had at a fork or exec */
	struct taskpmu_place place;	/* once reaped, it has the final name in any case */
	/* Until it is reaped, the task's own counts of faults and migrations add to these. */
	struct taskpmu_usage usage;
};

struct taskpmu_table {
	struct hlist_head *heads;
	unsigned long mask;
};

/*
 * Records are added anywhere, but removed only under the set's mutex. So that
 * mutex is enough to walk the list, which is in order of serial numbers.
 */
struct taskpmu_records {
	raw_spinlock_t lock; /* nests inside the runqueue locks */
	struct taskpmu_table table;
	struct list_head list;
	unsigned int nr, max;
	u16 epoch;
	bool whole;	/* no task is skipped; changes under the mutex too */
	bool must_wake;	/* a CPU may rest although its task is wanted */
	u64 serial;
	u64 nr_untracked;
	enum taskpmu_shortage shortage; /* why the latest of those found no record */
};

#define taskpmu_for_each_record(record, set) \
	list_for_each_entry_lockless(record, &(set)->records.list, link)

/* Those up to the serial number @youngest, so that forks cannot prolong the walk. */
#define taskpmu_for_each_record_until(record, set, youngest)					\
	for (record = list_entry_lockless((set)->records.list.next, typeof(*record), link);	\
	     &record->link != &(set)->records.list && record->serial <= (youngest);		\
	     record = list_entry_lockless(record->link.next, typeof(*record), link))

static __always_inline struct hlist_head *
taskpmu_table_head(const struct taskpmu_table *table, const struct task_struct *task)
{
	/* No two tasks are closer than this, and the allocator scatters them well enough. */
	return &table->heads[(unsigned long)task >> ilog2(sizeof(*task)) & table->mask];
}

/* Needs preemption off, or the set's mutex. */
static __always_inline struct taskpmu_record *
taskpmu_table_find(const struct taskpmu_table *table, const struct task_struct *task)
{
	struct taskpmu_record *record;

	hlist_for_each_entry_rcu_notrace(record, taskpmu_table_head(table, task), hash)
		if (likely(READ_ONCE(record->task) == task))
			return record;
	return NULL;
}

/* Call after any change of what it looks at. True if @record was skipped, and is no longer. */
static inline bool taskpmu_record_decide(struct taskpmu_records *records,
					 struct taskpmu_record *record)
{
	bool wanted = records->whole || record->watches || record->flags & TASKPMU_RECORD_WANTED;
	bool was_skipped = record->skipped;

	lockdep_assert_held(&records->lock);
	WRITE_ONCE(record->skipped, !wanted);
	return wanted && was_skipped;
}

static inline u64 taskpmu_record_faults(const struct taskpmu_record *record)
{
	const struct task_struct *task = record->task;

	if (!task)
		return record->usage.faults;
	return record->usage.faults + READ_ONCE(task->min_flt) + READ_ONCE(task->maj_flt);
}

/* Add what the kernel counts for @task in any case. */
static inline void taskpmu_usage_add_task(struct taskpmu_usage *usage,
					  const struct task_struct *task)
{
	usage->faults += READ_ONCE(task->min_flt) + READ_ONCE(task->maj_flt);
	usage->migrations += READ_ONCE(task->se.nr_migrations);
}

/* The counts as they stand; a running task's are those of its last fold. */
static inline void taskpmu_record_read(const struct taskpmu_layout *layout,
				       const struct taskpmu_record *record,
				       struct taskpmu_usage *usage)
{
	taskpmu_usage_copy(layout, usage, &record->usage);
	if (record->task)
		taskpmu_usage_add_task(usage, record->task);
}

/* The error for a task that has no record. */
static inline int taskpmu_record_why_none(const struct task_struct *task)
{
	return READ_ONCE(task->__state) & TASK_DEAD ? -ESRCH : -ENOBUFS;
}

int taskpmu_record_start(struct taskpmu_set *set, unsigned int max_tasks);
/* No hook runs any more. */
void taskpmu_record_stop(struct taskpmu_set *set);

/* With @reserve, the part of the limit that is for the privileged may be used. */
struct taskpmu_record *taskpmu_record_alloc(struct taskpmu_set *set, u16 quota, bool reserve);
void taskpmu_record_add(struct taskpmu_set *set, struct taskpmu_record *record,
			struct task_struct *task, const struct taskpmu_record *parent,
			struct taskpmu_owner owner);
/* @nr tasks are left without a record, since taskpmu_record_alloc() has failed. */
void taskpmu_record_untracked(struct taskpmu_set *set, unsigned int nr, u16 quota, bool reserve);

/* True for the one caller that may hand @record to the reaper. */
bool taskpmu_record_mark_dead(struct taskpmu_set *set, struct taskpmu_record *record);
/* Let go of the task. The record retains what a row needs. */
void taskpmu_record_remove(struct taskpmu_set *set, struct taskpmu_record *record);
/* Turn the cgroup of a record that nothing else reaches into its path. */
void taskpmu_record_name_cgroup(struct taskpmu_set *set, struct taskpmu_record *record);
/* For a record that has been through that. Call taskpmu_pool_recycle() after a batch. */
void taskpmu_record_free(struct taskpmu_set *set, struct taskpmu_record *record);

#endif
