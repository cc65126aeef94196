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

#define MAX_TRIES 200

struct attempt {
	struct taskpmu_cpu *cpu;
	unsigned int tries_left;
};

/* The rest of an interrupted softirq would go to the task, so wait for its end. */
static void begin_here(void *data)
{
	struct attempt *attempt = data;

	if (in_serving_softirq() && attempt->tries_left--)
		return;
	taskpmu_account_begin(attempt->cpu, in_serving_softirq());
}

static void end_here(void *cpu)
{
	taskpmu_account_end(cpu);
}

/* Never fails: a CPU that lacks an event counts the others, and says so. */
static int cpu_came(unsigned int id, struct hlist_node *node)
{
	struct taskpmu_set *set = container_of(node, struct taskpmu_set, hotplug.node);
	struct taskpmu_cpu *cpu = per_cpu_ptr(set->cpu, id);
	struct attempt attempt = { cpu, MAX_TRIES };
	struct perf_event *event;
	unsigned int i;

	if (!set->hotplug.open || !cpumask_test_cpu(id, &set->cpus))
		return 0;

	for (i = 0; i < set->layout.nr_events; i++) {
		event = taskpmu_counter_open(&set->events[i], id);
		if (!IS_ERR(event)) {
			cpu->slot[i].event = event;
			set->hotplug.opened |= BIT(i);
		} else if (PTR_ERR(event) != -ENOENT) {
			set->hotplug.errors[i] = PTR_ERR(event);
		}
	}

	while (!smp_call_function_single(id, begin_here, &attempt, true) && !cpu->counting)
		usleep_range(50, 150);
	return 0;
}

static int cpu_goes(unsigned int id, struct hlist_node *node)
{
	struct taskpmu_set *set = container_of(node, struct taskpmu_set, hotplug.node);
	struct taskpmu_cpu *cpu = per_cpu_ptr(set->cpu, id);
	unsigned int i;

	if (!cpu->counting)
		return 0;

	smp_call_function_single(id, end_here, cpu, true);

	for (i = 0; i < set->layout.nr_events; i++) {
		if (cpu->slot[i].event)
			perf_event_release_kernel(cpu->slot[i].event);
		cpu->slot[i].event = NULL;
	}
	return 0;
}

static void open_all(struct taskpmu_set *set)
{
	int id;

	set->hotplug.open = true;
	for_each_online_cpu(id)
		cpu_came(id, &set->hotplug.node);
}

static int check_events(const struct taskpmu_set *set, int *bad)
{
	const struct taskpmu_hotplug *hotplug = &set->hotplug;
	unsigned int i;

	for (i = 0; i < set->layout.nr_events; i++) {
		if (hotplug->errors[i] || !(hotplug->opened & BIT(i))) {
			*bad = i;
			return hotplug->errors[i] ?: -ENOENT;
		}
	}
	return 0;
}

static int open_first(struct taskpmu_set *set, int *bad)
{
	struct taskpmu_cpu *cpu;
	int id;

	if (!cpumask_intersects(&set->cpus, cpu_online_mask))
		return -ENXIO;
	open_all(set);
	for_each_possible_cpu(id) {
		cpu = per_cpu_ptr(set->cpu, id);
		if (!cpumask_test_cpu(id, &set->cpus))
			WRITE_ONCE(cpu->excluded, true);
		/* A CPU runs tasks for a while before its hotplug state is reached. */
		else if (!cpu_online(id))
			cpu->paused = true;
	}
	return check_events(set, bad);
}

int taskpmu_hotplug_start(struct taskpmu_set *set, int *bad)
{
	struct taskpmu_hotplug *hotplug = &set->hotplug;
	int err, i;

	lockdep_assert_held(set->mutex);
	for (i = 0; i < set->layout.nr_events; i++) {
		if (taskpmu_counter_foreign(&set->events[i])) {
			*bad = i;
			return -EOPNOTSUPP;
		}
	}

	hotplug->state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "taskpmu:online",
						 cpu_came, cpu_goes);
	if (hotplug->state < 0)
		return hotplug->state;
	err = cpuhp_state_add_instance_nocalls(hotplug->state, &hotplug->node);
	if (err) {
		cpuhp_remove_multi_state(hotplug->state);
		return err;
	}

	cpus_read_lock();
	err = open_first(set, bad);
	cpus_read_unlock();
	if (err)
		taskpmu_hotplug_stop(set);
	return err;
}

void taskpmu_hotplug_stop(struct taskpmu_set *set)
{
	taskpmu_hotplug_pause(set);
	cpuhp_state_remove_instance_nocalls(set->hotplug.state, &set->hotplug.node);
	cpuhp_remove_multi_state(set->hotplug.state);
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
	lockdep_assert_held(set->mutex);
	cpus_read_lock();
	if (!set->hotplug.open)
		open_all(set);
	cpus_read_unlock();
}
