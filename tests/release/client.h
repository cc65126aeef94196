/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the clients of release d2e265d are built on. Each of its headers comes before those that
 * include it, so the include guards keep today's out.
 */
#ifndef RELEASE_CLIENT_H
#define RELEASE_CLIENT_H

#include "release/include/uapi/linux/taskpmu.h"

#include "release/include/taskpmu/events.h"
#include "release/include/taskpmu/taskpmu.h"

#include "release/include/taskpmu/region.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kselftest_harness.h"
#include "selftests/lib/instructions.h"

#define MILLION 1000000

static TASKPMU_OPAQUE void one_million(void)
{
	INSTRUCTIONS(MILLION);
}

static TASKPMU_OPAQUE void two_million(void)
{
	INSTRUCTIONS(2 * MILLION);
}

/* A child that executes "loop 1000000" once *@gate is closed. */
static inline pid_t fork_loop(int *gate)
{
	int ends[2];
	char byte;
	pid_t pid;

	if (pipe(ends))
		abort();
	pid = fork();
	if (!pid) {
		close(ends[1]);
		if (!read(ends[0], &byte, 1))
			execlp("loop", "loop", "1000000", NULL);
		_exit(1);
	}
	close(ends[0]);
	*gate = ends[1];
	return pid;
}

#endif
