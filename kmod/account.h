/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Charging tasks. Saving a task's counters is a fold, and restoring the next
 * one's is making its tally live. All of this runs with interrupts off.
 */
#ifndef TASKPMU_ACCOUNT_H
#define TASKPMU_ACCOUNT_H

#include "interrupt.h"

/* Start counting the set's slots, with the events that are in cpu->event[]. */
void taskpmu_account_begin(struct taskpmu_cpu *cpu);
/* The set's slots have changed. The caller may then take the events of old ones away. */
void taskpmu_account_change(struct taskpmu_cpu *cpu);
/* Stop counting. The caller may then take the events away. */
void taskpmu_account_end(struct taskpmu_cpu *cpu);
/* @record runs on a CPU that is not counting. */
void taskpmu_account_missed(struct taskpmu_cpu *cpu, struct taskpmu_record *record);

/* Bring the usage of the task on this CPU up to now. */
void taskpmu_account_update(struct taskpmu_cpu *cpu);
/* The record of current, brought up to now, or NULL if it has none. */
struct taskpmu_record *taskpmu_account_current(struct taskpmu_set *set);

/* Nothing will see the end of a softirq in which @record's task was preempted. */
static __always_inline void taskpmu_account_forget_softirq(struct taskpmu_record *record)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && record->softirq)
		record->softirq = 0;
}

/* The task on this CPU is about to leave it. */
static __always_inline void taskpmu_account_preemption(struct taskpmu_cpu *cpu,
						       const struct task_struct *prev)
{
	if (cpu->state.interrupted && cpu->record->task && task_is_running(prev))
		cpu->record->usage.preemptions++;
	cpu->state.interrupted = false;
}

static __always_inline bool taskpmu_account_switch_fast(struct taskpmu_cpu *cpu,
							const struct task_struct *prev,
							struct taskpmu_record *next)
{
	const u64 interrupted = TASKPMU_STATE(.interrupted = true);
	u64 unusual = taskpmu_cpu_state_diff(&cpu->state, READ_ONCE(next->state));

	if (unlikely(unusual)) {
		if (unusual != interrupted)
			return false;
		taskpmu_account_preemption(cpu, prev);
	}
	if (!taskpmu_fold_fast(cpu, cpu->counter, 1, TASKPMU_TO(cpu->live)))
		return false;
	taskpmu_cpu_restore(cpu, next);
	return true;
}

/* The general switch, in two halves. The first also ends a rest, and the second may be one. */
void taskpmu_account_switch_out(struct taskpmu_cpu *cpu);

static inline void taskpmu_account_rest(struct taskpmu_cpu *cpu)
{
	taskpmu_cpu_restore(cpu, &cpu->tallies->rest);
	cpu->state.resting = true;
}

static inline void taskpmu_account_switch_in(struct taskpmu_cpu *cpu, struct taskpmu_record *next)
{
	taskpmu_cpu_restore(cpu, next);
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && next->softirq)
		taskpmu_interrupt_resume_softirq(cpu);
}

#endif
