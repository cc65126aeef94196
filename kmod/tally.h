/* SPDX-License-Identifier: GPL-2.0-only */
/* A tally: what one task or interrupt source has consumed. */
#ifndef TASKPMU_TALLY_H
#define TASKPMU_TALLY_H

#include "compat.h"

#include <linux/atomic.h>
#include <linux/math64.h>
#include <linux/string.h>
#include <uapi/linux/taskpmu.h>

/*
 * Where there are many tallies, each is stored truncated after the set's last
 * slot. So never assign one, and never take its sizeof.
 */
struct taskpmu_tally {
	u64 time; /* in ticks of taskpmu_arch_clock() */
	u64 calls;
	/* The bits only ever collect. They apply to a window in which their counter has changed. */
	u32 gap, partial;
	u32 nr_gaps, nr_partials;
	u64 count[TASKPMU_MAX_EVENTS];
};

/* How to read one set's tallies. */
struct taskpmu_layout {
	unsigned int nr_events;	/* no later slot is in use; changes under the records' lock too */
	unsigned int max_events;
	size_t tally_size;
	u64 tick_ns; /* with 32 bits of fraction */
};

#define TASKPMU_ALL_BITS (TASKPMU_GAP_TIME | (BIT(TASKPMU_MAX_EVENTS) - 1))

#define taskpmu_for_each_bit(i, mask) \
	for (u32 __left = (mask); __left && ((i) = __ffs(__left), true); __left &= __left - 1)

static inline void taskpmu_tally_flag_gap(struct taskpmu_tally *tally, u32 bits, u32 times)
{
	tally->gap |= bits;
	tally->nr_gaps += times;
}

static inline void taskpmu_tally_flag_partial(struct taskpmu_tally *tally, u32 bits, u32 times)
{
	tally->partial |= bits;
	tally->nr_partials += times;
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

/* Not 0 if it has anything but counts. */
static inline u64 taskpmu_tally_any_head(const struct taskpmu_tally *tally)
{
	return tally->time | tally->calls | tally->nr_gaps | tally->nr_partials;
}

static inline bool taskpmu_tally_empty(const struct taskpmu_layout *layout,
				       const struct taskpmu_tally *tally)
{
	u64 any = taskpmu_tally_any_head(tally);
	unsigned int i;

	for (i = 0; i < layout->nr_events; i++)
		any |= tally->count[i];
	return !any;
}

/* In this order, the two are loaded and stored as a pair. */
static __always_inline void taskpmu_tally_add_time(struct taskpmu_tally *to, u64 time, u64 calls)
{
	time += to->time;
	calls += to->calls;
	to->time = time;
	to->calls = calls;
}

/* All but the counts. */
static inline void taskpmu_tally_add_head(struct taskpmu_tally *to,
					  const struct taskpmu_tally *from)
{
	taskpmu_tally_add_time(to, from->time, from->calls);
	if (unlikely(from->nr_gaps | from->nr_partials)) {
		taskpmu_tally_flag_gap(to, from->gap, from->nr_gaps);
		taskpmu_tally_flag_partial(to, from->partial, from->nr_partials);
	}
}

static inline void taskpmu_tally_add(const struct taskpmu_layout *layout,
				     struct taskpmu_tally *to, const struct taskpmu_tally *from)
{
	size_t i, nr = layout->nr_events;

	taskpmu_tally_add_head(to, from);
	for (i = 0; i < nr; i++)
		to->count[i] += from->count[i];
}

static inline void taskpmu_tally_sub(const struct taskpmu_layout *layout,
				     struct taskpmu_tally *to, const struct taskpmu_tally *part)
{
	unsigned int i;

	to->time -= part->time;
	to->calls -= part->calls;
	to->nr_gaps -= part->nr_gaps;
	to->nr_partials -= part->nr_partials;
	for (i = 0; i < layout->nr_events; i++)
		to->count[i] -= part->count[i];
}

/* Its CPU may be adding other flags meanwhile, and none of those may be lost. */
static inline void taskpmu_clear_flags(u32 *flags, u32 bits)
{
	u32 old;

	while ((old = READ_ONCE(*flags)) & bits)
		cmpxchg(flags, old, old & ~bits);
}

/* Forget slots that nobody counts any more. */
static inline void taskpmu_tally_clear(struct taskpmu_tally *tally, u32 slots)
{
	unsigned int i;

	taskpmu_for_each_bit(i, slots)
		WRITE_ONCE(tally->count[i], 0);
	taskpmu_clear_flags(&tally->gap, slots);
	taskpmu_clear_flags(&tally->partial, slots);
}

#endif
