/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * To *fold* is to add the counters' advance since the last fold to the CPU's
 * live tally. It is how a task's counters are saved.
 */
#ifndef TASKPMU_FOLD_H
#define TASKPMU_FOLD_H

#include "counter.h"
#include "cpu.h"

static __always_inline bool taskpmu_nmi_pending(const struct taskpmu_cpu *cpu)
{
	/* Test after the read that an NMI would have spoilt. */
	if (TASKPMU_ARCH_NMI)
		barrier();
	return TASKPMU_ARCH_NMI && READ_ONCE(cpu->state.nmi);
}

static __always_inline bool taskpmu_fold_time(struct taskpmu_cpu *cpu, struct taskpmu_tally *to,
					      u64 now)
{
	u64 step = now - cpu->clock;

	if (unlikely(step > TASKPMU_ARCH_MAX_TICKS || taskpmu_nmi_pending(cpu)))
		return false;
	cpu->clock = now;
	to->time += step;
	return true;
}

static __always_inline bool taskpmu_fold_events(struct taskpmu_cpu *cpu, struct taskpmu_tally *to,
						struct taskpmu_cpu_counter *counter, u64 mask)
{
	u64 total, step, last;
	struct perf_event *event;

	/* Or GCC works each address out again for every use: 3 instructions an event. */
	OPTIMIZER_HIDE_VAR(counter);
	while (last = counter->last, (event = counter->event)) {
		if (unlikely(!taskpmu_counter_try(event, mask, TASKPMU_ARCH_NMI, &total)))
			return false;
		step = total - last;
		if (unlikely(step > TASKPMU_ARCH_MAX_STEP || taskpmu_nmi_pending(cpu)))
			return false;
		counter++->last = total;
		OPTIMIZER_HIDE_VAR(counter);
		*taskpmu_count_of(to, counter - 1) += step;
	}
	return true;
}

/* Time and all events. After a failure, the general fold must follow. */
static __always_inline bool taskpmu_fold_fast(struct taskpmu_cpu *cpu, struct taskpmu_tally *to)
{
	u64 now = taskpmu_arch_clock(), mask = cpu->mask;

	return taskpmu_fold_time(cpu, to, now) && taskpmu_fold_events(cpu, to, cpu->counter, mask);
}

/* The same for an interrupt, in which the events of user mode alone stand still. */
static __always_inline bool taskpmu_fold_fast_kernel(struct taskpmu_cpu *cpu,
						     struct taskpmu_tally *to)
{
	u64 now = taskpmu_arch_clock(), mask = cpu->mask;

	return taskpmu_fold_time(cpu, to, now) &&
	       (!cpu->kernel || taskpmu_fold_events(cpu, to, cpu->kernel, mask));
}

/* The general fold. With @audit, the values are perf's own, and the direct read is checked. */
void taskpmu_fold(struct taskpmu_cpu *cpu, bool audit);
/* As cheaply as this CPU allows. */
void taskpmu_fold_all(struct taskpmu_cpu *cpu);
void taskpmu_fold_kernel(struct taskpmu_cpu *cpu);

#endif
