// SPDX-License-Identifier: GPL-2.0-only
/*
 * An NMI can land in the middle of a fold, so it has a tally of its own, and
 * the next fold takes its share out of the live tally.
 */
#include "nmi.h"

#include "counter.h"
#include "set.h"

static void nmi_mark(struct taskpmu_cpu *cpu, bool charge)
{
	struct taskpmu_tally *total = &cpu->tallies->nmi_total;
	struct taskpmu_tally *mark = &cpu->tallies->nmi_mark;
	u64 now = taskpmu_arch_clock_stable();
	unsigned int i;

	if (charge)
		total->time += now - mark->time;
	else
		total->calls++;
	mark->time = now;

	for (i = cpu->first_kernel; i < cpu->set->layout.nr_events; i++) {
		if (!cpu->slot[i].event)
			continue;
		now = taskpmu_counter_read(cpu->slot[i].event, cpu->direct);
		if (charge)
			total->count[i] += now - mark->count[i];
		mark->count[i] = now;
	}
	WRITE_ONCE(cpu->nmi_seq, cpu->nmi_seq + 1);
	WRITE_ONCE(cpu->slow.nmi, true);
}

void taskpmu_nmi_enter(struct taskpmu_cpu *cpu)
{
	if (READ_ONCE(cpu->counting))
		nmi_mark(cpu, false);
}

void taskpmu_nmi_leave(struct taskpmu_cpu *cpu)
{
	if (READ_ONCE(cpu->counting))
		nmi_mark(cpu, true);
}
