taskpmu-status(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-status - show what is being counted, and for whom

# SYNOPSIS

*taskpmu status* [_option_]...

# DESCRIPTION

Shows the module's version and any interrupts that it cannot set apart. Of the kept
set, or else the one for all CPUs, or else the oldest, it shows the events of all
users, the CPUs, the limits, and what is shared and allowed. Anyone may run it. Root
also sees how many task records are in use.

*Holders* lists who has which events on which CPUs, in all sets, and *Waiting* the
queue of *--wait* in its order. An ordinary user sees only their own processes' names.

*Counters* is the number of general counters that the holders and the NMI watchdog
leave on the busiest CPU, for further events, perf and KVM guests. For root it comes
from the PMU's driver, and for others from the CPU tables.

It takes *-f*, *-o* and *-x*. In JSON, *running* tells whether there is a set,
and an empty *cpus* means all. *counters* has the *pmu* and the number *left* of
each type of core. *kept_events* and *allowed* are lists of names. *max_groups* limits
a kept set's totals by cgroup, by user and by name. Each of *holders* and *waiters* has
*events*, *cpus*, *kept* and *reserves*, and if known *name*, *pid*, *uid* and *user*.

# EXIT STATUS

0 whether or not a set runs, and 1 if the module cannot be loaded.

# SEE ALSO

*taskpmu*(1)
