/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of function counting share. A *site* is a probed instruction. */
#ifndef LIB_SITE_H
#define LIB_SITE_H

#include <taskpmu/function.h>

#include "client.h"

#pragma GCC visibility push(hidden)

/* The values of a row that say how often it has paid for something. */
#define for_each_way(way) for (int way = TASKPMU_CALL_STEPPED; way < TASKPMU_CALL_COUNT; way++)

/* By way and value. An instruction that is owed has a negative cost. */
struct site_costs {
	double cost[TASKPMU_CALL_COUNT][TASKPMU_NR_CALL_VALUES];
	double error[TASKPMU_CALL_COUNT][TASKPMU_NR_CALL_VALUES];
	uint32_t unknown; /* as in a gap: these could not be measured */
	uint64_t call_ns;
};

/* function_cost.c */
int site_measure(struct taskpmu *handle, struct site_costs *costs);

/* function_site.c: both leave the cause of a failure in @handle. */

/* Returns the descriptor for the watch of @handle. */
int site_open(struct taskpmu *handle);
int site_add_function(struct taskpmu *handle, int sites, uint32_t number,
		      const struct taskpmu_function *function);

#pragma GCC visibility pop

#endif
