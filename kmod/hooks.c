// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tracepoint probes. Their data is the set's per-CPU pointer. Each hot one
 * tries its fast path, which calls nothing, and otherwise ends in a call of the
 * general one.
 */
#include "account.h"

#include <linux/binfmts.h>
#include <trace/events/irq.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "epoch.h"
#include "hooks.h"
#include "nmi.h"
#include "set.h"
#include "slice.h"
#include "task.h"

/* A per-CPU pointer may be in an address space of its own, hence the integer. */
static __always_inline struct taskpmu_cpu *cpu_of(void *data)
{
	struct taskpmu_cpu *cpu;

	cpu = raw_cpu_ptr((struct taskpmu_cpu __percpu __force *)(unsigned long)data);
	/* With one base register, neighbouring fields are accessed in pairs. */
	OPTIMIZER_HIDE_VAR(cpu);
	return cpu;
}

static void switch_uncounted(struct taskpmu_cpu *cpu, struct task_struct *prev,
			     struct task_struct *next, bool dead)
{
	struct taskpmu_record *from = taskpmu_cpu_record_of(cpu, prev);
	struct taskpmu_record *to = taskpmu_cpu_record_of(cpu, next);

	if (READ_ONCE(cpu->excluded) && from->task && !dead)
		from->nr_excluded++;
	taskpmu_account_missed(cpu, from);
	taskpmu_account_missed(cpu, to);
	/* taskpmu_task_adopt_all() may have found it dead first. */
	if (dead && from->task && taskpmu_record_mark_dead(cpu->set, from))
		taskpmu_exit_queue(cpu->set, from);
}

static noinline void switch_general(struct taskpmu_cpu *cpu, struct taskpmu_record *to,
				    struct task_struct *prev, struct task_struct *next,
				    unsigned int prev_state)
{
	struct taskpmu_record *from = cpu->record;
	bool dead = prev_state & TASK_DEAD;
	bool skip = READ_ONCE(to->skipped);

	if (!cpu->counting) {
		switch_uncounted(cpu, prev, next, dead);
		return;
	}

	taskpmu_account_preemption(cpu, prev);
	if (dead && cpu->state.resting)
		from = taskpmu_cpu_record_of(cpu, prev);
	if (!skip || !cpu->state.resting)
		taskpmu_account_switch_out(cpu);

	if (skip) {
		taskpmu_account_forget_softirq(to);
		taskpmu_account_rest(cpu);
	} else {
		if (READ_ONCE(to->epoch) != cpu->state.epoch)
			taskpmu_epoch_switch(cpu, to);
		taskpmu_account_switch_in(cpu, to);
	}
	if (cpu->state.listening)
		taskpmu_slice_switch(cpu, from, prev, next);
	if (dead && from->task)
		taskpmu_exit_queue(cpu->set, from);
}

/* Holds the runqueue lock. */
static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct taskpmu_cpu *cpu = cpu_of(data);
	struct taskpmu_record *from = cpu->record, *to = taskpmu_cpu_record_of(cpu, next);

	if (taskpmu_account_switch_fast(cpu, prev, to)) {
		if (unlikely(prev_state & TASK_DEAD) && from->task)
			taskpmu_exit_queue(cpu->set, from);
	} else if (!cpu->state.resting || !READ_ONCE(to->skipped) || prev_state & TASK_DEAD) {
		switch_general(cpu, to, prev, next, prev_state);
	} else {
		taskpmu_account_forget_softirq(to);
	}
}

static void on_newtask(void *data, struct task_struct *task, taskpmu_clone_flags_t clone_flags)
{
	if (task->pid)
		taskpmu_task_born(cpu_of(data)->set, task);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	taskpmu_task_exec(cpu_of(data)->set, old_pid != task->pid);
}

/*
 * Unlike any other source's key. The handler's name is part of it, so that a new
 * one takes the general path, which learns it.
 */
static __always_inline unsigned long line_key(unsigned int irq, const struct irqaction *action)
{
	return (unsigned long)action->name << 32 | ~irq;
}

static __always_inline void note_mode(struct taskpmu_cpu *cpu)
{
	if (taskpmu_arch_hit_kernel() && cpu->counting && cpu->record->task)
		cpu->record->usage.kernel_hits++;
}

/* A CPU with pseudo-NMIs has no fast path, so they always come here. */
static noinline void line_entry_general(struct taskpmu_cpu *cpu, int irq, struct irqaction *action)
{
	/* Of a shared line's handlers, the last one counts the call. */
	bool last = !action->next || action->flags & IRQF_PERCPU;
	struct taskpmu_bucket *bucket;

	if (in_nmi()) {
		taskpmu_nmi_enter(cpu);
	} else if (cpu->counting) {
		bucket = taskpmu_bucket_line(&cpu->tallies->buckets, irq, action->name);
		taskpmu_interrupt_enter(cpu, bucket, last ? line_key(irq, action) : 0, last);
	}
}

static void on_line_entry(void *data, int irq, struct irqaction *action)
{
	struct taskpmu_cpu *cpu = cpu_of(data);
	struct taskpmu_bucket *bucket;

	if (cpu->state.resting)
		return;
	if (!action->next)
		note_mode(cpu);
	bucket = taskpmu_bucket_line_home(&cpu->tallies->buckets, irq);
	if (unlikely(action->next) ||
	    !taskpmu_interrupt_enter_fast(cpu, bucket, line_key(irq, action)))
		line_entry_general(cpu, irq, action);
}

static noinline void line_exit_general(struct taskpmu_cpu *cpu, int irq)
{
	struct taskpmu_buckets *buckets = &cpu->tallies->buckets;

	if (in_nmi())
		taskpmu_nmi_leave(cpu);
	else if (cpu->counting)
		taskpmu_interrupt_leave(cpu, taskpmu_bucket_line(buckets, irq, NULL));
}

static void on_line_exit(void *data, int irq, struct irqaction *action, int result)
{
	struct taskpmu_cpu *cpu = cpu_of(data);

	if (!cpu->state.resting && !taskpmu_interrupt_leave_fast(cpu, ~irq))
		line_exit_general(cpu, irq);
}

/* The softirq tracepoints fire with interrupts on. */
static void on_softirq_entry(void *data, unsigned int nr)
{
	struct taskpmu_buckets *buckets;
	struct taskpmu_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = cpu_of(data);
	buckets = &cpu->tallies->buckets;
	if (cpu->counting && !cpu->state.resting &&
	    !taskpmu_interrupt_enter_fast(cpu, taskpmu_bucket_softirq_home(buckets, nr), 1 + nr))
		taskpmu_interrupt_enter(cpu, taskpmu_bucket_softirq(buckets, nr), 1 + nr, true);
	local_irq_restore(flags);
}

static void on_softirq_exit(void *data, unsigned int nr)
{
	struct taskpmu_buckets *buckets;
	struct taskpmu_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = cpu_of(data);
	buckets = &cpu->tallies->buckets;
	if (cpu->counting && !cpu->state.resting && !taskpmu_interrupt_leave_fast(cpu, 1 + nr))
		taskpmu_interrupt_leave(cpu, taskpmu_bucket_softirq_home(buckets, nr));
	local_irq_restore(flags);
}

static noinline void vector_entry_general(struct taskpmu_cpu *cpu, int vector)
{
	if (cpu->counting)
		taskpmu_interrupt_enter(cpu, taskpmu_bucket_vector(&cpu->tallies->buckets, vector),
					1 + vector, true);
}

static void on_vector_entry(void *data, int vector)
{
	struct taskpmu_cpu *cpu = cpu_of(data);
	struct taskpmu_bucket *bucket = taskpmu_bucket_vector_home(&cpu->tallies->buckets, vector);

	if (!TASKPMU_ARCH_NR_VECTORS || cpu->state.resting)
		return;
	note_mode(cpu);
	if (!taskpmu_interrupt_enter_fast(cpu, bucket, 1 + vector))
		vector_entry_general(cpu, vector);
}

static noinline void vector_exit_general(struct taskpmu_cpu *cpu, int vector)
{
	if (cpu->counting)
		taskpmu_interrupt_leave(cpu, taskpmu_bucket_vector(&cpu->tallies->buckets, vector));
}

static void on_vector_exit(void *data, int vector)
{
	struct taskpmu_cpu *cpu = cpu_of(data);

	if (TASKPMU_ARCH_NR_VECTORS && !cpu->state.resting &&
	    !taskpmu_interrupt_leave_fast(cpu, 1 + vector))
		vector_exit_general(cpu, vector);
}

static void on_ipi(void *data, const char *name)
{
	struct taskpmu_bucket *bucket = cpu_of(data)->top;

	if (unlikely(bucket->kind != TASKPMU_KIND_IPI) && !in_nmi())
		taskpmu_bucket_make_ipi(bucket, name);
}

static void on_nmi_begin(void *data)
{
	taskpmu_nmi_enter(cpu_of(data));
}

static void on_nmi_end(void *data)
{
	taskpmu_nmi_leave(cpu_of(data));
}

static const struct taskpmu_arch_hooks arch_hooks = {
	.vector_entry	= on_vector_entry,
	.vector_exit	= on_vector_exit,
	.ipi		= on_ipi,
	.nmi_begin	= on_nmi_begin,
	.nmi_end	= on_nmi_end,
};

int taskpmu_hooks_attach(struct taskpmu_set *set)
{
	struct taskpmu_probes *probes = &set->probes;
	int err;

	probes->data = (void *)(unsigned long __force)set->cpu;
	/* The switch comes first, and goes last: no record may miss its task's death. */
	taskpmu_probe_attach(probes, sched_switch, on_switch);
	taskpmu_probe_attach(probes, task_newtask, on_newtask);
	taskpmu_probe_attach(probes, sched_process_exec, on_exec);
	taskpmu_probe_attach(probes, irq_handler_entry, on_line_entry);
	taskpmu_probe_attach(probes, irq_handler_exit, on_line_exit);
	taskpmu_probe_attach(probes, softirq_entry, on_softirq_entry);
	taskpmu_probe_attach(probes, softirq_exit, on_softirq_exit);
	err = taskpmu_arch_attach(probes, &arch_hooks);
	if (err)
		taskpmu_probe_detach_all(probes);
	return err;
}

void taskpmu_hooks_detach(struct taskpmu_set *set)
{
	taskpmu_arch_detach(&set->probes);
	taskpmu_probe_detach_all(&set->probes);
}
