/* SPDX-License-Identifier: GPL-2.0-only */
/* The sum of the stretches between dumps, of which only those in a window count. */
#ifndef CLI_COUNT_WINDOWS_H
#define CLI_COUNT_WINDOWS_H

#include "count/count.h"

struct windows {
	bool open;
	size_t count;		      /* how many have been opened */
	struct taskpmu_snapshot *sum; /* NULL before the first stretch; the caller may take it */
	uint64_t sum_ns;	      /* how much of it was in a window */
};

/*
 * Takes @stretch, which follows the earlier ones and lasted @ns. Outside a window it tells only
 * which tasks came and went. Those get rows of zeros, and so keep their places in the tree.
 */
void windows_add(struct windows *windows, struct taskpmu_snapshot *stretch, uint64_t ns);

#endif
