/* SPDX-License-Identifier: GPL-2.0-only */
/* A tally: what one task or interrupt source has consumed. */
#ifndef TASKPMU_TALLY_H
#define TASKPMU_TALLY_H

#include "compat.h"

#include <linux/math64.h>
#include <linux/string.h>
#include <uapi/linux/taskpmu.h>

/*
 * Where there are many tallies, each is stored truncated after the set's last
 * event. So never assign one, and never take its sizeof.
 */
struct taskpmu_tally {
	u64 time; /* in ticks of taskpmu_arch_clock() */
	u64 calls;
	u32 gap;
	u32 partial;
	u64 count[TASKPMU_MAX_EVENTS];
};

/* How to read one set's tallies. */
struct taskpmu_layout {
	unsigned int nr_events;
	/*
	 * The events that count user mode alone come first: interrupts need
	 * not read them, and they are all that the unprivileged see.
	 */
	unsigned int nr_user_events;
	size_t tally_size;
	u64 tick_ns; /* with 32 bits of fraction */
};

/* The bits of ->gap and ->partial for time and the first @nr_events. */
static inline u32 taskpmu_tally_bits(unsigned int nr_events)
{
	return TASKPMU_GAP_TIME | (BIT(nr_events) - 1);
}

static inline u64 taskpmu_ticks_to_ns(const struct taskpmu_layout *layout, u64 ticks)
{
	return mul_u64_u64_shr(ticks, layout->tick_ns, 32);
}

/* Element @i of an array of truncated tallies. */
static inline struct taskpmu_tally *
taskpmu_tally_at(const struct taskpmu_layout *layout, const void *array, size_t i)
{
	return (void *)array + i * layout->tally_size;
}

static inline void taskpmu_tally_copy(const struct taskpmu_layout *layout,
				      struct taskpmu_tally *to, const struct taskpmu_tally *from)
{
	memcpy(to, from, layout->tally_size);
}

static inline bool taskpmu_tally_empty(const struct taskpmu_layout *layout,
				       const struct taskpmu_tally *tally)
{
	u64 any = tally->time | tally->calls | tally->gap | tally->partial;
	unsigned int i;

	for (i = 0; i < layout->nr_events; i++)
		any |= tally->count[i];
	return !any;
}

/* The counts before event @first must be 0 in @from. */
static inline void taskpmu_tally_add_from(const struct taskpmu_layout *layout,
					  struct taskpmu_tally *to,
					  const struct taskpmu_tally *from, size_t first)
{
	u64 time = to->time + from->time, calls = to->calls + from->calls;
	size_t i, nr = layout->nr_events;

	to->time = time;
	to->calls = calls;
	if (unlikely(from->gap | from->partial)) {
		to->gap |= from->gap;
		to->partial |= from->partial;
	}
	for (i = first; i < nr; i++)
		to->count[i] += from->count[i];
}

static inline void taskpmu_tally_add(const struct taskpmu_layout *layout,
				     struct taskpmu_tally *to, const struct taskpmu_tally *from)
{
	taskpmu_tally_add_from(layout, to, from, 0);
}

/* @from is an interrupt's, and so has counted nothing in user mode. */
static inline void taskpmu_tally_add_kernel(const struct taskpmu_layout *layout,
					    struct taskpmu_tally *to,
					    const struct taskpmu_tally *from)
{
	taskpmu_tally_add_from(layout, to, from, layout->nr_user_events);
}

/* @to retains its flags: nothing tells which part earned them. */
static inline void taskpmu_tally_sub(const struct taskpmu_layout *layout,
				     struct taskpmu_tally *to, const struct taskpmu_tally *part)
{
	unsigned int i;

	to->time -= part->time;
	to->calls -= part->calls;
	for (i = 0; i < layout->nr_events; i++)
		to->count[i] -= part->count[i];
}

#endif
