/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the PMUv3 counters and the virtual counter. See kmod/arch.h. */
#ifndef TASKPMU_ARM64_COUNTERS_H
#define TASKPMU_ARM64_COUNTERS_H

#include <asm/arch_timer.h>
#include <asm/barrier.h>
#include <asm/sysreg.h>

#define TASKPMU_ARCH_NMI	false
#define TASKPMU_ARCH_MAX_STEP	S64_MAX
#define TASKPMU_ARCH_NR_VECTORS 0
/* A KVM host without VHE sees its guest's CNTVCT while a vCPU is loaded. */
#define TASKPMU_ARCH_MAX_TICKS (1 << 23)

static __always_inline u64 taskpmu_arch_clock(void)
{
	/* Keep this read, and the counter reads after it, behind older code. */
	isb();
	return read_sysreg(cntvct_el0);
}

static inline u64 taskpmu_arch_clock_stable(void)
{
	/* As above; the kernel's read has no barrier where the CPU has FEAT_ECV. */
	isb();
	return arch_timer_read_counter();
}

static inline void taskpmu_arch_barrier(void)
{
	isb();
}

static __always_inline bool taskpmu_arch_hit_kernel(void)
{
	return false;
}

static __always_inline int taskpmu_arch_index(const struct hw_perf_event *hw)
{
	return READ_ONCE(hw->idx);
}

#define TASKPMU_STATE_AT       offsetof(struct perf_event, hw.state)
#define TASKPMU_LDP_MAX_OFFSET 504

/* Where the two are neighbours, one load gets both: a twentieth of an event's cost. */
static __always_inline int taskpmu_arch_state(const struct perf_event *event, u64 *prev)
{
	u64 state;

	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) || TASKPMU_STATE_AT > TASKPMU_LDP_MAX_OFFSET ||
	    offsetof(struct perf_event, hw.prev_count) != TASKPMU_STATE_AT + sizeof(u64)) {
		*prev = local64_read(&event->hw.prev_count);
		return READ_ONCE(event->hw.state);
	}
	asm volatile("ldp	%0, %1, [%2, %3]"
		     : "=r"(state), "=r"(*prev)
		     : "r"(event), "i"(TASKPMU_STATE_AT), "m"(*event));
	return state;
}

#define TASKPMU_READER_SHIFT (IS_ENABLED(CONFIG_ARM64_BTI_KERNEL) ? 4 : 3)

#ifdef CONFIG_ARM64_BTI_KERNEL
#define TASKPMU_READER(reg) "	bti	j\n	mrs	%0, " reg "\n	b	2f\n	nop\n"
#else
#define TASKPMU_READER(reg) "	mrs	%0, " reg "\n	b	2f\n"
#endif

/*
 * A counter's number is part of the instruction, and selecting it through
 * PMSELR_EL0 needs a barrier per counter. So branch into a table, which the
 * compiler would make of a switch at twice the length. The driver keeps hw.idx
 * valid for as long as the event is not stopped.
 */
static __always_inline u64 taskpmu_arch_read(int index)
{
	u64 value;

	asm volatile(
	"	adr	%0, 1f\n"
	"	add	%0, %0, %w1, uxtw %2\n"
	"	br	%0\n"
	"1:\n"
	"	.if	%c3\n"
		TASKPMU_READER("pmccntr_el0")
	"	.endif\n"
	"	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
		TASKPMU_READER("pmevcntr\\n\\()_el0")
	"	.endr\n"
	"	.if	!%c3\n"
		TASKPMU_READER("pmccntr_el0")
		TASKPMU_READER("s3_3_c9_c4_0") /* PMICNTR_EL0 */
	"	.endif\n"
	"2:\n"
	: "=&r" (value)
	: "r" (index), "i" (TASKPMU_READER_SHIFT), "i" (TASKPMU_CYCLES_FIRST));

	return value;
}

#endif
