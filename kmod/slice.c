// SPDX-License-Identifier: GPL-2.0-only
/* While somebody listens, every switch takes the general path. */
#include "slice.h"

#include <linux/cpu.h>

#include "set.h"

static void set_listening(struct taskpmu_cpu *cpu, bool on)
{
	cpu->state.listening = on;
	cpu->tallies->slice_valid = false;
}

static void update_here(void *data)
{
	struct taskpmu_set *set = data;

	set_listening(this_cpu_ptr(set->cpu), !list_empty(&set->listeners));
}

static void update_everywhere(struct taskpmu_set *set)
{
	int id;

	cpus_read_lock();
	for_each_possible_cpu(id)
		if (!cpu_online(id))
			set_listening(per_cpu_ptr(set->cpu, id), !list_empty(&set->listeners));
	on_each_cpu(update_here, set, true);
	cpus_read_unlock();
}

void taskpmu_slice_listen(struct taskpmu_listener *listener, taskpmu_slice_fn fn, void *data)
{
	struct taskpmu_set *set = listener->set;
	bool was_empty = list_empty(&set->listeners);

	lockdep_assert_held(set->mutex);
	if (listener->fn) {
		list_del_rcu(&listener->link);
		synchronize_rcu();
	}
	listener->fn = fn;
	listener->data = data;
	if (fn)
		list_add_tail_rcu(&listener->link, &set->listeners);
	if (was_empty != list_empty(&set->listeners))
		update_everywhere(set);
}

void taskpmu_slice_counts(const struct taskpmu_listener *listener,
			  const struct taskpmu_tally *tally, struct taskpmu_counts *counts)
{
	u32 gap = (tally->nr_gaps ? tally->gap : 0) | atomic_read(&listener->set->unreliable);
	u32 partial = tally->nr_partials ? tally->partial : 0;
	unsigned int i, index;

	*counts = (struct taskpmu_counts){
		.time_ns = taskpmu_ticks_to_ns(&listener->set->layout, tally->time),
		.switches = tally->calls,
		.gap = gap & TASKPMU_GAP_TIME,
	};
	for (i = 0; i < listener->nr_events; i++) {
		index = listener->index[i];
		counts->count[i] = tally->count[index];
		counts->gap |= (gap >> index & 1) << i;
		counts->partial |= (partial >> index & 1) << i;
	}
}

void taskpmu_slice_switch(struct taskpmu_cpu *cpu, const struct taskpmu_record *from,
			  struct task_struct *prev, struct task_struct *next)
{
	const struct taskpmu_layout *layout = &cpu->set->layout;
	struct taskpmu_cpu_tallies *tallies = cpu->tallies;
	struct taskpmu_listener *listener;
	struct taskpmu_counts counts;
	struct taskpmu_tally slice;

	taskpmu_tally_copy(layout, &slice, taskpmu_usage_own(&from->usage));
	taskpmu_tally_sub(layout, &slice, &tallies->slice_start);
	/* Before the callbacks, whose reads already charge the next slice. */
	taskpmu_tally_copy(layout, &tallies->slice_start, taskpmu_usage_own(&cpu->record->usage));
	if (!tallies->slice_valid) {
		tallies->slice_valid = true;
		return;
	}

	list_for_each_entry_lockless(listener, &cpu->set->listeners, link) {
		taskpmu_slice_counts(listener, &slice, &counts);
		listener->fn(listener->data, prev, next, &counts);
	}
}
