/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * taskpmu for other kernel code: hold a counter set, read tasks' totals, and
 * hear of every time slice. Later versions only add to this interface.
 */
#ifndef _LINUX_TASKPMU_H
#define _LINUX_TASKPMU_H

#include <uapi/linux/taskpmu.h>

struct task_struct;

/* The fields of struct perf_event_attr with these names. */
struct taskpmu_encoding {
	u32 type;
	u64 config;
	u64 config1;
	u64 config2;
};

/**
 * struct taskpmu_event - one event of a counter set
 * @name: what "taskpmu status" calls it, such as "instructions:u"
 * @modes: TASKPMU_MODE_USER, TASKPMU_MODE_KERNEL or both
 * @nr_encodings: 1, or one per core type. With 0, this is the event with these
 *	@modes and this @name in the set that runs; if none does, -ESRCH.
 * @encoding: each CPU uses the first of these that perf accepts there
 */
struct taskpmu_event {
	char name[TASKPMU_EVENT_NAME_SIZE];
	u32 modes;
	u32 nr_encodings;
	struct taskpmu_encoding encoding[TASKPMU_MAX_ENCODINGS];
};

/**
 * struct taskpmu_counts - what a task consumed, without interrupts
 * @time_ns: time on a CPU
 * @switches: how often it left a CPU
 * @gap: bit n if @count[n] is not exact; TASKPMU_GAP_TIME likewise
 * @partial: bit n if the task ran on a CPU that lacks event n
 * @count: one per event, in the order given to taskpmu_hold()
 */
struct taskpmu_counts {
	u64 time_ns;
	u64 switches;
	u32 gap;
	u32 partial;
	u64 count[TASKPMU_MAX_EVENTS];
};

struct taskpmu_hold;

/**
 * taskpmu_hold() - start a counter set, or join the one that runs
 * @name: who holds it, for "taskpmu status"
 * @events: the events; copied
 * @nr_events: up to TASKPMU_MAX_EVENTS
 *
 * Context: may sleep; not with the CPU hotplug lock held.
 * Return: a hold, or an ERR_PTR() with an error of TASKPMU_CMD_START.
 */
struct taskpmu_hold *taskpmu_hold(const char *name, const struct taskpmu_event *events,
				  unsigned int nr_events);

/**
 * taskpmu_release() - give up a hold
 * @hold: the hold; its callback has finished for good when this returns
 *
 * Context: as for taskpmu_hold().
 */
void taskpmu_release(struct taskpmu_hold *hold);

/**
 * taskpmu_read_task() - read any task's totals, exact even while it runs
 * @hold: a hold
 * @task: the task, on which the caller has a reference
 * @counts: receives the totals since the start of the set
 *
 * Context: may sleep.
 * Return: 0, or -ENOBUFS if the task has no record, or no longer has one.
 */
int taskpmu_read_task(struct taskpmu_hold *hold, struct task_struct *task,
		      struct taskpmu_counts *counts);

/**
 * taskpmu_read_current() - read the totals of current
 * @hold: a hold
 * @counts: receives the totals since the start of the set
 *
 * Context: any but NMI, also under the runqueue lock. In an interrupt, the
 * totals are those of the interrupted task, up to the interrupt.
 * Return: 0, -ENOBUFS if current has no record, or -EBUSY in an NMI.
 */
int taskpmu_read_current(struct taskpmu_hold *hold, struct taskpmu_counts *counts);

/**
 * typedef taskpmu_slice_fn - hears of each context switch
 * @data: as given to taskpmu_on_switch()
 * @prev: the outgoing task, which may be an idle task
 * @next: the incoming task
 * @slice: what @prev was charged since it was switched in
 *
 * Runs under the runqueue lock with interrupts off, so it must not allocate,
 * wake a task or printk(). What it consumes is charged to @next.
 */
typedef void (*taskpmu_slice_fn)(void *data, struct task_struct *prev, struct task_struct *next,
				 const struct taskpmu_counts *slice);

/**
 * taskpmu_on_switch() - set a hold's callback
 * @hold: a hold
 * @fn: called for every slice that begins from now on; NULL for none
 * @data: passed to @fn
 *
 * Context: may sleep. An earlier callback has finished when this returns.
 */
void taskpmu_on_switch(struct taskpmu_hold *hold, taskpmu_slice_fn fn, void *data);

#endif /* _LINUX_TASKPMU_H */
