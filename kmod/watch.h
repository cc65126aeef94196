/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Watches: a client's choice of tasks, and the queue of their final rows.
 *
 * A watch is a bit in the records that it covers, which children inherit. Unless
 * a comment says otherwise, the functions need taskpmu_mutex.
 */
#ifndef TASKPMU_WATCH_H
#define TASKPMU_WATCH_H

#include "row.h"

#define TASKPMU_MAX_WATCHES BITS_PER_LONG

/* Final rows that nobody could keep. */
struct taskpmu_dropped {
	u64 nr;
	struct taskpmu_sheet sheet;
};

struct taskpmu_watch {
	const struct taskpmu_view *view;
	enum taskpmu_scope scope;
	unsigned int slot;
	/* For each CPU and bucket, the part that hit the watched tasks. */
	void *mirror;

	/* Under taskpmu_records.lock. */
	u64 root;			/* COMMAND: the serial number of its first task */
	struct taskpmu_sheet root_base; /* what the view saw of that task at its exec */
	u64 nr_untracked;
	enum taskpmu_shortage shortage;

	struct list_head queue;
	unsigned int nr_queued, max_queued;
	struct taskpmu_dropped dropped;
	u64 nr_withheld; /* of the exited tasks */

	/* Asks the client to drain the queue. False if that failed. */
	bool (*notify)(void *data);
	void *data;
	bool notified;
};

static inline bool taskpmu_watch_is_all(const struct taskpmu_watch *watch)
{
	return !watch || watch->scope == TASKPMU_SCOPE_ALL;
}

/* @watch may be NULL. Needs no lock. */
static inline bool taskpmu_watch_covers(const struct taskpmu_watch *watch,
					const struct taskpmu_record *record)
{
	return taskpmu_watch_is_all(watch) || READ_ONCE(record->watches) & BIT(watch->slot);
}

/* As taskpmu_view_read(), but the sheet for a row of @watch, which may be NULL. */
void taskpmu_watch_read(const struct taskpmu_watch *watch, const struct taskpmu_view *view,
			const struct taskpmu_record *record, struct taskpmu_sheet *sheet);

struct taskpmu_watch *taskpmu_watch_create(const struct taskpmu_view *view,
					   enum taskpmu_scope scope, unsigned int max_queued);
void taskpmu_watch_destroy(struct taskpmu_watch *watch);
int taskpmu_watch_add(struct taskpmu_watch *watch, struct task_struct *task);

/* Whether to own up to hiding a covered task, whose real user ID is @uid. */
bool taskpmu_watch_misses(const struct taskpmu_watch *watch, kuid_t uid);
/* Queue the final row of a reaped record, whose last owner, or else real user, was @uid. */
void taskpmu_watch_deliver(const struct taskpmu_record *record, kuid_t uid);
void taskpmu_watch_drain(struct taskpmu_watch *watch, struct list_head *rows);

/* These four run in hooks, under taskpmu_records.lock. */
bool taskpmu_watch_privileged(const struct taskpmu_record *record);
/* @child is NULL if it found no record. */
void taskpmu_watch_inherit(const struct taskpmu_record *parent, struct taskpmu_record *child);
/* An exec has given @record to an owner. Unless it @resumes, their counts begin anew. */
void taskpmu_watch_give(struct taskpmu_record *record, bool resumes);
void taskpmu_watch_exec(struct taskpmu_record *record);

/* These two run on the CPU @cpu, with interrupts off. */
struct taskpmu_tally *taskpmu_watch_mirror(const struct taskpmu_watch *watch, unsigned int cpu,
					   unsigned int bucket);
void taskpmu_watch_settle(unsigned long set, unsigned int cpu, unsigned int bucket,
			  const struct taskpmu_tally *pending);

#endif
