// SPDX-License-Identifier: GPL-2.0-only
/*
 * An NMI can land in the middle of a fold, so it has a tally of its own, and
 * the next fold takes its share out of the live tally.
 */
#include "nmi.h"

#include "counter.h"
#include "lease.h"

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

	taskpmu_for_each_bit(i, READ_ONCE(cpu->nmi_slots)) {
		now = taskpmu_counter_read(cpu->event[i], cpu->direct);
		if (charge)
			total->count[i] += now - mark->count[i];
		mark->count[i] = now;
	}
	taskpmu_lease_end();
	WRITE_ONCE(cpu->nmi_seq, cpu->nmi_seq + 1);
	WRITE_ONCE(cpu->state.nmi, true);
}

void taskpmu_nmi_enter(struct taskpmu_cpu *cpu)
{
	if (READ_ONCE(cpu->counting) && !cpu->state.resting)
		nmi_mark(cpu, false);
}

void taskpmu_nmi_leave(struct taskpmu_cpu *cpu)
{
	if (READ_ONCE(cpu->counting) && !cpu->state.resting)
		nmi_mark(cpu, true);
}
