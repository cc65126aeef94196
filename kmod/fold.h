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

/* The fast fold, in two parts. After a failure, the general one must follow. */
static __always_inline bool taskpmu_fold_time(struct taskpmu_cpu *cpu, struct taskpmu_tally *to)
{
	u64 now = taskpmu_arch_clock();
	u64 step = now - cpu->clock;

	if (unlikely(step > TASKPMU_ARCH_MAX_TICKS || taskpmu_nmi_pending(cpu)))
		return false;
	cpu->clock = now;
	to->time += step;
	return true;
}

static __always_inline bool taskpmu_fold_events(struct taskpmu_cpu *cpu, struct taskpmu_tally *to,
						struct taskpmu_cpu_counter *counter)
{
	u64 mask = cpu->mask, total, step, last;
	struct perf_event *event;

	/* Or GCC works each address out again for every use: 3 instructions an event. */
	OPTIMIZER_HIDE_VAR(counter);
	while (last = counter->last, (event = counter->event)) {
		if (unlikely(!taskpmu_counter_try(event, mask, TASKPMU_ARCH_NMI, &total)))
			return false;
		step = total - last;
		if (unlikely(step > TASKPMU_ARCH_MAX_STEP || taskpmu_nmi_pending(cpu)))
			return false;
		*taskpmu_count_of(to, counter) += step;
		counter++->last = total;
		OPTIMIZER_HIDE_VAR(counter);
	}
	return true;
}

/* The general fold. With @audit, the values are perf's own, and the direct read is checked. */
void taskpmu_fold(struct taskpmu_cpu *cpu, bool audit);
/* Fold time and the events from @first on, if any, as cheaply as this CPU allows. */
void taskpmu_fold_from(struct taskpmu_cpu *cpu, struct taskpmu_cpu_counter *first);

#endif
