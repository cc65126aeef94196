/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that differs between kernels. HAVE_* come from the probes in compat/,
 * since distributions backport too much for version numbers to tell.
 */
#ifndef TASKPMU_COMPAT_H
#define TASKPMU_COMPAT_H

#include <linux/version.h>

#if KERNEL_VERSION(6, 1, 0) > LINUX_VERSION_CODE
#error "taskpmu needs Linux 6.1 or later; build it against a newer kernel"
#endif
#ifndef CONFIG_64BIT
#error "taskpmu needs a 64-bit kernel"
#endif
#ifndef CONFIG_PERF_EVENTS
#error "taskpmu reserves counters through perf; rebuild the kernel with CONFIG_PERF_EVENTS=y"
#endif
#ifndef CONFIG_TRACEPOINTS
#error "taskpmu needs tracepoints; rebuild the kernel with CONFIG_FTRACE=y and CONFIG_ENABLE_DEFAULT_TRACERS=y"
#endif
#ifndef CONFIG_NET
#error "taskpmu speaks netlink; rebuild the kernel with CONFIG_NET=y"
#endif

#include <linux/jhash.h>
#include <linux/sched.h>
#include <linux/sched/coredump.h>
#include <linux/sched/signal.h>
#include <linux/security.h>

#include "taskpmu-have.h"

#ifdef HAVE_U64_CLONE_FLAGS
#define taskpmu_clone_flags_t u64
#else
#define taskpmu_clone_flags_t unsigned long
#endif

/*
 * taskpmu_compat_dumpable() needs RCU, and task_lock() unless @task is current or has
 * not run yet. Where the kernel cannot tell for an exited task, nobody can be
 * shown its final row, and so sets cannot be shared.
 */
#if defined(HAVE_EXEC_STATE)
#include <linux/sched/exec_state.h>

#define TASKPMU_CAN_SHARE true

static inline bool taskpmu_compat_dumpable(struct task_struct *task)
{
	const struct task_exec_state *state = rcu_dereference(task->exec_state);

	return state && READ_ONCE(state->dumpable) == TASK_DUMPABLE_OWNER;
}
#elif defined(HAVE_USER_DUMPABLE)
#define TASKPMU_CAN_SHARE true

static inline bool taskpmu_compat_dumpable(struct task_struct *task)
{
	if (!task->mm)
		return task->user_dumpable;
	return get_dumpable(task->mm) == SUID_DUMP_USER;
}
#else
#define TASKPMU_CAN_SHARE false

static inline bool taskpmu_compat_dumpable(struct task_struct *task)
{
	return task->mm && get_dumpable(task->mm) == SUID_DUMP_USER;
}
#endif

/* Equal for tasks with equal security labels; 0 where the kernel does not tell. */
static inline u32 taskpmu_compat_label(struct task_struct *task)
{
	u32 label = 0;
#if defined(HAVE_TASK_LSM_PROP)
	struct lsm_prop prop;

	security_task_getlsmprop_obj(task, &prop);
	label = jhash(&prop, sizeof(prop), 0);
#elif defined(HAVE_TASK_SECID)
	security_task_getsecid_obj(task, &label);
#endif
	return label;
}

/* For a task other than current. If false, its last fold is visible. */
static inline bool taskpmu_compat_on_cpu(struct task_struct *task)
{
#ifdef CONFIG_SMP
	/* Pairs with finish_task(). */
	return smp_load_acquire(&task->on_cpu);
#else
	return false;
#endif
}

/* With list checks, for_each_thread() names a lock that is not exported. Needs RCU. */
#define taskpmu_for_each_thread(task, thread) \
	list_for_each_entry_rcu(thread, &(task)->signal->thread_head, thread_node)

#ifdef HAVE_EXIT_GROUP_DEAD
#define TASKPMU_EXIT_PARAMETERS struct task_struct *task, bool group_dead
#else
#define TASKPMU_EXIT_PARAMETERS struct task_struct *task
#endif

#ifdef CONFIG_UPROBES
#include <linux/err.h>
#include <linux/uprobes.h>

#ifdef HAVE_UPROBE_COOKIE
#define TASKPMU_HANDLER_PARAMETERS(regs) struct pt_regs *regs, u64 *cookie
#else
#define TASKPMU_HANDLER_PARAMETERS(regs) struct pt_regs *regs
#endif

#ifdef HAVE_UPROBE_FILTER_CONTEXT
#define TASKPMU_FILTER_PARAMETERS(mm) enum uprobe_filter_ctx context, struct mm_struct *mm
#else
#define TASKPMU_FILTER_PARAMETERS(mm) struct mm_struct *mm
#endif

struct taskpmu_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset;
	struct uprobe *handle;
};

static inline int taskpmu_compat_uprobe_register(struct taskpmu_uprobe *uprobe)
{
#ifdef HAVE_UPROBE_HANDLE
	uprobe->handle = uprobe_register(uprobe->inode, uprobe->offset, 0, &uprobe->consumer);
	return PTR_ERR_OR_ZERO(uprobe->handle);
#else
	return uprobe_register(uprobe->inode, uprobe->offset, &uprobe->consumer);
#endif
}

/* Its handlers may run until taskpmu_compat_uprobe_sync() returns. */
static inline void taskpmu_compat_uprobe_unregister(struct taskpmu_uprobe *uprobe)
{
#ifdef HAVE_UPROBE_HANDLE
	uprobe_unregister_nosync(uprobe->handle, &uprobe->consumer);
#else
	uprobe_unregister(uprobe->inode, uprobe->offset, &uprobe->consumer);
#endif
}

static inline void taskpmu_compat_uprobe_sync(void)
{
#ifdef HAVE_UPROBE_HANDLE
	uprobe_unregister_sync();
#endif
}
#endif

#ifdef CONFIG_X86
#include <linux/hardirq.h>

/* Differs between any two NMIs on this CPU. */
static inline unsigned int taskpmu_compat_nmi_count(void)
{
#ifdef HAVE_IRQ_STAT_COUNTS
	return this_cpu_read(irq_stat.counts[IRQ_COUNT_NMI]);
#else
	return this_cpu_read(irq_stat.__nmi_count);
#endif
}
#endif

#ifdef CONFIG_ARM64
#include <linux/perf/arm_pmu.h>

/* Whether hw.idx 0 is the cycle counter, and PMEVCNTR<n> is at n + 1. */
#ifdef HAVE_PMU_COUNTER_MASK
#define TASKPMU_CYCLES_FIRST 0
#else
#define TASKPMU_CYCLES_FIRST 1
#endif
#endif

#endif
