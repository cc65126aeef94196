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
static void finish_move(struct taskpmu_cpu *cpu)
{
	struct taskpmu_record *record = NULL;

	if (cpu->moved)
		record = taskpmu_record_find(cpu->set, cpu->moved);
	if (record)
		taskpmu_part_move(cpu->set, record);
	cpu->moved = NULL;
}

static void finish_move_here(void *data)
{
	struct taskpmu_cpu *cpu = data;
	unsigned long flags;

	lock_task(cpu->set, current, &flags);
	finish_move(cpu);
	unlock_task(cpu->set, flags);
}

#ifdef CONFIG_CGROUPS
/* Only its own CPU can fold a task that runs, and with interrupts off we cannot wait for that. */
static void move_there(struct taskpmu_cpu *cpu, const struct task_struct *task)
{
	/* An earlier one has left that CPU, and so has been folded. */
	if (cpu->moved != task)
		finish_move(cpu);
	cpu->moved = task;
	if (smp_call_function_single_async(cpu->id, &cpu->moved_csd) == -ENXIO)
		finish_move(cpu);
}

static void move(struct taskpmu_set *set, struct task_struct *task)
{
	unsigned long flags;
	struct taskpmu_record *record = lock_task(set, task, &flags);
	unsigned int id = task_cpu(task);

	if (record && id != smp_processor_id() && taskpmu_compat_on_cpu(task))
		move_there(per_cpu_ptr(set->cpu, id), task);
	else if (record)
		taskpmu_part_move(set, record);
	unlock_task(set, flags);
}

static void on_attach(void *set, struct cgroup *cgroup, const char *path, struct task_struct *task,
		      bool whole_process)
{
	struct task_struct *thread;

	if (cgroup->root != &cgrp_dfl_root)
		return;
	if (!whole_process) {
		move(set, task);
		return;
	}
	rcu_read_lock();
	taskpmu_for_each_thread(task, thread)
		move(set, thread);
	rcu_read_unlock();
}

static void attach_moves(struct taskpmu_probes *probes)
{
	taskpmu_probe_attach(probes, cgroup_attach_task, on_attach);
}
#else
static void attach_moves(struct taskpmu_probes *probes) {}
#endif

/* A thread that runs while another names it gets the name as of its last fold. */
static void on_rename(void *set, struct task_struct *task, const char *name)
{
	unsigned long flags;
	struct taskpmu_record *record = lock_task(set, task, &flags);

	if (record)
		taskpmu_part_rename(set, record, name);
	unlock_task(set, flags);
}

/* commit_creds() is called by a task for itself, where it could sleep. */
static int on_commit_creds(struct kprobe *probe, struct pt_regs *regs)
{
	struct taskpmu_set *set = container_of(probe, struct taskpmu_set, tracker.creds);
	const struct cred *cred = (void *)regs_get_kernel_argument(regs, 0);
	struct taskpmu_record *record;
	unsigned long flags;

	/* On x86 without ftrace this is a breakpoint, which counts as an NMI. */
	if (in_nmi()) {
		WRITE_ONCE(set->creds_unseen, true);
		return 0;
	}
	record = lock_task(set, current, &flags);
	if (record)
		taskpmu_part_set_cred(set, record, cred);
	unlock_task(set, flags);
	return 0;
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
		INIT_CSD(&cpu->moved_csd, finish_move_here, cpu);
	}

	/* The moves come last, so that a failure leaves no call to another CPU behind. */
	tracker->probes = (struct taskpmu_probes){ .data = set };
	taskpmu_probe_attach(&tracker->probes, task_rename, on_rename);
	attach_moves(&tracker->probes);
	err = tracker->probes.err;
	if (err) {
		taskpmu_probe_detach_all(&tracker->probes);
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

	taskpmu_for_each_record(record, set) {
		if (record->serial > youngest)
			break;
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
	taskpmu_probe_detach_all(&set->tracker.probes);
	/* Every call to another CPU has then begun, and after a grace period it has ended. */
	kick_all_cpus_sync();
	synchronize_rcu();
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

	taskpmu_for_each_record(record, set) {
		if (record->serial > youngest)
			break;
		taskpmu_pool_stock(&set->pool, TASKPMU_PART_RECORDS);
		raw_spin_lock_irq(&set->records.lock);
		taskpmu_part_catch_up(set, record, all);
		raw_spin_unlock_irq(&set->records.lock);
		cond_resched();
	}
}
