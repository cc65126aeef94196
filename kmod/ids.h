/* SPDX-License-Identifier: GPL-2.0-only */
/* A task's process, thread and parent IDs, in every pid namespace that has it. */
#ifndef TASKPMU_IDS_H
#define TASKPMU_IDS_H

#include <linux/pid_namespace.h>

enum taskpmu_id { TASKPMU_PID, TASKPMU_TID, TASKPMU_PPID, TASKPMU_NR_IDS };

/*
 * A task of the initial namespace needs only numbers. For any other, we hold its
 * struct pids until taskpmu_ids_freeze(). Bit 0 of a pointer is never set.
 */
union taskpmu_ids {
	struct pid *held[TASKPMU_NR_IDS];
	struct {
		unsigned long inner; /* 1 + the address of the other levels, if any */
		pid_t nr[TASKPMU_NR_IDS];
	};
};

/* A reader's namespace. Its age tells it from an earlier one at its address. */
struct taskpmu_pid_ns {
	struct pid_namespace *pid_ns;
	u64 born_ns;
};

void taskpmu_pid_ns_get(struct taskpmu_pid_ns *ns);
void taskpmu_pid_ns_put(struct taskpmu_pid_ns *ns);

/* Needs rcu_read_lock(). Any context. */
void taskpmu_ids_get(union taskpmu_ids *ids, struct task_struct *task);
/* @from is not frozen. Any context. */
void taskpmu_ids_copy(union taskpmu_ids *to, const union taskpmu_ids *from);
void taskpmu_ids_put(union taskpmu_ids *ids);
/* Let go of the namespaces, whose number is limited. False without memory. */
bool taskpmu_ids_freeze(union taskpmu_ids *ids);

pid_t taskpmu_ids_nested(const union taskpmu_ids *ids, enum taskpmu_id id,
			 const struct taskpmu_pid_ns *ns);

/* 0 if the task has no such ID in @ns. */
static inline pid_t taskpmu_ids_nr(const union taskpmu_ids *ids, enum taskpmu_id id,
				   const struct taskpmu_pid_ns *ns)
{
	if (likely(ids->inner & 1 && ns->pid_ns == &init_pid_ns))
		return ids->nr[id];
	return taskpmu_ids_nested(ids, id, ns);
}

#endif
