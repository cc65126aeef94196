// SPDX-License-Identifier: LGPL-2.1-or-later
/* Saying why the module refused to start or stop a set. */
#include <errno.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client.h"
#include "ranges.h"
#include "sysfile.h"

#define FIX_PRIVILEGE "run as root, or with CAP_PERFMON"
#define FIX_WATCHDOG  "free a counter with 'sudo sysctl kernel.nmi_watchdog=0'"
#define FIX_WAIT      "queue for the counters as 'taskpmu stat --wait' does"

#define HOLDERS_SHOWN 12

/* Other users choose the names that go in here. */
static __attribute__((format(printf, 2, 3))) void add_to_error(struct taskpmu *handle,
							       const char *fmt, ...)
{
	size_t used = strlen(handle->error);
	va_list args;

	va_start(args, fmt);
	vsnprintf(handle->error + used, sizeof(handle->error) - used, fmt, args);
	va_end(args);
	for (char *c = handle->error + used; *c; c++) {
		if ((unsigned char)*c < ' ' || *c == '\177')
			*c = '?';
	}
}

/* Its sets have the events and CPUs of their first user. */
static bool is_old_module(const struct taskpmu_info *set)
{
	return !set->max_events && !set->max_groups;
}

/* Those of the set's events in @mask that the caller may see. Returns their number. */
static unsigned int add_names(struct taskpmu *handle, const struct taskpmu_info *set, uint32_t mask)
{
	unsigned int listed = 0;

	for (uint32_t i = 0; i < set->nr_events; i++) {
		if ((mask >> i & 1) && client_may_see(set, &set->events[i]))
			add_to_error(handle, "%s%s", listed++ ? "," : "", set->events[i].name);
	}
	return listed;
}

static void add_events(struct taskpmu *handle, const struct taskpmu_info *set, uint32_t mask)
{
	if (!add_names(handle, set, mask))
		add_to_error(handle, "time alone");
}

static void add_shared_events(struct taskpmu *handle, const struct taskpmu_info *set)
{
	unsigned int listed = add_names(handle, set, is_old_module(set) ? ~0U : set->kept_events);

	for (uint32_t i = 0; i < set->nr_allowed; i++)
		add_to_error(handle, "%s%s", listed++ ? "," : "", set->allowed[i]);
	if (!listed)
		add_to_error(handle, "time alone");
}

static void add_cpus(struct taskpmu *handle, const struct taskpmu_info *set)
{
	char *text = ranges_text(set->cpus, set->nr_cpus);

	if (set->nr_cpus)
		add_to_error(handle, " on CPU %s", text ?: "...");
	else
		add_to_error(handle, " on all CPUs");
	free(text);
}

static void add_users(struct taskpmu *handle, const struct taskpmu_info *set)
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

static void explain_old_busy(struct taskpmu *handle, const struct taskpmu_info *set)
{
	const char *fix = "count some of those events on those CPUs, or wait until it ends";

	if (!set->privileged)
		fix = "count some of those events, or ask an administrator to share others";
	else if (set->kept)
		fix = "count some of those events on those CPUs, or end it with 'taskpmu stop'";
	client_fail(handle, 0, fix, "a different counter set is running: ");
	add_events(handle, set, ~0U);
	add_cpus(handle, set);
	add_users(handle, set);
}

static bool has_cpu(const struct taskpmu_info *set, unsigned int cpu)
{
	for (uint32_t i = 0; i < set->nr_cpus; i++) {
		if (set->cpus[i] == cpu)
			return true;
	}
	return false;
}

static bool wants_other_cpus(const struct client_start *start, const struct taskpmu_info *set)
{
	if (start->flags & TASKPMU_START_JOIN)
		return false;
	for (size_t i = 0; i < start->nr_cpus; i++) {
		if (!has_cpu(set, start->cpus[i]))
			return true;
	}
	return start->nr_cpus < set->nr_cpus;
}

static void explain_busy(struct taskpmu *handle, const struct client_start *start, const char *name,
			 const struct taskpmu_info *set)
{
	if (!set->set_id) {
		client_fail(handle, 0, "try again", "another counter set ran until just now");
	} else if (is_old_module(set)) {
		explain_old_busy(handle, set);
	} else if (!name && handle->joined && wants_other_cpus(start, set)) {
		client_fail(handle, 0, "use a handle for each list of CPUs",
			    "the handle already counts");
		add_cpus(handle, set);
	} else if (!name && !set->privileged) {
		client_fail(handle, 0, "count on those CPUs, or " FIX_PRIVILEGE,
			    "an ordinary user may count only in the shared set, which is");
		add_cpus(handle, set);
	} else if (!set->privileged) {
		client_fail(
			handle, 0,
			"count some of those, or have an administrator add it with 'taskpmu start --share --allow LIST'",
			"an ordinary user may not add %s%s%s: the shared set allows ",
			name ? "'" : "", name ?: "these events", name ? "'" : "");
		add_shared_events(handle, set);
	} else if (set->kept) {
		client_fail(handle, 0,
			    "count beside it with 'taskpmu stat', or end it with 'taskpmu stop'",
			    "a different counter set is kept: ");
		add_events(handle, set, set->kept_events);
		add_cpus(handle, set);
	} else {
		client_fail(handle, 0, "end it with 'taskpmu stop'",
			    "a counter set for other CPUs is kept");
	}
}

static void explain_permission(struct taskpmu *handle, const struct client_start *start,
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
	if (start->flags & TASKPMU_START_RESERVE && !set->nr_allowed) {
		client_fail(
			handle, 0,
			FIX_PRIVILEGE
			", or have an administrator run 'taskpmu start --share --allow LIST'",
			"no permission to reserve counters: the shared set allows no further events");
		return;
	}
	client_fail(
		handle, 0, "count only those, or " FIX_PRIVILEGE,
		"no permission: an ordinary user may count only the shared set's user-mode events, which are ");
	add_shared_events(handle, set);
}

static void add_user(struct taskpmu *handle, const struct taskpmu_user *user)
{
	struct passwd entry, *found = NULL;
	char buffer[1024];

	if (user->uid == TASKPMU_NO_UID) {
		add_to_error(handle, "the module %s", user->name);
		return;
	}
	add_to_error(handle, "%s (", user->name);
	if (user->pid > 0)
		add_to_error(handle, "pid %d, ", user->pid);
	if (!getpwuid_r(user->uid, &entry, buffer, sizeof(buffer), &found) && found)
		add_to_error(handle, "user %s)", found->pw_name);
	else
		add_to_error(handle, "user %u)", user->uid);
}

static void add_holder(struct taskpmu *handle, const struct taskpmu_holder *holder)
{
	if (holder->user)
		add_user(handle, holder->user);
	else
		add_to_error(handle, holder->kept ? "'taskpmu start'" : "another user's program");
	if (holder->waiting)
		add_to_error(handle, holder->nr_events ? " waits for " : " waits");
	else if (holder->nr_events)
		add_to_error(handle, holder->kept ? " keeps " : " holds ");
	for (uint32_t i = 0; i < holder->nr_events; i++)
		add_to_error(handle, "%s%s", i ? "," : "", holder->events[i].name);
	if (holder->reserved && !holder->waiting)
		add_to_error(handle, "%s has reserved the free counters",
			     holder->nr_events ? " and" : "");
	add_to_error(handle, " on %s%s", *holder->cpus ? "CPU " : "all CPUs", holder->cpus);
}

static bool is_in_the_way(const struct taskpmu_holder *holder)
{
	if (holder->waiting)
		return !holder->user || holder->user->pid != getpid();
	return holder->nr_events || holder->reserved;
}

/* Nobody else uses the module. */
static void explain_alone(struct taskpmu *handle, const char *cause)
{
	if (nmi_watchdog_on())
		client_fail(
			handle, 0, "count fewer events at once, or " FIX_WATCHDOG,
			"%s: the NMI watchdog holds one, and pinned perf events or virtual machines may hold more",
			cause);
	else
		client_fail(
			handle, 0, "count fewer events at once, or end what holds the others",
			"%s: our other events, pinned perf events, virtual machines or the NMI watchdog hold all that it can use",
			cause);
}

static void explain_no_space(struct taskpmu *handle, const char *name)
{
	char cause[sizeof(handle->ack_text) + 64] = "no hardware counter is free";
	size_t length = strlen(cause), count = 0, passing = 0, shown = 0;
	struct holder_list list = {};

	if (name)
		snprintf(cause + length, sizeof(cause) - length, " for '%s'", name);
	else if (*handle->ack_text)
		snprintf(cause + length, sizeof(cause) - length, " (%s)", handle->ack_text);
	/* An older module does not tell, and has no other holders. */
	client_read_holders(handle, &list);
	for (size_t i = 0; i < list.count; i++) {
		count += is_in_the_way(list.holders[i]);
		passing += is_in_the_way(list.holders[i]) && !list.holders[i]->kept;
	}
	if (passing)
		client_fail(handle, 0, "count fewer events or those that are held, or " FIX_WAIT,
			    "%s", cause);
	else if (count)
		client_fail(handle, 0,
			    "count fewer events at once, or free the kept ones with 'taskpmu stop'",
			    "%s", cause);
	else if (name)
		explain_alone(handle, cause);
	else
		client_fail(handle, 0, "count fewer events at once", "%s", cause);
	for (size_t i = 0; i < list.count && shown < HOLDERS_SHOWN; i++) {
		if (!is_in_the_way(list.holders[i]))
			continue;
		add_to_error(handle, shown++ ? "; " : ": ");
		add_holder(handle, list.holders[i]);
	}
	if (count > shown)
		add_to_error(handle, "; and %zu more, whom 'taskpmu status' lists", count - shown);
	if (count && nmi_watchdog_on())
		add_to_error(handle, "; the NMI watchdog holds one");
	client_free_holders(&list);
}

int client_explain_start(struct taskpmu *handle, const struct client_start *start, const char *name,
			 int err)
{
	const char *text = *handle->ack_text ? handle->ack_text : strerror(-err);
	struct taskpmu_info *set = NULL;

	if (err == -EBUSY || err == -EPERM) {
		if (client_read_status(handle, &set))
			return err;
		if (err == -EBUSY)
			explain_busy(handle, start, name, set);
		else if (!set->privileged)
			explain_permission(handle, start, set);
		client_free_info(set);
	} else if (err == -ENOSPC) {
		explain_no_space(handle, name);
	} else if (err == -ESRCH) {
		client_fail(handle, 0, "start one with 'taskpmu start'",
			    "no counter set is running");
	} else if (err == -EUSERS) {
		client_fail(handle, 0, "end one of the programs that hold them, or wait for that",
			    "%s", text);
	} else if (err == -EAGAIN) {
		client_fail(handle, 0, "try again", "the machine is suspending");
	} else if (name && err != -EPROTO && err != -ENOMEM) {
		client_fail(handle, 0, "'taskpmu list' shows what this machine can count",
			    "cannot count '%s': %s", name, text);
	}
	return err;
}

int client_explain_stop(struct taskpmu *handle, int err)
{
	struct taskpmu_info *set = NULL;

	if (err == -EPERM)
		return client_fail(handle, err, FIX_PRIVILEGE, "no permission to stop the set");
	if (err == -ESRCH)
		return client_fail(handle, err, "", "no counter set is running");
	if (err == -EBUSY && !client_read_status(handle, &set)) {
		client_fail(handle, err, "it ends when they do",
			    "the running set was not begun by 'taskpmu start': ");
		add_events(handle, set, ~0U);
		add_users(handle, set);
		client_free_info(set);
	}
	return err;
}
