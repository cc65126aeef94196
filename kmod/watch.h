/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Watches: a client's choice of tasks, and the queue of their final rows.
 *
 * A watch is a bit in the records that it covers, which children inherit.
 */
#ifndef TASKPMU_WATCH_H
#define TASKPMU_WATCH_H

#include "row.h"

#define TASKPMU_MAX_WATCHES BITS_PER_LONG

/* Final rows that found no room. */
struct taskpmu_dropped {
	u64 nr;
	struct taskpmu_usage usage;
};

struct taskpmu_watch {
	const struct taskpmu_reader *reader;
	enum taskpmu_scope scope;
	unsigned int bit;
	/* For each CPU and bucket, the part that hit the watched tasks. */
	void *interrupts;
	size_t interrupts_size; /* for one CPU */

	/* Under the records' lock. */
	u64 root;			/* COMMAND: the serial number of its first task */
	struct taskpmu_usage root_base; /* what the reader saw of that task at its exec */
	u64 nr_untracked;
	enum taskpmu_shortage shortage;

	struct list_head queue;
	unsigned int nr_queued, max_queued;
	struct taskpmu_dropped dropped;
	u64 nr_withheld; /* of the exited tasks */
	u64 nr_lost_parts;

	/* Asks the client to drain the queue. False if that failed. */
	bool (*notify)(void *data);
	void *data;
	bool notified;
};

/* Changes under the set's mutex and the records' lock. */
struct taskpmu_watches {
	struct taskpmu_watch *at[TASKPMU_MAX_WATCHES];
	/* Masks of their bits. */
	unsigned long used, all, inherited, with_interrupts;
	unsigned long waiting; /* for an exec, which clears the bit */

	/* A CPU that has seen an old watch's bit must not add to the next watch with that bit. */
	unsigned long bits_cleared; /* an RCU cookie */
	bool must_wait;
};

/* Take the first watch out of a mask. */
static inline struct taskpmu_watch *taskpmu_watch_take(struct taskpmu_watches *watches,
						       unsigned long *mask)
{
	unsigned long left = *mask;

	*mask = left & (left - 1);
	return left ? READ_ONCE(watches->at[__ffs(left)]) : NULL;
}

#define taskpmu_for_each_watch(watch, set, mask) \
	for (unsigned long __mask = (mask); (watch = taskpmu_watch_take(&(set)->watches, &__mask));)

static inline bool taskpmu_watch_is_all(const struct taskpmu_watch *watch)
{
	return !watch || watch->scope == TASKPMU_SCOPE_ALL;
}

/* @watch may be NULL. */
static inline bool taskpmu_watch_covers(const struct taskpmu_watch *watch,
					const struct taskpmu_record *record)
{
	return taskpmu_watch_is_all(watch) || READ_ONCE(record->watches) & BIT(watch->bit);
}

/* As taskpmu_reader_read(), but the usage for a row of @watch, which may be NULL. */
void taskpmu_watch_read(const struct taskpmu_watch *watch, const struct taskpmu_reader *reader,
			const struct taskpmu_record *record, struct taskpmu_usage *usage);

struct taskpmu_watch *taskpmu_watch_create(const struct taskpmu_reader *reader,
					   enum taskpmu_scope scope, unsigned int max_queued);
void taskpmu_watch_destroy(struct taskpmu_watch *watch);
int taskpmu_watch_add(struct taskpmu_watch *watch, struct task_struct *task);

/* Whether to own up to hiding a covered task, whose real user ID is @uid. */
bool taskpmu_watch_misses(const struct taskpmu_watch *watch, kuid_t uid);
/* Queue the final row of a reaped record, whose last owner, or else real user, was @uid. */
void taskpmu_watch_deliver(struct taskpmu_set *set, const struct taskpmu_record *record,
			   kuid_t uid);
void taskpmu_watch_deliver_part(struct taskpmu_set *set, const struct taskpmu_record *end);
void taskpmu_watch_clear_all(struct taskpmu_set *set, u32 slots);
void taskpmu_watch_drain(struct taskpmu_watch *watch, struct list_head *rows);

/* These run in hooks. */
bool taskpmu_watch_privileged(struct taskpmu_set *set, const struct taskpmu_record *record);
/* @child is NULL if it found no record. */
void taskpmu_watch_inherit(struct taskpmu_set *set, const struct taskpmu_record *parent,
			   struct taskpmu_record *child);
/* An exec has given @record to an owner. Unless it @resumes, their counts begin anew. */
void taskpmu_watch_give(struct taskpmu_set *set, struct taskpmu_record *record, bool resumes);
void taskpmu_watch_exec(struct taskpmu_set *set, struct taskpmu_record *record);

/* Only the CPU @cpu adds to this tally. */
static inline struct taskpmu_tally *
taskpmu_watch_interrupt(const struct taskpmu_layout *layout, const struct taskpmu_watch *watch,
			unsigned int cpu, unsigned int bucket)
{
	return taskpmu_tally_at(layout, watch->interrupts + cpu * watch->interrupts_size, bucket);
}

#endif
