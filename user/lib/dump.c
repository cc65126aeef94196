// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading rows from the module. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "client.h"

/* The pauses of TASKPMU_DUMP_SETTLE double from the first to the last: 4 s in all. */
#define FIRST_PAUSE_NS 500000LL
#define LAST_PAUSE_NS  (4096 * FIRST_PAUSE_NS)

#define DUMP_FLAGS (TASKPMU_DUMP_NO_IPI | TASKPMU_DUMP_SETTLE | TASKPMU_DUMP_SINCE_KEEP)
/* Beside those. */
#define DUMP_EXITED_ONLY 0x80000000U
#define DUMP_ORIGIN	 0x40000000U

struct reader {
	const struct taskpmu_info *set;
	struct taskpmu_snapshot *header;
	struct row_list *finals, *others;
	uint32_t *gap; /* what is not exact in any row */
};

static inline int parse_row(const struct reader *reader, const struct nlattr *attr)
{
	struct taskpmu_row *row = client_parse_row(reader->set, attr);

	if (!row)
		return -ENOMEM;
	return client_add_row(client_has_ended(row) ? reader->finals : reader->others, row);
}

static int parse_attributes(const struct reader *reader, const struct nlmsghdr *message)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		switch (mnl_attr_get_type(attr)) {
		case TASKPMU_A_ROW:
			return parse_row(reader, attr);
		case TASKPMU_A_SET_ID:
			reader->header->set_id = client_u64(attr);
			break;
		case TASKPMU_A_NOW_NS:
			reader->header->end_ns = client_u64(attr);
			break;
		case TASKPMU_A_NR_UNTRACKED:
			reader->header->nr_untracked = client_u64(attr);
			break;
		case TASKPMU_A_SHORTAGE:
			client_parse_shortage(attr, &reader->header->untracked_cause,
					      &reader->header->untracked_fix);
			break;
		case TASKPMU_A_GAP:
			*reader->gap |= client_u32(attr) & client_held_bits(reader->set);
			break;
		case TASKPMU_A_NR_UNSPLIT:
			reader->header->nr_unsplit = client_u64(attr);
			break;
		case TASKPMU_A_NR_WITHHELD:
			reader->header->nr_withheld = client_u64(attr);
			break;
		}
	}
	return 0;
}

/* Nearly every message begins with a row. */
static int parse_message(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attr =
		(const void *)((const char *)message + NLMSG_SPACE(GENL_HDRLEN));

	if (message->nlmsg_len < NLMSG_SPACE(GENL_HDRLEN) + NLA_HDRLEN ||
	    (attr->nla_type & NLA_TYPE_MASK) != TASKPMU_A_ROW)
		return parse_attributes(context, message);
	if (attr->nla_len > NLMSG_PAYLOAD(message, GENL_HDRLEN))
		return -EBADMSG;
	return parse_row(context, attr);
}

static int user_message(struct taskpmu *handle, enum taskpmu_cmd cmd, struct nlmsghdr **request)
{
	if (!handle->joined)
		return client_fail(handle, -ENOTCONN, "call taskpmu_start() first",
				   "not a user of a counter set");
	return client_message(handle, cmd, 0, request);
}

static int explain_untracked(struct taskpmu *handle, pid_t pid)
{
	struct taskpmu_info *set = NULL;

	if (!client_read_status(handle, &set) && set->untracked_cause)
		client_fail(handle, 0, set->untracked_fix, "task %d is not counted: %s", pid,
			    set->untracked_cause);
	else
		client_fail(handle, 0, "start the set again", "task %d has no record", pid);
	client_free_info(set);
	return -ENOBUFS;
}

static int explain_task(struct taskpmu *handle, pid_t pid, int err)
{
	switch (err) {
	case -ESRCH:
		return client_fail(handle, err, "check the number with 'ps -eL'",
				   "there is no task %d", pid);
	case -EPERM:
		return client_fail(
			handle, err, "run as root, or with CAP_PERFMON",
			"no permission to count task %d: it is another user's or group's, privileged, setuid, not dumpable, or outside this sandbox",
			pid);
	case -ENOBUFS:
		return explain_untracked(handle, pid);
	case -EALREADY:
		return client_fail(handle, err, "use a handle for each kind of watch",
				   "the handle already watches tasks in another way");
	}
	return err;
}

int taskpmu_watch(struct taskpmu *handle, enum taskpmu_scope scope, pid_t pid)
{
	struct nlmsghdr *request = NULL;
	int err = user_message(handle, TASKPMU_CMD_WATCH, &request);

	if (err)
		return err;
	mnl_attr_put_u32(request, TASKPMU_A_SCOPE, scope);
	if (scope != TASKPMU_SCOPE_ALL)
		mnl_attr_put_u32(request, TASKPMU_A_PID, pid);
	err = client_exchange(handle, request, NULL, NULL);
	handle->watching |= !err;
	return explain_task(handle, pid, err);
}

static uint32_t add_common_gap(const struct taskpmu *handle, struct row_list *list)
{
	uint32_t gap = client_reorder_mask(handle->joined, handle->gap);

	for (size_t i = 0; gap && i < list->count; i++)
		client_flag_row(list->rows[i], gap);
	return gap;
}

int taskpmu_get(struct taskpmu *handle, pid_t tid, struct taskpmu_row **row)
{
	struct taskpmu_snapshot header = {};
	struct row_list list = {};
	struct reader reader = { handle->joined, &header, &list, &list, &handle->gap };
	struct nlmsghdr *request = NULL;
	int err = user_message(handle, TASKPMU_CMD_GET, &request);

	*row = NULL;
	if (err)
		return err;
	mnl_attr_put_u32(request, TASKPMU_A_PID, tid);
	err = client_exchange(handle, request, parse_message, &reader);
	add_common_gap(handle, &list);
	if (!err && list.count)
		*row = list.rows[--list.count];
	else if (!err)
		err = -ESRCH;
	client_free_rows(&list);
	return explain_task(handle, tid, err);
}

static int explain_groups(struct taskpmu *handle, int err)
{
	if (err == -EPERM)
		return client_fail(handle, err, "run as root, or with CAP_PERFMON",
				   "no permission to read the totals of all tasks");
	if (err == -ESRCH)
		return client_fail(handle, err, "keep one with 'taskpmu start'",
				   "only a kept counter set has totals by cgroup, user and name");
	return err;
}

/* The reader's header says whether the dump is by group. */
static int request_rows(struct taskpmu *handle, unsigned int flags, struct reader *reader)
{
	struct nlmsghdr *request = NULL;
	int err = user_message(handle, TASKPMU_CMD_DUMP, &request);

	if (err)
		return err;
	/* A module without groups evicts nothing, and would refuse the attribute. */
	if (handle->joined && handle->joined->max_groups)
		mnl_attr_put(request, TASKPMU_A_EVICTION, 0, "");
	if (flags & TASKPMU_DUMP_NO_IPI)
		mnl_attr_put(request, TASKPMU_A_NO_IPI, 0, "");
	if (flags & DUMP_EXITED_ONLY)
		mnl_attr_put(request, TASKPMU_A_EXITED_ONLY, 0, "");
	if (flags & DUMP_ORIGIN)
		mnl_attr_put(request, TASKPMU_A_ORIGIN, 0, "");
	if (reader->header->grouped)
		mnl_attr_put_u32(request, TASKPMU_A_BY, reader->header->by);
	err = client_exchange(handle, request, parse_message, reader);
	if (reader->header->grouped)
		return explain_groups(handle, err);
	if (err == -EPERM && !handle->joined->privileged)
		return client_fail(handle, err, "have an administrator run 'taskpmu start --share'",
				   "the shared counter set was stopped");
	return err;
}

/*
 * @others is replaced. A watch's final rows are sent once, so they go to the handle, where
 * they survive a failure. Without one, each dump has all that are still retained.
 */
static int read_rows(struct taskpmu *handle, unsigned int flags, struct taskpmu_snapshot *header,
		     struct row_list *others)
{
	struct reader reader = { handle->joined, header,
				 handle->watching ? &handle->finals : others, others,
				 &handle->gap };

	client_free_rows(others);
	return request_rows(handle, flags, &reader);
}

int taskpmu_drain(struct taskpmu *handle)
{
	struct taskpmu_snapshot header = {};
	struct row_list others = {};
	int err = read_rows(handle, DUMP_EXITED_ONLY, &header, &others);

	client_free_rows(&others);
	return err;
}

/* The youngest task in exit() whose ID is at most @limit, or TASKPMU_NONE. */
static uint64_t last_exiting(const struct row_list *list, uint64_t limit)
{
	uint64_t last = TASKPMU_NONE;

	for (size_t i = 0; i < list->count; i++) {
		const struct taskpmu_row *row = list->rows[i];

		if (row->state == TASKPMU_STATE_EXITING && row->id <= limit &&
		    (last == TASKPMU_NONE || row->id > last))
			last = row->id;
	}
	return last;
}

/* Tasks born later do not prolong the wait: under fork churn some task is always exiting. */
static int await_exits(struct taskpmu *handle, unsigned int flags, struct taskpmu_snapshot *header,
		       struct row_list *others)
{
	uint64_t limit = TASKPMU_NONE;
	int err = 0;

	for (long long ns = FIRST_PAUSE_NS; ns <= LAST_PAUSE_NS && !err; ns *= 2) {
		limit = last_exiting(others, limit);
		if (limit == TASKPMU_NONE)
			break;
		nanosleep(&(struct timespec){ ns / 1000000000, ns % 1000000000 }, NULL);
		err = read_rows(handle, flags, header, others);
	}
	return err;
}

static int take_finals(struct taskpmu *handle, struct row_list *list)
{
	struct row_list *finals = &handle->finals;
	struct taskpmu_row **rows;

	rows = reallocarray(list->rows, list->count + finals->count + 1, sizeof(void *));
	if (!rows)
		return client_no_memory(handle);
	list->rows = rows;
	for (size_t i = 0; i < finals->count; i++)
		rows[list->count++] = finals->rows[i];
	finals->count = 0;
	return 0;
}

/* Makes the rows in @list into those that callers get. */
static int finish_rows(struct taskpmu *handle, struct taskpmu_snapshot *snapshot,
		       struct row_list *list)
{
	if (take_finals(handle, list))
		return -ENOMEM;
	snapshot->gap = add_common_gap(handle, list);
	if (snapshot->grouped) {
		client_add_up_groups(list, snapshot->by);
		return 0;
	}
	client_sort_rows(list);
	client_drop_repeats(list);
	if (handle->splits && client_separate_parts(list, &handle->ended, handle->watching))
		return client_no_memory(handle);
	return 0;
}

/* Replaces *@snapshot with its part since the set was kept. */
static int subtract_origin(struct taskpmu *handle, struct taskpmu_snapshot **snapshot)
{
	struct taskpmu_snapshot *window, origin = {
		.start_ns = (*snapshot)->start_ns,
		.nr_events = (*snapshot)->nr_events,
		.by = (*snapshot)->by,
		.grouped = (*snapshot)->grouped,
		.retains = true,
	};
	struct row_list list = {};
	struct reader reader = { handle->joined, &origin, &list, &list, &handle->gap };
	int err = request_rows(handle, DUMP_ORIGIN, &reader);

	client_sort_rows(&list);
	origin.rows = list.rows;
	origin.nr_rows = list.count;
	if (!err)
		err = taskpmu_window(&origin, *snapshot, &window);
	client_free_rows(&list);
	if (err == -ESRCH || err == -EINVAL)
		return client_fail(handle, -ESRCH, "start it with 'taskpmu start'",
				   "the counter set was stopped");
	if (err)
		return err == -ENOMEM ? client_no_memory(handle) : err;
	window->absent = (*snapshot)->absent;
	window->nr_absent = (*snapshot)->nr_absent;
	(*snapshot)->absent = NULL;
	(*snapshot)->nr_absent = 0;
	taskpmu_snapshot_free(*snapshot);
	*snapshot = window;
	return 0;
}

static int dump(struct taskpmu *handle, unsigned int flags, const enum taskpmu_by *by,
		struct taskpmu_snapshot **result)
{
	struct taskpmu_snapshot *snapshot;
	struct row_list list = {};
	int err;

	*result = NULL;
	if (flags & ~DUMP_FLAGS)
		return client_fail(handle, -EINVAL, "use a newer libtaskpmu", "unknown flags %#x",
				   flags);
	snapshot = calloc(1, sizeof(*snapshot));
	if (!snapshot)
		return client_no_memory(handle);
	snapshot->grouped = by;
	snapshot->by = by ? *by : 0;
	snapshot->retains = !handle->watching;
	err = read_rows(handle, flags, snapshot, &list);
	if (!err && flags & TASKPMU_DUMP_SETTLE)
		err = await_exits(handle, flags, snapshot, &list);
	if (!err)
		err = finish_rows(handle, snapshot, &list);
	if (err) {
		client_free_rows(&list);
		free(snapshot);
		return err;
	}
	snapshot->start_ns = handle->joined->start_ns;
	snapshot->nr_events = handle->joined->nr_events;
	snapshot->rows = list.rows;
	snapshot->nr_rows = list.count;
	if (!handle->joined->privileged && client_track_absent(snapshot, &handle->seen))
		err = client_no_memory(handle);
	else if (by || (flags & TASKPMU_DUMP_SINCE_KEEP && !handle->watching &&
			handle->joined->keep_ns > snapshot->start_ns))
		err = subtract_origin(handle, &snapshot);
	if (err)
		taskpmu_snapshot_free(snapshot);
	else
		*result = snapshot;
	return err;
}

int taskpmu_dump(struct taskpmu *handle, unsigned int flags, struct taskpmu_snapshot **snapshot)
{
	return dump(handle, flags, NULL, snapshot);
}

int taskpmu_dump_groups(struct taskpmu *handle, enum taskpmu_by by, unsigned int flags,
			struct taskpmu_snapshot **snapshot)
{
	*snapshot = NULL;
	if (handle->watching)
		return client_fail(handle, -EINVAL, "use a handle without a watch",
				   "totals by group cover all tasks, but the handle watches some");
	return dump(handle, flags, &by, snapshot);
}
