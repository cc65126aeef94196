/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The client of taskpmu.ko. libtaskpmu(3) has examples, and <linux/taskpmu.h>
 * defines the kinds, states, scopes and permissions.
 *
 * Functions that can fail return 0 or a negative errno; taskpmu_error() and
 * taskpmu_error_fix() then explain it. The library never prints or exits.
 *
 * The library allocates every structure of this header, and later versions may
 * append members: use them through the pointers that it returns.
 */
#ifndef TASKPMU_TASKPMU_H
#define TASKPMU_TASKPMU_H

#include <linux/taskpmu.h>
#include <sys/types.h>

#include <taskpmu/events.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An ID or count that a row does not have. Absent pids and CPUs are -1. */
#define TASKPMU_NONE   UINT64_MAX
#define TASKPMU_NO_UID UINT32_MAX

/* A connection to the module. One thread at a time may use it. */
struct taskpmu;

/* Returns NULL without memory. The first request connects, and loads the module. */
struct taskpmu *taskpmu_new(void);
/* Gives up its counters. The set ends if it has no other user and is not kept. */
void taskpmu_free(struct taskpmu *handle);

/* The cause of the latest failure, and what to do about it. Never NULL; may be empty. */
const char *taskpmu_error(const struct taskpmu *handle);
const char *taskpmu_error_fix(const struct taskpmu *handle);

struct taskpmu_user {
	int32_t pid; /* -1 for a kernel module, or outside our pid namespace */
	char name[TASKPMU_ROW_NAME_SIZE];
	uint32_t uid; /* TASKPMU_NO_UID for a kernel module */
};

/* The module and a counter set. Without a set, all from @set_id on is 0, but @max_groups. */
struct taskpmu_info {
	const char *version;
	const char *untraced; /* interrupts that stay in tasks' counts, or "" */
	uint32_t max_tasks;
	uint32_t max_exited;
	bool privileged;

	uint64_t set_id;
	uint64_t start_ns; /* CLOCK_MONOTONIC */
	bool kept;
	bool shared;
	bool direct;
	uint32_t nr_events;
	struct taskpmu_event events[TASKPMU_MAX_EVENTS];
	uint32_t index[TASKPMU_MAX_EVENTS];	 /* each event's place in struct taskpmu_self */
	uint32_t nr_missing[TASKPMU_MAX_EVENTS]; /* counted CPUs that lack it */
	uint32_t nr_cpus;			 /* 0 means all */
	const uint32_t *cpus;
	uint32_t nr_users;

	/* For the privileged only. */
	uint32_t nr_named_users;
	const struct taskpmu_user *const *users;
	uint32_t nr_tasks;
	uint32_t nr_exited;
	uint32_t task_bytes;
	uint64_t nr_untracked;

	uint64_t keep_ns; /* CLOCK_MONOTONIC since which it is kept, or 0 */
	/* Why the latest untracked task found no record, and what to do; or NULL. */
	const char *untracked_cause;
	const char *untracked_fix;

	/* An older module leaves these 0. */
	uint32_t kept_events; /* bit n: events[n] is counted until taskpmu_stop() */
	uint32_t max_events;  /* that the set can have, for all its users together */
	uint32_t max_groups;  /* totals that a kept set has for each enum taskpmu_by */
	uint32_t nr_allowed;
	const char *const *allowed; /* names of the events that ordinary users may add */
};

/*
 * Describes the handle's set, or else the main one, with the events of all its users.
 * Anyone may ask. *@info lasts until the next taskpmu_status() or taskpmu_free().
 */
int taskpmu_status(struct taskpmu *handle, const struct taskpmu_info **info);

/* A user of a set, its kept events, or a place in the queue for counters. */
struct taskpmu_holder {
	uint64_t set_id;
	const char *cpus; /* as in "0-3,8", or "" for all */
	/* NULL for the kept events. The unprivileged get only their own processes. */
	const struct taskpmu_user *user;
	bool kept;
	bool waiting;
	bool reserved;
	uint32_t nr_events;
	struct taskpmu_event events[TASKPMU_MAX_EVENTS]; /* without encodings */
};

/*
 * Who has counters, in all sets, and who waits for some, in the queue's order. Anyone may
 * ask. *@holders lasts until the next taskpmu_holders() or taskpmu_free().
 */
int taskpmu_holders(struct taskpmu *handle, const struct taskpmu_holder *const **holders,
		    size_t *count);

#define TASKPMU_START_JOIN  0x1U /* join the main set, whatever its CPUs; never start one */
#define TASKPMU_START_KEEP  0x2U /* the set and these events run until taskpmu_stop() */
#define TASKPMU_START_SHARE 0x4U /* ordinary users may count their own tasks; needs KEEP */
#define TASKPMU_START_SPLIT 0x8U /* a task has a row for each cgroup and user that it ran as */
/* Until taskpmu_free(), free counters are for this process and the tasks that it watches. */
#define TASKPMU_START_RESERVE 0x10U
/* On -ENOSPC, take a place in the queue. Keep it by calling again every TASKPMU_RETRY_MS. */
#define TASKPMU_START_WAIT 0x20U
/*
 * Only watched tasks are needed, so the module may leave the others alone. taskpmu_dump() then
 * needs a watch, and taskpmu_get() counts an unwatched thread from its first call.
 */
#define TASKPMU_START_WATCHED_ONLY 0x40U

#define TASKPMU_RETRY_MS 50

/**
 * taskpmu_start() - use the counter set for some CPUs, starting it or adding events to it
 * @handle: becomes a user of the set
 * @events: what to count
 * @nr_events: with 0, the kept events, or else all that nobody has reserved; of
 *	either, those that the caller may see; and none with TASKPMU_START_RESERVE
 * @cpus: the CPUs to count on
 * @nr_cpus: with 0, all
 * @flags: TASKPMU_START_*
 *
 * It never sleeps. After -ENOSPC, taskpmu_error() says who holds the counters.
 *
 * Return: 0, -ENODEV without the module, -EPROTO if it is too old for the request, or an
 * error of TASKPMU_CMD_START.
 */
int taskpmu_start(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events,
		  const unsigned int *cpus, size_t nr_cpus, unsigned int flags);

/*
 * Repeats taskpmu_start() with TASKPMU_START_WAIT while it gives -ENOSPC, which is returned
 * after @timeout_ms; if that is negative, never. Returns -EINTR once a signal handler has
 * run. The place in the queue then lasts for a second, so a prompt call goes on from it.
 */
int taskpmu_start_wait(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events,
		       const unsigned int *cpus, size_t nr_cpus, unsigned int flags,
		       int64_t timeout_ms);

/*
 * Names up to TASKPMU_MAX_ALLOWED events of user mode that ordinary users may add. They are
 * copied, and replace the set's list at each later taskpmu_start() with TASKPMU_START_SHARE.
 */
int taskpmu_allow(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events);

/*
 * The set as of the latest successful taskpmu_start(), or NULL. Its events are the ones
 * asked for, in that order, or else those granted. That is the order of every tally's counts.
 */
const struct taskpmu_info *taskpmu_joined(const struct taskpmu *handle);

/* Ends keeping and sharing. Other users of the set go on. */
int taskpmu_stop(struct taskpmu *handle);

/* Chooses the tasks that dumps cover, and has their final rows queued. */
int taskpmu_watch(struct taskpmu *handle, enum taskpmu_scope scope, pid_t pid);

/* Readable when taskpmu_drain() is due; -1 before the first request. */
int taskpmu_fd(const struct taskpmu *handle);

/* Empties the kernel's queue of final rows. The next taskpmu_dump() includes them. */
int taskpmu_drain(struct taskpmu *handle);

struct taskpmu_tally {
	uint64_t time_ns;
	uint64_t calls;	  /* an interrupt's calls, or a task's switches */
	uint32_t gap;	  /* bit n: count[n] is not exact; also TASKPMU_GAP_TIME */
	uint32_t partial; /* bit n: count[n] lacks a part of the run; also TASKPMU_GAP_TIME */
	uint64_t *count;  /* one for each event of taskpmu_joined() */
};

/*
 * These rise, and wrap, with each new cause for a tally's @gap and @partial. A window has
 * their rise, and no flags from earlier causes. With an older module they are 0, and flags stay.
 */
struct taskpmu_causes {
	uint32_t gaps;
	uint32_t partials;
};

enum taskpmu_class { TASKPMU_CLASS_HARDIRQ, TASKPMU_CLASS_SOFTIRQ, TASKPMU_CLASS_NMI };

#define TASKPMU_NR_CLASSES 3

struct taskpmu_row {
	uint32_t kind;	/* enum taskpmu_kind */
	uint32_t state; /* enum taskpmu_state */
	uint32_t flags; /* TASKPMU_ROW_* */
	int32_t cpu;
	int32_t pid;
	int32_t tid;
	int32_t ppid;
	uint32_t nr_counts;
	uint64_t id;
	uint64_t parent;
	uint64_t faults;
	const char *name; /* any bytes, or "" */
	struct taskpmu_tally own;
	struct taskpmu_tally hit[TASKPMU_NR_CLASSES]; /* interrupts that hit it; not in @own */
	uint64_t preemptions; /* of own.calls, the switches that an interrupt forced */

	/*
	 * With TASKPMU_START_SPLIT, a task has a row for each part, which holds only what it
	 * did in that part. All but the last are TASKPMU_STATE_MOVED. A GROUP row has one of
	 * @cgroup, @uid and @name; its @id is the same in every dump, and higher for later groups.
	 */
	uint32_t part;
	uint32_t uid;	    /* the real one, or TASKPMU_NO_UID */
	const char *cgroup; /* its path; NULL if that is unknown, or outside our namespace */

	struct taskpmu_causes own_causes;
	struct taskpmu_causes hit_causes[TASKPMU_NR_CLASSES];

	/* Moves to another CPU. TASKPMU_NONE where @faults is, and with an older module. */
	uint64_t migrations;
	/* Of the hard interrupts in @hit, those known to have come in kernel mode; x86 only. */
	uint64_t kernel_hits;
};

/* A thread's totals since the set began, over all parts. Free *@row with taskpmu_row_free(). */
int taskpmu_get(struct taskpmu *handle, pid_t tid, struct taskpmu_row **row);
void taskpmu_row_free(struct taskpmu_row *row);

/* Rows between two moments. It does not depend on the handle that made it. */
struct taskpmu_snapshot {
	uint64_t set_id;
	uint64_t start_ns; /* CLOCK_MONOTONIC: the set's start, or a window's */
	uint64_t end_ns;
	uint64_t nr_untracked; /* tasks that found no record, and so have no row */
	uint64_t nr_withheld;  /* watched tasks that the caller may not see */
	uint32_t nr_events;
	size_t nr_rows;
	/* Tasks by ID and part, DROPPED, groups, then by CPU, kind and ID. */
	struct taskpmu_row **rows;
	/* Why the latest untracked task found no record, and what to do; or NULL. */
	const char *untracked_cause;
	const char *untracked_fix;
	/* For taskpmu_window(): the withheld tasks that may come back, as last seen. */
	size_t nr_absent;
	struct taskpmu_row **absent;

	/* If not 0, work may be with the wrong cgroup, user or name. A window has its rise. */
	uint64_t nr_unsplit;
	uint32_t gap; /* bits that are in every tally's gap, whatever its causes */
	uint32_t by;  /* enum taskpmu_by, if @grouped */
	bool grouped; /* from taskpmu_dump_groups() */
	bool retains; /* there was no watch: an exited task stays until it goes to DROPPED */
};

#define TASKPMU_DUMP_NO_IPI 0x1U /* disturb no CPU; rows may be TASKPMU_ROW_STALE */
#define TASKPMU_DUMP_SETTLE 0x2U /* wait a moment for tasks that are in exit() */
/* Without a watch: count from when the set was kept, if it was at taskpmu_start(). */
#define TASKPMU_DUMP_SINCE_KEEP 0x4U

/*
 * One consistent snapshot of the totals. With a watch, an exited task or an ended part is
 * in one dump only. After waitpid(), pass TASKPMU_DUMP_SETTLE to get the child's final row.
 * DROPPED has its tasks' whole totals, also what earlier dumps gave; windows allow for that.
 */
int taskpmu_dump(struct taskpmu *handle, unsigned int flags, struct taskpmu_snapshot **snapshot);

/*
 * The same with one GROUP row for each cgroup, user or name in place of the tasks, and
 * always since the set was kept. It needs privilege, a kept set and a handle without a
 * watch. A renamed task takes its past along under TASKPMU_BY_NAME, so for windows use
 * TASKPMU_BY_PAST_NAME.
 */
int taskpmu_dump_groups(struct taskpmu *handle, enum taskpmu_by by, unsigned int flags,
			struct taskpmu_snapshot **snapshot);
void taskpmu_snapshot_free(struct taskpmu_snapshot *snapshot);

/*
 * What happened between two consecutive dumps of one handle, as a new snapshot.
 * Consecutive windows add up exactly. A task that was withheld from @earlier has
 * a gap, and all that it did since it was last seen. Returns 0, -ENOMEM, or -EINVAL
 * if the two are of different sets or groupings, or in the wrong order.
 */
int taskpmu_window(const struct taskpmu_snapshot *earlier, const struct taskpmu_snapshot *later,
		   struct taskpmu_snapshot **window);

#define TASKPMU_ALL_CPUS (-1)

/**
 * taskpmu_balance() - compare a counter with the rows that share out its counts
 * @snapshot: a dump or window of the whole machine
 * @cpu: one CPU, or TASKPMU_ALL_CPUS, which also checks the task or group rows
 * @event: an index into the counts
 * @counter: receives what the hardware counted, as perf reports it
 * @buckets: receives the sum of the rows
 *
 * The residual is *@counter - *@buckets. It is 0 unless rows are stale or have gaps.
 * One CPU's tasks are known only as what is left of its counter, so its residual
 * shows no more than that the counter went backwards.
 *
 * Return: 0, -EINVAL for no such event, or -ENOENT if @snapshot has no total for @cpu.
 */
int taskpmu_balance(const struct taskpmu_snapshot *snapshot, int cpu, unsigned int event,
		    uint64_t *counter, uint64_t *buckets);

#ifdef __cplusplus
}
#endif

#endif /* TASKPMU_TASKPMU_H */
