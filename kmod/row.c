// SPDX-License-Identifier: GPL-2.0-only
/* Making rows of records. */
#include "row.h"

#include <linux/pid.h>
#include <linux/slab.h>

#include "access.h"

struct taskpmu_row *taskpmu_row_add(struct list_head *list, enum taskpmu_kind kind, gfp_t gfp)
{
	struct taskpmu_row *row =
		kzalloc(offsetof(struct taskpmu_row, sheet) + taskpmu_sheet_size(), gfp);

	if (!row)
		return NULL;
	row->kind = kind;
	list_add_tail(&row->link, list);
	return row;
}

void taskpmu_row_free(struct taskpmu_row *row)
{
	list_del(&row->link);
	kfree(row);
}

void taskpmu_row_free_all(struct list_head *list)
{
	struct taskpmu_row *row, *next;

	list_for_each_entry_safe(row, next, list, link) {
		taskpmu_row_free(row);
		cond_resched();
	}
}

bool taskpmu_view_sees(const struct taskpmu_view *view, const struct taskpmu_record *record)
{
	return view->privileged ||
	       (uid_eq(record->owner, view->uid) && pid_nr_ns(record->tid, view->ns));
}

bool taskpmu_view_sees_now(const struct taskpmu_view *view, const struct taskpmu_record *record)
{
	if (!taskpmu_view_sees(view, record))
		return false;
	return view->privileged || !record->task ||
	       uid_eq(taskpmu_access_owner(record->task), view->uid);
}

void taskpmu_view_read(const struct taskpmu_view *view, const struct taskpmu_record *record,
		       const struct taskpmu_sheet *since, struct taskpmu_sheet *sheet)
{
	const struct taskpmu_record *base = record->base;

	if (base && !view->privileged &&
	    (!since || taskpmu_sheet_own(since)->time < taskpmu_sheet_own(&base->sheet)->time))
		since = &base->sheet;

	taskpmu_record_read(record, sheet);
	if (since)
		taskpmu_sheet_sub(sheet, since);
}

void taskpmu_row_identify(struct taskpmu_row *row, const struct taskpmu_record *record,
			  const struct taskpmu_view *view)
{
	const struct task_struct *task = record->task;
	u8 flags = READ_ONCE(record->flags);

	row->has_id = true;
	row->id = record->serial;
	row->parent = record->parent;
	row->pid = pid_nr_ns(record->pid, view->ns);
	row->ppid = pid_nr_ns(record->ppid, view->ns);
	row->tid = flags & TASKPMU_RECORD_LEADER ? row->pid : pid_nr_ns(record->tid, view->ns);
	if (flags & TASKPMU_RECORD_KTHREAD)
		row->flags |= TASKPMU_ROW_KTHREAD;

	memcpy(row->name, task ? task->comm : record->name, TASK_COMM_LEN - 1);
	if (!task)
		row->state = TASKPMU_STATE_EXITED;
	else if (READ_ONCE(task->flags) & PF_EXITING)
		row->state = TASKPMU_STATE_EXITING;
	else
		row->state = TASKPMU_STATE_LIVE;
}
