// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tracepoint probes. Their data is taskpmu_cpus. Each hot one tries its fast
 * path, which calls nothing, and otherwise ends in a call of the general one.
 */
#include "account.h"

#include <linux/binfmts.h>
#include <trace/events/irq.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "cut.h"
#include "exit.h"
#include "hooks.h"
#include "slice.h"
#include "task.h"

/* A per-CPU pointer may be in an address space of its own, hence the integer. */
static void *probe_data(void)
{
	return (void *)(unsigned long __force)taskpmu_cpus;
}

static __always_inline struct taskpmu_cpu *cpu_of(void *data)
{
	struct taskpmu_cpu *cpu =
		raw_cpu_ptr((struct taskpmu_cpu __percpu __force *)(unsigned long)data);

	/* With one base register, neighbouring fields are accessed in pairs. */
	OPTIMIZER_HIDE_VAR(cpu);
	return cpu;
}

static void switch_uncounted(struct taskpmu_cpu *cpu, struct task_struct *prev,
			     struct task_struct *next, bool dead)
{
	struct taskpmu_record *from = taskpmu_account_find(cpu, prev);
	struct taskpmu_record *to = taskpmu_account_find(cpu, next);

	if (READ_ONCE(cpu->excluded))
		from->strayed = true;
	taskpmu_account_missed(cpu, from);
	taskpmu_account_missed(cpu, to);
	/* taskpmu_record_adopt_all() may have found it dead first. */
	if (dead && from->task && taskpmu_record_mark_dead(from))
		taskpmu_exit_queue(from);
}

static noinline void switch_general(struct taskpmu_cpu *cpu, struct task_struct *prev,
				    struct task_struct *next, bool dead)
{
	struct taskpmu_record *from = cpu->record, *to;

	if (!cpu->counting) {
		switch_uncounted(cpu, prev, next, dead);
		return;
	}

	/* What the last interrupt left unsettled is also what keeps us off the fast path. */
	if (cpu->slow.dirty && from->task && task_is_running(prev))
		from->sheet.preemptions++;
	taskpmu_account_switch_out(cpu);
	to = taskpmu_account_find(cpu, next);
	if (READ_ONCE(to->epoch) != cpu->epoch)
		taskpmu_cut_meet(cpu, to);
	taskpmu_account_switch_in(cpu, to);
	if (cpu->slow.listening)
		taskpmu_slice_switch(cpu, from, prev, next);
	if (dead && from->task)
		taskpmu_exit_queue(from);
}

/* Holds the runqueue lock. */
static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct taskpmu_cpu *cpu = cpu_of(data);
	struct taskpmu_record *from = cpu->record;

	if (!taskpmu_account_switch_fast(cpu, next))
		switch_general(cpu, prev, next, prev_state & TASK_DEAD);
	else if (unlikely(prev_state & TASK_DEAD) && from->task)
		taskpmu_exit_queue(from);
}

static void on_newtask(void *data, struct task_struct *task, taskpmu_clone_flags_t clone_flags)
{
	if (task->pid)
		taskpmu_task_born(task);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	taskpmu_task_exec(old_pid != task->pid);
}

/*
 * Unlike any other source's key. The handler is part of it, so that a new one
 * takes the general path, which learns its name.
 */
static __always_inline unsigned long line_key(unsigned int irq, const struct irqaction *action)
{
	return (unsigned long)action << 32 | ~irq;
}

/* A CPU with pseudo-NMIs is careful, so they never pass a fast path. */
static noinline void line_entry_general(struct taskpmu_cpu *cpu, int irq, struct irqaction *action)
{
	/* Of a shared line's handlers, the last one counts the call. */
	bool last = !action->next || action->flags & IRQF_PERCPU;

	if (in_nmi())
		taskpmu_account_nmi_enter(cpu);
	else if (cpu->counting)
		taskpmu_account_enter(cpu,
				      taskpmu_bucket_line(&cpu->ledger->buckets, irq, action->name),
				      last ? line_key(irq, action) : 0, last);
}

static noinline void line_exit_general(struct taskpmu_cpu *cpu, int irq)
{
	if (in_nmi())
		taskpmu_account_nmi_leave(cpu);
	else if (cpu->counting)
		taskpmu_account_leave(cpu, taskpmu_bucket_line(&cpu->ledger->buckets, irq, NULL));
}

static noinline void softirq_entry_general(struct taskpmu_cpu *cpu, unsigned int nr)
{
	if (cpu->counting)
		taskpmu_account_enter(cpu, taskpmu_bucket_softirq(&cpu->ledger->buckets, nr),
				      1 + nr, true);
}

static noinline void softirq_exit_general(struct taskpmu_cpu *cpu, unsigned int nr)
{
	if (cpu->counting)
		taskpmu_account_leave(cpu, taskpmu_bucket_softirq_home(&cpu->ledger->buckets, nr));
}

static __always_inline void line_entry(void *data, int irq, struct irqaction *action, bool events)
{
	struct taskpmu_cpu *cpu = cpu_of(data);

	if (unlikely(action->next) ||
	    !taskpmu_account_enter_fast(cpu, taskpmu_bucket_line_home(&cpu->ledger->buckets, irq),
					line_key(irq, action), events))
		line_entry_general(cpu, irq, action);
}

static __always_inline void line_exit(void *data, int irq, struct irqaction *action, bool events)
{
	struct taskpmu_cpu *cpu = cpu_of(data);

	if (!taskpmu_account_leave_fast(cpu, line_key(irq, action), events))
		line_exit_general(cpu, irq);
}

/* The softirq tracepoints fire with interrupts on. */
static __always_inline void softirq_entry(void *data, unsigned int nr, bool events)
{
	struct taskpmu_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = cpu_of(data);
	if (!taskpmu_account_enter_fast(cpu, taskpmu_bucket_softirq_home(&cpu->ledger->buckets, nr),
					1 + nr, events))
		softirq_entry_general(cpu, nr);
	local_irq_restore(flags);
}

static __always_inline void softirq_exit(void *data, unsigned int nr, bool events)
{
	struct taskpmu_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = cpu_of(data);
	if (!taskpmu_account_leave_fast(cpu, 1 + nr, events))
		softirq_exit_general(cpu, nr);
	local_irq_restore(flags);
}

/* One table for sets that count kernel mode, and one for those that do not. */
#define INTERRUPT_HOOKS(name, events)                                                           \
	static void name##_line_entry(void *data, int irq, struct irqaction *action)            \
	{                                                                                       \
		line_entry(data, irq, action, events);                                          \
	}                                                                                       \
	static void name##_line_exit(void *data, int irq, struct irqaction *action, int result) \
	{                                                                                       \
		line_exit(data, irq, action, events);                                           \
	}                                                                                       \
	static void name##_softirq_entry(void *data, unsigned int nr)                           \
	{                                                                                       \
		softirq_entry(data, nr, events);                                                \
	}                                                                                       \
	static void name##_softirq_exit(void *data, unsigned int nr)                            \
	{                                                                                       \
		softirq_exit(data, nr, events);                                                 \
	}                                                                                       \
	static struct taskpmu_hook name##_hooks[] = {                                           \
		TASKPMU_HOOK(irq_handler_entry, name##_line_entry),                             \
		TASKPMU_HOOK(irq_handler_exit, name##_line_exit),                               \
		TASKPMU_HOOK(softirq_entry, name##_softirq_entry),                              \
		TASKPMU_HOOK(softirq_exit, name##_softirq_exit),                                \
		{}                                                                              \
	}

INTERRUPT_HOOKS(kernel, true);
INTERRUPT_HOOKS(user, false);

static struct taskpmu_hook task_hooks[] = { TASKPMU_HOOK(sched_switch, on_switch),
					    TASKPMU_HOOK(task_newtask, on_newtask),
					    TASKPMU_HOOK(sched_process_exec, on_exec),
					    {} };

static noinline void vector_entry_general(struct taskpmu_cpu *cpu, int vector)
{
	if (cpu->counting)
		taskpmu_account_enter(cpu, taskpmu_bucket_vector(&cpu->ledger->buckets, vector),
				      1 + vector, true);
}

static noinline void vector_exit_general(struct taskpmu_cpu *cpu, int vector)
{
	if (cpu->counting)
		taskpmu_account_leave(cpu, taskpmu_bucket_vector(&cpu->ledger->buckets, vector));
}

void taskpmu_hooks_vector_entry(void *data, int vector)
{
	struct taskpmu_cpu *cpu = cpu_of(data);

	if (TASKPMU_ARCH_NR_VECTORS &&
	    !taskpmu_account_enter_fast(cpu,
					taskpmu_bucket_vector_home(&cpu->ledger->buckets, vector),
					1 + vector, true))
		vector_entry_general(cpu, vector);
}

void taskpmu_hooks_vector_exit(void *data, int vector)
{
	struct taskpmu_cpu *cpu = cpu_of(data);

	if (TASKPMU_ARCH_NR_VECTORS && !taskpmu_account_leave_fast(cpu, 1 + vector, true))
		vector_exit_general(cpu, vector);
}

void taskpmu_hooks_ipi(void *data, const char *name)
{
	struct taskpmu_bucket *bucket = cpu_of(data)->top;

	if (unlikely(bucket->kind != TASKPMU_KIND_IPI) && !in_nmi())
		taskpmu_bucket_make_ipi(bucket, name);
}

void taskpmu_hooks_nmi_entry(void *data)
{
	taskpmu_account_nmi_enter(cpu_of(data));
}

void taskpmu_hooks_nmi_exit(void *data)
{
	taskpmu_account_nmi_leave(cpu_of(data));
}

static void find_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct taskpmu_hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

static int attach(struct taskpmu_hook *hook, void *data)
{
	int err;

	for (; hook->name; hook++) {
		if (!hook->tracepoint)
			for_each_kernel_tracepoint(find_tracepoint, hook)
				;
		if (!hook->tracepoint) {
			pr_err_once("taskpmu: this kernel has no tracepoint %s\n", hook->name);
			return -EOPNOTSUPP;
		}
		err = tracepoint_probe_register(hook->tracepoint, hook->probe, data);
		if (err)
			return err;
		hook->attached = true;
	}
	return 0;
}

static void detach(struct taskpmu_hook *hook, void *data)
{
	for (; hook->name; hook++) {
		if (hook->attached)
			tracepoint_probe_unregister(hook->tracepoint, hook->probe, data);
		hook->attached = false;
	}
}

static void detach_tracepoints(void *data)
{
	detach(taskpmu_arch_hooks, data);
	detach(kernel_hooks, data);
	detach(user_hooks, data);
	detach(task_hooks, data);
	tracepoint_synchronize_unregister();
}

int taskpmu_hooks_attach(void)
{
	bool kernel = taskpmu_nr_user_events < taskpmu_nr_events;
	void *data = probe_data();
	int err;

	/* The switch comes first: no record may miss its task's death. */
	err = attach(task_hooks, data) ?:
		      attach(kernel ? kernel_hooks : user_hooks, data) ?:
		      attach(taskpmu_arch_hooks, data) ?:
							 taskpmu_arch_attach(data);
	if (err)
		detach_tracepoints(data);
	return err;
}

void taskpmu_hooks_detach(void)
{
	taskpmu_arch_detach();
	detach_tracepoints(probe_data());
}
