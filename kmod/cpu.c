// SPDX-License-Identifier: GPL-2.0-only
/* Making each CPU's state. */
#include "set.h"

#include <linux/slab.h>

int taskpmu_cpu_alloc(struct taskpmu_set *set)
{
	struct taskpmu_cpu *cpu;
	int id;

	set->cpu = alloc_percpu(struct taskpmu_cpu);
	if (!set->cpu)
		return -ENOMEM;

	for_each_possible_cpu(id) {
		cpu = per_cpu_ptr(set->cpu, id);
		cpu->tallies = kvzalloc_node(sizeof(*cpu->tallies), GFP_KERNEL, cpu_to_node(id));
		if (!cpu->tallies) {
			taskpmu_cpu_free(set);
			return -ENOMEM;
		}
		cpu->set = set;
		cpu->id = id;
		cpu->top = &cpu->tallies->buckets.at[TASKPMU_BUCKET_NONE];
		cpu->first_kernel = set->layout.nr_user_events;
		cpu->kernel_events = cpu->first_kernel < set->layout.nr_events;
		cpu->table = set->records.table;
		cpu->slow.fold = true;
		seqcount_init(&cpu->flush_seq);
		taskpmu_cpu_restore(cpu, &cpu->tallies->untracked);
	}
	return 0;
}

void taskpmu_cpu_free(struct taskpmu_set *set)
{
	int id;

	for_each_possible_cpu(id)
		kvfree(per_cpu_ptr(set->cpu, id)->tallies);
	free_percpu(set->cpu);
}

void taskpmu_cpu_leave_fast_path(struct taskpmu_cpu *cpu)
{
	struct taskpmu_bucket *bucket;

	lockdep_assert_irqs_disabled();
	cpu->slow.fold = true;
	for (bucket = cpu->dirty; bucket; bucket = bucket->next_dirty)
		bucket->fast_key = 0;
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
