// SPDX-License-Identifier: GPL-2.0-only
/*
 * The books balance only if every count is on the same side of the cut in its
 * task and in its CPU. Stopping the machine would do, but would take as long as
 * there are tasks. Instead a cut has an epoch, which CPUs and records take on
 * as they are copied, and no CPU runs a task of another epoch than its own:
 * whichever is behind is copied first, in the switch. An IPI copies the
 * remaining CPUs with their tasks, and a walk the remaining records.
 */
#include "cut.h"

#include <linux/cpu.h>

#include "exit.h"

#define MAX_TRIES 64

/* Set before the epoch rises, and valid until everything has the new one. */
static struct taskpmu_cut *under_way;

/* The record runs on this CPU or on none. */
static void capture(struct taskpmu_record *record)
{
	struct taskpmu_row *row = NULL;
	struct taskpmu_cut *cut;
	unsigned long flags;

	raw_spin_lock_irqsave(&taskpmu_records.lock, flags);
	if (record->epoch != taskpmu_records.epoch) {
		cut = under_way;
		if (taskpmu_watch_covers(cut->watch, record))
			row = taskpmu_row_take(&cut->rows, &cut->spare);
		if (row) {
			row->record = record;
			taskpmu_watch_read(cut->watch, cut->view, record, &row->sheet);
		}
		/* A switch that sees this charges the record, so copy first. */
		smp_store_release(&record->epoch, taskpmu_records.epoch);
	}
	raw_spin_unlock_irqrestore(&taskpmu_records.lock, flags);
}

static void copy_bucket(const struct taskpmu_cut *cut, const struct taskpmu_cpu *cpu,
			struct taskpmu_bucket *bucket)
{
	unsigned int seq, tries = MAX_TRIES;

	if (cut->watch && cut->watch->mirror) {
		taskpmu_tally_copy(&bucket->cut,
				   taskpmu_watch_mirror(cut->watch, cpu->id, bucket->index));
		return;
	}
	/* Only a CPU that is left undisturbed has anything pending, or settles meanwhile. */
	do {
		seq = raw_read_seqcount_begin(&cpu->settling);
		taskpmu_tally_copy(&bucket->cut, &bucket->total);
		taskpmu_tally_add(&bucket->cut, &bucket->pending);
	} while (read_seqcount_retry(&cpu->settling, seq) && --tries);
}

static void copy_cpu(const struct taskpmu_cut *cut, struct taskpmu_cpu *cpu)
{
	struct taskpmu_ledger *ledger = cpu->ledger;
	struct taskpmu_tally *total = &ledger->cut_total;
	struct taskpmu_bucket *bucket;
	unsigned int i;

	taskpmu_for_each_bucket(bucket, &ledger->buckets)
		copy_bucket(cut, cpu, bucket);
	taskpmu_sheet_copy(&ledger->cut_idle, &ledger->idle.sheet);
	taskpmu_sheet_copy(&ledger->cut_untracked, &ledger->untracked.sheet);
	taskpmu_tally_copy(&ledger->cut_lost, &ledger->lost);

	total->time = READ_ONCE(cpu->clock);
	for (i = 0; i < taskpmu_nr_events; i++)
		total->count[i] = READ_ONCE(cpu->slot[i].last);
	taskpmu_tally_sub(total, &ledger->origin);
	total->gap = ledger->cut_lost.gap;
	total->partial = ledger->cut_lost.partial;
}

static void catch_up(struct taskpmu_cpu *cpu)
{
	/* Pairs with begin(). */
	u16 epoch = smp_load_acquire(&taskpmu_records.epoch);

	if (cpu->epoch == epoch)
		return;
	/* The audit makes the totals perf's own. */
	taskpmu_account_fold(cpu, true);
	taskpmu_account_settle(cpu);
	copy_cpu(under_way, cpu);
	if (cpu->record->task)
		capture(cpu->record);

	cpu->epoch = epoch;
	cpu->ledger->idle.epoch = epoch;
	cpu->ledger->untracked.epoch = epoch;
}

void taskpmu_cut_meet(struct taskpmu_cpu *cpu, struct taskpmu_record *next)
{
	/* A new epoch in @next was stored after the global one. */
	smp_rmb();
	catch_up(cpu);
	capture(next);
}

static bool is_counting(int id, void *unused)
{
	return per_cpu_ptr(taskpmu_cpus, id)->counting;
}

static void catch_up_here(void *unused)
{
	catch_up(this_cpu_ptr(taskpmu_cpus));
}

static u64 read_serial(void)
{
	u64 serial;

	raw_spin_lock_irq(&taskpmu_records.lock);
	serial = taskpmu_records.serial;
	raw_spin_unlock_irq(&taskpmu_records.lock);
	return serial;
}

/*
 * A switch cannot allocate, so there must be a row for every record that the
 * cut may want: those that the watch covers, those born before the epoch rises,
 * and one for a command, whose exec may come at any time. On success the hotplug
 * lock is held.
 */
static int begin(struct taskpmu_cut *cut)
{
	struct taskpmu_records *all = &taskpmu_records;
	u64 covered = read_serial(), slack = 16, nr = 1;
	struct taskpmu_record *record;

	taskpmu_for_each_record(record) {
		nr += taskpmu_watch_covers(cut->watch, record);
		cond_resched();
	}

	/* Nothing is reaped meanwhile, so the limit on records ends this. */
	for (;; slack *= 2) {
		if (taskpmu_row_reserve(&cut->spare, nr + slack))
			return -ENOMEM;
		covered += slack;

		cpus_read_lock();
		raw_spin_lock_irq(&all->lock);
		if (all->serial <= covered)
			break;
		nr = all->serial - covered;
		covered = all->serial;
		raw_spin_unlock_irq(&all->lock);
		cpus_read_unlock();
	}

	under_way = cut;
	cut->serial = all->serial;
	/* Pairs with catch_up(). */
	smp_store_release(&all->epoch, all->epoch + 1);
	raw_spin_unlock_irq(&all->lock);
	return 0;
}

/* A record that died without being copied did so before the cut. */
static void sort_dead(struct taskpmu_cut *cut)
{
	struct llist_node **before = &cut->died_before;
	struct llist_node **after = &cut->died_after;
	struct llist_node *list = taskpmu_exit_take();
	struct taskpmu_record *record, *next;

	llist_for_each_entry_safe(record, next, list, dead) {
		struct llist_node ***tail = record->epoch == taskpmu_records.epoch ? &after :
										     &before;

		record->epoch = taskpmu_records.epoch;
		**tail = &record->dead;
		*tail = &record->dead.next;
	}
	*before = NULL;
	*after = NULL;
}

int taskpmu_cut_take(struct taskpmu_cut *cut)
{
	struct taskpmu_record *record;
	int err, id;

	INIT_LIST_HEAD(&cut->spare);
	err = begin(cut);
	if (err)
		goto free_spare;

	cut->now_ns = ktime_get_ns();
	on_each_cpu_cond(is_counting, catch_up_here, NULL, true);
	for_each_possible_cpu(id)
		if (!is_counting(id, NULL))
			copy_cpu(cut, per_cpu_ptr(taskpmu_cpus, id));

	sort_dead(cut);
	taskpmu_for_each_record(record) {
		if (record->serial > cut->serial)
			break;
		capture(record);
		cond_resched();
	}
	cpus_read_unlock();

free_spare:
	taskpmu_row_free_all(&cut->spare);
	return err;
}

/* With interrupts off. Like a cut, it audits the direct read. */
static void update_here(void)
{
	struct taskpmu_cpu *cpu = this_cpu_ptr(taskpmu_cpus);

	if (cpu->counting)
		taskpmu_account_fold(cpu, true);
	taskpmu_account_update(cpu);
}

struct task_read {
	const struct taskpmu_view *view;
	const struct taskpmu_watch *watch;
	const struct taskpmu_record *record;
	struct taskpmu_sheet *sheet;
	bool known;
};

static void read_task_here(void *data)
{
	struct task_read *read = data;
	unsigned long flags;

	local_irq_save(flags);
	if (this_cpu_read(taskpmu_cpus->record) == read->record)
		update_here();
	raw_spin_lock(&taskpmu_records.lock);
	read->known = taskpmu_view_knows(read->view, read->record);
	taskpmu_watch_read(read->watch, read->view, read->record, read->sheet);
	raw_spin_unlock(&taskpmu_records.lock);
	local_irq_restore(flags);
}

/*
 * Interrupts a CPU only while it runs the task. One that is no longer on that CPU
 * has been folded since this began. False if the task is not to be seen.
 */
static bool read_task(struct task_read *read)
{
	struct task_struct *task = read->record->task;
	bool running = taskpmu_compat_on_cpu(task);
	unsigned int id = task_cpu(task);

	if (running &&
	    !taskpmu_view_sees(read->view, read->record, !taskpmu_watch_is_all(read->watch)))
		return false;
	if (!running || !is_counting(id, NULL) ||
	    smp_call_function_single(id, read_task_here, read, true))
		read_task_here(read);
	return read->known;
}

bool taskpmu_cut_task(const struct taskpmu_view *view, const struct taskpmu_record *record,
		      struct taskpmu_sheet *sheet)
{
	return read_task(&(struct task_read){ view, NULL, record, sheet });
}

static void copy_cpus_quietly(const struct taskpmu_cut *cut)
{
	int id;

	cpus_read_lock();
	for_each_possible_cpu(id) {
		copy_cpu(cut, per_cpu_ptr(taskpmu_cpus, id));
		cond_resched();
	}
	cpus_read_unlock();
}

static void read_row(const struct taskpmu_cut *cut, struct taskpmu_row *row, bool quiet)
{
	struct task_read read = { cut->view, cut->watch, row->record, &row->sheet };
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

int taskpmu_cut_walk(struct taskpmu_cut *cut, bool quiet)
{
	struct taskpmu_record *record;
	struct taskpmu_row *row;

	taskpmu_exit_reap(taskpmu_exit_take());
	cut->serial = read_serial();
	cut->now_ns = ktime_get_ns();
	local_irq_disable();
	update_here();
	local_irq_enable();
	if (cut->view->privileged)
		copy_cpus_quietly(cut);

	taskpmu_for_each_record(record) {
		cond_resched();
		if (record->serial > cut->serial)
			break;
		if (!taskpmu_watch_covers(cut->watch, record) ||
		    !taskpmu_view_knows(cut->view, record))
			continue;
		row = taskpmu_row_add(&cut->rows, TASKPMU_KIND_TASK, TASKPMU_GFP_CLIENT);
		if (!row)
			return -ENOMEM;
		row->record = record;
		read_row(cut, row, quiet);
	}
	return 0;
}
