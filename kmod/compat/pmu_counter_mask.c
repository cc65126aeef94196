// SPDX-License-Identifier: GPL-2.0-only
/* Arm's driver numbers counters as the hardware does. The mask came with that. */
#include <linux/perf/arm_pmu.h>

const unsigned long *probe(const struct arm_pmu *pmu);
const unsigned long *probe(const struct arm_pmu *pmu)
{
	return pmu->cntr_mask;
}
