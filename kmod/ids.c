// SPDX-License-Identifier: GPL-2.0-only
/* IDs outlive their task, and are translated for each reader. */
#include "ids.h"

#include <linux/sched/signal.h>
#include <linux/slab.h>

/* The IDs of a frozen task below the initial namespace. */
struct inner {
	u64 frozen_ns;
	unsigned int nr_levels;
	struct {
		const struct pid_namespace *ns; /* only compared */
		pid_t nr[TASKPMU_NR_IDS];
	} level[];
};

static bool is_held(const union taskpmu_ids *ids)
{
	return !(ids->inner & 1);
}

static struct inner *inner_of(const union taskpmu_ids *ids)
{
	return (struct inner *)(ids->inner - 1);
}

void taskpmu_pid_ns_get(struct taskpmu_pid_ns *reader_ns)
{
	struct task_struct *init;

	reader_ns->pid_ns = get_pid_ns(task_active_pid_ns(current));
	rcu_read_lock();
	init = pid_task(find_pid_ns(1, reader_ns->pid_ns), PIDTYPE_PID);
	reader_ns->born_ns = init ? init->start_time : U64_MAX;
	rcu_read_unlock();
}

void taskpmu_pid_ns_put(struct taskpmu_pid_ns *reader_ns)
{
	put_pid_ns(reader_ns->pid_ns);
}

void taskpmu_ids_get(union taskpmu_ids *ids, struct task_struct *task)
{
	struct pid *pids[TASKPMU_NR_IDS] = {
		[TASKPMU_PID] = task_tgid(task),
		[TASKPMU_TID] = task_pid(task),
	};
	int id;

	if (pid_alive(task))
		pids[TASKPMU_PPID] = task_tgid(rcu_dereference(task->real_parent));

	if (pids[TASKPMU_TID] && pids[TASKPMU_TID]->level) {
		for (id = 0; id < TASKPMU_NR_IDS; id++)
			ids->held[id] = get_pid(pids[id]);
		return;
	}
	ids->inner = 1;
	ids->nr[TASKPMU_PID] = task->tgid;
	ids->nr[TASKPMU_TID] = task->pid;
	ids->nr[TASKPMU_PPID] = pid_nr(pids[TASKPMU_PPID]);
}

void taskpmu_ids_copy(union taskpmu_ids *to, const union taskpmu_ids *from)
{
	int id;

	*to = *from;
	for (id = 0; is_held(to) && id < TASKPMU_NR_IDS; id++)
		get_pid(to->held[id]);
}

void taskpmu_ids_put(union taskpmu_ids *ids)
{
	int id;

	if (is_held(ids))
		for (id = 0; id < TASKPMU_NR_IDS; id++)
			put_pid(ids->held[id]);
	else if (inner_of(ids))
		kfree(inner_of(ids));
}

bool taskpmu_ids_freeze(union taskpmu_ids *ids)
{
	union taskpmu_ids frozen;
	struct pid_namespace *ns;
	struct inner *inner;
	unsigned int i, id;
	struct pid *tid;

	if (!is_held(ids))
		return true;
	tid = ids->held[TASKPMU_TID];
	inner = kmalloc(struct_size(inner, level, tid->level),
			GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
	if (!inner)
		return false;

	inner->frozen_ns = ktime_get_ns();
	inner->nr_levels = tid->level;
	for (i = 0; i < tid->level; i++) {
		ns = tid->numbers[i + 1].ns;
		inner->level[i].ns = ns;
		for (id = 0; id < TASKPMU_NR_IDS; id++)
			inner->level[i].nr[id] = pid_nr_ns(ids->held[id], ns);
	}
	frozen.inner = 1 + (unsigned long)inner;
	for (id = 0; id < TASKPMU_NR_IDS; id++)
		frozen.nr[id] = pid_nr(ids->held[id]);

	taskpmu_ids_put(ids);
	*ids = frozen;
	return true;
}

pid_t taskpmu_ids_nested(const union taskpmu_ids *ids, enum taskpmu_id id,
			 const struct taskpmu_pid_ns *reader_ns)
{
	unsigned int i = reader_ns->pid_ns->level - 1;
	const struct inner *inner;

	if (is_held(ids))
		return pid_nr_ns(ids->held[id], reader_ns->pid_ns);
	inner = inner_of(ids);
	if (!inner || i >= inner->nr_levels || inner->level[i].ns != reader_ns->pid_ns ||
	    reader_ns->born_ns > inner->frozen_ns)
		return 0;
	return inner->level[i].nr[id];
}
