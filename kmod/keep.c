// SPDX-License-Identifier: GPL-2.0-only
/* The totals go on for those who use the set, so a late KEEP stores an origin to subtract. */
#include "keep.h"

#include <linux/slab.h>

#include "dump.h"
#include "group.h"
#include "owner.h"
#include "set.h"
#include "snapshot.h"

/* No task may be reaped between the origin's snapshot and the start of the groups. */
static int begin_at_origin(struct taskpmu_set *set)
{
	struct taskpmu_reader all = {
		.set = set,
		.privileged = true,
		.pids.pid_ns = &init_pid_ns,
	};
	struct taskpmu_snapshot snapshot = { .set = set, .reader = &all };
	struct taskpmu_dump origin = {};
	struct taskpmu_chunk *chunk;
	struct taskpmu_row *row;
	int err;

	err = taskpmu_dump_snapshot(&origin, &snapshot, TASKPMU_DUMP_EXACT);
	list_splice(&origin.rows, &set->origin);
	/* Readers have pid namespaces of their own. */
	list_for_each_entry(chunk, &set->origin, link) {
		taskpmu_for_each_row(row, chunk) {
			row->pid = 0;
			row->tid = 0;
			row->ppid = 0;
		}
		cond_resched();
	}
	set->keep_ns = origin.now_ns;
	set->unsplit_at_keep = READ_ONCE(set->parts.nr_late_moves) + set->history.nr_dropped_parts;

	/* No unprivileged socket is a user yet, so their totals can simply begin here. */
	err = err ?: taskpmu_owner_restart_all(set) ?: taskpmu_group_start(set, &set->origin);
	if (!err)
		taskpmu_history_restart(set, set->max_exited);
	taskpmu_exit_reap(set, snapshot.died_after);
	return err;
}

static int begin(struct taskpmu_set *set, bool new)
{
	int err;

	WRITE_ONCE(set->keep, true);
	err = taskpmu_track_start(set);
	if (err)
		return err;
	if (!new)
		return begin_at_origin(set);
	taskpmu_history_restart(set, set->max_exited);
	return taskpmu_group_start(set, &set->origin);
}

int taskpmu_keep_start(struct taskpmu_set *set, struct taskpmu_request *request)
{
	int err;

	lockdep_assert_held(set->mutex);
	if (!set->keep) {
		set->slots.kept = request->slots;
		err = begin(set, request->started);
		if (err) {
			taskpmu_keep_stop(set);
			return err;
		}
	}
	if (request->share)
		WRITE_ONCE(set->share, true);
	if (request->allowed) {
		swap(set->allowed, request->allowed);
		swap(set->nr_allowed, request->nr_allowed);
		put_cred(set->allowed_by);
		set->allowed_by = get_current_cred();
	}
	return 0;
}

void taskpmu_keep_stop(struct taskpmu_set *set)
{
	lockdep_assert_held(set->mutex);
	WRITE_ONCE(set->keep, false);
	WRITE_ONCE(set->share, false);
	set->slots.kept = 0;
	kfree(set->allowed);
	set->allowed = NULL;
	set->nr_allowed = 0;
	put_cred(set->allowed_by);
	set->allowed_by = NULL;
	taskpmu_history_restart(set, 0);
	taskpmu_group_stop(set);
	taskpmu_row_free_all(&set->origin);
}
