/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The contract between taskpmu.ko and userspace.
 *
 * Numbers and meanings never change; later versions only append. A client must
 * ignore attributes, row kinds and flags that it does not know. The module
 * rejects attributes that it does not know, so a request is never half
 * understood.
 *
 * Overview
 * ========
 *
 * The module speaks generic netlink, family "taskpmu", in every network
 * namespace. Integers are in host byte order. Nests need NLA_F_NESTED. Errors
 * carry an extended ack; those of a dump arrive with its NLMSG_DONE. Any request
 * may fail with ENOMEM, and a malformed one with EINVAL or ERANGE.
 *
 * A *counter set* counts on one list of CPUs, and there is one for each list that
 * is asked for. While it runs, every task and every interrupt source has a
 * *tally* in it: time, calls and one 64-bit count per event. Tallies never
 * overlap, and are totals: to measure a window, dump twice and subtract. A socket
 * becomes a *user* of a set with START and stays one until it is closed. The set
 * ends with its last user, unless it is *kept*, which one set at a time can be.
 *
 * A set counts the events of all its users. An event's counts begin at 0 when it
 * is added, and its INDEX is valid until its last user leaves. Equal events share
 * a counter, also between sets. The *main* set is the kept one, or else the one
 * for all CPUs, or else the oldest.
 *
 * To count a command:
 *
 *   1. START with the events. The reply gives each event's INDEX in COUNTS.
 *   2. Fork. While the child waits, WATCH its pid with scope COMMAND. Let it
 *      exec.
 *   3. Whenever an EXITED message arrives, DUMP with EXITED_ONLY.
 *   4. After waitpid(), DUMP. Repeat while a task is in state EXITING. The
 *      last row received for each ID holds that task's totals.
 *
 * Permission
 * ==========
 *
 * A caller is *privileged* with CAP_PERFMON or CAP_SYS_ADMIN in the initial
 * user namespace, both when it opened the socket and when it sends. What a
 * socket sees is fixed by its first START. Anyone may ask for STATUS. Everything else
 * fails with EPERM for others, unless the set is *shared*. Then they may join
 * it and use WATCH, GET, DUMP and the self-read on their own tasks: those with
 * their user and group ID that are dumpable, hold no capability in the initial
 * user namespace, and have equal real, effective and saved IDs. They get task
 * rows only. COUNTS ends after the last event that counts user mode alone, and has
 * 0 for any other before that.
 *
 * The task must also have the caller's security label, and be either in the
 * caller's user namespace with no capability that the caller lacks, or, for a
 * caller in the initial one, in a namespace that the user made. As with perf,
 * a watch other than ALL asks this only of the task that WATCH names.
 *
 * A task is counted for them from KEEP or from the exec that made it theirs.
 * What it did between an exec that hid it and one that gave it back is left out,
 * and in its rows all bits of PARTIAL are set. The self-read does not flag that.
 *
 * Cgroups and users
 * =================
 *
 * For a socket that has asked to SPLIT, a task has one row for each *part* of its
 * life: a new part begins when it moves to another cgroup of the v2 hierarchy, or
 * changes its real user ID. Such rows have PART, UID and CGROUP. A part that has
 * ended has the state MOVED, and is queued and retained like a final row. Its
 * tallies are the task's totals at that end, so subtract those of the part before.
 * Parts are made from the set's first SPLIT or KEEP on; before that, all was one.
 *
 * A kept set also has totals by cgroup, user and name; see BY under DUMP.
 */
#ifndef _UAPI_LINUX_TASKPMU_H
#define _UAPI_LINUX_TASKPMU_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define TASKPMU_FAMILY_NAME    "taskpmu"
#define TASKPMU_FAMILY_VERSION 1

#define TASKPMU_MAX_EVENTS    16
#define TASKPMU_MAX_ENCODINGS 4
#define TASKPMU_MAX_ALLOWED   64
/* Sizes of names, with their NUL. */
#define TASKPMU_EVENT_NAME_SIZE 64
#define TASKPMU_ROW_NAME_SIZE	64
#define TASKPMU_PATH_SIZE	1024

/*
 * TASKPMU_CMD_STATUS (do)
 *	Request: nothing.
 *	Reply: VERSION, PRIVILEGED, MAX_TASKS, MAX_EXITED, UNTRACED. While a set
 *	runs, also SET_ID, START_NS, EVENT..., CPU..., KEEP, KEEP_NS, SHARE, DIRECT
 *	and NR_USERS; for those who may use it SHORTAGE; and for the privileged
 *	USER..., NR_TASKS, NR_EXITED, NR_UNTRACKED and TASK_BYTES. Also MAX_GROUPS,
 *	and for a set MAX_EVENTS and ALLOW.... The set is the one that the socket
 *	uses, or else the main one.
 *
 * TASKPMU_CMD_START (do)
 *	Use the set for these CPUs, starting it or adding events to it as needed.
 *	Request: EVENT..., CPU..., JOIN, KEEP, SHARE, ALLOW..., SPLIT, WAIT, RESERVE,
 *	WATCHED_ONLY.
 *	Reply: as for STATUS, but EVENT lists the request's events, in its order.
 *
 *	Events are equal if they have equal MODES and equal ENCODINGs in equal
 *	order; names do not matter. A request without events gets those that are
 *	kept, or else all that the set has and nobody has reserved. A set without
 *	events counts time, switches, interrupts and faults. With JOIN, the set is
 *	the one that STATUS tells of, whatever its CPUs. A user may repeat START,
 *	for instance to add KEEP or further events. The first KEEP fixes the kept
 *	events. The unprivileged may ask for those, and for the ones in ALLOW.
 *
 *	A request with WAIT that fails with ENOSPC gets a place in a queue, and
 *	holds it by being repeated at least once a second. While a socket has
 *	RESERVE, free counters on its CPUs, and those that only its process uses,
 *	are for that process and the tasks that it watches. Neither binds a
 *	privileged caller if an unprivileged one has asked for it.
 *
 *	While no set is kept here and every user has said WATCHED_ONLY, only watched
 *	tasks are counted, and others from their first GET or self-read. The rest of
 *	the machine runs almost undisturbed. A START without the flag, or a watch of
 *	ALL, has everything counted from then on. START_NS moves to that moment;
 *	totals may hold earlier stretches too, so subtract a first dump.
 *
 *	EBUSY		the socket uses a set for other CPUs, KEEP does not match
 *			what is kept, or the unprivileged may not add the event
 *	ESRCH		JOIN, but no set runs
 *	ENOENT		no CPU can count an event in these modes
 *	ENOSPC		no counter is free for an event, it is another's turn,
 *			the set has MAX_EVENTS, or 16 sets run; HOLDERS tells more
 *	EOPNOTSUPP	an event is not a plain counter of a core PMU, its
 *			counter would wrap unseen, or SHARE is not possible on
 *			this kernel
 *	EUSERS		too many users of the set: 64, of which 48 unprivileged, and
 *			8 with one user ID
 *	EAGAIN		the machine is suspending
 *	When one event is at fault, NLMSGERR_ATTR_OFFS points at its nest.
 *
 * TASKPMU_CMD_STOP (do, privileged)
 *	Undo KEEP and SHARE, discard the kept exited tasks and dismiss the
 *	unprivileged users. The set ends once no other user is left.
 *	Request: nothing. Reply: as for STATUS, after the change.
 *
 *	ESRCH		no set runs
 *	EBUSY		the set is not kept; it ends with its users
 *
 * TASKPMU_CMD_WATCH (do, users)
 *	Choose the tasks that this socket's dumps cover, and have their final
 *	rows queued for it when they exit.
 *	Request: SCOPE, and PID unless the scope is ALL. Reply: none.
 *
 *	Scopes PROCESS and THREAD may be repeated to add tasks, but not mixed.
 *
 *	ENOTCONN	the socket is not a user
 *	ESRCH		no such task
 *	ENOBUFS		the task has no record; see SHORTAGE
 *	EALREADY	the socket already watches in another way
 *
 * TASKPMU_CMD_GET (do, users)
 *	Read one thread's totals since the start of the set, exact even while it
 *	runs.
 *	Request: PID (a thread ID). Reply: ROW. Errors as for WATCH.
 *
 * TASKPMU_CMD_DUMP (dump, users)
 *	Request: NO_IPI, EXITED_ONLY, ORIGIN, BY, EVICTION.
 *	Reply: one message with SET_ID, NOW_NS, NR_UNTRACKED, SHORTAGE, NR_WITHHELD,
 *	GAP and NR_UNSPLIT, then one message per ROW, in no particular order.
 *
 *	The rows are one consistent snapshot, taken when the request is sent, however
 *	slowly they are read. Every task appears once. For the unprivileged, tasks
 *	are read one after another, and only a CPU that runs one is interrupted.
 *
 *	Watch		Tasks			Other rows
 *	none		all live ones, and	DROPPED, and for each CPU its
 *			the exited ones that	interrupts, IDLE, UNTRACKED,
 *			a kept set retains	CPU_TASKS and CPU_TOTAL
 *	ALL		all live ones, and	as with none
 *			the queued final rows
 *	any other	watched live ones, and	DROPPED, and for each CPU
 *			the queued final rows	what interrupted the watched
 *						tasks, and UNTRACKED
 *
 *	After WATCHED_ONLY, a dump without a watch fails with EINVAL.
 *
 *	A final row (state EXITED) leaves the queue and is sent once. Rows that
 *	have nothing to report, other than tasks and CPU_*, are left out.
 *	EXITED_ONLY sends only the queued final rows, and disturbs no CPU.
 *
 *	A task that was in one full dump, and has neither a row in the next nor
 *	a final row before it, went into DROPPED with its whole totals, or is
 *	counted in NR_WITHHELD. A kept set retains the newest exited tasks, so
 *	without a watch the same goes for one that was EXITED in the first dump.
 *	Once that has happened, DROPPED has all bits of GAP, unless the request says
 *	with EVICTION that the caller allows for it.
 *
 *	ORIGIN gives the dump without a watch as it was at KEEP_NS, less the pids.
 *	Subtract it for the totals since KEEP. It has no rows if the totals begin
 *	there anyway, and fails with ESRCH if the set is not kept.
 *
 *	With BY, rows of the kind GROUP take the place of the tasks. They have all
 *	that tasks did since KEEP_NS, need no ORIGIN, and never go back, but for
 *	TASKPMU_BY_NAME. The rows of the CPUs are as ever, and ORIGIN with BY gives
 *	only those. BY needs a privileged socket without a watch (EPERM, EINVAL),
 *	a kept set (ESRCH), and for cgroups a kernel with them (EOPNOTSUPP).
 *
 * TASKPMU_CMD_EXITED (notification)
 *	Sent to a watching socket, with sequence number 0 and no attributes,
 *	when its queue should be drained; then not again before its next dump.
 *	It may arrive between the messages of a reply.
 *
 * TASKPMU_CMD_HOLDERS (dump)
 *	Who has counters, in all sets, and who waits for some. Anyone may ask.
 *	Reply: one message for the kept events, one for each user, and one for each
 *	place in the queue, in its order: SET_ID, CPU_LIST, EVENT... without
 *	encodings, KEEP, WAIT, RESERVE, and USER. The unprivileged get USER only
 *	for their own processes.
 */
enum taskpmu_cmd {
	TASKPMU_CMD_UNSPEC,
	TASKPMU_CMD_STATUS,
	TASKPMU_CMD_START,
	TASKPMU_CMD_STOP,
	TASKPMU_CMD_WATCH,
	TASKPMU_CMD_GET,
	TASKPMU_CMD_DUMP,
	TASKPMU_CMD_EXITED,
	TASKPMU_CMD_HOLDERS,

	__TASKPMU_CMD_MAX
};

#define TASKPMU_CMD_MAX (__TASKPMU_CMD_MAX - 1)

/* Attributes of a message. "..." marks those that may repeat. */
enum taskpmu_attr {
	TASKPMU_A_UNSPEC,
	TASKPMU_A_PAD,
	/* string: the module's version */
	TASKPMU_A_VERSION,
	/* flag: the caller is privileged */
	TASKPMU_A_PRIVILEGED,
	/* u64: differs for every set since boot; never 0 */
	TASKPMU_A_SET_ID,
	/* u64: CLOCK_MONOTONIC when the set started, or last began to count all tasks */
	TASKPMU_A_START_NS,
	/* u64: CLOCK_MONOTONIC at the dump's snapshot */
	TASKPMU_A_NOW_NS,
	/* nest...: enum taskpmu_event_attr, in the order in which they were asked for */
	TASKPMU_A_EVENT,
	/* u32...: count only on these CPUs; absent means on all */
	TASKPMU_A_CPU,
	/* flag: join a running set, never start one */
	TASKPMU_A_JOIN,
	/* flag: the set runs until STOP, and retains exited tasks */
	TASKPMU_A_KEEP,
	/* flag: unprivileged callers may use the set; needs KEEP */
	TASKPMU_A_SHARE,
	/* flag: every CPU reads its counters directly, not through perf */
	TASKPMU_A_DIRECT,
	/* u32: sockets and kernel modules that use the set */
	TASKPMU_A_NR_USERS,
	/* nest...: enum taskpmu_user_attr */
	TASKPMU_A_USER,
	/* u32: task records in use, and their limit */
	TASKPMU_A_NR_TASKS,
	TASKPMU_A_MAX_TASKS,
	/* u32: exited tasks that a kept set retains; the limit of each queue */
	TASKPMU_A_NR_EXITED,
	TASKPMU_A_MAX_EXITED,
	/* u32: the size of one task record */
	TASKPMU_A_TASK_BYTES,
	/*
	 * u64: tasks that found no record. In the dump of a watch other than
	 * ALL, only those created by watched tasks: if it is not 0, they and
	 * their descendants are missing from the task rows.
	 */
	TASKPMU_A_NR_UNTRACKED,
	/* u64: tasks that the caller may not see: watched ones, or else once their own */
	TASKPMU_A_NR_WITHHELD,
	/* string: interrupts that have no hook, and stay in tasks' tallies */
	TASKPMU_A_UNTRACED,
	/* u32: enum taskpmu_scope */
	TASKPMU_A_SCOPE,
	/* u32: a process or thread ID in the caller's pid namespace */
	TASKPMU_A_PID,
	/* flag: interrupt no CPU; rows that may lag are flagged STALE */
	TASKPMU_A_NO_IPI,
	/* flag: only drain the queue of final rows */
	TASKPMU_A_EXITED_ONLY,
	/* nest: enum taskpmu_row_attr */
	TASKPMU_A_ROW,
	/*
	 * u32, absent means 0: bits of TASKPMU_A_TALLY_GAP that hold for every
	 * row of this set, also for those sent earlier. A direct read of these
	 * events has disagreed with perf's.
	 */
	TASKPMU_A_GAP,
	/* u64: CLOCK_MONOTONIC since which the set is kept */
	TASKPMU_A_KEEP_NS,
	/* flag: the totals at KEEP_NS instead of the present ones */
	TASKPMU_A_ORIGIN,
	/* u32: enum taskpmu_shortage, for the latest task that found no record */
	TASKPMU_A_SHORTAGE,
	/*
	 * nest...: like EVENT, up to TASKPMU_MAX_ALLOWED events of user mode that the
	 * unprivileged may add; needs SHARE, and replaces an earlier list. Replies
	 * have only the NAME.
	 */
	TASKPMU_A_ALLOW,
	/* flag: give tasks in parts, by cgroup and user */
	TASKPMU_A_SPLIT,
	/* flag: queue for counters */
	TASKPMU_A_WAIT,
	/* flag: hold the free counters for this process, until the socket is closed */
	TASKPMU_A_RESERVE,
	/* u32: enum taskpmu_by */
	TASKPMU_A_BY,
	/*
	 * u64, absent means 0: rises whenever the end of a part was missed or its
	 * row is lost, so that work may be with the wrong cgroup, user or name
	 */
	TASKPMU_A_NR_UNSPLIT,
	/* u32: the most events that the set can have */
	TASKPMU_A_MAX_EVENTS,
	/* u32: the most totals that a kept set has for each value of BY */
	TASKPMU_A_MAX_GROUPS,
	/* string: CPUs, as in "0-3,8"; absent means all */
	TASKPMU_A_CPU_LIST,
	/* flag: the caller knows that retained tasks may go into DROPPED later */
	TASKPMU_A_EVICTION,
	/* flag: the caller needs only the tasks that it watches */
	TASKPMU_A_WATCHED_ONLY,

	__TASKPMU_A_MAX
};

#define TASKPMU_A_MAX (__TASKPMU_A_MAX - 1)

enum taskpmu_shortage {
	TASKPMU_SHORTAGE_NONE,
	/* MAX_TASKS records were in use. */
	TASKPMU_SHORTAGE_LIMIT,
	/* A user had their share of them. */
	TASKPMU_SHORTAGE_QUOTA,
	/* PREEMPT_RT: the spare records ran out before a worker could add more. */
	TASKPMU_SHORTAGE_POOL,
	/* The kernel was out of memory. */
	TASKPMU_SHORTAGE_MEMORY,
};

enum taskpmu_scope {
	/* Every task that the caller may see. */
	TASKPMU_SCOPE_ALL,
	/* A task from its next exec, and all that it creates from then on. */
	TASKPMU_SCOPE_COMMAND,
	/*
	 * A process's threads, and all that they create from now on. Their
	 * totals run from the start of the set.
	 */
	TASKPMU_SCOPE_PROCESS,
	/* One thread. Its totals run from the start of the set. */
	TASKPMU_SCOPE_THREAD,
};

enum taskpmu_by {
	TASKPMU_BY_CGROUP,
	TASKPMU_BY_USER,
	/* Each task as a whole, under its latest name. */
	TASKPMU_BY_NAME,
	/* Each stretch of work under the name that its task had at the time. */
	TASKPMU_BY_PAST_NAME,
};

#define TASKPMU_MODE_USER   0x1
#define TASKPMU_MODE_KERNEL 0x2

enum taskpmu_event_attr {
	TASKPMU_A_EVENT_UNSPEC,
	/* string: a label, stored for other clients and never interpreted */
	TASKPMU_A_EVENT_NAME,
	/* u32, required: TASKPMU_MODE_* */
	TASKPMU_A_EVENT_MODES,
	/*
	 * nest..., required: enum taskpmu_encoding_attr, one per core type.
	 * Each CPU uses the first that perf accepts there.
	 */
	TASKPMU_A_EVENT_ENCODING,
	/* u32, replies only: the event's place in COUNTS, GAP and PARTIAL */
	TASKPMU_A_EVENT_INDEX,
	/* u32, replies only: counted CPUs that do not have the event */
	TASKPMU_A_EVENT_NR_MISSING,
	/* flag, replies only: the event is one of those that are kept */
	TASKPMU_A_EVENT_KEPT,

	__TASKPMU_A_EVENT_MAX
};

#define TASKPMU_A_EVENT_MAX (__TASKPMU_A_EVENT_MAX - 1)

/* The fields of struct perf_event_attr with these names. Absent means 0. */
enum taskpmu_encoding_attr {
	TASKPMU_A_ENCODING_UNSPEC,
	TASKPMU_A_ENCODING_PAD,
	TASKPMU_A_ENCODING_TYPE,    /* u32 */
	TASKPMU_A_ENCODING_CONFIG,  /* u64 */
	TASKPMU_A_ENCODING_CONFIG1, /* u64 */
	TASKPMU_A_ENCODING_CONFIG2, /* u64 */

	__TASKPMU_A_ENCODING_MAX
};

#define TASKPMU_A_ENCODING_MAX (__TASKPMU_A_ENCODING_MAX - 1)

enum taskpmu_user_attr {
	TASKPMU_A_USER_UNSPEC,
	/* u32: absent for a module, and outside the caller's pid namespace */
	TASKPMU_A_USER_PID,
	/* string: the task's or module's name */
	TASKPMU_A_USER_NAME,
	/* u32: the effective user ID with which it joined; absent for a module */
	TASKPMU_A_USER_UID,

	__TASKPMU_A_USER_MAX
};

#define TASKPMU_A_USER_MAX (__TASKPMU_A_USER_MAX - 1)

/*
 * The books balance. For each event, exactly:
 *
 *   on each CPU:  CPU_TOTAL = CPU_TASKS + interrupts + IDLE + UNTRACKED
 *   over all:     the sum of CPU_TASKS = the sum of TASK + DROPPED
 *
 * where "interrupts" are the kinds IRQ to NMI, and only OWN tallies are summed.
 * Time balances but for rounding, by less than 1 ns a row. With a watch, this
 * holds for the difference of two dumps and the final rows between them.
 *
 * CPU_TASKS is what the CPU charged to no other row. So the first line fails
 * only if a counter went backwards. The second compares sums that are kept apart.
 * Neither shows that a count is in the right row.
 */
enum taskpmu_kind {
	TASKPMU_KIND_TASK,
	/*
	 * An interrupt line. ID is its number, NAME its handlers' names joined
	 * by commas. The row without an ID sums the lines that found no bucket.
	 */
	TASKPMU_KIND_IRQ,
	/* An x86 system vector other than an IPI. ID is the vector. */
	TASKPMU_KIND_VECTOR,
	/* One kind of IPI. ID is its vector on x86, its line on arm64. */
	TASKPMU_KIND_IPI,
	/* ID and NAME are the softirq's, as in /proc/softirqs. */
	TASKPMU_KIND_SOFTIRQ,
	TASKPMU_KIND_NMI,
	TASKPMU_KIND_IDLE,
	/* All that tasks without a record did on one CPU. */
	TASKPMU_KIND_UNTRACKED,
	/*
	 * The sum of the final rows that found no room in the queue, or in a
	 * kept set. ID is their number. An unprivileged caller without a watch
	 * gets the bare KIND, which says that rows may be missing.
	 */
	TASKPMU_KIND_DROPPED,
	/* The part of all task rows that was counted on one CPU. */
	TASKPMU_KIND_CPU_TASKS,
	/* What one CPU's counters counted, as perf itself reports it. */
	TASKPMU_KIND_CPU_TOTAL,
	/*
	 * A live task of an unprivileged caller that is hidden at present. It has
	 * only an ID. If it comes back, its totals go on from the earlier ones.
	 */
	TASKPMU_KIND_WITHHELD,
	/*
	 * The tasks with one CGROUP, UID or NAME. Each user has totals of their own,
	 * so add up the rows that agree. These rows come oldest first. Cgroups outside
	 * the caller's namespace are left out.
	 * What found no room is in a DROPPED row, whose ID is 1; a row that
	 * may lack some of that has all bits of PARTIAL set.
	 */
	TASKPMU_KIND_GROUP,
};

enum taskpmu_state {
	TASKPMU_STATE_LIVE,
	/* In exit(), perhaps already reaped, but its final row is yet to come. */
	TASKPMU_STATE_EXITING,
	TASKPMU_STATE_EXITED,
	/* With SPLIT: this part has ended, and the task goes on in the next. */
	TASKPMU_STATE_MOVED,
};

/* Read with NO_IPI from a running task or from a CPU: the row may lag. */
#define TASKPMU_ROW_STALE 0x1
/* The task is a kernel thread. */
#define TASKPMU_ROW_KTHREAD 0x2

enum taskpmu_row_attr {
	TASKPMU_A_ROW_UNSPEC,
	TASKPMU_A_ROW_PAD,
	/* u32: enum taskpmu_kind */
	TASKPMU_A_ROW_KIND,
	/* u64: for a task, a serial number that rises in order of creation */
	TASKPMU_A_ROW_ID,
	/* u64: the ID of the thread that created the task, if known */
	TASKPMU_A_ROW_PARENT,
	/*
	 * u32: IDs in the pid namespace of the socket's START; absent if the
	 * task has none there. PPID is the parent when the record was made.
	 */
	TASKPMU_A_ROW_PID,
	TASKPMU_A_ROW_TID,
	TASKPMU_A_ROW_PPID,
	/* string: the latest name; any bytes but NUL */
	TASKPMU_A_ROW_NAME,
	/* u32: on all rows but TASK, GROUP and DROPPED */
	TASKPMU_A_ROW_CPU,
	/* u32: enum taskpmu_state; tasks only */
	TASKPMU_A_ROW_STATE,
	/* u32: TASKPMU_ROW_*; absent means 0 */
	TASKPMU_A_ROW_FLAGS,
	/* u64: page faults; TASK, GROUP and DROPPED only, and not if CPUs were chosen */
	TASKPMU_A_ROW_FAULTS,
	/* nest: enum taskpmu_tally_attr, what the row itself consumed */
	TASKPMU_A_ROW_OWN,
	/*
	 * nests like OWN: the interrupts that hit a TASK, GROUP, IDLE, UNTRACKED
	 * or DROPPED row, by class; absent means none. They are no part of OWN,
	 * and the interrupt rows hold them too.
	 */
	TASKPMU_A_ROW_HARDIRQ,
	TASKPMU_A_ROW_SOFTIRQ,
	TASKPMU_A_ROW_NMI,
	/*
	 * u64: those of OWN's switches that left the task runnable, after an
	 * interrupt had hit it since its last switch or read; absent means 0
	 */
	TASKPMU_A_ROW_PREEMPTIONS,
	/* u32, absent means 0: rises with each part of a task */
	TASKPMU_A_ROW_PART,
	/* u32: the real user ID, in the user namespace of the socket's START */
	TASKPMU_A_ROW_UID,
	/*
	 * string: the path from the root of the cgroup namespace of the socket's
	 * START; absent for a cgroup outside it, and on a kernel without cgroups. All
	 * that is too deep for TASKPMU_PATH_SIZE ends in "/...".
	 */
	TASKPMU_A_ROW_CGROUP,
	/* u64: how often the scheduler moved the task to another CPU; wherever FAULTS is */
	TASKPMU_A_ROW_MIGRATIONS,
	/*
	 * u64, absent means 0: those of HARDIRQ's calls that came in kernel mode. Only on
	 * x86, where each of the others adds to the user-mode instructions.
	 */
	TASKPMU_A_ROW_KERNEL_HITS,

	__TASKPMU_A_ROW_MAX
};

#define TASKPMU_A_ROW_MAX (__TASKPMU_A_ROW_MAX - 1)

/* In GAP, the bit for time and calls. Bit n is the event with INDEX n. */
#define TASKPMU_GAP_TIME 0x80000000U

enum taskpmu_tally_attr {
	TASKPMU_A_TALLY_UNSPEC,
	TASKPMU_A_TALLY_PAD,
	/* u64 */
	TASKPMU_A_TALLY_TIME_NS,
	/* u64: an interrupt's calls, or how often a task left a CPU; 0 in CPU_* */
	TASKPMU_A_TALLY_CALLS,
	/* array of u64, aligned to 4 bytes only: one count per event, by INDEX */
	TASKPMU_A_TALLY_COUNTS,
	/*
	 * u32, absent means 0: counts that are not exact, because a counter was
	 * stopped or gave an impossible value, or because the task ran during
	 * suspend or CPU hotplug.
	 */
	TASKPMU_A_TALLY_GAP,
	/*
	 * u32, absent means 0: events that a CPU on which the row ran lacks. With
	 * TASKPMU_GAP_TIME, a stretch of the task's run is left out altogether.
	 */
	TASKPMU_A_TALLY_PARTIAL,
	/*
	 * u32, absent means 0: these change whenever there is a new cause for GAP or
	 * PARTIAL, and wrap. If one is equal in two dumps, its bits do not apply to
	 * the window between them, except for those of TASKPMU_A_GAP.
	 */
	TASKPMU_A_TALLY_NR_GAPS,
	TASKPMU_A_TALLY_NR_PARTIALS,

	__TASKPMU_A_TALLY_MAX
};

#define TASKPMU_A_TALLY_MAX (__TASKPMU_A_TALLY_MAX - 1)

/*
 * The self-read
 * =============
 *
 * TASKPMU_IOC_READ on /dev/taskpmu gives the calling thread its own totals, as
 * in the OWN tally of its row. One descriptor serves all threads, and children
 * too. It does not keep a set running: compare set_id with that of the START or
 * STATUS reply, which also tells where each event is in count[]. Once the thread
 * has run on a CPU that the set excludes, all bits of partial are set. A count
 * that is not for the caller is 0, and has its bit of gap.
 *
 * Where several sets run, a descriptor reads the one that its opener's process
 * joined last, or else one that watched its opener, or else the main one.
 * TASKPMU_IOC_BIND names one by its SET_ID instead.
 *
 * The descriptor is privileged if its opener was. Otherwise the set must be
 * shared or the thread be watched, and the limits under "Permission" apply.
 *
 *	ESRCH		no set runs
 *	ENOBUFS		the thread has no record; see SHORTAGE
 *	EPERM		not allowed
 *	EFAULT		the argument is not writable
 *	ENOTTY		an unknown request
 */
#define TASKPMU_DEVICE_NAME "taskpmu"

struct taskpmu_self {
	__u64 set_id;
	__u64 time_ns;
	__u64 switches;
	__u64 interrupts; /* of all classes */
	__u64 faults;
	__u32 gap;
	__u32 partial;
	__u32 nr_counts; /* later entries of count[] are not written */

	__extension__ union {
		__u32 forks; /* threads and processes that it has started; wraps */
		__u32 reserved;
	};
	__u64 count[TASKPMU_MAX_EVENTS];
};

/* The same, with what tells whether the flags apply between two reads. */
struct taskpmu_self_flags {
	__u32 nr_gaps;		/* as TASKPMU_A_TALLY_NR_GAPS, but it covers TASKPMU_A_GAP */
	__u32 nr_partials;
	struct taskpmu_self self;
};

/*
 * Reading without a system call
 * =============================
 *
 * Map the descriptor's first page, shared and read-only: it is an array of __u64.
 * TASKPMU_IOC_LEASE is then TASKPMU_IOC_READ_FLAGS with a *lease*. For as long as
 * array[word] equals token, the calling thread's totals are those of the read, with
 *
 *	count[i] += (the value of counter[i] - raw[i]) & mask, for each i in slots
 *	time_ns = (ticks + the clock's value - clock) * tick_ns >> 32, in 128 bits
 *
 * Test the word before reading the counters, and again after. A lease ends at the
 * thread's next switch, interrupt, fault or fork, when a counter is reloaded or
 * moved, and with the next lease that the descriptor gives on that CPU.
 *
 * The module never lets user code read counters. It gives a lease only if perf does
 * so at that moment, under the machine's policy, for an event that the caller opened.
 */
enum taskpmu_lease_state {
	TASKPMU_LEASE_GRANTED,
	/* Not this time: an NMI got in between, or the caller is a child of vfork(). */
	TASKPMU_LEASE_AGAIN,
	/* The descriptor has not been mapped. */
	TASKPMU_LEASE_UNMAPPED,
	/* The thread may not read these counters itself. */
	TASKPMU_LEASE_NO_ACCESS,
	/* The counters or the clock cannot be read plainly, or the set is for chosen CPUs. */
	TASKPMU_LEASE_INDIRECT,
	/* The kernel lacks CONFIG_DYNAMIC_FTRACE, or has kernel.ftrace_enabled=0. */
	TASKPMU_LEASE_NO_FTRACE,
};

/* Without a lease, word is still valid, slots is 0, and token is this, which no word holds. */
#define TASKPMU_NO_TOKEN (~0ULL)

struct taskpmu_lease {
	__u32 state; /* enum taskpmu_lease_state */
	__u32 word;
	__u64 token; /* differs for each lease of a descriptor */
	__u64 clock; /* CNTVCT_EL0, or the TSC */
	__u64 ticks;
	__u64 tick_ns;
	__u64 mask;
	__u32 slots; /* the events that count user mode alone */
	__u32 reserved;
	/* For RDPMC. On arm64, n is PMEVCNTR<n>_EL0, and 31 is PMCCNTR_EL0. */
	__u32 counter[TASKPMU_MAX_EVENTS];
	__u64 raw[TASKPMU_MAX_EVENTS];
	struct taskpmu_self_flags read;
};

#define TASKPMU_IOC_READ	_IOR(0xb9, 0xe0, struct taskpmu_self)
#define TASKPMU_IOC_READ_FLAGS	_IOR(0xb9, 0xe1, struct taskpmu_self_flags)
#define TASKPMU_IOC_BIND	_IOW(0xb9, 0xe2, __u64)
#define TASKPMU_IOC_LEASE	_IOR(0xb9, 0xe3, struct taskpmu_lease)

/*
 * Functions
 * =========
 *
 * TASKPMU_IOC_FUNCTIONS on /dev/taskpmu takes a privileged socket with a watch other
 * than ALL, and returns a new descriptor. That holds uprobes in the watched tasks, and
 * the socket, until it is closed. WATCH all tasks first: later ones may lack probes.
 *
 *	EPERM		the caller lacks CAP_SYS_ADMIN, or the socket its privilege
 *	ENOTCONN	the socket is not a user
 *	EINVAL		it has no such watch
 *	EOPNOTSUPP	the kernel lacks CONFIG_UPROBES
 *
 * TASKPMU_IOC_ADD_SITE on the new descriptor probes one instruction, and may be repeated
 * to give it further roles. Add a function's exits before its entry. The file cannot be
 * written while it is probed. The instruction is examined only if the caller or a watched
 * task has it mapped; if it is refused later, nobody is told.
 *
 *	EPERM		the caller lacks CAP_SYS_ADMIN
 *	EBADF		fd is not a regular file that is open for reading
 *	ETXTBSY		the file is open for writing
 *	ERANGE		the offset is outside the file
 *	ENOEXEC		the kernel cannot probe this instruction
 *	EEXIST		it is an entry already, or was first added without a return probe
 *	E2BIG		the descriptor has TASKPMU_MAX_SITES
 *
 * TASKPMU_IOC_READ_CALLS gives one row for each function and thread, in order of first
 * use. A row is as of its thread's latest hit. An event that the socket did not have at
 * TASKPMU_IOC_FUNCTIONS has its bit of gap. DUMP first: that checks the direct read.
 */
#define TASKPMU_MAX_SITES     16384
#define TASKPMU_MAX_FUNCTIONS 65536

/* A call begins here. With LOOPS, not if the innermost one began here, on this stack. */
#define TASKPMU_SITE_ENTRY 0x1
#define TASKPMU_SITE_LOOPS 0x2
/* With ENTRY: the kernel replaces the return address, and the call ends when that is used. */
#define TASKPMU_SITE_RETURN_PROBE 0x4
/*
 * A call ends with this instruction, if the stack pointer and the return address are as at
 * its entry. After a JUMP, its row has all bits of partial. At a TAIL_CALL it gets a return
 * probe instead, or if the kernel has no more, ends as at a JUMP. Each comes alone.
 */
#define TASKPMU_SITE_RETURN    0x8
#define TASKPMU_SITE_JUMP      0x10
#define TASKPMU_SITE_TAIL_CALL 0x20

/* Kinds of instructions, which differ in the events that they cause. */
enum taskpmu_insn {
	TASKPMU_INSN_PLAIN,
	TASKPMU_INSN_JUMP,
	TASKPMU_INSN_CONDITIONAL,
	TASKPMU_INSN_CALL,
	TASKPMU_INSN_RETURN,
	TASKPMU_INSN_PUSH,
};

#define TASKPMU_NR_INSNS 6

struct taskpmu_site {
	__u64 offset;
	__s32 fd;
	__u32 function; /* the caller's number for it, below TASKPMU_MAX_FUNCTIONS */
	__u32 roles;	/* TASKPMU_SITE_* */
	__u8 insn;	/* enum taskpmu_insn */
	__u8 lead;	/* ENTRY: the function's PLAIN instructions before this one */
	__u16 reserved;
};

/*
 * A row's values. They hold the kernel's ways to and from the probes, and count these, so
 * that the reader can take out what each costs on this machine.
 */
enum taskpmu_call_value {
	TASKPMU_CALL_TIME_NS,
	TASKPMU_CALL_SWITCHES,
	TASKPMU_CALL_INTERRUPTS,
	TASKPMU_CALL_FAULTS,
	TASKPMU_CALL_FORKS,
	/* Ways from a site to the next hit: its instruction ran out of line, or did not run. */
	TASKPMU_CALL_STEPPED,
	TASKPMU_CALL_EMULATED,
	/* Ways to a return probe, and from one to the next hit. */
	TASKPMU_CALL_RETURNED,
	TASKPMU_CALL_RESUMED,
	/* Ways on which the kernel made the process's page for stepping. */
	TASKPMU_CALL_FIRST,
	/* By enum taskpmu_insn: instructions that the counts lack; if negative, have in excess. */
	TASKPMU_CALL_OWED,
	/* By INDEX. */
	TASKPMU_CALL_COUNT = TASKPMU_CALL_OWED + TASKPMU_NR_INSNS,
};

#define TASKPMU_NR_CALL_VALUES (TASKPMU_CALL_COUNT + TASKPMU_MAX_EVENTS)

struct taskpmu_call_row {
	__u32 function;
	__u32 pid, tid; /* as in a ROW, or 0 */
	__u32 gap, partial;
	__u32 reserved;
	__u64 calls;
	__u64 open_calls; /* those that go on, or were ended by an exit or exec */
	__s64 exclusive[TASKPMU_NR_CALL_VALUES];
	__s64 inclusive[TASKPMU_NR_CALL_VALUES]; /* a recursive call is counted once */
};

enum taskpmu_call_fault {
	/* Calls without a row: a descriptor has 128 MiB, and a thread 2^20 open calls. */
	TASKPMU_CALL_NO_MEMORY,
	/* Calls whose end was not seen. Their rows and their callers' have gaps. */
	TASKPMU_CALL_SKIPPED,
	/* Calls that ended at a JUMP. */
	TASKPMU_CALL_CUT,
	/* Calls for which the kernel had no more return probes. Gaps as for SKIPPED. */
	TASKPMU_CALL_TOO_DEEP,
	/* Stretches of calls in which another descriptor's probes were hit. They have gaps. */
	TASKPMU_CALL_DISTURBED,
};

#define TASKPMU_NR_CALL_FAULTS 8

struct taskpmu_call_read {
	__u64 rows;    /* the address of an array of struct taskpmu_call_row */
	__u32 nr_rows; /* its length; becomes the number written, which is less only at the end */
	__u32 next;    /* 0 at first; becomes where to go on */
	__u64 faults[TASKPMU_NR_CALL_FAULTS];
};

#define TASKPMU_IOC_FUNCTIONS  _IOW(0xb9, 0xe8, __s32)
#define TASKPMU_IOC_ADD_SITE   _IOW(0xb9, 0xe9, struct taskpmu_site)
#define TASKPMU_IOC_READ_CALLS _IOWR(0xb9, 0xea, struct taskpmu_call_read)

#endif /* _UAPI_LINUX_TASKPMU_H */
