taskpmu-status(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-status - show what is being counted, and for whom

# SYNOPSIS

*taskpmu status* [_option_]...

# DESCRIPTION

Shows the module's version and any interrupts that it cannot set apart; and of a
running set, the events and CPUs, and whether it is shared and read directly. Anyone
may run it. Root also sees who uses the set, and how many task records are in use.

*Counters* is the number of general counters that the set and the NMI watchdog
leave for perf and KVM guests. For root it comes from the PMU's driver, and for
others from the CPU tables.

It takes *-f*, *-o* and *-x*. In JSON, *running* tells whether there is a set,
and an empty *cpus* means all. *counters* has the *pmu* and the number *left* of
each type of core.

# EXIT STATUS

0 whether or not a set runs, and 1 if the module cannot be loaded.

# SEE ALSO

*taskpmu*(1)
