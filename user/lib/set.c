// SPDX-License-Identifier: LGPL-2.1-or-later
/* Starting, joining and stopping a counter set, and waiting for counters. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "client.h"

#define EVENT_NEST_SIZE 512

static const struct {
	unsigned int flag;
	enum taskpmu_attr attr;
} start_flags[] = {
	{ TASKPMU_START_JOIN, TASKPMU_A_JOIN },
	{ TASKPMU_START_KEEP, TASKPMU_A_KEEP },
	{ TASKPMU_START_SHARE, TASKPMU_A_SHARE },
	{ TASKPMU_START_SPLIT, TASKPMU_A_SPLIT },
	{ TASKPMU_START_RESERVE, TASKPMU_A_RESERVE },
	{ TASKPMU_START_WAIT, TASKPMU_A_WAIT },
	{ TASKPMU_START_WATCHED_ONLY, TASKPMU_A_WATCHED_ONLY },
};

#define NR_START_FLAGS (sizeof(start_flags) / sizeof(*start_flags))

/* Where each event is in a request, for the module's account of a failure. */
struct places {
	size_t count;
	const char *names[TASKPMU_MAX_EVENTS + TASKPMU_MAX_ALLOWED];
	uint32_t offsets[TASKPMU_MAX_EVENTS + TASKPMU_MAX_ALLOWED + 1]; /* then their end */
};

int taskpmu_status(struct taskpmu *handle, const struct taskpmu_info **info)
{
	int err = client_read_status(handle, &handle->status);

	*info = err ? NULL : handle->status;
	return err;
}

const struct taskpmu_info *taskpmu_joined(const struct taskpmu *handle)
{
	return handle->joined;
}

static const char *event_at(const struct places *places, uint32_t offset)
{
	for (size_t i = 0; i < places->count; i++) {
		if (offset >= places->offsets[i] && offset < places->offsets[i + 1])
			return places->names[i];
	}
	return NULL;
}

static void put_event(struct nlmsghdr *request, enum taskpmu_attr type,
		      const struct taskpmu_event *event, struct places *places)
{
	struct nlattr *nest;

	places->offsets[places->count] = request->nlmsg_len;
	places->names[places->count++] = event->name;
	nest = mnl_attr_nest_start(request, type);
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
	places->offsets[places->count] = request->nlmsg_len;
}

static int start_message(struct taskpmu *handle, const struct client_start *start,
			 struct places *places, struct nlmsghdr **request)
{
	size_t nr_allowed = start->flags & TASKPMU_START_SHARE ? handle->nr_allowed : 0;
	size_t size = (start->nr_events + nr_allowed) * EVENT_NEST_SIZE +
		      start->nr_cpus * (MNL_ATTR_HDRLEN + sizeof(uint32_t));
	int err = client_message(handle, TASKPMU_CMD_START, size, request);

	if (err)
		return err;
	for (size_t i = 0; i < start->nr_events; i++)
		put_event(*request, TASKPMU_A_EVENT, &start->events[i], places);
	for (size_t i = 0; i < nr_allowed; i++)
		put_event(*request, TASKPMU_A_ALLOW, &handle->allowed[i], places);
	for (size_t i = 0; i < start->nr_cpus; i++)
		mnl_attr_put_u32(*request, TASKPMU_A_CPU, start->cpus[i]);
	for (size_t i = 0; i < NR_START_FLAGS; i++) {
		if (start->flags & start_flags[i].flag)
			mnl_attr_put(*request, start_flags[i].attr, 0, "");
	}
	return 0;
}

static int check_events(struct taskpmu *handle, const struct taskpmu_event *events, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct taskpmu_event *event = &events[i];

		if (!event->nr_encodings || event->nr_encodings > TASKPMU_EVENT_ENCODINGS ||
		    !memchr(event->name, '\0', sizeof(event->name)))
			return client_fail(handle, -EINVAL, "fill it with taskpmu_events_parse()",
					   "event %zu is malformed", i);
	}
	return 0;
}

static bool repeats_events(const struct client_start *start, const struct taskpmu_info *set)
{
	for (size_t i = 0; i < start->nr_events && i < set->nr_events; i++) {
		if (!taskpmu_event_equal(&start->events[i], &set->events[i]))
			return false;
	}
	return start->nr_events && start->nr_events == set->nr_events;
}

static int check_start(struct taskpmu *handle, const struct client_start *start)
{
	unsigned int unknown = start->flags;

	for (size_t i = 0; i < NR_START_FLAGS; i++)
		unknown &= ~start_flags[i].flag;
	if (unknown)
		return client_fail(handle, -EINVAL, "use a newer libtaskpmu", "unknown flags %#x",
				   unknown);
	if (start->nr_events > TASKPMU_MAX_EVENTS)
		return client_fail(handle, -E2BIG, "count fewer events at once",
				   "%zu events are too many: a set holds %d", start->nr_events,
				   TASKPMU_MAX_EVENTS);
	if (check_events(handle, start->events, start->nr_events))
		return -EINVAL;
	if (handle->finals.count)
		return client_fail(handle, -EALREADY, "collect them with taskpmu_dump() first",
				   "drained rows are waiting");
	if (handle->ended.count && !repeats_events(start, handle->joined))
		return client_fail(handle, -EALREADY, "name the same events, or use a new handle",
				   "parts of live tasks were counted with the handle's events");
	return 0;
}

/* Leaves the events that the caller asked for, under the caller's names, or may see. */
static void choose_events(struct taskpmu_info *set, const struct client_start *start)
{
	uint32_t count = 0, kept = 0;

	for (uint32_t i = 0; i < set->nr_events; i++) {
		if (!start->nr_events && !client_may_see(set, &set->events[i]))
			continue;
		set->events[count] = i < start->nr_events ? start->events[i] : set->events[i];
		set->index[count] = set->index[i];
		kept |= (set->kept_events >> i & 1) << count;
		set->nr_missing[count++] = set->nr_missing[i];
	}
	set->nr_events = count;
	set->kept_events = kept;
}

static int try_start(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events,
		     const unsigned int *cpus, size_t nr_cpus, unsigned int flags)
{
	struct client_start start = { events, nr_events, cpus, nr_cpus, flags };
	struct taskpmu_info *set = NULL;
	struct places places = {};
	struct nlmsghdr *request;
	int err = check_start(handle, &start);

	if (!err)
		err = start_message(handle, &start, &places, &request);
	if (err)
		return err;
	err = client_exchange(handle, request, client_parse_info, &set);
	if (err) {
		client_free_info(set);
		return client_explain_start(handle, &start, event_at(&places, handle->ack_offset),
					    err);
	}
	if (!set)
		return client_no_memory(handle);
	choose_events(set, &start);
	if (handle->joined && handle->joined->set_id != set->set_id) {
		handle->gap = 0;
		client_free_rows(&handle->ended);
	}
	handle->gap &= client_held_bits(set);
	handle->splits |= !!(flags & TASKPMU_START_SPLIT);
	/* @events may point into the old one. */
	client_free_info(handle->joined);
	handle->joined = set;
	client_free_rows(&handle->seen);
	return 0;
}

int taskpmu_start(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events,
		  const unsigned int *cpus, size_t nr_cpus, unsigned int flags)
{
	int err = try_start(handle, events, nr_events, cpus, nr_cpus, flags);

	/* An older module always counts everything. */
	if (err == -EPROTO && flags & TASKPMU_START_WATCHED_ONLY)
		err = try_start(handle, events, nr_events, cpus, nr_cpus,
				flags & ~TASKPMU_START_WATCHED_ONLY);
	return err;
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

int taskpmu_start_wait(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events,
		       const unsigned int *cpus, size_t nr_cpus, unsigned int flags,
		       int64_t timeout_ms)
{
	int64_t begun = now_ms();
	sigset_t all, inherited;
	int err;

	/* A signal that came during a try must end the pause after it. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &inherited);
	for (;;) {
		int64_t ms = TASKPMU_RETRY_MS;

		err = taskpmu_start(handle, events, nr_events, cpus, nr_cpus,
				    flags | TASKPMU_START_WAIT);
		if (timeout_ms >= 0) {
			int64_t left = timeout_ms - (now_ms() - begun);

			ms = left < ms ? left : ms;
		}
		if (err != -ENOSPC || ms <= 0)
			break;
		if (ppoll(NULL, 0, &(struct timespec){ 0, ms * 1000000 }, &inherited)) {
			err = client_fail(handle, -EINTR, "",
					  "interrupted while waiting for counters");
			break;
		}
	}
	pthread_sigmask(SIG_SETMASK, &inherited, NULL);
	return err;
}

int taskpmu_allow(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events)
{
	struct taskpmu_event *allowed;

	if (nr_events > TASKPMU_MAX_ALLOWED)
		return client_fail(handle, -E2BIG, "allow fewer events",
				   "%zu events are too many: a set can allow %d", nr_events,
				   TASKPMU_MAX_ALLOWED);
	if (check_events(handle, events, nr_events))
		return -EINVAL;
	for (size_t i = 0; i < nr_events; i++) {
		if (events[i].modes != TASKPMU_COUNT_USER)
			return client_fail(handle, -EINVAL, "allow it with :u, or with no modifier",
					   "cannot allow '%s': ordinary users count only user mode",
					   events[i].name);
	}
	allowed = calloc(nr_events + 1, sizeof(*allowed));
	if (!allowed)
		return client_no_memory(handle);
	for (size_t i = 0; i < nr_events; i++)
		allowed[i] = events[i];
	free(handle->allowed);
	handle->allowed = allowed;
	handle->nr_allowed = nr_events;
	return 0;
}

int taskpmu_stop(struct taskpmu *handle)
{
	struct nlmsghdr *request;
	int err = client_message(handle, TASKPMU_CMD_STOP, 0, &request);

	return err ?: client_explain_stop(handle, client_exchange(handle, request, NULL, NULL));
}
