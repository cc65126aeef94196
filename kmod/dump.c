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

	row = taskpmu_row_add(list, TASKPMU_KIND_DROPPED, TASKPMU_GFP_CLIENT);
	if (!row)
		return -ENOMEM;
	row->bare = bare;
	row->has_id = true;
	row->id = dropped->nr;
	taskpmu_sheet_copy(&row->sheet, &dropped->sheet);
	return 0;
}

/*
 * A kept record names its user namespace by a number, which may have passed to the
 * viewer's. Not so if that is as old as the pid namespace, which has the task.
 */
static bool knows_the_past(const struct taskpmu_view *view)
{
	return view->privileged || view->user_ns == &init_user_ns ||
	       view->user_ns == view->pids.ns->user_ns;
}

/* How many tasks had been dropped when the set was kept. */
static u64 dropped_at_keep;

static int add_history(struct taskpmu_dump *dump, const struct taskpmu_view *view)
{
	bool missing = taskpmu_history.dropped.nr > (view->privileged ? 0 : dropped_at_keep);
	struct list_head *list = &dump->rows;
	struct taskpmu_record *record;
	struct taskpmu_row *row;

	list_for_each_entry(record, &taskpmu_history.kept, link) {
		cond_resched();
		if (!taskpmu_view_sees(view, record, false)) {
			dump->nr_withheld += record->flags & TASKPMU_RECORD_AWAY &&
					     taskpmu_view_knows(view, record);
			continue;
		}
		if (!knows_the_past(view)) {
			missing = true;
			continue;
		}
		row = taskpmu_row_add(list, TASKPMU_KIND_TASK, TASKPMU_GFP_CLIENT);
		if (!row)
			return -ENOMEM;
		taskpmu_watch_read(NULL, view, record, &row->sheet);
		taskpmu_row_identify(row, record, view);
	}
	return missing ? add_dropped(list, &taskpmu_history.dropped, !view->privileged) : 0;
}

/* False if the task has turned secret, which is tested after all is read. */
static bool finish_task(struct taskpmu_row *row, const struct taskpmu_view *view,
			const struct taskpmu_watch *watch)
{
	const struct taskpmu_record *record = row->record;

	row->record = NULL;
	taskpmu_row_identify(row, record, view);
	if (!taskpmu_view_sees(view, record, !taskpmu_watch_is_all(watch)))
		row->kind = TASKPMU_KIND_WITHHELD;
	return row->kind == TASKPMU_KIND_TASK;
}

/* The watched tasks that have no row, not even one of the kind WITHHELD. */
static u64 count_unknown(const struct taskpmu_watch *watch)
{
	struct taskpmu_record *record;
	u64 nr = watch->nr_withheld;

	taskpmu_for_each_record(record) {
		if (taskpmu_watch_covers(watch, record) && !taskpmu_view_knows(watch->view, record))
			nr += taskpmu_watch_misses(watch, task_uid(record->task));
		cond_resched();
	}
	return nr;
}

static void count_untracked(struct taskpmu_dump *dump, const struct taskpmu_watch *watch)
{
	bool all = taskpmu_watch_is_all(watch);

	raw_spin_lock_irq(&taskpmu_records.lock);
	dump->nr_untracked = all ? taskpmu_records.nr_untracked : watch->nr_untracked;
	dump->shortage = all ? taskpmu_records.shortage : watch->shortage;
	raw_spin_unlock_irq(&taskpmu_records.lock);
}

static int add_cut(struct taskpmu_dump *dump, struct taskpmu_cut *cut, bool quiet)
{
	bool privileged = cut->view->privileged;
	struct taskpmu_chunk *chunk;
	struct taskpmu_row *row;
	u64 nr_withheld = 0;
	int err;

	err = privileged && !quiet ? taskpmu_cut_take(cut) : taskpmu_cut_walk(cut, quiet);
	taskpmu_exit_reap(cut->died_before);
	list_for_each_entry(chunk, &cut->rows, link) {
		taskpmu_for_each_row(row, chunk)
			nr_withheld += !finish_task(row, cut->view, cut->watch);
		cond_resched();
	}
	list_splice(&cut->rows, &dump->rows);
	dump->now_ns = cut->now_ns;
	dump->nr_withheld = nr_withheld;
	if (cut->watch && !privileged)
		dump->nr_withheld += count_unknown(cut->watch);

	if (!err && privileged)
		err = add_cpus(&dump->rows, taskpmu_watch_is_all(cut->watch),
			       quiet ? TASKPMU_ROW_STALE : 0);
	if (err)
		return err;
	if (!cut->watch)
		return add_history(dump, cut->view);
	return cut->watch->dropped.nr ? add_dropped(&dump->rows, &cut->watch->dropped, false) : 0;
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
	count_untracked(dump, watch);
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
	row = taskpmu_row_add(&dump->rows, TASKPMU_KIND_TASK, TASKPMU_GFP_CLIENT);
	if (!row)
		return -ENOMEM;

	row->record = record;
	if (taskpmu_cut_task(view, record, &row->sheet) && finish_task(row, view, NULL)) {
		describe_set(dump, view);
		return 0;
	}
	taskpmu_row_free_all(&dump->rows);
	return -EPERM;
}

/* The totals go on for those who use the set, so readers subtract these. */
static struct taskpmu_dump origin = { .rows = LIST_HEAD_INIT(origin.rows) };

int taskpmu_dump_mark_origin(void)
{
	static const struct taskpmu_view all = { .privileged = true, .pids.ns = &init_pid_ns };
	struct taskpmu_record *record;
	struct taskpmu_chunk *chunk;
	struct taskpmu_row *row;
	int err;

	err = taskpmu_dump_all(&origin, &all, NULL, TASKPMU_DUMP_EXACT);
	if (err)
		return err;
	taskpmu_set.keep_ns = origin.now_ns;
	dropped_at_keep = taskpmu_history.dropped.nr;
	/* Readers have pid namespaces of their own. */
	list_for_each_entry(chunk, &origin.rows, link) {
		taskpmu_for_each_row(row, chunk)
			row->pid = row->tid = row->ppid = 0;
		cond_resched();
	}

	/* No unprivileged socket is a user yet, so their totals can simply begin here. */
	list_for_each_entry(record, &taskpmu_history.kept, link)
		taskpmu_record_access(record)->owner.uid = INVALID_UID;
	return taskpmu_record_restart_owned();
}

void taskpmu_dump_forget_origin(void)
{
	taskpmu_row_free_all(&origin.rows);
	dropped_at_keep = 0;
}

int taskpmu_dump_origin(struct taskpmu_dump *dump, const struct taskpmu_view *view)
{
	INIT_LIST_HEAD(&dump->rows);
	describe_set(dump, view);
	dump->now_ns = taskpmu_set.keep_ns;
	return view->privileged ? taskpmu_row_copy_all(&dump->rows, &origin.rows) : 0;
}
