/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counters that perf owns and we read.
 *
 * perf may move an event to another counter, reload it or stop it. So no raw
 * value and no index is ever stored: each read rebuilds perf's own 64-bit total.
 * All reads happen on the event's CPU, with interrupts off.
 */
#ifndef TASKPMU_COUNTER_H
#define TASKPMU_COUNTER_H

#include "arch.h"

#include <linux/taskpmu.h>

/* The width in which the driver takes differences: twice its period. */
static inline u64 taskpmu_counter_mask(const struct perf_event *event)
{
	return event->hw.sample_period << 1 | 1;
}

/*
 * False if the counter is stopped, or if an NMI got in between. Without @nmi
 * nothing can change the event meanwhile, and the loads need no order.
 */
static __always_inline bool taskpmu_counter_try(const struct perf_event *event, u64 mask, bool nmi,
						u64 *total)
{
	const struct hw_perf_event *hw = &event->hw;
	u64 count = local64_read(&event->count);
	int index = taskpmu_arch_index(hw);
	u64 prev;

	if (unlikely(taskpmu_arch_state(event, &prev) & PERF_HES_STOPPED))
		return false;
	/* An event that was stopped a moment ago had no index. */
	if (nmi && index != taskpmu_arch_index(hw))
		return false;

	*total = count + ((taskpmu_arch_read(index) - prev) & mask);
	if (!nmi)
		return true;

	/*
	 * Two reloads can leave prev_count as it was, and an event that counted
	 * nothing can move with both values unchanged.
	 */
	barrier();
	return count == local64_read(&event->count) && prev == local64_read(&hw->prev_count) &&
	       index == taskpmu_arch_index(hw) && !(READ_ONCE(hw->state) & PERF_HES_STOPPED);
}

static inline bool taskpmu_counter_stopped(const struct perf_event *event)
{
	return READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE ||
	       READ_ONCE(event->hw.state) & PERF_HES_STOPPED;
}

/* After a read through perf: the overflow interrupt is long overdue. */
static inline bool taskpmu_counter_overdue(const struct perf_event *event)
{
	return local64_read(&event->hw.period_left) < -(s64)(taskpmu_counter_mask(event) / 8);
}

static inline bool taskpmu_encoding_eq(const struct taskpmu_encoding *a,
				       const struct taskpmu_encoding *b)
{
	return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
	       a->config2 == b->config2;
}

u64 taskpmu_counter_read(struct perf_event *event, bool direct);
bool taskpmu_counter_audit(struct perf_event *event, u64 *total);

/* Whether an encoding is for another PMU than a core's. */
bool taskpmu_counter_foreign(const struct taskpmu_event *spec);

/*
 * Equal events get the same counter. These two need the sets' mutex and the
 * hotplug lock, or run in a hotplug callback. Opening fails with ENOENT if this
 * CPU lacks the event, or with ENOSPC, EOPNOTSUPP or ENOMEM.
 */
struct perf_event *taskpmu_counter_open(const struct taskpmu_event *spec, unsigned int cpu);
void taskpmu_counter_close(struct perf_event *event, unsigned int cpu);

#endif
