// SPDX-License-Identifier: GPL-2.0-only
/* A CPU's accounting, from the beginning to the end of its counting. */
#include "account.h"

#include "lease.h"
#include "set.h"

void taskpmu_account_update(struct taskpmu_cpu *cpu)
{
	lockdep_assert_irqs_disabled();
	if (!cpu->counting || cpu->state.resting)
		return;
	taskpmu_fold_all(cpu);
	cpu->state.interrupted = false;
}

struct taskpmu_record *taskpmu_account_current(struct taskpmu_set *set)
{
	struct taskpmu_cpu *cpu = this_cpu_ptr(set->cpu);
	struct taskpmu_record *record;

	taskpmu_account_update(cpu);
	/* Late in a switch, the CPU's record is already the next task's. */
	if (likely(cpu->record->task == current))
		return cpu->record;
	record = taskpmu_table_find(&cpu->table, current);
	if (record && !cpu->counting)
		taskpmu_account_missed(cpu, record);
	return record;
}

void taskpmu_account_switch_out(struct taskpmu_cpu *cpu)
{
	taskpmu_lease_end();
	cpu->state.leased = false;
	cpu->state.resting = false;
	taskpmu_fold_all(cpu);
	taskpmu_interrupt_switch_out(cpu);
	cpu->live->calls++;
}

/* The first total of an event that this CPU is to count from now on. */
static u64 begin_event(struct taskpmu_cpu *cpu, unsigned int slot)
{
	struct perf_event *event = cpu->event[slot];
	u64 total;

	if (cpu->direct && !(taskpmu_arch_direct(event) && taskpmu_counter_audit(event, &total)))
		cpu->direct = false;
	total = taskpmu_counter_read(event, false);
	cpu->tallies->origin.count[slot] += total;
	/* A switch may have copied the last event's count here while that was being cleared. */
	if (cpu->counting)
		cpu->tallies->slice_start.count[slot] = 0;
	return total;
}

static struct taskpmu_cpu_counter *list_slots(struct taskpmu_cpu *cpu, const u64 *last,
					      struct taskpmu_cpu_counter *counter, u32 slots)
{
	unsigned int i;

	taskpmu_for_each_bit(i, slots) {
		*counter++ = (struct taskpmu_cpu_counter){
			.last = last[i],
			.event = cpu->event[i],
			.offset = offsetof(struct taskpmu_tally, count) + i * sizeof(u64),
			.slot = i,
		};
	}
	return counter;
}

static bool can_fold_fast(struct taskpmu_cpu *cpu)
{
	const struct taskpmu_cpu_counter *counter;

	taskpmu_for_each_counter(counter, cpu->counter) {
		if (counter == cpu->counter)
			cpu->mask = taskpmu_counter_mask(counter->event);
		else if (cpu->mask != taskpmu_counter_mask(counter->event))
			return false;
	}
	return cpu->direct && !cpu->missing && !taskpmu_arch_slow_fold();
}

/* Count @slots and no others. Those that stay go on from their last fold. */
static void count_slots(struct taskpmu_cpu *cpu, u32 slots)
{
	struct taskpmu_cpu_counter *counter;
	u64 last[TASKPMU_MAX_EVENTS];
	u32 present = 0;
	unsigned int i;

	taskpmu_lease_end();
	taskpmu_for_each_bit(i, slots)
		present |= cpu->event[i] ? BIT(i) : 0;
	taskpmu_for_each_counter(counter, cpu->counter) {
		last[counter->slot] = counter->last;
		if (!(present & BIT(counter->slot)))
			cpu->tallies->origin.count[counter->slot] -= counter->last;
	}
	taskpmu_for_each_bit(i, present & ~cpu->counted)
		last[i] = begin_event(cpu, i);

	cpu->user_only = cpu->set->slots.user_only;
	cpu->kernel = list_slots(cpu, last, cpu->counter, present & cpu->user_only);
	list_slots(cpu, last, cpu->kernel, present & ~cpu->user_only)->event = NULL;
	cpu->counted = present;
	WRITE_ONCE(cpu->missing, slots & ~present);
	cpu->state.slow_fold = !can_fold_fast(cpu);

	/* An NMI may take its share of an event only once that has a first total. */
	barrier();
	WRITE_ONCE(cpu->nmi_slots, present & ~cpu->user_only);
}

void taskpmu_account_change(struct taskpmu_cpu *cpu)
{
	taskpmu_fold_all(cpu);
	count_slots(cpu, cpu->set->slots.used);
}

void taskpmu_account_begin(struct taskpmu_cpu *cpu)
{
	struct taskpmu_record *record = taskpmu_cpu_record_of(cpu, current);
	struct taskpmu_cpu_tallies *tallies = cpu->tallies;

	lockdep_assert_irqs_disabled();
	cpu->direct = true;
	count_slots(cpu, cpu->set->slots.used);
	cpu->clock = taskpmu_arch_clock_stable();
	tallies->origin.time += cpu->clock;

	cpu->state.epoch = cpu->set->records.epoch;
	tallies->idle.epoch = cpu->state.epoch;
	tallies->untracked.epoch = cpu->state.epoch;
	tallies->slice_valid = false;
	/* A task on its way to its last switch may be with the reaper already. */
	if (READ_ONCE(record->flags) & TASKPMU_RECORD_DEAD)
		record = &tallies->untracked;
	taskpmu_cpu_restore(cpu, record);
	if (READ_ONCE(record->skipped))
		taskpmu_account_rest(cpu);
	cpu->paused = false;
	/* NMIs may read the counters from here on. */
	barrier();
	WRITE_ONCE(cpu->counting, true);
}

void taskpmu_account_end(struct taskpmu_cpu *cpu)
{
	WRITE_ONCE(cpu->counting, false);
	cpu->state.resting = false;
	taskpmu_fold(cpu, true);
	taskpmu_interrupt_close_all(cpu);
	count_slots(cpu, 0);
	cpu->state.slow_fold = true;
	cpu->paused = true;
	taskpmu_account_missed(cpu, cpu->record);
	taskpmu_cpu_restore(cpu, &cpu->tallies->untracked);

	cpu->tallies->origin.time -= cpu->clock;
	cpu->clock = 0;
}

void taskpmu_account_missed(struct taskpmu_cpu *cpu, struct taskpmu_record *record)
{
	taskpmu_account_forget_softirq(record);
	if (READ_ONCE(cpu->paused) && record != &cpu->tallies->idle)
		taskpmu_cpu_flag_gap(cpu, taskpmu_usage_own(&record->usage),
				     TASKPMU_GAP_TIME | READ_ONCE(cpu->set->slots.used));
}
