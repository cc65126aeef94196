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

/* What a fast fold adds to: one tally, or three. */
struct taskpmu_fold_to {
	bool three;
	struct taskpmu_tally *first, *second, *third;
};

#define TASKPMU_TO(...) ((struct taskpmu_fold_to){ COUNT_ARGS(__VA_ARGS__) == 3, __VA_ARGS__ })

#define taskpmu_fold_each(to, add, ...)			\
	do {						\
		add((to).first, __VA_ARGS__);		\
		if ((to).three) {			\
			add((to).second, __VA_ARGS__);	\
			add((to).third, __VA_ARGS__);	\
		}					\
	} while (0)

static __always_inline void taskpmu_add_at(struct taskpmu_tally *tally, u32 offset, u64 step)
{
	*(u64 *)((void *)tally + offset) += step;
}

/*
 * Time, @calls, and the events from @counter on. After a failure only some events
 * are done, and the general fold must follow.
 */
static __always_inline bool taskpmu_fold_fast(struct taskpmu_cpu *cpu,
					      struct taskpmu_cpu_counter *counter, u64 calls,
					      struct taskpmu_fold_to to)
{
	u64 now = taskpmu_arch_clock(), mask = cpu->mask;
	u64 total, last, step, ticks = now - cpu->clock;
	struct perf_event *event;
	u32 offset;

	if (unlikely(ticks > TASKPMU_ARCH_MAX_TICKS || taskpmu_nmi_pending(cpu)))
		return false;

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
		offset = counter[-1].offset;
		taskpmu_fold_each(to, taskpmu_add_at, offset, step);
	}
	cpu->clock = now;
	taskpmu_fold_each(to, taskpmu_tally_add_time, ticks, calls);
	return true;
}

/* The general fold. With @audit, the values are perf's own, and the direct read is checked. */
void taskpmu_fold(struct taskpmu_cpu *cpu, bool audit);
/* As cheaply as this CPU allows. In an interrupt, the events of user mode stand still. */
void taskpmu_fold_all(struct taskpmu_cpu *cpu);
void taskpmu_fold_kernel(struct taskpmu_cpu *cpu);

#endif
