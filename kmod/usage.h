/* SPDX-License-Identifier: GPL-2.0-only */
/* A task's usage: its own tally, and those of the interrupts that hit it. */
#ifndef TASKPMU_USAGE_H
#define TASKPMU_USAGE_H

#include "tally.h"

enum taskpmu_class {
	TASKPMU_OWN,
	TASKPMU_HARDIRQ,
	TASKPMU_SOFTIRQ,
	TASKPMU_NMI,
	TASKPMU_NR_CLASSES
};

/* One truncated tally per class. As a last member, a usage may be truncated too. */
struct taskpmu_usage {
	u64 faults, migrations;
	u64 preemptions; /* the switches that an interrupt forced */
	u64 kernel_hits; /* the hard interrupts that came in kernel mode, where that matters */
	u64 tallies[TASKPMU_NR_CLASSES * sizeof(struct taskpmu_tally) / sizeof(u64)];
};

static inline size_t taskpmu_usage_size(const struct taskpmu_layout *layout)
{
	return offsetof(struct taskpmu_usage, tallies) + TASKPMU_NR_CLASSES * layout->tally_size;
}

static __always_inline struct taskpmu_tally *taskpmu_usage_own(const struct taskpmu_usage *usage)
{
	return (struct taskpmu_tally *)usage->tallies;
}

static inline struct taskpmu_tally *
taskpmu_usage_tally(const struct taskpmu_layout *layout, const struct taskpmu_usage *usage,
		    enum taskpmu_class class)
{
	return taskpmu_tally_at(layout, usage->tallies, class);
}

static inline u64 taskpmu_usage_interrupts(const struct taskpmu_layout *layout,
					   const struct taskpmu_usage *usage)
{
	return taskpmu_usage_tally(layout, usage, TASKPMU_HARDIRQ)->calls +
	       taskpmu_usage_tally(layout, usage, TASKPMU_SOFTIRQ)->calls +
	       taskpmu_usage_tally(layout, usage, TASKPMU_NMI)->calls;
}

/* Whether any tally but the own one has something. Most short tasks are never hit. */
static inline bool taskpmu_usage_was_hit(const struct taskpmu_layout *layout,
					 const struct taskpmu_usage *usage)
{
	const struct taskpmu_tally *hard = taskpmu_usage_tally(layout, usage, TASKPMU_HARDIRQ);
	const struct taskpmu_tally *soft = taskpmu_usage_tally(layout, usage, TASKPMU_SOFTIRQ);
	const struct taskpmu_tally *nmi = taskpmu_usage_tally(layout, usage, TASKPMU_NMI);
	u64 any = taskpmu_tally_any_head(hard) | taskpmu_tally_any_head(soft) |
		  taskpmu_tally_any_head(nmi);
	size_t i;

	for (i = 0; i < layout->nr_events; i++)
		any |= hard->count[i] | soft->count[i] | nmi->count[i];
	return any;
}

static inline void taskpmu_usage_copy(const struct taskpmu_layout *layout,
				      struct taskpmu_usage *to, const struct taskpmu_usage *from)
{
	memcpy(to, from, taskpmu_usage_size(layout));
}

static inline void taskpmu_usage_add(const struct taskpmu_layout *layout,
				     struct taskpmu_usage *to, const struct taskpmu_usage *from)
{
	size_t nr = taskpmu_usage_was_hit(layout, from) ? TASKPMU_NR_CLASSES : 1;
	size_t size = layout->tally_size, at;

	to->faults += from->faults;
	to->migrations += from->migrations;
	to->preemptions += from->preemptions;
	to->kernel_hits += from->kernel_hits;
	for (at = 0; at < nr * size; at += size)
		taskpmu_tally_add(layout, (void *)to->tallies + at, (void *)from->tallies + at);
}

static inline void taskpmu_usage_sub(const struct taskpmu_layout *layout,
				     struct taskpmu_usage *to, const struct taskpmu_usage *part)
{
	int class;

	to->faults -= part->faults;
	to->migrations -= part->migrations;
	to->preemptions -= part->preemptions;
	to->kernel_hits -= part->kernel_hits;
	for (class = 0; class < TASKPMU_NR_CLASSES; class++)
		taskpmu_tally_sub(layout, taskpmu_usage_tally(layout, to, class),
				  taskpmu_usage_tally(layout, part, class));
}

static inline void taskpmu_usage_clear(const struct taskpmu_layout *layout,
				       struct taskpmu_usage *usage, u32 slots)
{
	int class;

	for (class = 0; class < TASKPMU_NR_CLASSES; class++)
		taskpmu_tally_clear(taskpmu_usage_tally(layout, usage, class), slots);
}

#endif
