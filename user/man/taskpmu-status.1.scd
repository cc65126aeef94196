taskpmu-status(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-status - show what is being counted, and for whom

# SYNOPSIS

*taskpmu status* [*-f* *table*|*json*]

# DESCRIPTION

Shows the module's version, and any interrupts that it cannot set apart. While a
counter set runs, it shows the events and CPUs, whether the set is shared, and
whether counters are read directly. Root also sees who uses the set, and how many
task records are in use.

*Counters* is the number of general counters that the set and the NMI watchdog
leave for perf and KVM guests. For root it comes from the PMU's driver, and for
others from the CPU tables. To leave more, run the service with only the two
user-mode events; see _install.md_.

Anyone may run it. Like every command that needs the module, it loads it.

# OPTIONS

*-f*, *--format* *table*|*json*
	In JSON, *running* tells whether there is a set, and an empty *cpus* means
	all. *counters* has the *pmu* and the number *left* of each type of core.

# EXIT STATUS

0 whether or not a set runs, and 1 if the module cannot be loaded.

# SEE ALSO

*taskpmu*(1), *taskpmu-doctor*(1), *taskpmu-start*(1)
