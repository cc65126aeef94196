// SPDX-License-Identifier: GPL-2.0-only
/* A CPU's accounting, from the beginning to the end of its counting. */
#include "account.h"

#include "set.h"

static u32 all_bits(const struct taskpmu_cpu *cpu)
{
	return taskpmu_tally_bits(cpu->set->layout.nr_events);
}

static void fold_all(struct taskpmu_cpu *cpu)
{
	/* In an interrupt, the events of user mode are not for the live tally. */
	if (cpu->live == taskpmu_usage_own(&cpu->record->usage))
		taskpmu_fold_from(cpu, 0);
	else
		taskpmu_fold(cpu, false);
}

void taskpmu_account_update(struct taskpmu_cpu *cpu)
{
	lockdep_assert_irqs_disabled();
	if (!cpu->counting)
		return;
	fold_all(cpu);
	taskpmu_interrupt_flush(cpu);
}

struct taskpmu_record *taskpmu_account_current(struct taskpmu_set *set)
{
	struct taskpmu_cpu *cpu = this_cpu_ptr(set->cpu);

	taskpmu_account_update(cpu);
	/* Late in a switch, the CPU's record is already the next task's. */
	if (likely(cpu->record->task == current))
		return cpu->record;
	return taskpmu_table_find(&cpu->table, current);
}

void taskpmu_account_switch_out(struct taskpmu_cpu *cpu)
{
	fold_all(cpu);
	taskpmu_interrupt_switch_out(cpu);
	cpu->live->calls++;
}

static bool can_read_directly(struct taskpmu_cpu *cpu)
{
	struct perf_event *event;
	unsigned int i;
	u64 total;

	for (i = 0; i < cpu->set->layout.nr_events; i++) {
		event = cpu->slot[i].event;
		if (event && (!taskpmu_arch_direct(event) || !taskpmu_counter_audit(event, &total)))
			return false;
	}
	return true;
}

void taskpmu_account_begin(struct taskpmu_cpu *cpu, bool in_softirq)
{
	struct taskpmu_record *record = taskpmu_cpu_record_of(cpu, current);
	struct taskpmu_cpu_tallies *tallies = cpu->tallies;
	struct taskpmu_slot *slot;
	unsigned int i;
	bool slow;

	lockdep_assert_irqs_disabled();
	cpu->direct = can_read_directly(cpu);
	slow = !cpu->direct || taskpmu_arch_slow_fold();
	cpu->missing = 0;
	cpu->mask = 0;
	cpu->clock = taskpmu_arch_clock_stable();
	tallies->origin.time += cpu->clock;

	for (i = 0; i < cpu->set->layout.nr_events; i++) {
		slot = &cpu->slot[i];
		if (!slot->event) {
			cpu->missing |= BIT(i);
			continue;
		}
		cpu->mask = cpu->mask ?: taskpmu_counter_mask(slot->event);
		slow |= cpu->mask != taskpmu_counter_mask(slot->event);
		slot->last = taskpmu_counter_read(slot->event, false);
		tallies->origin.count[i] += slot->last;
	}
	tallies->lost.partial |= cpu->missing;

	cpu->epoch = cpu->set->records.epoch;
	tallies->idle.epoch = cpu->epoch;
	tallies->untracked.epoch = cpu->epoch;
	tallies->slice_valid = false;
	/* A task on its way to its last switch may be with the reaper already. */
	if (READ_ONCE(record->flags) & TASKPMU_RECORD_DEAD)
		record = &tallies->untracked;
	taskpmu_cpu_restore(cpu, record);
	if (in_softirq)
		taskpmu_cpu_flag_gap(cpu, cpu->live, all_bits(cpu));
	cpu->slow.fold = slow || cpu->missing;
	cpu->paused = false;
	/* NMIs may read the slots from here on. */
	barrier();
	WRITE_ONCE(cpu->counting, true);
}

void taskpmu_account_end(struct taskpmu_cpu *cpu)
{
	struct taskpmu_tally *origin = &cpu->tallies->origin;
	unsigned int i;

	WRITE_ONCE(cpu->counting, false);
	taskpmu_fold(cpu, true);
	taskpmu_interrupt_close_all(cpu);
	taskpmu_interrupt_flush(cpu);
	taskpmu_cpu_leave_fast_path(cpu);
	cpu->paused = true;
	taskpmu_account_missed(cpu, cpu->record);
	taskpmu_cpu_restore(cpu, &cpu->tallies->untracked);

	origin->time -= cpu->clock;
	cpu->clock = 0;
	for (i = 0; i < cpu->set->layout.nr_events; i++) {
		origin->count[i] -= cpu->slot[i].last;
		cpu->slot[i].last = 0;
	}
}

void taskpmu_account_missed(struct taskpmu_cpu *cpu, struct taskpmu_record *record)
{
	/* Nothing will see the end of a softirq in which it was preempted. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		record->softirq = 0;
	if (READ_ONCE(cpu->paused) && record != &cpu->tallies->idle)
		taskpmu_cpu_flag_gap(cpu, taskpmu_usage_own(&record->usage), all_bits(cpu));
}
