/* SPDX-License-Identifier: GPL-2.0-only */
/* A counter set, which owns all state. There is one for each list of CPUs that is in use. */
#ifndef TASKPMU_SET_H
#define TASKPMU_SET_H

#include "cpu.h"

#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/taskpmu.h>

#include "exit.h"
#include "history.h"
#include "hotplug.h"
#include "part.h"
#include "pool.h"
#include "slot.h"
#include "track.h"

#define TASKPMU_MAX_CLIENTS TASKPMU_MAX_WATCHES

struct taskpmu_set {
	struct list_head link; /* among the sets that run, oldest first */

	/* Fixed at the start, but for the number of events. */
	u64 id;
	struct taskpmu_layout layout;
	struct taskpmu_cpu __percpu *cpu;
	struct taskpmu_cpu_tallies *no_tallies; /* for all CPUs that the set excludes */
	bool all_cpus;
	unsigned int number; /* no other set has it now */
	unsigned int max_exited, max_groups;
	/* One for all sets. It guards what only tasks change. Outside the hotplug lock. */
	struct mutex *mutex;
	struct workqueue_struct *wq;

	u64 start_ns; /* or when it last began to count the whole machine */
	bool keep, share;
	bool creds_unseen; /* a new user ID is not noticed at once */
	/* Slots whose direct read has failed an audit: no row's count is exact. */
	atomic_t unreliable;
	struct taskpmu_slots slots;
	struct cpumask cpus;

	struct taskpmu_records records ____cacheline_aligned;
	struct taskpmu_pool pool;
	struct taskpmu_parts parts;
	struct taskpmu_watches watches;
	struct taskpmu_reaper reaper;
	struct taskpmu_history history;
	struct taskpmu_snapshot *snapshot; /* the latest; valid while anything is behind it */
	struct taskpmu_hotplug hotplug;
	struct taskpmu_probes probes;
	struct taskpmu_tracker tracker;

	struct list_head users;
	struct list_head listeners;
	struct taskpmu_client *clients[TASKPMU_MAX_CLIENTS];
	u32 portids[TASKPMU_MAX_CLIENTS]; /* also read without the mutex */

	/* While it is kept. */
	u64 keep_ns;
	struct list_head origin; /* the rows at that time, unless the set began then */
	u64 unsplit_at_keep;
	struct taskpmu_groups *groups;
	struct taskpmu_event *allowed;
	unsigned int nr_allowed;
	const struct cred *allowed_by;

	struct taskpmu_paths paths;
	struct taskpmu_quotas quotas;
};

/* Needs preemption off, or the set's mutex. */
static inline struct taskpmu_record *taskpmu_record_find(const struct taskpmu_set *set,
							 const struct task_struct *task)
{
	return taskpmu_table_find(&set->records.table, task);
}

/* The mutex of every set. Sets and slots without users go, at the latest, when it is unlocked. */
void taskpmu_set_lock(void);
int taskpmu_set_lock_killable(void);
void taskpmu_set_unlock(void);

/* These need the mutex, RCU, or interrupts off, and may give NULL. */
struct taskpmu_set *taskpmu_set_next(const struct taskpmu_set *previous);
struct taskpmu_set *taskpmu_set_main(void);
struct taskpmu_set *taskpmu_set_by_id(u64 id);

#define taskpmu_for_each_set(set) \
	for (set = taskpmu_set_next(NULL); set; set = taskpmu_set_next(set))

/* The limits of @set, or if it is NULL, those of the next. */
unsigned int taskpmu_set_max_tasks(const struct taskpmu_set *set);
unsigned int taskpmu_set_max_exited(const struct taskpmu_set *set);
unsigned int taskpmu_set_max_groups(const struct taskpmu_set *set);

int taskpmu_set_start(struct taskpmu_request *request, struct taskpmu_set **set);
void taskpmu_set_join(struct taskpmu_set *set, struct taskpmu_user *user);
void taskpmu_set_leave(struct taskpmu_set *set, struct taskpmu_user *user);
/* @user needs the whole machine counted after all. */
void taskpmu_set_widen(struct taskpmu_set *set, struct taskpmu_user *user);
/* @task is about to be read on its own. */
void taskpmu_set_want(struct taskpmu_set *set, const struct task_struct *task);
void taskpmu_set_release_unused(void);

int taskpmu_set_init(void);
void taskpmu_set_exit(void);

#endif
