// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the rows that a client gets. */
#include "dump.h"

#include <linux/cred.h>

#include "group.h"
#include "set.h"
#include "snapshot.h"

static void describe_set(struct taskpmu_dump *dump, const struct taskpmu_reader *reader)
{
	const struct taskpmu_set *set = reader->set;

	dump->set_id = set->id;
	dump->layout = set->layout;
	dump->unreliable = atomic_read(&set->unreliable);
	dump->slots = reader->privileged ? set->slots.used : set->slots.user_only;
	dump->split = reader->split;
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
	share.nr_gaps = tallies->snapshot.total.nr_gaps;
	share.nr_partials = tallies->snapshot.total.nr_partials;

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
		       const struct taskpmu_dropped *dropped, bool bare, bool gap)
{
	struct taskpmu_row *row;

	row = taskpmu_row_add(&set->layout, list, TASKPMU_KIND_DROPPED, TASKPMU_GFP_CLIENT);
	if (!row)
		return -ENOMEM;
	row->bare = bare;
	row->has_id = true;
	row->id = dropped->nr;
	taskpmu_usage_copy(&set->layout, &row->usage, &dropped->usage);
	if (gap)
		taskpmu_tally_flag_gap(taskpmu_usage_own(&row->usage), TASKPMU_ALL_BITS,
				       dropped->nr);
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

/* Sets *@missing if the reader's rows are not all there. */
static int add_retained(struct taskpmu_dump *dump, const struct taskpmu_reader *reader,
			const struct taskpmu_record *record, bool *missing)
{
	bool part = record->flags & TASKPMU_RECORD_END;
	struct taskpmu_row *row;

	if (part && !reader->split)
		return 0;
	if (!taskpmu_reader_sees(reader, record, false)) {
		if (taskpmu_reader_knows(reader, record)) {
			dump->nr_unsplit += part;
			dump->nr_withheld += !part && record->flags & TASKPMU_RECORD_HIDDEN;
		}
		return 0;
	}
	if (!knows_the_past(reader)) {
		*missing = true;
		return 0;
	}

	row = taskpmu_row_add(&reader->set->layout, &dump->rows, TASKPMU_KIND_TASK,
			      TASKPMU_GFP_CLIENT);
	if (!row)
		return -ENOMEM;
	taskpmu_watch_read(NULL, reader, record, &row->usage);
	taskpmu_row_identify(row, record, reader);
	return 0;
}

static int add_history(struct taskpmu_dump *dump, const struct taskpmu_reader *reader)
{
	const struct taskpmu_set *set = reader->set;
	bool missing = !reader->privileged && set->quotas.at[reader->quota].evicted;
	const struct taskpmu_record *record;
	const struct taskpmu_quota *quota;

	list_for_each_entry(quota, &set->history.quotas, link) {
		list_for_each_entry(record, &quota->history, link) {
			if (add_retained(dump, reader, record, &missing))
				return -ENOMEM;
			cond_resched();
		}
	}

	if (reader->split && (reader->privileged || missing))
		dump->nr_unsplit += set->history.nr_dropped_parts;
	return missing ? add_dropped(set, &dump->rows, &set->history.dropped, true, false) : 0;
}

/* False if the task has turned secret, which is tested after all is read. */
static bool finish_task(struct taskpmu_row *row, const struct taskpmu_reader *reader,
			const struct taskpmu_watch *watch)
{
	const struct taskpmu_record *record = row->record;

	row->record = NULL;
	row->id = record->serial;
	/* One that was not read has no place either. */
	if (row->kind == TASKPMU_KIND_TASK)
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

/* The rows of the live tasks, still to be finished. What is older has been reaped. */
static int take(struct taskpmu_dump *dump, struct taskpmu_snapshot *snapshot, bool quiet)
{
	struct taskpmu_set *set = snapshot->set;
	struct taskpmu_chunk *chunk;
	struct taskpmu_row *row;
	int err;

	INIT_LIST_HEAD(&dump->rows);
	INIT_LIST_HEAD(&snapshot->rows);
	taskpmu_track_catch_up(set);
	raw_spin_lock_irq(&set->records.lock);
	set->parts.stamp = set->parts.stamp + 1 ?: 1;
	raw_spin_unlock_irq(&set->records.lock);

	if (snapshot->reader->privileged && !quiet)
		err = taskpmu_snapshot_take(snapshot);
	else
		err = taskpmu_snapshot_walk(snapshot, quiet);
	taskpmu_exit_reap_before(set, snapshot->died_before, snapshot->serial);
	dump->now_ns = snapshot->now_ns;

	/* Around a suspend, a task that runs is not counted, and no switch may come to flag it. */
	if (!set->hotplug.open)
		list_for_each_entry(chunk, &snapshot->rows, link)
			taskpmu_for_each_row(row, chunk)
				taskpmu_tally_flag_gap(taskpmu_usage_own(&row->usage),
						       TASKPMU_ALL_BITS, set->parts.stamp << 16);
	return err;
}

int taskpmu_dump_snapshot(struct taskpmu_dump *dump, struct taskpmu_snapshot *snapshot,
			  enum taskpmu_dump_mode mode)
{
	const struct taskpmu_watch *watch = snapshot->watch;
	bool privileged = snapshot->reader->privileged;
	bool quiet = mode == TASKPMU_DUMP_NO_IPI;
	struct taskpmu_set *set = snapshot->set;
	const struct taskpmu_dropped *dropped;
	struct taskpmu_chunk *chunk;
	struct taskpmu_row *row;
	int err;

	err = take(dump, snapshot, quiet);
	list_for_each_entry(chunk, &snapshot->rows, link) {
		taskpmu_for_each_row(row, chunk)
			dump->nr_withheld += !finish_task(row, snapshot->reader, watch);
		cond_resched();
	}
	list_splice(&snapshot->rows, &dump->rows);
	if (watch && !privileged)
		dump->nr_withheld += count_unknown(watch);

	if (!err && privileged)
		err = add_cpus(set, &dump->rows, taskpmu_watch_is_all(watch),
			       quiet ? TASKPMU_ROW_STALE : 0);
	dropped = watch ? &watch->dropped : &set->history.dropped;
	if (!err && dropped->nr && (watch || privileged))
		err = add_dropped(set, &dump->rows, dropped, false,
				  !watch && set->history.evicted && !dump->expects_eviction);
	return err;
}

int taskpmu_dump_all(struct taskpmu_dump *dump, const struct taskpmu_reader *reader,
		     struct taskpmu_watch *watch, enum taskpmu_dump_mode mode)
{
	struct taskpmu_set *set = reader->set;
	struct taskpmu_snapshot snapshot = { .set = set, .reader = reader, .watch = watch };
	int err = 0;

	if (mode == TASKPMU_DUMP_EXITED_ONLY) {
		INIT_LIST_HEAD(&dump->rows);
		taskpmu_exit_reap_all(set);
		dump->now_ns = ktime_get_ns();
		dump->nr_withheld = watch ? watch->nr_withheld : 0;
	} else {
		err = taskpmu_dump_snapshot(dump, &snapshot, mode);
		if (!err && !watch)
			err = add_history(dump, reader);
	}
	count_untracked(set, dump, watch);
	describe_set(dump, reader);
	if (reader->split)
		dump->nr_unsplit += READ_ONCE(set->parts.nr_late_moves) +
				    (watch ? watch->nr_lost_parts : 0);

	/* Final rows leave the queue only when nothing can fail any more. */
	if (err)
		taskpmu_row_free_all(&dump->rows);
	else if (watch)
		taskpmu_watch_drain(watch, &dump->rows);
	taskpmu_exit_reap(set, snapshot.died_after);
	return err;
}

int taskpmu_dump_groups(struct taskpmu_dump *dump, const struct taskpmu_reader *reader,
			enum taskpmu_by by, enum taskpmu_dump_mode mode)
{
	struct taskpmu_set *set = reader->set;
	struct taskpmu_snapshot snapshot = { .set = set, .reader = reader };
	bool quiet = mode == TASKPMU_DUMP_NO_IPI;
	int err;

	err = take(dump, &snapshot, quiet) ?:
	      taskpmu_group_rows(reader, by, &snapshot.rows, &dump->rows) ?:
	      add_cpus(set, &dump->rows, true, quiet ? TASKPMU_ROW_STALE : 0);
	taskpmu_row_free_all(&snapshot.rows);
	count_untracked(set, dump, NULL);
	describe_set(dump, reader);
	dump->nr_unsplit = taskpmu_group_nr_unsplit(set, by);

	if (err)
		taskpmu_row_free_all(&dump->rows);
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
	if (taskpmu_snapshot_task(reader, row) && finish_task(row, reader, NULL)) {
		describe_set(dump, reader);
		return 0;
	}
	taskpmu_row_free_all(&dump->rows);
	return -EPERM;
}

int taskpmu_dump_origin(struct taskpmu_dump *dump, const struct taskpmu_reader *reader)
{
	INIT_LIST_HEAD(&dump->rows);
	describe_set(dump, reader);
	dump->now_ns = reader->set->keep_ns;
	if (reader->privileged && reader->split && !dump->cpus_only)
		dump->nr_unsplit = reader->set->unsplit_at_keep;
	return reader->privileged ? taskpmu_row_copy_all(&dump->rows, &reader->set->origin) : 0;
}
