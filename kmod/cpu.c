// SPDX-License-Identifier: GPL-2.0-only
/* Making each CPU's state. */
#include "set.h"

#include <linux/slab.h>

static struct taskpmu_cpu_tallies *alloc_tallies(struct taskpmu_set *set, int id)
{
	if (cpumask_test_cpu(id, &set->cpus))
		return kvzalloc_node(sizeof(*set->no_tallies), GFP_KERNEL, cpu_to_node(id));
	if (!set->no_tallies)
		set->no_tallies = kvzalloc(sizeof(*set->no_tallies), GFP_KERNEL);
	return set->no_tallies;
}

int taskpmu_cpu_alloc(struct taskpmu_set *set)
{
	struct taskpmu_cpu *cpu;
	int id;

	set->cpu = alloc_percpu(struct taskpmu_cpu);
	if (!set->cpu)
		return -ENOMEM;

	for_each_possible_cpu(id) {
		cpu = per_cpu_ptr(set->cpu, id);
		cpu->tallies = alloc_tallies(set, id);
		if (!cpu->tallies) {
			taskpmu_cpu_free(set);
			return -ENOMEM;
		}
		cpu->set = set;
		cpu->id = id;
		cpu->top = &cpu->tallies->buckets.at[TASKPMU_BUCKET_NONE];
		cpu->table = set->records.table;
		cpu->state.slow_fold = true;
		cpu->tallies->idle.skipped = !set->records.whole;
		cpu->kernel = cpu->counter;
		taskpmu_cpu_restore(cpu, &cpu->tallies->untracked);
	}
	return 0;
}

void taskpmu_cpu_free(struct taskpmu_set *set)
{
	int id;

	for_each_cpu(id, &set->cpus)
		kvfree(per_cpu_ptr(set->cpu, id)->tallies);
	kvfree(set->no_tallies);
	free_percpu(set->cpu);
}

bool taskpmu_cpu_all_direct(const struct taskpmu_set *set)
{
	struct taskpmu_cpu *cpu;
	int id;

	for_each_cpu(id, &set->cpus) {
		cpu = per_cpu_ptr(set->cpu, id);
		if (READ_ONCE(cpu->counting) && !READ_ONCE(cpu->direct))
			return false;
	}
	return true;
}

unsigned int taskpmu_cpu_nr_missing(const struct taskpmu_set *set, unsigned int event)
{
	struct taskpmu_cpu *cpu;
	unsigned int nr = 0;
	int id;

	for_each_cpu(id, &set->cpus) {
		cpu = per_cpu_ptr(set->cpu, id);
		if (READ_ONCE(cpu->counting) && READ_ONCE(cpu->missing) & BIT(event))
			nr++;
	}
	return nr;
}

void taskpmu_cpu_clear(struct taskpmu_set *set, u32 slots)
{
	struct taskpmu_cpu_tallies *tallies;
	struct taskpmu_bucket *bucket;
	int id;

	for_each_cpu(id, &set->cpus) {
		tallies = per_cpu_ptr(set->cpu, id)->tallies;
		taskpmu_for_each_bucket(bucket, &tallies->buckets)
			taskpmu_tally_clear(&bucket->total, slots);
		taskpmu_usage_clear(&set->layout, &tallies->idle.usage, slots);
		taskpmu_usage_clear(&set->layout, &tallies->untracked.usage, slots);
		taskpmu_usage_clear(&set->layout, &tallies->rest.usage, slots);
		taskpmu_tally_clear(&tallies->origin, slots);
		taskpmu_tally_clear(&tallies->lost, slots);
		taskpmu_tally_clear(&tallies->nmi_total, slots);
		taskpmu_tally_clear(&tallies->nmi_folded, slots);
		taskpmu_tally_clear(&tallies->slice_start, slots);
		cond_resched();
	}
}
