// SPDX-License-Identifier: LGPL-2.1-or-later
/* Starting, joining and stopping the counter set, and saying why that failed. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"
#include "ranges.h"
#include "sysfile.h"

#define EVENT_NEST_SIZE 512
#define START_FLAGS	(TASKPMU_START_JOIN | TASKPMU_START_KEEP | TASKPMU_START_SHARE)

#define FIX_PRIVILEGE "run as root, or with CAP_PERFMON"

struct start {
	const struct taskpmu_event *events;
	size_t nr_events;
	const unsigned int *cpus;
	size_t nr_cpus;
	unsigned int flags;
	uint32_t offsets[TASKPMU_MAX_EVENTS + 1]; /* of each event in the request, then the end */
};

static int query(struct taskpmu *handle, enum taskpmu_cmd cmd, struct taskpmu_info **info)
{
	struct nlmsghdr *request;
	int err = client_message(handle, cmd, 0, &request);

	return err ? err : client_exchange(handle, request, info ? client_parse_info : NULL, info);
}

int taskpmu_status(struct taskpmu *handle, const struct taskpmu_info **info)
{
	int err = query(handle, TASKPMU_CMD_STATUS, &handle->status);

	*info = err ? NULL : handle->status;
	return err;
}

const struct taskpmu_info *taskpmu_joined(const struct taskpmu *handle)
{
	return handle->joined;
}

static __attribute__((format(printf, 2, 3))) void add_to_error(struct taskpmu *handle,
							       const char *fmt, ...)
{
	size_t used = strlen(handle->error);
	va_list args;

	va_start(args, fmt);
	vsnprintf(handle->error + used, sizeof(handle->error) - used, fmt, args);
	va_end(args);
}

static bool may_see(const struct taskpmu_info *set, const struct taskpmu_event *event)
{
	return set->privileged || event->modes == TASKPMU_COUNT_USER;
}

static void add_events(struct taskpmu *handle, const struct taskpmu_info *set)
{
	unsigned int listed = 0;

	for (uint32_t i = 0; i < set->nr_events; i++) {
		if (may_see(set, &set->events[i]))
			add_to_error(handle, "%s%s", listed++ ? "," : "", set->events[i].name);
	}
	if (!listed)
		add_to_error(handle, "time alone");
}

static void add_cpus(struct taskpmu *handle, const struct taskpmu_info *set)
{
	char *cpus = ranges_text(set->cpus, set->nr_cpus);

	add_to_error(handle, " on %s%s", set->nr_cpus ? "CPU " : "all CPUs", cpus ? cpus : "");
	free(cpus);
}

static void add_holders(struct taskpmu *handle, const struct taskpmu_info *set)
{
	const char *joint = ", held by ";

	if (set->kept) {
		add_to_error(handle, "%s'taskpmu start'", joint);
		joint = " and ";
	}
	for (uint32_t i = 0; i < set->nr_named_users; i++) {
		add_to_error(handle, "%s%s", joint, set->users[i]->name);
		if (set->users[i]->pid > 0)
			add_to_error(handle, " (pid %d)", set->users[i]->pid);
		joint = " and ";
	}
}

static void explain_busy(struct taskpmu *handle, const struct taskpmu_info *set)
{
	const char *fix = "count some of those events on those CPUs, or wait until it ends";

	if (!set->set_id) {
		client_fail(handle, 0, "try again", "another counter set ran until just now");
		return;
	}
	if (!set->privileged)
		fix = "count some of those events, or ask an administrator to share others";
	else if (set->kept)
		fix = "count some of those events on those CPUs, or end it with 'taskpmu stop'";
	client_fail(handle, 0, fix, "a different counter set is running: ");
	add_events(handle, set);
	add_cpus(handle, set);
	add_holders(handle, set);
}

static void explain_permission(struct taskpmu *handle, const struct start *start,
			       const struct taskpmu_info *set)
{
	if (start->flags & (TASKPMU_START_KEEP | TASKPMU_START_SHARE)) {
		client_fail(handle, 0, FIX_PRIVILEGE, "no permission to start or share a set");
		return;
	}
	if (!set->shared) {
		client_fail(handle, 0,
			    FIX_PRIVILEGE ", or have an administrator run 'taskpmu start --share'",
			    "no permission to count, and no counter set is shared");
		return;
	}
	client_fail(
		handle, 0, "count only those, or " FIX_PRIVILEGE,
		"no permission: an ordinary user may count only the shared set's user-mode events, which are ");
	add_events(handle, set);
}

static const char *event_at_fault(const struct taskpmu *handle, const struct start *start)
{
	for (size_t i = 0; i < start->nr_events; i++) {
		if (handle->ack_offset >= start->offsets[i] &&
		    handle->ack_offset < start->offsets[i + 1])
			return start->events[i].name;
	}
	return NULL;
}

static void explain_event(struct taskpmu *handle, const char *name, int err)
{
	if (err == -ENOSPC && nmi_watchdog_on())
		client_fail(
			handle, 0,
			"count fewer events at once, or free a counter with 'sudo sysctl kernel.nmi_watchdog=0'",
			"no hardware counter is free for '%s': the NMI watchdog holds one, and pinned perf events or virtual machines may hold more",
			name);
	else if (err == -ENOSPC)
		client_fail(
			handle, 0, "count fewer events at once, or end what holds the others",
			"no hardware counter is free for '%s': our other events, pinned perf events, virtual machines or the NMI watchdog hold all that it can use",
			name);
	else
		client_fail(handle, 0, "'taskpmu list' shows what this machine can count",
			    "cannot count '%s': %s", name,
			    *handle->ack_text ? handle->ack_text : strerror(-err));
}

static int explain_start(struct taskpmu *handle, const struct start *start, int err)
{
	const char *name = event_at_fault(handle, start);
	struct taskpmu_info *set = NULL;

	if (err == -EBUSY || err == -EPERM) {
		if (query(handle, TASKPMU_CMD_STATUS, &set))
			set = NULL;
		else if (err == -EBUSY)
			explain_busy(handle, set);
		else if (!set->privileged)
			explain_permission(handle, start, set);
		client_free_info(set);
	} else if (err == -ESRCH) {
		client_fail(handle, 0, "start one with 'taskpmu start'",
			    "no counter set is running");
	} else if (err == -EUSERS) {
		client_fail(handle, 0, "end one of the programs that hold them, or wait for that",
			    "%s", *handle->ack_text ? handle->ack_text : strerror(-err));
	} else if (err == -EAGAIN) {
		client_fail(handle, 0, "try again", "the machine is suspending");
	} else if (name && err != -EPROTO && err != -ENOMEM) {
		explain_event(handle, name, err);
	}
	return err;
}

static void put_event(struct nlmsghdr *request, const struct taskpmu_event *event)
{
	struct nlattr *nest = mnl_attr_nest_start(request, TASKPMU_A_EVENT);

	mnl_attr_put_strz(request, TASKPMU_A_EVENT_NAME, event->name);
	mnl_attr_put_u32(request, TASKPMU_A_EVENT_MODES, event->modes);
	for (uint32_t i = 0; i < event->nr_encodings; i++) {
		const struct taskpmu_event_encoding *encoding = &event->encodings[i];
		struct nlattr *inner = mnl_attr_nest_start(request, TASKPMU_A_EVENT_ENCODING);

		mnl_attr_put_u32(request, TASKPMU_A_ENCODING_TYPE, encoding->type);
		mnl_attr_put_u64(request, TASKPMU_A_ENCODING_CONFIG, encoding->config);
		mnl_attr_put_u64(request, TASKPMU_A_ENCODING_CONFIG1, encoding->config1);
		mnl_attr_put_u64(request, TASKPMU_A_ENCODING_CONFIG2, encoding->config2);
		mnl_attr_nest_end(request, inner);
	}
	mnl_attr_nest_end(request, nest);
}

static void put_start(struct nlmsghdr *request, struct start *start)
{
	for (size_t i = 0; i < start->nr_events; i++) {
		start->offsets[i] = request->nlmsg_len;
		put_event(request, &start->events[i]);
	}
	start->offsets[start->nr_events] = request->nlmsg_len;
	for (size_t i = 0; i < start->nr_cpus; i++)
		mnl_attr_put_u32(request, TASKPMU_A_CPU, start->cpus[i]);
	if (start->flags & TASKPMU_START_JOIN)
		mnl_attr_put(request, TASKPMU_A_JOIN, 0, "");
	if (start->flags & TASKPMU_START_KEEP)
		mnl_attr_put(request, TASKPMU_A_KEEP, 0, "");
	if (start->flags & TASKPMU_START_SHARE)
		mnl_attr_put(request, TASKPMU_A_SHARE, 0, "");
}

static int check_start(struct taskpmu *handle, const struct start *start)
{
	if (start->flags & ~START_FLAGS)
		return client_fail(handle, -EINVAL, "use a newer libtaskpmu", "unknown flags %#x",
				   start->flags & ~START_FLAGS);
	if (start->nr_events > TASKPMU_MAX_EVENTS)
		return client_fail(handle, -E2BIG, "count fewer events at once",
				   "%zu events are too many: a set holds %d", start->nr_events,
				   TASKPMU_MAX_EVENTS);
	for (size_t i = 0; i < start->nr_events; i++) {
		const struct taskpmu_event *event = &start->events[i];

		if (!event->nr_encodings || event->nr_encodings > TASKPMU_EVENT_ENCODINGS ||
		    !memchr(event->name, '\0', sizeof(event->name)))
			return client_fail(handle, -EINVAL, "fill it with taskpmu_events_parse()",
					   "event %zu is malformed", i);
	}
	if (handle->finals.count)
		return client_fail(handle, -EALREADY, "collect them with taskpmu_dump() first",
				   "drained rows are waiting");
	return 0;
}

/* Leaves the events that the caller asked for, under the caller's names, or may see. */
static void choose_events(struct taskpmu_info *set, const struct start *start)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < set->nr_events; i++) {
		if (!start->nr_events && !may_see(set, &set->events[i]))
			continue;
		set->events[count] = i < start->nr_events ? start->events[i] : set->events[i];
		set->index[count] = set->index[i];
		set->nr_missing[count++] = set->nr_missing[i];
	}
	set->nr_events = count;
}

int taskpmu_start(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events,
		  const unsigned int *cpus, size_t nr_cpus, unsigned int flags)
{
	struct start start = { events, nr_events, cpus, nr_cpus, flags };
	size_t size = nr_events * EVENT_NEST_SIZE + nr_cpus * (MNL_ATTR_HDRLEN + sizeof(uint32_t));
	struct taskpmu_info *set = NULL;
	struct nlmsghdr *request;
	int err = check_start(handle, &start);

	if (!err)
		err = client_message(handle, TASKPMU_CMD_START, size, &request);
	if (err)
		return err;
	put_start(request, &start);
	err = client_exchange(handle, request, client_parse_info, &set);
	if (err || !set) {
		client_free_info(set);
		return err ? explain_start(handle, &start, err) : client_no_memory(handle);
	}
	choose_events(set, &start);
	/* @events may point into the old one. */
	client_free_info(handle->joined);
	handle->joined = set;
	client_free_rows(&handle->seen);
	return 0;
}

int taskpmu_stop(struct taskpmu *handle)
{
	int err = query(handle, TASKPMU_CMD_STOP, NULL);
	struct taskpmu_info *set = NULL;

	if (err == -EPERM)
		return client_fail(handle, err, FIX_PRIVILEGE, "no permission to stop the set");
	if (err == -ESRCH)
		return client_fail(handle, err, "", "no counter set is running");
	if (err == -EBUSY && !query(handle, TASKPMU_CMD_STATUS, &set)) {
		client_fail(handle, err, "it ends when they do",
			    "the running set was not begun by 'taskpmu start': ");
		add_events(handle, set);
		add_holders(handle, set);
	}
	client_free_info(set);
	return err;
}
