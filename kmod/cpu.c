// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf drops a CPU's events for good when it goes offline, so a hotplug state
 * opens and closes them. CPUs that are online are reached by IPI instead: their
 * hotplug threads would wait behind any real-time task.
 */
#include "cpu.h"

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/slab.h>

#define MAX_TRIES 200

static const struct taskpmu_event *events;
static const struct cpumask *chosen;
static int hotplug_state;

/* What the callbacks found. Only one runs at a time. */
static u32 opened;
static int errors[TASKPMU_MAX_EVENTS];

int taskpmu_cpu_alloc(void)
{
	struct taskpmu_cpu *cpu;
	int id;

	taskpmu_cpus = alloc_percpu(struct taskpmu_cpu);
	if (!taskpmu_cpus)
		return -ENOMEM;

	for_each_possible_cpu(id) {
		cpu = per_cpu_ptr(taskpmu_cpus, id);
		cpu->ledger = kvzalloc_node(sizeof(*cpu->ledger), GFP_KERNEL, cpu_to_node(id));
		if (!cpu->ledger) {
			taskpmu_cpu_free();
			return -ENOMEM;
		}
		cpu->id = id;
		cpu->top = &cpu->ledger->buckets.at[TASKPMU_BUCKET_NONE];
		cpu->first_kernel = taskpmu_nr_user_events;
		cpu->table = taskpmu_records.table;
		cpu->slow.careful = true;
		seqcount_init(&cpu->settling);
		taskpmu_account_restore(cpu, &cpu->ledger->untracked);
	}
	return 0;
}

void taskpmu_cpu_free(void)
{
	int id;

	for_each_possible_cpu(id)
		kvfree(per_cpu_ptr(taskpmu_cpus, id)->ledger);
	free_percpu(taskpmu_cpus);
	taskpmu_cpus = NULL;
}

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
static int cpu_came(unsigned int id)
{
	struct taskpmu_cpu *cpu = per_cpu_ptr(taskpmu_cpus, id);
	struct attempt attempt = { cpu, MAX_TRIES };
	struct perf_event *event;
	unsigned int i;

	if (!cpumask_test_cpu(id, chosen))
		return 0;

	for (i = 0; i < taskpmu_nr_events; i++) {
		event = taskpmu_counter_open(&events[i], id);
		if (!IS_ERR(event)) {
			cpu->slot[i].event = event;
			opened |= BIT(i);
		} else if (PTR_ERR(event) != -ENOENT) {
			errors[i] = PTR_ERR(event);
		}
	}

	while (!smp_call_function_single(id, begin_here, &attempt, true) && !cpu->counting)
		usleep_range(50, 150);
	return 0;
}

static int cpu_goes(unsigned int id)
{
	struct taskpmu_cpu *cpu = per_cpu_ptr(taskpmu_cpus, id);
	unsigned int i;

	if (!cpu->counting)
		return 0;

	smp_call_function_single(id, end_here, cpu, true);

	for (i = 0; i < taskpmu_nr_events; i++) {
		if (cpu->slot[i].event)
			perf_event_release_kernel(cpu->slot[i].event);
		cpu->slot[i].event = NULL;
	}
	return 0;
}

static int open_all(void)
{
	int state, id;

	state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN, "taskpmu:online",
						     cpu_came, cpu_goes);
	if (state < 0)
		return state;
	hotplug_state = state;
	for_each_online_cpu(id)
		cpu_came(id);
	return 0;
}

static int check_events(int *bad)
{
	unsigned int i;

	for (i = 0; i < taskpmu_nr_events; i++) {
		if (errors[i] || !(opened & BIT(i))) {
			*bad = i;
			return errors[i] ?: -ENOENT;
		}
	}
	return 0;
}

int taskpmu_cpu_start(const struct taskpmu_event *set_events, const struct cpumask *cpus, int *bad)
{
	int err = -ENXIO, id, i;

	events = set_events;
	chosen = cpus;
	opened = 0;
	memset(errors, 0, sizeof(errors));
	for (i = 0; i < taskpmu_nr_events; i++) {
		if (taskpmu_counter_foreign(&events[i])) {
			*bad = i;
			return -EOPNOTSUPP;
		}
	}

	cpus_read_lock();
	if (cpumask_intersects(cpus, cpu_online_mask))
		err = open_all() ?: check_events(bad);
	/* A CPU runs tasks for a while before its hotplug state is reached. */
	for_each_cpu(id, cpus)
		if (!cpu_online(id))
			per_cpu_ptr(taskpmu_cpus, id)->blind = true;
	for_each_possible_cpu(id)
		WRITE_ONCE(per_cpu_ptr(taskpmu_cpus, id)->excluded, !cpumask_test_cpu(id, cpus));
	cpus_read_unlock();

	if (err)
		taskpmu_cpu_stop();
	return err;
}

void taskpmu_cpu_stop(void)
{
	int id;

	if (!hotplug_state)
		return;
	cpus_read_lock();
	cpuhp_remove_state_nocalls_cpuslocked(hotplug_state);
	for_each_online_cpu(id)
		cpu_goes(id);
	cpus_read_unlock();
	hotplug_state = 0;
}

void taskpmu_cpu_resume(void)
{
	int err;

	cpus_read_lock();
	err = hotplug_state ? 0 : open_all();
	cpus_read_unlock();
	if (err)
		pr_err("taskpmu: cannot count after resume (%d); rows will have gaps\n", err);
}

bool taskpmu_cpu_all_direct(void)
{
	struct taskpmu_cpu *cpu;
	int id;

	for_each_cpu(id, chosen) {
		cpu = per_cpu_ptr(taskpmu_cpus, id);
		if (READ_ONCE(cpu->counting) && !READ_ONCE(cpu->direct))
			return false;
	}
	return true;
}

unsigned int taskpmu_cpu_nr_missing(unsigned int event)
{
	struct taskpmu_cpu *cpu;
	unsigned int nr = 0;
	int id;

	for_each_cpu(id, chosen) {
		cpu = per_cpu_ptr(taskpmu_cpus, id);
		if (READ_ONCE(cpu->counting) && READ_ONCE(cpu->missing) & BIT(event))
			nr++;
	}
	return nr;
}
