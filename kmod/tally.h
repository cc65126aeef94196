/* SPDX-License-Identifier: GPL-2.0-only */
/* What is counted, and its arithmetic. */
#ifndef TASKPMU_TALLY_H
#define TASKPMU_TALLY_H

#include "compat.h"

#include <linux/string.h>
#include <uapi/linux/taskpmu.h>

/*
 * The running set's number of events, and how many of them count user mode
 * alone. Those come first: interrupts need not read them, and they are all
 * that the unprivileged see.
 */
extern unsigned int taskpmu_nr_events;
extern unsigned int taskpmu_nr_user_events;

#define TASKPMU_GAP_ALL (TASKPMU_GAP_TIME | (BIT(taskpmu_nr_events) - 1))

/*
 * Where there are many tallies, each is stored cut off after the set's last
 * event. So never assign one, and never take its sizeof.
 */
struct taskpmu_tally {
	u64 time; /* in ticks of taskpmu_arch_clock() */
	u64 calls;
	u32 gap;
	u32 partial;
	u64 count[TASKPMU_MAX_EVENTS];
};

static inline size_t taskpmu_tally_size_for(unsigned int nr_events)
{
	return offsetof(struct taskpmu_tally, count) + nr_events * sizeof(u64);
}

static inline size_t taskpmu_tally_size(void)
{
	return taskpmu_tally_size_for(taskpmu_nr_events);
}

/* Element @i of an array of cut-off tallies. */
static inline struct taskpmu_tally *taskpmu_tally_at(const void *array, size_t i)
{
	return (void *)array + i * taskpmu_tally_size();
}

static inline void taskpmu_tally_copy(struct taskpmu_tally *to, const struct taskpmu_tally *from)
{
	memcpy(to, from, taskpmu_tally_size());
}

static inline bool taskpmu_tally_empty(const struct taskpmu_tally *tally, unsigned int nr_events)
{
	u64 any = tally->time | tally->calls | tally->gap | tally->partial;

	while (nr_events--)
		any |= tally->count[nr_events];
	return !any;
}

/* The counts before event @first must be 0 in @from. */
static inline void taskpmu_tally_add_from(struct taskpmu_tally *to,
					  const struct taskpmu_tally *from, unsigned int first)
{
	size_t i, nr = taskpmu_nr_events;
	u64 time = to->time + from->time, calls = to->calls + from->calls;

	to->time = time;
	to->calls = calls;
	if (unlikely(from->gap | from->partial)) {
		to->gap |= from->gap;
		to->partial |= from->partial;
	}
	for (i = first; i < nr; i++)
		to->count[i] += from->count[i];
}

static inline void taskpmu_tally_add(struct taskpmu_tally *to, const struct taskpmu_tally *from)
{
	taskpmu_tally_add_from(to, from, 0);
}

/* @to keeps its flags: nothing tells which part earned them. */
static inline void taskpmu_tally_sub(struct taskpmu_tally *to, const struct taskpmu_tally *part)
{
	unsigned int i;

	to->time -= part->time;
	to->calls -= part->calls;
	for (i = 0; i < taskpmu_nr_events; i++)
		to->count[i] -= part->count[i];
}

/* A task's own tally, and those of the interrupts that hit it. */
enum taskpmu_class {
	TASKPMU_OWN,
	TASKPMU_HARDIRQ,
	TASKPMU_SOFTIRQ,
	TASKPMU_NMI,
	TASKPMU_NR_CLASSES
};

/* One cut-off tally per class. As a last member, a sheet may be cut off too. */
struct taskpmu_sheet {
	u64 faults;
	u64 preemptions; /* the switches that an interrupt forced */
	u64 tallies[TASKPMU_NR_CLASSES * sizeof(struct taskpmu_tally) / sizeof(u64)];
};

static inline size_t taskpmu_sheet_size(void)
{
	return offsetof(struct taskpmu_sheet, tallies) + TASKPMU_NR_CLASSES * taskpmu_tally_size();
}

static __always_inline struct taskpmu_tally *taskpmu_sheet_own(const struct taskpmu_sheet *sheet)
{
	return (struct taskpmu_tally *)sheet->tallies;
}

static inline struct taskpmu_tally *taskpmu_sheet_tally(const struct taskpmu_sheet *sheet,
							enum taskpmu_class class)
{
	return taskpmu_tally_at(sheet->tallies, class);
}

static inline u64 taskpmu_sheet_interrupts(const struct taskpmu_sheet *sheet)
{
	return taskpmu_sheet_tally(sheet, TASKPMU_HARDIRQ)->calls +
	       taskpmu_sheet_tally(sheet, TASKPMU_SOFTIRQ)->calls +
	       taskpmu_sheet_tally(sheet, TASKPMU_NMI)->calls;
}

static inline void taskpmu_sheet_copy(struct taskpmu_sheet *to, const struct taskpmu_sheet *from)
{
	memcpy(to, from, taskpmu_sheet_size());
}

static inline void taskpmu_sheet_add(struct taskpmu_sheet *to, const struct taskpmu_sheet *from)
{
	unsigned int first = taskpmu_nr_user_events;
	size_t size = taskpmu_tally_size(), at;

	to->faults += from->faults;
	to->preemptions += from->preemptions;
	taskpmu_tally_add(taskpmu_sheet_own(to), taskpmu_sheet_own(from));
	/* Interrupts count nothing in user mode. */
	for (at = size; at < TASKPMU_NR_CLASSES * size; at += size)
		taskpmu_tally_add_from((void *)to->tallies + at, (void *)from->tallies + at, first);
}

static inline void taskpmu_sheet_sub(struct taskpmu_sheet *to, const struct taskpmu_sheet *part)
{
	int class;

	to->faults -= part->faults;
	to->preemptions -= part->preemptions;
	for (class = 0; class < TASKPMU_NR_CLASSES; class ++)
		taskpmu_tally_sub(taskpmu_sheet_tally(to, class), taskpmu_sheet_tally(part, class));
}

#endif
