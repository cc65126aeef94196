// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the rows that a client gets. */
#include "dump.h"

#include <linux/cred.h>

#include "owner.h"
#include "set.h"
#include "snapshot.h"

static void describe_set(struct taskpmu_dump *dump, const struct taskpmu_reader *reader)
{
	const struct taskpmu_set *set = reader->set;

	dump->set_id = set->id;
	dump->layout = set->layout;
	dump->unreliable = atomic_read(&set->unreliable);
	dump->nr_counts = reader->privileged ? set->layout.nr_events : set->layout.nr_user_events;
	dump->faults = set->all_cpus;
}

/* The rows of one CPU. After a failure to allocate, adding does nothing. */
struct cpu_rows {
	const struct taskpmu_layout *layout;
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
		row = taskpmu_row_add(rows->layout, rows->list, kind, TASKPMU_GFP_CLIENT);
	if (!row) {
		rows->err = -ENOMEM;
		return NULL;
	}
	row->cpu = rows->cpu;
	row->flags = rows->flags;
	taskpmu_tally_copy(rows->layout, taskpmu_usage_own(&row->usage), own);
	return row;
}

static void add_bucket(struct cpu_rows *rows, const struct taskpmu_bucket *bucket)
{
	struct taskpmu_row *row;

	if (taskpmu_tally_empty(rows->layout, &bucket->snapshot))
		return;
	row = add_cpu_row(rows, READ_ONCE(bucket->kind), &bucket->snapshot);
	if (!row)
		return;
	row->id = bucket->id;
	row->has_id = bucket->index < TASKPMU_BUCKET_OTHER;
	memcpy(row->name, bucket->name, sizeof(row->name) - 1);
}

static void add_usage(struct cpu_rows *rows, enum taskpmu_kind kind,
		      const struct taskpmu_usage *usage)
{
	struct taskpmu_row *row;

	if (taskpmu_tally_empty(rows->layout, taskpmu_usage_own(usage)))
		return;
	row = add_cpu_row(rows, kind, taskpmu_usage_own(usage));
	if (row)
		taskpmu_usage_copy(rows->layout, &row->usage, usage);
}

/*
 * Adding each slice to its CPU as well as to its task would cost a store per
 * event and switch. So the tasks' share is what the CPU charged to nothing else,
 * and it is checked by its sum over all CPUs, against the task rows.
 */
static void add_tasks_share(struct cpu_rows *rows, const struct taskpmu_cpu_tallies *tallies)
{
	const struct taskpmu_bucket *bucket;
	struct taskpmu_tally share;
	unsigned int i;

	taskpmu_tally_copy(rows->layout, &share, &tallies->snapshot.total);
	taskpmu_tally_sub(rows->layout, &share, &tallies->snapshot.lost);
	taskpmu_tally_sub(rows->layout, &share, taskpmu_usage_own(&tallies->snapshot.idle));
	taskpmu_tally_sub(rows->layout, &share, taskpmu_usage_own(&tallies->snapshot.untracked));
	taskpmu_for_each_bucket(bucket, &tallies->buckets)
		taskpmu_tally_sub(rows->layout, &share, &bucket->snapshot);
	share.calls = 0;

	/* A stale total may lag behind its parts. */
	if (rows->flags & TASKPMU_ROW_STALE) {
		share.time = max_t(s64, share.time, 0);
		for (i = 0; i < rows->layout->nr_events; i++)
			share.count[i] = max_t(s64, share.count[i], 0);
	}
	add_cpu_row(rows, TASKPMU_KIND_CPU_TASKS, &share);
}

static int add_cpus(const struct taskpmu_set *set, struct list_head *list, bool all, u8 flags)
{
	struct cpu_rows rows = { .layout = &set->layout, .list = list, .flags = flags };
	const struct taskpmu_cpu_tallies *tallies;
	const struct taskpmu_bucket *bucket;

	for_each_cpu(rows.cpu, &set->cpus) {
		tallies = per_cpu_ptr(set->cpu, rows.cpu)->tallies;
		taskpmu_for_each_bucket(bucket, &tallies->buckets)
			add_bucket(&rows, bucket);
		add_usage(&rows, TASKPMU_KIND_UNTRACKED, &tallies->snapshot.untracked);
		/* A CPU that has never been online has counted no time. */
		if (all && tallies->snapshot.total.time) {
			add_usage(&rows, TASKPMU_KIND_IDLE, &tallies->snapshot.idle);
			add_tasks_share(&rows, tallies);
			add_cpu_row(&rows, TASKPMU_KIND_CPU_TOTAL, &tallies->snapshot.total);
		}
		cond_resched();
	}
	return rows.err;
}

static int add_dropped(const struct taskpmu_set *set, struct list_head *list,
		       const struct taskpmu_dropped *dropped, bool bare)
{
	struct taskpmu_row *row;

	row = taskpmu_row_add(&set->layout, list, TASKPMU_KIND_DROPPED, TASKPMU_GFP_CLIENT);
	if (!row)
		return -ENOMEM;
	row->bare = bare;
	row->has_id = true;
	row->id = dropped->nr;
	taskpmu_usage_copy(&set->layout, &row->usage, &dropped->usage);
	return 0;
}

/*
 * A reaped record names its user namespace by a number, which may have passed to the
 * reader's. Not so if that is as old as the pid namespace, which has the task.
 */
static bool knows_the_past(const struct taskpmu_reader *reader)
{
	return reader->privileged || reader->user_ns == &init_user_ns ||
	       reader->user_ns == reader->pids.pid_ns->user_ns;
}

static int add_history(struct taskpmu_dump *dump, const struct taskpmu_reader *reader)
{
	const struct taskpmu_set *set = reader->set;
	bool missing = set->history.dropped.nr > (reader->privileged ? 0 : set->dropped_at_keep);
	struct list_head *list = &dump->rows;
	struct taskpmu_record *record;
	struct taskpmu_row *row;

	list_for_each_entry(record, &set->history.records, link) {
		cond_resched();
		if (!taskpmu_reader_sees(reader, record, false)) {
			dump->nr_withheld += record->flags & TASKPMU_RECORD_HIDDEN &&
					     taskpmu_reader_knows(reader, record);
			continue;
		}
		if (!knows_the_past(reader)) {
			missing = true;
			continue;
		}
		row = taskpmu_row_add(&set->layout, list, TASKPMU_KIND_TASK, TASKPMU_GFP_CLIENT);
		if (!row)
			return -ENOMEM;
		taskpmu_watch_read(NULL, reader, record, &row->usage);
		taskpmu_row_identify(row, record, reader);
	}
	return missing ? add_dropped(set, list, &set->history.dropped, !reader->privileged) : 0;
}

/* False if the task has turned secret, which is tested after all is read. */
static bool finish_task(struct taskpmu_row *row, const struct taskpmu_reader *reader,
			const struct taskpmu_watch *watch)
{
	const struct taskpmu_record *record = row->record;

	row->record = NULL;
	taskpmu_row_identify(row, record, reader);
	if (!taskpmu_reader_sees(reader, record, !taskpmu_watch_is_all(watch)))
		row->kind = TASKPMU_KIND_WITHHELD;
	return row->kind == TASKPMU_KIND_TASK;
}

/* The watched tasks that have no row, not even one of the kind WITHHELD. */
static u64 count_unknown(const struct taskpmu_watch *watch)
{
	struct taskpmu_record *record;
	u64 nr = watch->nr_withheld;

	taskpmu_for_each_record(record, watch->reader->set) {
		if (taskpmu_watch_covers(watch, record) &&
		    !taskpmu_reader_knows(watch->reader, record))
			nr += taskpmu_watch_misses(watch, task_uid(record->task));
		cond_resched();
	}
	return nr;
}

static void count_untracked(struct taskpmu_set *set, struct taskpmu_dump *dump,
			    const struct taskpmu_watch *watch)
{
	bool all = taskpmu_watch_is_all(watch);

	raw_spin_lock_irq(&set->records.lock);
	dump->nr_untracked = all ? set->records.nr_untracked : watch->nr_untracked;
	dump->shortage = all ? set->records.shortage : watch->shortage;
	raw_spin_unlock_irq(&set->records.lock);
}

static int add_snapshot(struct taskpmu_dump *dump, struct taskpmu_snapshot *snapshot, bool quiet)
{
	struct taskpmu_set *set = snapshot->set;
	bool privileged = snapshot->reader->privileged;
	struct taskpmu_chunk *chunk;
	struct taskpmu_row *row;
	u64 nr_withheld = 0;
	int err;

	if (privileged && !quiet)
		err = taskpmu_snapshot_take(snapshot);
	else
		err = taskpmu_snapshot_walk(snapshot, quiet);
	taskpmu_exit_reap(set, snapshot->died_before);
	list_for_each_entry(chunk, &snapshot->rows, link) {
		taskpmu_for_each_row(row, chunk)
			nr_withheld += !finish_task(row, snapshot->reader, snapshot->watch);
		cond_resched();
	}
	list_splice(&snapshot->rows, &dump->rows);
	dump->now_ns = snapshot->now_ns;
	dump->nr_withheld = nr_withheld;
	if (snapshot->watch && !privileged)
		dump->nr_withheld += count_unknown(snapshot->watch);

	if (!err && privileged)
		err = add_cpus(set, &dump->rows, taskpmu_watch_is_all(snapshot->watch),
			       quiet ? TASKPMU_ROW_STALE : 0);
	if (err)
		return err;
	if (!snapshot->watch)
		return add_history(dump, snapshot->reader);
	if (!snapshot->watch->dropped.nr)
		return 0;
	return add_dropped(set, &dump->rows, &snapshot->watch->dropped, false);
}

int taskpmu_dump_all(struct taskpmu_dump *dump, const struct taskpmu_reader *reader,
		     struct taskpmu_watch *watch, enum taskpmu_dump_mode mode)
{
	struct taskpmu_set *set = reader->set;
	struct taskpmu_snapshot snapshot = {
		.set = set,
		.reader = reader,
		.watch = watch,
		.rows = LIST_HEAD_INIT(snapshot.rows),
	};
	int err = 0;

	INIT_LIST_HEAD(&dump->rows);
	if (mode == TASKPMU_DUMP_EXITED_ONLY) {
		taskpmu_exit_reap_all(set);
		dump->now_ns = ktime_get_ns();
		dump->nr_withheld = watch ? watch->nr_withheld : 0;
	} else {
		err = add_snapshot(dump, &snapshot, mode == TASKPMU_DUMP_NO_IPI);
	}
	count_untracked(set, dump, watch);
	describe_set(dump, reader);

	/* Final rows leave the queue only when nothing can fail any more. */
	if (err)
		taskpmu_row_free_all(&dump->rows);
	else if (watch)
		taskpmu_watch_drain(watch, &dump->rows);
	taskpmu_exit_reap(set, snapshot.died_after);
	return err;
}

int taskpmu_dump_task(struct taskpmu_dump *dump, const struct taskpmu_reader *reader,
		      struct task_struct *task)
{
	struct taskpmu_record *record = taskpmu_record_find(reader->set, task);
	struct taskpmu_row *row;

	INIT_LIST_HEAD(&dump->rows);
	if (!record)
		return taskpmu_record_why_none(task);
	row = taskpmu_row_add(&reader->set->layout, &dump->rows, TASKPMU_KIND_TASK,
			      TASKPMU_GFP_CLIENT);
	if (!row)
		return -ENOMEM;

	row->record = record;
	if (taskpmu_snapshot_task(reader, record, &row->usage) && finish_task(row, reader, NULL)) {
		describe_set(dump, reader);
		return 0;
	}
	taskpmu_row_free_all(&dump->rows);
	return -EPERM;
}

/* The totals go on for those who use the set, so readers subtract these. */
int taskpmu_dump_mark_origin(struct taskpmu_set *set)
{
	const struct taskpmu_reader all = {
		.set = set,
		.privileged = true,
		.pids.pid_ns = &init_pid_ns,
	};
	struct taskpmu_dump origin = {};
	struct taskpmu_record *record;
	struct taskpmu_chunk *chunk;
	struct taskpmu_row *row;
	int err;

	err = taskpmu_dump_all(&origin, &all, NULL, TASKPMU_DUMP_EXACT);
	if (err)
		return err;
	set->keep_ns = origin.now_ns;
	set->dropped_at_keep = set->history.dropped.nr;
	/* Readers have pid namespaces of their own. */
	list_for_each_entry(chunk, &origin.rows, link) {
		taskpmu_for_each_row(row, chunk)
			row->pid = row->tid = row->ppid = 0;
		cond_resched();
	}
	list_splice(&origin.rows, &set->origin);

	/* No unprivileged socket is a user yet, so their totals can simply begin here. */
	list_for_each_entry(record, &set->history.records, link)
		taskpmu_record_access(&set->layout, record)->owner.uid = INVALID_UID;
	return taskpmu_owner_restart_all(set);
}

void taskpmu_dump_forget_origin(struct taskpmu_set *set)
{
	taskpmu_row_free_all(&set->origin);
	set->dropped_at_keep = 0;
}

int taskpmu_dump_origin(struct taskpmu_dump *dump, const struct taskpmu_reader *reader)
{
	INIT_LIST_HEAD(&dump->rows);
	describe_set(dump, reader);
	dump->now_ns = reader->set->keep_ns;
	return reader->privileged ? taskpmu_row_copy_all(&dump->rows, &reader->set->origin) : 0;
}
