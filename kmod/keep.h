/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeping a set: its history, its groups, and where its totals begin. */
#ifndef TASKPMU_KEEP_H
#define TASKPMU_KEEP_H

#include "request.h"

/* @request has been granted. This takes its list of allowed events. */
int taskpmu_keep_start(struct taskpmu_set *set, struct taskpmu_request *request);
void taskpmu_keep_stop(struct taskpmu_set *set);

#endif
