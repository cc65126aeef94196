/* SPDX-License-Identifier: GPL-2.0-only */
/* The counter set, which owns all state. At most one runs at a time. */
#ifndef TASKPMU_SET_H
#define TASKPMU_SET_H

#include "cpu.h"

#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/taskpmu.h>

#include "exit.h"
#include "hotplug.h"
#include "pool.h"
#include "probe.h"

#define TASKPMU_MAX_CLIENTS TASKPMU_MAX_WATCHES

/* A socket or a module that keeps the set running. */
struct taskpmu_user {
	struct list_head link;
	struct pid *pid; /* NULL for a module */
	char name[32];
};

struct taskpmu_request {
	unsigned int nr_events;
	struct taskpmu_event events[TASKPMU_MAX_EVENTS];
	struct cpumask cpus;
	bool join; /* never start a set, and take any CPUs */

	/* Results. */
	u8 index[TASKPMU_MAX_EVENTS];	/* each event's place in the set */
	int bad_event;			/* the one at fault, or -1 */
	const char *error;
};

struct taskpmu_set {
	/* Fixed at the start. */
	u64 id;
	struct taskpmu_layout layout;
	struct taskpmu_cpu __percpu *cpu;
	bool all_cpus;
	u64 start_ns;
	unsigned int max_exited;
	/* The module's one mutex. It guards what only tasks change. Outside the hotplug lock. */
	struct mutex *mutex;
	struct workqueue_struct *wq;
	u8 index[TASKPMU_MAX_EVENTS]; /* in the order given at the start */
	struct taskpmu_event events[TASKPMU_MAX_EVENTS];
	struct cpumask cpus;

	/* Events whose direct read has failed an audit: no row's count is exact. */
	atomic_t unreliable;

	struct taskpmu_records records ____cacheline_aligned;
	struct taskpmu_pool pool;
	struct taskpmu_watches watches;
	struct taskpmu_reaper reaper;
	struct taskpmu_history history;
	struct taskpmu_snapshot *snapshot; /* the latest; valid while anything is behind it */
	struct taskpmu_hotplug hotplug;
	struct taskpmu_probes probes;

	struct list_head users;
	struct list_head listeners;
	struct taskpmu_client *clients[TASKPMU_MAX_CLIENTS];
	u32 portids[TASKPMU_MAX_CLIENTS]; /* also read without the mutex */

	bool keep, share;
	u64 keep_ns;		 /* while kept: since when */
	struct list_head origin; /* the rows at that time, unless the set began then */
	u64 dropped_at_keep;
};

/* Needs preemption off, or the set's mutex. */
static inline struct taskpmu_record *taskpmu_record_find(const struct taskpmu_set *set,
							 const struct task_struct *task)
{
	return taskpmu_table_find(&set->records.table, task);
}

/* The mutex of every set. A set without users ends, at the latest, when it is unlocked. */
void taskpmu_set_lock(void);
int taskpmu_set_lock_killable(void);
void taskpmu_set_unlock(void);

/* The set that runs, or NULL. Needs the mutex, RCU, or interrupts off. */
struct taskpmu_set *taskpmu_set_running(void);

/* The limits of @set, or if it is NULL, those of the next. */
unsigned int taskpmu_set_max_tasks(const struct taskpmu_set *set);
unsigned int taskpmu_set_max_exited(const struct taskpmu_set *set);

/* An empty request for all CPUs; kfree() it. */
struct taskpmu_request *taskpmu_request_alloc(void);
/* Start a set, or check that the running one has what is asked for. May give an ERR_PTR(). */
struct taskpmu_set *taskpmu_set_request(struct taskpmu_request *request);

void taskpmu_set_join(struct taskpmu_set *set, struct taskpmu_user *user);
void taskpmu_set_leave(struct taskpmu_set *set, struct taskpmu_user *user);
void taskpmu_set_keep(struct taskpmu_set *set, bool keep, bool share);
void taskpmu_set_end_if_unused(void);

int taskpmu_set_init(void);
void taskpmu_set_exit(void);

#endif
