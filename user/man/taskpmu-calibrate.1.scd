taskpmu-calibrate(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-calibrate - measure what an interrupt leaks into a task's counts

# SYNOPSIS

*taskpmu calibrate* [*-e* _LIST_] [*-m* _SETS_]

# DESCRIPTION

Measures the leak that _interrupts.md_ describes, on the CPU where it runs, and
stores these figures for *taskpmu stat --correct*.

*Interrupt*, *Softirq*, *Fault*
	What each leaves in the task that it hits. NA means that none occurred,
	and nothing is then corrected for it.

*Preemption*
	What a switch that an interrupt forces, and the way back, leave in the
	task. A stored calibration that lacks it is used, with a note.

*Hooks*
	What the module adds to a whole timer interrupt. It is measured against
	perf with no set running, so it is NA while others use the set, and
	on PREEMPT_RT.

*Noise*
	How much undisturbed work varies. A leak within it is taken as 0. A
	user-mode event is corrected only if it has none.

A calibration belongs to one CPU model, kernel, kernel command line, module
version and counter set. *--correct* calibrates first when none is stored.

# OPTIONS

*-e*, *--events* _LIST_ and *-m*, *--metrics* _SETS_ are as for *taskpmu-stat*(1).

# FILES

_/var/cache/taskpmu/_ for root, and _~/.cache/taskpmu/_ for others; or
_$XDG_CACHE_HOME/taskpmu/_ if that is set. The files may be deleted at any time.

# SEE ALSO

*taskpmu*(1), *taskpmu-doctor*(1), *taskpmu*(7)
