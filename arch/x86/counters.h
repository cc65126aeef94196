/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the performance counters and the TSC. See kmod/arch.h. */
#ifndef TASKPMU_X86_COUNTERS_H
#define TASKPMU_X86_COUNTERS_H

#include <linux/sched/task_stack.h>
#include <asm/barrier.h>
#include <asm/msr.h>
#include <asm/tsc.h>

#define TASKPMU_ARCH_NMI true
/* A wrong read of a 48-bit counter is very likely to be further off. */
#define TASKPMU_ARCH_MAX_STEP	U32_MAX
#define TASKPMU_ARCH_NR_VECTORS 32
#define TASKPMU_ARCH_MAX_TICKS	S64_MAX

static __always_inline u64 taskpmu_arch_clock(void)
{
	return rdtsc_ordered();
}

static inline u64 taskpmu_arch_clock_stable(void)
{
	return taskpmu_arch_clock();
}

static inline void taskpmu_arch_barrier(void)
{
	/* LFENCE: two RDPMCs may otherwise execute in either order. */
	rmb();
}

/*
 * IPIs do not set get_irq_regs(). But only an interrupt from user mode stays on the task's
 * stack. The reschedule IPI always does, so in a page fault it passes for one from there.
 */
static __always_inline bool taskpmu_arch_hit_kernel(void)
{
	return current_stack_pointer - (unsigned long)task_stack_page(current) >= THREAD_SIZE ||
	       (long)task_pt_regs(current)->orig_ax >= 0;
}

static __always_inline int taskpmu_arch_index(const struct hw_perf_event *hw)
{
	return READ_ONCE(hw->event_base_rdpmc);
}

static __always_inline int taskpmu_arch_state(const struct perf_event *event, u64 *prev)
{
	*prev = local64_read(&event->hw.prev_count);
	return READ_ONCE(event->hw.state);
}

static __always_inline u64 taskpmu_arch_read(int index)
{
	return native_read_pmc(index);
}

#endif
