/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose turn it is to get counters: the queue, and reservations. Under the sets' mutex. */
#ifndef TASKPMU_TURN_H
#define TASKPMU_TURN_H

#include "request.h"

/* In these, @set is the one for the request's CPUs or NULL, and the request is matched to it. */
int taskpmu_turn_check(const struct taskpmu_set *set, struct taskpmu_request *request);
/* Join, stay in or leave the queue, now that the request has ended in @err. */
void taskpmu_turn_update(const struct taskpmu_set *set, const struct taskpmu_request *request,
			 int err);
/* The slots that are for others only. */
u32 taskpmu_turn_reserved(const struct taskpmu_set *set, const struct taskpmu_request *request);

/* The request in place @n of the queue, or NULL. */
const struct taskpmu_request *taskpmu_turn_waiter(unsigned int n);

void taskpmu_turn_exit(void);

#endif
