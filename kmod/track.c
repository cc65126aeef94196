// SPDX-License-Identifier: GPL-2.0-only
/* The probes that end a part. Their data is the set. */
#include "account.h"

#include <trace/events/task.h>
#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>
#endif

#include "set.h"

/* Brings the task on this CPU up to date, and returns @task's record or NULL. */
static struct taskpmu_record *lock_task(struct taskpmu_set *set, const struct task_struct *task,
					unsigned long *flags)
	__acquires(&set->records.lock)
{
	taskpmu_pool_stock(&set->pool, TASKPMU_PART_RECORDS);
	local_irq_save(*flags);
	if (task == current)
		taskpmu_account_update(this_cpu_ptr(set->cpu));
	raw_spin_lock(&set->records.lock);
	return taskpmu_record_find(set, task);
}

static void unlock_task(struct taskpmu_set *set, unsigned long flags)
	__releases(&set->records.lock)
{
	raw_spin_unlock(&set->records.lock);
	local_irq_restore(flags);
}

/* The task is only a key, and may be gone. */
static void finish_change(struct taskpmu_cpu *cpu)
{
	struct taskpmu_record *record = NULL;

	if (cpu->changed.task)
		record = taskpmu_record_find(cpu->set, cpu->changed.task);
	if (record && cpu->changed.moved)
		taskpmu_part_move(cpu->set, record);
	if (record && cpu->changed.renamed)
		taskpmu_part_rename(cpu->set, record, cpu->changed.name);
	cpu->changed.task = NULL;
	cpu->changed.moved = false;
	cpu->changed.renamed = false;
}

static void finish_change_here(void *data)
{
	struct taskpmu_cpu *cpu = data;
	unsigned long flags;

	lock_task(cpu->set, current, &flags);
	finish_change(cpu);
	unlock_task(cpu->set, flags);
}

/* Only its own CPU can fold a task that runs, and with interrupts off we cannot wait for that. */
static void change_there(struct taskpmu_cpu *cpu, const struct task_struct *task, const char *name)
{
	bool called = cpu->changed.task;

	/* An earlier one has left that CPU, and so has been folded. */
	if (cpu->changed.task != task)
		finish_change(cpu);
	cpu->changed.task = task;
	cpu->changed.moved |= !name;
	cpu->changed.renamed |= !!name;
	if (name)
		taskpmu_copy_name(cpu->changed.name, name);
	if (!called && smp_call_function_single_async(cpu->id, &cpu->changed.csd) == -ENXIO)
		finish_change(cpu);
}

/* @task has a new @name, or without one a new cgroup. */
static void change(struct taskpmu_set *set, struct task_struct *task, const char *name)
{
	unsigned long flags;
	struct taskpmu_record *record = lock_task(set, task, &flags);
	struct taskpmu_cpu *cpu = per_cpu_ptr(set->cpu, task_cpu(task));

	if (cpu->changed.task == task ||
	    (cpu->id != smp_processor_id() && taskpmu_compat_on_cpu(task)))
		change_there(cpu, task, name);
	else if (record && name)
		taskpmu_part_rename(set, record, name);
	else if (record)
		taskpmu_part_move(set, record);
	unlock_task(set, flags);
}

#ifdef CONFIG_CGROUPS
static void on_attach(void *set, struct cgroup *cgroup, const char *path, struct task_struct *task,
		      bool whole_process)
{
	struct task_struct *thread;

	if (cgroup->root != &cgrp_dfl_root)
		return;
	if (!whole_process) {
		change(set, task, NULL);
		return;
	}
	rcu_read_lock();
	taskpmu_for_each_thread(task, thread)
		change(set, thread, NULL);
	rcu_read_unlock();
}

static void attach_moves(struct taskpmu_probes *probes)
{
	taskpmu_probe_attach(probes, cgroup_attach_task, on_attach);
}
#else
static void attach_moves(struct taskpmu_probes *probes) {}
#endif

static void on_rename(void *set, struct task_struct *task, const char *name)
{
	change(set, task, name);
}

/* commit_creds() is called by a task for itself, where it could sleep. */
static int on_commit_creds(struct kprobe *probe, struct pt_regs *regs)
{
	struct taskpmu_set *set = container_of(probe, struct taskpmu_set, tracker.creds);
	const struct cred *cred = (void *)regs_get_kernel_argument(regs, 0);
	const struct cred *old = current_real_cred();
	struct taskpmu_record *record;
	unsigned long flags;

	/* On x86 without ftrace this is a breakpoint, which counts as an NMI. */
	if (in_nmi()) {
		WRITE_ONCE(set->creds_unseen, true);
		return 0;
	}
	/* As in most execs. The namespace has a say in the quota. */
	if (uid_eq(cred->uid, old->uid) && cred->user_ns == old->user_ns)
		return 0;
	record = lock_task(set, current, &flags);
	if (record)
		taskpmu_part_set_cred(set, record, cred);
	unlock_task(set, flags);
	return 0;
}

static void detach(struct taskpmu_tracker *tracker)
{
	taskpmu_probe_detach_all(&tracker->probes);
	/* Every call to another CPU has then begun, and after a grace period it has ended. */
	kick_all_cpus_sync();
	synchronize_rcu();
}

int taskpmu_track_start(struct taskpmu_set *set)
{
	struct taskpmu_tracker *tracker = &set->tracker;
	struct taskpmu_record *record;
	struct taskpmu_cpu *cpu;
	u64 youngest;
	int id, err;

	lockdep_assert_held(set->mutex);
	if (set->parts.tracked)
		return 0;
	for_each_possible_cpu(id) {
		cpu = per_cpu_ptr(set->cpu, id);
		INIT_CSD(&cpu->changed.csd, finish_change_here, cpu);
	}

	tracker->probes = (struct taskpmu_probes){ .data = set };
	taskpmu_probe_attach(&tracker->probes, task_rename, on_rename);
	attach_moves(&tracker->probes);
	err = tracker->probes.err;
	if (err) {
		detach(tracker);
		return err;
	}
	tracker->creds.symbol_name = "commit_creds";
	tracker->creds.pre_handler = on_commit_creds;
	tracker->has_creds = !register_kprobe(&tracker->creds);
	if (!tracker->has_creds)
		WRITE_ONCE(set->creds_unseen, true);

	raw_spin_lock_irq(&set->records.lock);
	set->parts.tracked = true;
	youngest = set->records.serial;
	raw_spin_unlock_irq(&set->records.lock);

	taskpmu_for_each_record_until(record, set, youngest) {
		raw_spin_lock_irq(&set->records.lock);
		taskpmu_part_first(set, record);
		raw_spin_unlock_irq(&set->records.lock);
		cond_resched();
	}
	return 0;
}

void taskpmu_track_stop(struct taskpmu_set *set)
{
	if (!set->parts.tracked)
		return;
	if (set->tracker.has_creds)
		unregister_kprobe(&set->tracker.creds);
	detach(&set->tracker);
}

void taskpmu_track_catch_up(struct taskpmu_set *set)
{
	bool all = READ_ONCE(set->creds_unseen);
	struct taskpmu_record *record;
	u64 youngest;

	lockdep_assert_held(set->mutex);
	if (!all && !READ_ONCE(set->parts.unsplit))
		return;
	raw_spin_lock_irq(&set->records.lock);
	set->parts.unsplit = false;
	youngest = set->records.serial;
	raw_spin_unlock_irq(&set->records.lock);

	taskpmu_for_each_record_until(record, set, youngest) {
		taskpmu_pool_stock(&set->pool, TASKPMU_PART_RECORDS);
		raw_spin_lock_irq(&set->records.lock);
		taskpmu_part_catch_up(set, record, all);
		raw_spin_unlock_irq(&set->records.lock);
		cond_resched();
	}
}
