// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf drops a CPU's events for good when it goes offline, so a hotplug state
 * opens and closes them. Starting, stopping and suspending use the same state.
 */
#include "cpu.h"

#include <linux/cpu.h>
#include <linux/slab.h>

static const struct taskpmu_event *events;
static const struct cpumask *chosen;
static int hotplug_state;

/* What the callbacks found. The hotplug core runs one at a time. */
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

/* Never fails: a CPU that lacks an event counts the others, and says so. */
static int cpu_came(unsigned int id)
{
	struct taskpmu_cpu *cpu = per_cpu_ptr(taskpmu_cpus, id);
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

	local_irq_disable();
	taskpmu_account_begin(cpu);
	local_irq_enable();
	return 0;
}

static int cpu_goes(unsigned int id)
{
	struct taskpmu_cpu *cpu = per_cpu_ptr(taskpmu_cpus, id);
	unsigned int i;

	if (!cpu->counting)
		return 0;

	local_irq_disable();
	taskpmu_account_end(cpu);
	local_irq_enable();

	for (i = 0; i < taskpmu_nr_events; i++) {
		if (cpu->slot[i].event)
			perf_event_release_kernel(cpu->slot[i].event);
		cpu->slot[i].event = NULL;
	}
	return 0;
}

static int open_all(void)
{
	int state;

	state = cpuhp_setup_state_cpuslocked(CPUHP_AP_ONLINE_DYN, "taskpmu:online", cpu_came,
					     cpu_goes);
	if (state < 0)
		return state;
	hotplug_state = state;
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
	int err = -ENXIO, id;

	events = set_events;
	chosen = cpus;
	opened = 0;
	memset(errors, 0, sizeof(errors));

	cpus_read_lock();
	if (cpumask_intersects(cpus, cpu_online_mask))
		err = open_all() ?: check_events(bad);
	/* A CPU runs tasks for a while before its hotplug state is reached. */
	for_each_cpu(id, cpus)
		if (!cpu_online(id))
			per_cpu_ptr(taskpmu_cpus, id)->blind = true;
	cpus_read_unlock();

	if (err)
		taskpmu_cpu_stop();
	return err;
}

void taskpmu_cpu_stop(void)
{
	if (hotplug_state)
		cpuhp_remove_state(hotplug_state);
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
