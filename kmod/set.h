/* SPDX-License-Identifier: GPL-2.0-only */
/* The counter set and its users. The functions need taskpmu_mutex. */
#ifndef TASKPMU_SET_H
#define TASKPMU_SET_H

#include "record.h"

#include <linux/cpumask.h>
#include <linux/taskpmu.h>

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
	u8 index[TASKPMU_MAX_EVENTS]; /* each event's place in the set */
	int bad_event;		      /* the one at fault, or -1 */
	const char *error;
};

struct taskpmu_set {
	/*
	 * 0 unless a set runs. Whoever reads it with preemption off, and by
	 * smp_load_acquire(), may use the set without the mutex.
	 */
	u64 id;
	bool keep, share;
	bool all_cpus;
	u64 start_ns;
	u64 keep_ns; /* while kept: since when */
	unsigned int max_exited;
	struct list_head users;
	u8 index[TASKPMU_MAX_EVENTS]; /* in the order given at the start */
	struct taskpmu_event events[TASKPMU_MAX_EVENTS];
	struct cpumask cpus;
};

extern struct taskpmu_set taskpmu_set;

/* The limits of the next set. */
extern unsigned int taskpmu_max_tasks, taskpmu_max_exited;

/* Without the mutex. An empty request for all CPUs; kfree() it. */
struct taskpmu_request *taskpmu_request_alloc(void);

/*
 * Start a set, or check that the running one has what is asked for. A new set
 * ends at the next taskpmu_set_check() unless it has a user by then.
 */
int taskpmu_set_request(struct taskpmu_request *request);
void taskpmu_set_check(void);

void taskpmu_set_join(struct taskpmu_user *user);
void taskpmu_set_leave(struct taskpmu_user *user);
void taskpmu_set_keep(bool keep, bool share);

int taskpmu_set_init(void);
void taskpmu_set_exit(void);

#endif
