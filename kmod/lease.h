/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A *lease* lets a thread carry a self-read forward with its own reads of the
 * counters. It is a word that the thread has mapped, and that its CPU clears as
 * soon as anything but the thread's running changes its totals.
 */
#ifndef TASKPMU_LEASE_H
#define TASKPMU_LEASE_H

#include "cpu.h"

/* Not every end of a lease has a tracepoint. These switch the other hooks on and off. */
int taskpmu_lease_get_hooks(void);
void taskpmu_lease_put_hooks(void);

/* Whether this CPU could give a lease, if the hooks are on. Needs interrupts off. */
enum taskpmu_lease_state taskpmu_lease_check(const struct taskpmu_cpu *cpu);
/* Right after a fold. @words is a page. False if an NMI got in between. */
bool taskpmu_lease_grant(struct taskpmu_cpu *cpu, u64 *words, u64 token,
			 struct taskpmu_lease *lease);

DECLARE_PER_CPU(unsigned int, taskpmu_nr_leases);
void __taskpmu_lease_end(void);

/* End those of the task on this CPU. Needs interrupts off, and is safe in an NMI. */
static __always_inline void taskpmu_lease_end(void)
{
	if (unlikely(raw_cpu_read(taskpmu_nr_leases)))
		__taskpmu_lease_end();
}

/* After this, and with no further grant, nothing writes to @words. */
void taskpmu_lease_forget(u64 *words);

void taskpmu_lease_exit(void);

#endif
