// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf drops a CPU's events for good when it goes offline, so a hotplug state
 * opens and closes them. CPUs that are online are reached by IPI instead: their
 * hotplug threads would wait behind any real-time task.
 */
#include "account.h"

#include <linux/cpu.h>
#include <linux/delay.h>

#include "set.h"
#include "skip.h"

#define MAX_TRIES 200

static int state;

struct attempt {
	struct taskpmu_cpu *cpu;
	unsigned int tries_left;
	bool done;
};

/* The rest of an interrupted softirq would go to the task, so wait for its end. */
static void begin_here(void *data)
{
	struct attempt *attempt = data;
	struct taskpmu_cpu *cpu = attempt->cpu;

	attempt->done = cpu->counting && !taskpmu_skip_overslept(cpu);
	if (attempt->done || (in_serving_softirq() && attempt->tries_left--))
		return;
	if (cpu->counting)
		taskpmu_skip_wake(cpu);
	else
		taskpmu_account_begin(cpu);
	if (in_serving_softirq() && !cpu->state.resting)
		taskpmu_cpu_flag_gap(cpu, cpu->live, taskpmu_cpu_all_bits(cpu));
	attempt->done = true;
}

static void end_here(void *cpu)
{
	taskpmu_account_end(cpu);
}

static void change_here(void *cpu)
{
	taskpmu_account_change(cpu);
}

/* Returns once @cpu charges its task, if that is wanted. */
static void begin(struct taskpmu_cpu *cpu)
{
	struct attempt attempt = { cpu, MAX_TRIES };

	while (!smp_call_function_single(cpu->id, begin_here, &attempt, true) && !attempt.done)
		usleep_range(50, 150);
}

static int open_slot(struct taskpmu_cpu *cpu, unsigned int slot)
{
	struct perf_event *event = taskpmu_counter_open(&cpu->set->slots.event[slot], cpu->id);

	if (IS_ERR(event))
		return PTR_ERR(event);
	cpu->event[slot] = event;
	return 0;
}

static void close_slots(struct taskpmu_cpu *cpu, u32 slots)
{
	unsigned int i;

	taskpmu_for_each_bit(i, slots) {
		if (cpu->event[i])
			taskpmu_counter_close(cpu->event[i], cpu->id);
		cpu->event[i] = NULL;
	}
}

/* Never fails: a CPU that lacks an event counts the others, and says so. */
static int cpu_came(unsigned int id, struct hlist_node *node)
{
	struct taskpmu_set *set = container_of(node, struct taskpmu_set, hotplug.node);
	struct taskpmu_cpu *cpu = per_cpu_ptr(set->cpu, id);
	unsigned int i;

	if (!set->hotplug.open || !cpumask_test_cpu(id, &set->cpus))
		return 0;
	taskpmu_for_each_bit(i, set->slots.used)
		open_slot(cpu, i);
	begin(cpu);
	return 0;
}

static int cpu_goes(unsigned int id, struct hlist_node *node)
{
	struct taskpmu_set *set = container_of(node, struct taskpmu_set, hotplug.node);
	struct taskpmu_cpu *cpu = per_cpu_ptr(set->cpu, id);

	if (cpu->counting)
		smp_call_function_single(id, end_here, cpu, true);
	close_slots(cpu, set->slots.used);
	return 0;
}

#define for_each_online_cpu_of(id, set) for_each_cpu_and(id, &(set)->cpus, cpu_online_mask)

/* Some CPU must have the event, and each that has must have a counter for it. */
static int open_everywhere(struct taskpmu_set *set, unsigned int slot)
{
	int id, err, result = -ENOENT;

	for_each_online_cpu_of(id, set) {
		err = open_slot(per_cpu_ptr(set->cpu, id), slot);
		if (err && err != -ENOENT)
			return err;
		if (!err)
			result = 0;
	}
	return result;
}

static void begin_everywhere(struct taskpmu_set *set)
{
	struct taskpmu_cpu *cpu;
	int id;

	set->hotplug.open = true;
	for_each_possible_cpu(id) {
		cpu = per_cpu_ptr(set->cpu, id);
		if (!cpumask_test_cpu(id, &set->cpus))
			WRITE_ONCE(cpu->excluded, true);
		else if (cpu_online(id))
			begin(cpu);
		/* A CPU runs tasks for a while before its hotplug state is reached. */
		else
			cpu->paused = true;
	}
}

static void set_slots(struct taskpmu_set *set, u32 used, u32 user_only)
{
	struct taskpmu_cpu *cpu;
	int id;

	WRITE_ONCE(set->slots.user_only, user_only);
	WRITE_ONCE(set->slots.used, used);
	for_each_online_cpu_of(id, set) {
		cpu = per_cpu_ptr(set->cpu, id);
		if (cpu->counting)
			smp_call_function_single(id, change_here, cpu, true);
	}
}

static void close_everywhere(struct taskpmu_set *set, u32 slots)
{
	int id;

	for_each_cpu(id, &set->cpus)
		close_slots(per_cpu_ptr(set->cpu, id), slots);
}

int taskpmu_hotplug_add(struct taskpmu_set *set, u32 slots, u32 user_only, int *bad)
{
	int err = -ENXIO;
	unsigned int i;

	lockdep_assert_held(set->mutex);
	cpus_read_lock();
	if (!cpumask_intersects(&set->cpus, cpu_online_mask))
		goto unlock;
	taskpmu_for_each_bit(i, slots) {
		err = open_everywhere(set, i);
		if (err) {
			*bad = i;
			close_everywhere(set, slots);
			goto unlock;
		}
	}

	err = 0;
	set_slots(set, set->slots.used | slots, set->slots.user_only | user_only);
	if (!set->hotplug.open)
		begin_everywhere(set);
unlock:
	cpus_read_unlock();
	return err;
}

void taskpmu_hotplug_remove(struct taskpmu_set *set, u32 slots)
{
	lockdep_assert_held(set->mutex);
	cpus_read_lock();
	set_slots(set, set->slots.used & ~slots, set->slots.user_only & ~slots);
	close_everywhere(set, slots);
	cpus_read_unlock();
}

void taskpmu_hotplug_wake(struct taskpmu_set *set)
{
	bool must_wake;
	int id;

	lockdep_assert_held(set->mutex);
	raw_spin_lock_irq(&set->records.lock);
	must_wake = set->records.must_wake;
	set->records.must_wake = false;
	raw_spin_unlock_irq(&set->records.lock);
	if (!must_wake)
		return;

	/* Also one that does not rest yet: its switch may have just found a task skipped. */
	cpus_read_lock();
	for_each_online_cpu_of(id, set)
		if (per_cpu_ptr(set->cpu, id)->counting)
			begin(per_cpu_ptr(set->cpu, id));
	cpus_read_unlock();
}

void taskpmu_hotplug_pause(struct taskpmu_set *set)
{
	int id;

	lockdep_assert_held(set->mutex);
	cpus_read_lock();
	set->hotplug.open = false;
	for_each_online_cpu(id)
		cpu_goes(id, &set->hotplug.node);
	cpus_read_unlock();
}

void taskpmu_hotplug_resume(struct taskpmu_set *set)
{
	int id;

	lockdep_assert_held(set->mutex);
	if (set->hotplug.open)
		return;
	cpus_read_lock();
	set->hotplug.open = true;
	for_each_online_cpu(id)
		cpu_came(id, &set->hotplug.node);
	cpus_read_unlock();
}

int taskpmu_hotplug_start(struct taskpmu_set *set)
{
	return cpuhp_state_add_instance_nocalls(state, &set->hotplug.node);
}

void taskpmu_hotplug_stop(struct taskpmu_set *set)
{
	taskpmu_hotplug_pause(set);
	cpuhp_state_remove_instance_nocalls(state, &set->hotplug.node);
}

int __init taskpmu_hotplug_init(void)
{
	state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "taskpmu:online", cpu_came, cpu_goes);
	return min(state, 0);
}

void taskpmu_hotplug_exit(void)
{
	cpuhp_remove_multi_state(state);
}
