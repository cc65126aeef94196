/* SPDX-License-Identifier: GPL-2.0-only */
/* Noticing that a task changes its cgroup, user or name. This begins on first need. */
#ifndef TASKPMU_TRACK_H
#define TASKPMU_TRACK_H

#include <linux/kprobes.h>

#include "probe.h"

struct taskpmu_set;

struct taskpmu_tracker {
	struct taskpmu_probes probes;
	/* No tracepoint tells of a new user ID. Without this, it is found late, and flagged. */
	struct kprobe creds;
	bool has_creds;
};

int taskpmu_track_start(struct taskpmu_set *set);
void taskpmu_track_stop(struct taskpmu_set *set);

/* Before a dump: make up for changes that were missed. */
void taskpmu_track_catch_up(struct taskpmu_set *set);

#endif
