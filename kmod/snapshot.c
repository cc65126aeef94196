// SPDX-License-Identifier: GPL-2.0-only
/* Reaching every CPU and record that a reader asks for. */
#include "snapshot.h"

#include <linux/cpu.h>

#include "account.h"
#include "set.h"

static bool is_counting(int id, void *data)
{
	const struct taskpmu_set *set = data;

	return per_cpu_ptr(set->cpu, id)->counting;
}

static void catch_up_here(void *data)
{
	const struct taskpmu_set *set = data;

	taskpmu_epoch_catch_up(this_cpu_ptr(set->cpu));
}

static u64 read_serial(struct taskpmu_records *records)
{
	u64 serial;

	raw_spin_lock_irq(&records->lock);
	serial = records->serial;
	raw_spin_unlock_irq(&records->lock);
	return serial;
}

/*
 * There must be a spare row for every record that the snapshot may want: those
 * that the watch covers, those born before the epoch rises, and one for a
 * command, whose exec may come at any time. On success the hotplug lock is held,
 * so that no CPU begins or ends counting.
 */
static int begin(struct taskpmu_snapshot *snapshot)
{
	struct taskpmu_set *set = snapshot->set;
	struct taskpmu_records *records = &set->records;
	u64 covered = read_serial(records), slack = 16, nr = 1;
	struct taskpmu_record *record;

	taskpmu_for_each_record(record, set) {
		nr += taskpmu_watch_covers(snapshot->watch, record);
		cond_resched();
	}

	/* Nothing is reaped meanwhile, so the limit on records ends this. */
	for (;; slack *= 2) {
		if (taskpmu_row_reserve(&set->layout, &snapshot->spare, nr + slack))
			return -ENOMEM;
		covered += slack;

		cpus_read_lock();
		raw_spin_lock_irq(&records->lock);
		if (records->serial <= covered)
			break;
		nr = records->serial - covered;
		covered = records->serial;
		raw_spin_unlock_irq(&records->lock);
		cpus_read_unlock();
	}

	taskpmu_epoch_begin(snapshot);
	raw_spin_unlock_irq(&records->lock);
	return 0;
}

/* A record that died without being copied did so before the snapshot. */
static void sort_dead(struct taskpmu_snapshot *snapshot)
{
	struct llist_node *list = taskpmu_exit_take(snapshot->set);
	struct llist_node **before = &snapshot->died_before;
	struct llist_node **after = &snapshot->died_after;
	u16 epoch = snapshot->set->records.epoch;
	struct taskpmu_record *record, *next;

	llist_for_each_entry_safe(record, next, list, dead) {
		struct llist_node ***tail = record->epoch == epoch ? &after : &before;

		record->epoch = epoch;
		**tail = &record->dead;
		*tail = &record->dead.next;
	}
	*before = NULL;
	*after = NULL;
}

/* An IPI copies the CPUs that no switch has copied, and a walk the remaining records. */
int taskpmu_snapshot_take(struct taskpmu_snapshot *snapshot)
{
	struct taskpmu_set *set = snapshot->set;
	struct taskpmu_record *record;
	int err, id;

	lockdep_assert_held(set->mutex);
	INIT_LIST_HEAD(&snapshot->spare);
	err = begin(snapshot);
	if (err)
		goto free_spare;

	snapshot->now_ns = ktime_get_ns();
	on_each_cpu_cond(is_counting, catch_up_here, set, true);
	for_each_possible_cpu(id)
		if (!is_counting(id, set))
			taskpmu_epoch_copy_cpu(snapshot, per_cpu_ptr(set->cpu, id));

	sort_dead(snapshot);
	taskpmu_for_each_record_until(record, set, snapshot->serial) {
		taskpmu_epoch_copy_record(set, record);
		cond_resched();
	}
	cpus_read_unlock();

free_spare:
	taskpmu_row_free_all(&snapshot->spare);
	return err;
}

/* Like a new epoch, this audits the direct read. */
static void update_here(struct taskpmu_set *set)
{
	struct taskpmu_cpu *cpu = this_cpu_ptr(set->cpu);

	if (cpu->counting)
		taskpmu_fold(cpu, true);
	taskpmu_account_update(cpu);
}

struct task_read {
	const struct taskpmu_reader *reader;
	const struct taskpmu_watch *watch;
	struct taskpmu_row *row;
	bool known;
};

static void read_task_here(void *data)
{
	struct task_read *read = data;
	struct taskpmu_set *set = read->reader->set;
	unsigned long flags;

	local_irq_save(flags);
	if (this_cpu_ptr(set->cpu)->record == read->row->record)
		update_here(set);
	raw_spin_lock(&set->records.lock);
	taskpmu_row_place(set, read->row);
	read->known = taskpmu_reader_knows(read->reader, read->row->record);
	taskpmu_watch_read(read->watch, read->reader, read->row->record, &read->row->usage);
	raw_spin_unlock(&set->records.lock);
	local_irq_restore(flags);
}

/*
 * Interrupts a CPU only while it runs the task. One that is no longer on that CPU
 * has been folded since this began. False if the task is not to be seen.
 */
static bool read_task(struct task_read *read)
{
	struct task_struct *task = read->row->record->task;
	bool running = taskpmu_compat_on_cpu(task);
	unsigned int id = task_cpu(task);

	lockdep_assert_held(read->reader->set->mutex);
	if (running &&
	    !taskpmu_reader_sees(read->reader, read->row->record,
				 !taskpmu_watch_is_all(read->watch)))
		return false;
	if (!running || !is_counting(id, read->reader->set) ||
	    smp_call_function_single(id, read_task_here, read, true))
		read_task_here(read);
	return read->known;
}

bool taskpmu_snapshot_task(const struct taskpmu_reader *reader, struct taskpmu_row *row)
{
	return read_task(&(struct task_read){ reader, NULL, row });
}

static void copy_cpus_quietly(const struct taskpmu_snapshot *snapshot)
{
	int id;

	cpus_read_lock();
	for_each_possible_cpu(id) {
		taskpmu_epoch_copy_cpu(snapshot, per_cpu_ptr(snapshot->set->cpu, id));
		cond_resched();
	}
	cpus_read_unlock();
}

static void read_row(const struct taskpmu_snapshot *snapshot, struct taskpmu_row *row, bool quiet)
{
	struct task_read read = { snapshot->reader, snapshot->watch, row };
	struct task_struct *task = row->record->task;

	if (quiet) {
		if (task != current && taskpmu_compat_on_cpu(task))
			row->flags = TASKPMU_ROW_STALE;
		read_task_here(&read);
	} else {
		read_task(&read);
	}
	if (!read.known)
		row->kind = TASKPMU_KIND_WITHHELD;
}

int taskpmu_snapshot_walk(struct taskpmu_snapshot *snapshot, bool quiet)
{
	struct taskpmu_set *set = snapshot->set;
	struct taskpmu_record *record;
	struct taskpmu_row *row;

	lockdep_assert_held(set->mutex);
	taskpmu_exit_reap_all(set);
	snapshot->serial = read_serial(&set->records);
	snapshot->now_ns = ktime_get_ns();
	local_irq_disable();
	update_here(set);
	local_irq_enable();
	if (snapshot->reader->privileged)
		copy_cpus_quietly(snapshot);

	taskpmu_for_each_record_until(record, set, snapshot->serial) {
		cond_resched();
		if (!taskpmu_watch_covers(snapshot->watch, record) ||
		    !taskpmu_reader_knows(snapshot->reader, record))
			continue;
		row = taskpmu_row_add(&set->layout, &snapshot->rows, TASKPMU_KIND_TASK,
				      TASKPMU_GFP_CLIENT);
		if (!row)
			return -ENOMEM;
		row->record = record;
		read_row(snapshot, row, quiet);
	}
	return 0;
}
