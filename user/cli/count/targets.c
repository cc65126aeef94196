// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "count/processes.h"
#include "count/targets.h"
#include "table/index.h"

static void watch_child(void *context, pid_t pid)
{
	struct targets *targets = context;
	int err = taskpmu_watch(targets->handle, TASKPMU_SCOPE_PROCESS, pid);

	if (err == -EPERM || err == -ENOBUFS)
		targets->nr_refused++;
	else if (err && err != -ESRCH)
		count_die(targets->handle);
}

void targets_watch(struct targets *targets, const struct count_options *options,
		   struct taskpmu *handle)
{
	enum taskpmu_scope scope = options->threads ? TASKPMU_SCOPE_THREAD : TASKPMU_SCOPE_PROCESS;

	*targets = (struct targets){ .options = options, .handle = handle };
	targets->pidfds = g_new(int, options->nr_ids);
	for (size_t i = 0; i < options->nr_ids; i++) {
		if (taskpmu_watch(handle, scope, options->ids[i]))
			count_die(handle);
		targets->pidfds[i] = (int)syscall(SYS_pidfd_open, options->ids[i], 0);
	}
	if (options->children)
		processes_walk(options->ids, options->nr_ids, watch_child, targets);
	else if (!options->threads)
		targets->children = processes_children(options->ids, options->nr_ids);
}

void targets_find_omitted(struct targets *targets, const struct taskpmu_snapshot *first)
{
	g_autoptr(GHashTable) watched = index_new();
	GArray *children = targets->children;

	if (!children)
		return;
	for (size_t i = 0; i < first->nr_rows; i++)
		index_put(watched, first->rows[i]->pid, i);
	for (size_t i = children->len; i--;) {
		if (index_get(watched, g_array_index(children, pid_t, i)) != NO_ROW)
			g_array_remove_index(children, i);
	}
}

void targets_note(const struct targets *targets, struct table *table)
{
	size_t count = targets->children ? targets->children->len : 0;
	pid_t first = count ? g_array_index(targets->children, pid_t, 0) : 0;

	if (count == 1)
		table_note(table,
			   "a child process (%d) ran already, and is not counted; add --children",
			   first);
	else if (count)
		table_note(
			table,
			"%zu child processes (%d, ...) ran already, and are not counted; add --children",
			count, first);
	if (targets->nr_refused)
		table_note(table,
			   "%zu of the children %s missing: not yours to count, or with no record",
			   targets->nr_refused, targets->nr_refused == 1 ? "is" : "are");
}

static bool is_gone(pid_t id, int pidfd)
{
	if (pidfd >= 0)
		return poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, 0) > 0;
	return syscall(SYS_tkill, id, 0) && errno == ESRCH;
}

bool targets_have_ended(struct targets *targets)
{
	const struct count_options *options = targets->options;

	while (targets->nr_gone < options->nr_ids &&
	       is_gone(options->ids[targets->nr_gone], targets->pidfds[targets->nr_gone]))
		targets->nr_gone++;
	return targets->nr_gone == options->nr_ids;
}

int targets_fd(const struct targets *targets)
{
	return targets->pidfds[targets->nr_gone];
}

void targets_close(struct targets *targets)
{
	for (size_t i = 0; targets->pidfds && i < targets->options->nr_ids; i++) {
		if (targets->pidfds[i] >= 0)
			close(targets->pidfds[i]);
	}
	g_free(targets->pidfds);
	g_clear_pointer(&targets->children, g_array_unref);
}
