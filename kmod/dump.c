// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the rows that a client gets. */
#include "dump.h"

#include <linux/cred.h>

#include "cut.h"
#include "exit.h"
#include "set.h"

static void describe_set(struct taskpmu_dump *dump, const struct taskpmu_view *view)
{
	dump->set_id = taskpmu_set.id;
	dump->doubt = atomic_read(&taskpmu_doubt);
	dump->nr_events = taskpmu_nr_events;
	dump->nr_counts = view->privileged ? taskpmu_nr_events : taskpmu_nr_user_events;
	dump->faults = taskpmu_set.all_cpus;
}

static bool is_empty(const struct taskpmu_tally *tally)
{
	return taskpmu_tally_empty(tally, taskpmu_nr_events);
}

/* The rows of one CPU. After a failure to allocate, adding does nothing. */
struct cpu_rows {
	struct list_head *list;
	unsigned int cpu;
	u8 flags;
	int err;
};

static struct taskpmu_row *add_cpu_row(struct cpu_rows *rows, enum taskpmu_kind kind,
				       const struct taskpmu_tally *own)
{
	struct taskpmu_row *row = NULL;

	if (!rows->err)
		row = taskpmu_row_add(rows->list, kind, TASKPMU_GFP_CLIENT);
	if (!row) {
		rows->err = -ENOMEM;
		return NULL;
	}
	row->cpu = rows->cpu;
	row->flags = rows->flags;
	taskpmu_tally_copy(taskpmu_sheet_own(&row->sheet), own);
	return row;
}

static void add_bucket(struct cpu_rows *rows, const struct taskpmu_bucket *bucket)
{
	struct taskpmu_row *row;

	if (is_empty(&bucket->cut))
		return;
	row = add_cpu_row(rows, READ_ONCE(bucket->kind), &bucket->cut);
	if (!row)
		return;
	row->id = bucket->id;
	row->has_id = bucket->index < TASKPMU_BUCKET_OTHER;
	memcpy(row->name, bucket->name, sizeof(row->name) - 1);
}

static void add_sheet(struct cpu_rows *rows, enum taskpmu_kind kind,
		      const struct taskpmu_sheet *sheet)
{
	struct taskpmu_row *row;

	if (is_empty(taskpmu_sheet_own(sheet)))
		return;
	row = add_cpu_row(rows, kind, taskpmu_sheet_own(sheet));
	if (row)
		taskpmu_sheet_copy(&row->sheet, sheet);
}

/*
 * Adding each slice to its CPU as well as to its task would cost a store per
 * event and switch. So the tasks' share is what the CPU charged to nothing else,
 * and it is checked by its sum over all CPUs, against the task rows.
 */
static void add_tasks_share(struct cpu_rows *rows, const struct taskpmu_ledger *ledger)
{
	const struct taskpmu_bucket *bucket;
	struct taskpmu_tally share;
	unsigned int i;

	taskpmu_tally_copy(&share, &ledger->cut_total);
	taskpmu_tally_sub(&share, &ledger->cut_lost);
	taskpmu_tally_sub(&share, taskpmu_sheet_own(&ledger->cut_idle));
	taskpmu_tally_sub(&share, taskpmu_sheet_own(&ledger->cut_untracked));
	taskpmu_for_each_bucket(bucket, &ledger->buckets)
		taskpmu_tally_sub(&share, &bucket->cut);
	share.calls = 0;

	/* A stale total may lag behind its parts. */
	if (rows->flags & TASKPMU_ROW_STALE) {
		share.time = max_t(s64, share.time, 0);
		for (i = 0; i < taskpmu_nr_events; i++)
			share.count[i] = max_t(s64, share.count[i], 0);
	}
	add_cpu_row(rows, TASKPMU_KIND_CPU_TASKS, &share);
}

static int add_cpus(struct list_head *list, bool all, u8 flags)
{
	struct cpu_rows rows = { .list = list, .flags = flags };
	const struct taskpmu_ledger *ledger;
	const struct taskpmu_bucket *bucket;

	for_each_cpu(rows.cpu, &taskpmu_set.cpus) {
		ledger = per_cpu_ptr(taskpmu_cpus, rows.cpu)->ledger;
		taskpmu_for_each_bucket(bucket, &ledger->buckets)
			add_bucket(&rows, bucket);
		add_sheet(&rows, TASKPMU_KIND_UNTRACKED, &ledger->cut_untracked);
		/* A CPU that has never been online has counted no time. */
		if (all && ledger->cut_total.time) {
			add_sheet(&rows, TASKPMU_KIND_IDLE, &ledger->cut_idle);
			add_tasks_share(&rows, ledger);
			add_cpu_row(&rows, TASKPMU_KIND_CPU_TOTAL, &ledger->cut_total);
		}
		cond_resched();
	}
	return rows.err;
}

static int add_dropped(struct list_head *list, const struct taskpmu_dropped *dropped, bool bare)
{
	struct taskpmu_row *row;

	if (!dropped->nr)
		return 0;
	row = taskpmu_row_add(list, TASKPMU_KIND_DROPPED, TASKPMU_GFP_CLIENT);
	if (!row)
		return -ENOMEM;
	row->bare = bare;
	row->has_id = true;
	row->id = dropped->nr;
	taskpmu_sheet_copy(&row->sheet, &dropped->sheet);
	return 0;
}

static int add_history(struct list_head *list, const struct taskpmu_view *view)
{
	struct taskpmu_record *record;
	struct taskpmu_row *row;

	list_for_each_entry(record, &taskpmu_history.kept, link) {
		cond_resched();
		if (!taskpmu_view_sees(view, record))
			continue;
		row = taskpmu_row_add(list, TASKPMU_KIND_TASK, TASKPMU_GFP_CLIENT);
		if (!row)
			return -ENOMEM;
		taskpmu_view_read(view, record, NULL, &row->sheet);
		taskpmu_row_identify(row, record, view);
	}
	return add_dropped(list, &taskpmu_history.dropped, !view->privileged);
}

/* False if the task has turned secret, which is tested after all is read. */
static bool finish_task(struct taskpmu_row *row, const struct taskpmu_view *view)
{
	const struct taskpmu_record *record = row->record;

	row->record = NULL;
	taskpmu_row_identify(row, record, view);
	return taskpmu_view_sees_now(view, record);
}

static u64 count_withheld(const struct taskpmu_watch *watch)
{
	struct taskpmu_record *record;
	u64 nr = 0;

	if (!watch || watch->view->privileged)
		return 0;
	taskpmu_for_each_record(record) {
		if (taskpmu_watch_covers(watch, record) &&
		    !taskpmu_view_sees_now(watch->view, record))
			nr += taskpmu_watch_misses(watch, task_uid(record->task));
		cond_resched();
	}
	return nr + watch->nr_withheld;
}

static u64 count_untracked(const struct taskpmu_watch *watch)
{
	u64 nr;

	raw_spin_lock_irq(&taskpmu_records.lock);
	nr = taskpmu_watch_is_all(watch) ? taskpmu_records.nr_untracked : watch->nr_untracked;
	raw_spin_unlock_irq(&taskpmu_records.lock);
	return nr;
}

static int add_cut(struct taskpmu_dump *dump, struct taskpmu_cut *cut, bool quiet)
{
	struct taskpmu_chunk *chunk;
	struct taskpmu_row *row;
	int err;

	err = quiet ? taskpmu_cut_take_quietly(cut) : taskpmu_cut_take(cut);
	taskpmu_exit_reap(cut->died_before);
	list_for_each_entry(chunk, &cut->rows, link) {
		taskpmu_for_each_row(row, chunk)
			row->hidden = !finish_task(row, cut->view);
		cond_resched();
	}
	list_splice(&cut->rows, &dump->rows);
	dump->now_ns = cut->now_ns;
	dump->nr_withheld = count_withheld(cut->watch);

	if (!err && cut->view->privileged)
		err = add_cpus(&dump->rows, taskpmu_watch_is_all(cut->watch),
			       quiet ? TASKPMU_ROW_STALE : 0);
	if (err)
		return err;
	if (!cut->watch)
		return add_history(&dump->rows, cut->view);
	return add_dropped(&dump->rows, &cut->watch->dropped, false);
}

int taskpmu_dump_all(struct taskpmu_dump *dump, const struct taskpmu_view *view,
		     struct taskpmu_watch *watch, enum taskpmu_dump_mode mode)
{
	struct taskpmu_cut cut = {
		.view = view,
		.watch = watch,
		.rows = LIST_HEAD_INIT(cut.rows),
	};
	int err = 0;

	INIT_LIST_HEAD(&dump->rows);
	if (mode == TASKPMU_DUMP_EXITED_ONLY) {
		taskpmu_exit_reap(taskpmu_exit_take());
		dump->now_ns = ktime_get_ns();
		dump->nr_withheld = watch ? watch->nr_withheld : 0;
	} else {
		err = add_cut(dump, &cut, mode == TASKPMU_DUMP_NO_IPI);
	}
	dump->nr_untracked = count_untracked(watch);
	describe_set(dump, view);

	/* Final rows leave the queue only when nothing can fail any more. */
	if (err)
		taskpmu_row_free_all(&dump->rows);
	else if (watch)
		taskpmu_watch_drain(watch, &dump->rows);
	taskpmu_exit_reap(cut.died_after);
	return err;
}

int taskpmu_dump_task(struct taskpmu_dump *dump, const struct taskpmu_view *view,
		      struct task_struct *task)
{
	struct taskpmu_record *record = taskpmu_record_find(task);
	struct taskpmu_row *row;

	INIT_LIST_HEAD(&dump->rows);
	if (!record)
		return taskpmu_record_why_none(task);
	if (!taskpmu_view_sees(view, record))
		return -EPERM;
	row = taskpmu_row_add(&dump->rows, TASKPMU_KIND_TASK, TASKPMU_GFP_CLIENT);
	if (!row)
		return -ENOMEM;

	row->record = record;
	taskpmu_cut_task(view, record, &row->sheet);
	describe_set(dump, view);
	if (finish_task(row, view))
		return 0;
	taskpmu_row_free_all(&dump->rows);
	return -EPERM;
}
