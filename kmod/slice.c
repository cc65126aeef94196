// SPDX-License-Identifier: GPL-2.0-only
/* While somebody listens, every switch takes the general path. */
#include "slice.h"

#include <linux/cpu.h>

static LIST_HEAD(listeners);

static void set_listening(struct taskpmu_cpu *cpu, bool on)
{
	cpu->slow.listening = on;
	cpu->ledger->slice_valid = false;
}

static void set_listening_here(void *on)
{
	set_listening(this_cpu_ptr(taskpmu_cpus), *(bool *)on);
}

static void set_listening_everywhere(bool on)
{
	int id;

	cpus_read_lock();
	for_each_possible_cpu(id)
		if (!cpu_online(id))
			set_listening(per_cpu_ptr(taskpmu_cpus, id), on);
	on_each_cpu(set_listening_here, &on, true);
	cpus_read_unlock();
}

void taskpmu_slice_listen(struct taskpmu_listener *listener, taskpmu_slice_fn fn, void *data)
{
	bool was_empty = list_empty(&listeners);

	if (listener->fn) {
		list_del_rcu(&listener->link);
		synchronize_rcu();
	}
	listener->fn = fn;
	listener->data = data;
	if (fn)
		list_add_tail_rcu(&listener->link, &listeners);
	if (was_empty != list_empty(&listeners))
		set_listening_everywhere(was_empty);
}

void taskpmu_slice_counts(const struct taskpmu_listener *listener,
			  const struct taskpmu_tally *tally, struct taskpmu_counts *counts)
{
	u32 gap = tally->gap | atomic_read(&taskpmu_doubt);
	unsigned int i, index;

	*counts = (struct taskpmu_counts){
		.time_ns = taskpmu_account_ns(tally->time),
		.switches = tally->calls,
		.gap = gap & TASKPMU_GAP_TIME,
	};
	for (i = 0; i < listener->nr_events; i++) {
		index = listener->index[i];
		counts->count[i] = tally->count[index];
		counts->gap |= (gap >> index & 1) << i;
		counts->partial |= (tally->partial >> index & 1) << i;
	}
}

void taskpmu_slice_switch(struct taskpmu_cpu *cpu, const struct taskpmu_record *from,
			  struct task_struct *prev, struct task_struct *next)
{
	struct taskpmu_ledger *ledger = cpu->ledger;
	struct taskpmu_listener *listener;
	struct taskpmu_counts counts;
	struct taskpmu_tally slice;

	taskpmu_tally_copy(&slice, taskpmu_sheet_own(&from->sheet));
	taskpmu_tally_sub(&slice, &ledger->slice_start);
	/* Before the callbacks, whose reads already charge the next slice. */
	taskpmu_tally_copy(&ledger->slice_start, taskpmu_sheet_own(&cpu->record->sheet));
	if (!ledger->slice_valid) {
		ledger->slice_valid = true;
		return;
	}

	list_for_each_entry_lockless(listener, &listeners, link) {
		taskpmu_slice_counts(listener, &slice, &counts);
		listener->fn(listener->data, prev, next, &counts);
	}
}
