taskpmu-doctor(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-doctor - check that this machine counts rightly

# SYNOPSIS

*taskpmu doctor* [*-e* _list_] [*--long*] [*-f* *table*|*json*]

# DESCRIPTION

Checks the kernel, the module, permission, the PMU, free counters, core types,
the NMI watchdog and the hypervisor, and gives a fix for each problem. It says how
many general counters the default or running set leaves for perf and KVM guests.

It then counts loops of known length: undisturbed, while switching with another
thread, and while moving from CPU to CPU. It compares the module's counts with
perf's, checks that the rows add up to the counters, and times a context switch
with and without counting. This part needs root, CAP_PERFMON or a shared set.

If a counter set is running, doctor joins it and tests that set's events.
Otherwise it runs sets of its own, and meanwhile others cannot start one.

# GRADES

*exact*
	The same whole number per iteration of the loop, in every run.

*exact after correction*
	Exact, but for a fixed overcount per interrupt or page fault, which
	*taskpmu stat --correct* removes.

*noisy*
	Runs differ. That is normal for cycles and misses.

*wrong*
	Instructions or branches are over 0.01% off in every run, or a counter
	stopped. An event that stays at 0 under a load that must move it, as under
	a hypervisor's filter, is wrong too, and fails the check *events*.

*untested*
	The loop never caused the event.

# OPTIONS

*-e*, *--events* _list_
	Grade these user-mode events instead of the schema's. May be repeated.

*--long*
	Also count a loop of over 2^32 instructions, where a 32-bit counter wraps.

*-f*, *--format* _format_
	*table*, or *json*, which has every run's count and suits a bug report.

*-h*, *--help*
	Show a summary.

# EXIT STATUS

0 if no check failed, even with warnings or without a PMU; 1 if one did; 2 for
bad usage.

# EXAMPLES

```
sudo taskpmu doctor
sudo taskpmu doctor -e mem_inst_retired.all_loads,ops-retired
sudo taskpmu doctor -f json > doctor.json
```

# SEE ALSO

*taskpmu*(1), *taskpmu-calibrate*(1), *taskpmu-list*(1), *taskpmu-status*(1)
