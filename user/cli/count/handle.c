// SPDX-License-Identifier: GPL-2.0-only
/* Handles to the module, and waiting for counters. */
#include <errno.h>
#include <poll.h>

#include "count/session.h"
#include "count/signals.h"

/* A reservation does not bind perf, with which others try out a plan for a moment. */
#define GRACE_NS (2 * NS_PER_SECOND)

struct taskpmu *count_connect(void)
{
	return xcheck(taskpmu_new());
}

void count_die(const struct taskpmu *handle)
{
	const char *fix = taskpmu_error_fix(handle);

	die(*fix ? fix : NULL, "%s", taskpmu_error(handle));
}

int handle_start(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events,
		 const struct count_options *options, unsigned int flags)
{
	if (options->nr_ids || options_scope(options) == SCOPE_COMMAND)
		flags |= TASKPMU_START_WATCHED_ONLY;
	return taskpmu_start(handle, events, nr_events, options->cpus, options->nr_cpus,
			     flags | options_split_flag(options));
}

bool handle_may_pass(int err)
{
	return err == -ENOSPC || err == -EUSERS || err == -EAGAIN;
}

static int retry(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events,
		 const struct count_options *options, unsigned int flags, uint64_t limit_ns)
{
	uint64_t began = count_now();
	int err;

	while (handle_may_pass(err = handle_start(handle, events, nr_events, options, flags)) &&
	       count_now() - began < limit_ns) {
		poll(NULL, 0, TASKPMU_RETRY_MS);
		if (count_interrupted())
			return -EINTR;
	}
	return err;
}

int handle_wait(struct taskpmu *handle, const struct taskpmu_event *events, size_t nr_events,
		const struct count_options *options, unsigned int flags)
{
	/* One limit, and one note, for all the waits of a run. */
	static uint64_t waited_ns;
	uint64_t began = count_now();
	char limit[NUMBER_SIZE];
	int err;

	signals_catch();
	if (!waited_ns)
		diag_note("waiting for counters: %s", taskpmu_error(handle));
	err = retry(handle, events, nr_events, options, flags | TASKPMU_START_WAIT,
		    options->wait_ns - MIN(waited_ns, options->wait_ns));
	waited_ns += count_now() - began;
	if (options->keep_signals)
		signals_release();
	if (err == -EINTR) {
		diag_error("interrupted while waiting for counters");
	} else if (handle_may_pass(err)) {
		diag_error("gave up after %s: %s", number_duration(limit, options->wait_ns),
			   taskpmu_error(handle));
		diag_fix("give --wait more seconds, or none for no limit");
		return -ETIMEDOUT;
	}
	return err;
}

struct taskpmu *handle_join(const struct taskpmu_event *events, size_t nr_events,
			    const struct count_options *options)
{
	struct taskpmu *handle = count_connect();
	/* Without TASKPMU_START_WAIT, or we would yield our own counters to the queue. */
	int err = retry(handle, events, nr_events, options, 0, GRACE_NS);

	if (options->wait_ns && handle_may_pass(err))
		err = handle_wait(handle, events, nr_events, options, 0);
	if (!err)
		return handle;
	if (err != -EINTR && err != -ETIMEDOUT) {
		diag_error("%s", taskpmu_error(handle));
		if (*taskpmu_error_fix(handle))
			diag_fix("%s", taskpmu_error_fix(handle));
	}
	taskpmu_free(handle);
	return NULL;
}
