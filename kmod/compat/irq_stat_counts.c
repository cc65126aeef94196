// SPDX-License-Identifier: GPL-2.0-only
/* x86 keeps its interrupt statistics in an array. */
#include <linux/hardirq.h>

unsigned int probe(const irq_cpustat_t *stat);
unsigned int probe(const irq_cpustat_t *stat)
{
	return stat->counts[IRQ_COUNT_NMI];
}
