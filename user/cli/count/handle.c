// SPDX-License-Identifier: GPL-2.0-only
/* Handles to the module. */
#include <errno.h>
#include <poll.h>

#include "count/session.h"

#define PATIENCE_S 30
#define RETRY_MS   20

struct taskpmu *count_connect(void)
{
	return xcheck(taskpmu_new());
}

void count_die(const struct taskpmu *handle)
{
	const char *fix = taskpmu_error_fix(handle);

	die(*fix ? fix : NULL, "%s", taskpmu_error(handle));
}

static bool may_pass(int err)
{
	return err == -EBUSY || err == -ENOSPC || err == -EUSERS || err == -EAGAIN;
}

struct taskpmu *handle_join(const struct taskpmu_event *events, size_t nr_events,
			    const struct count_options *options, bool waits)
{
	uint64_t deadline = count_now() + (waits ? PATIENCE_S * NS_PER_SECOND : 0);
	struct taskpmu *handle = count_connect();
	bool told = false;
	int err;

	while ((err = taskpmu_start(handle, events, nr_events, options->cpus, options->nr_cpus,
				    0))) {
		if (!may_pass(err) || count_now() >= deadline || count_interrupted()) {
			diag_error("%s", taskpmu_error(handle));
			if (*taskpmu_error_fix(handle))
				diag_fix("%s", taskpmu_error_fix(handle));
			taskpmu_free(handle);
			return NULL;
		}
		if (!told)
			diag_note("waiting up to %d s for the counters: %s", PATIENCE_S,
				  taskpmu_error(handle));
		told = true;
		poll(NULL, 0, RETRY_MS);
	}
	return handle;
}
