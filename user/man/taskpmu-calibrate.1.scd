taskpmu-calibrate(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-calibrate - measure what an interrupt leaks into a task's counts

# SYNOPSIS

*taskpmu calibrate* [_option_]...

# DESCRIPTION

Measures the leak on the CPU where it runs, and stores these figures for
*taskpmu stat --correct*. It takes *-e* and *-m* of *taskpmu-stat*(1).

*Interrupt*, *Softirq*, *Fault*
	What each leaves in the task that it hits. NA means that none occurred,
	so none is corrected.

*Preemption*
	What a switch that an interrupt forces, and the way back, leave in the
	task. A stored calibration that lacks it is used, with a note.

*Hooks*
	What the module adds to a timer interrupt. It is measured against perf with
	no set running, so it is NA while others count, and on PREEMPT_RT.

*Noise*
	How much undisturbed work varies. A leak within it is taken as 0. A
	user-mode event is corrected only if it has none.

# FILES

_$XDG_CACHE_HOME/taskpmu/_, or else _/var/cache/taskpmu/_ for root and
_~/.cache/taskpmu/_ for others, holds a calibration for each CPU model, kernel,
kernel command line, module version and combination of running events, others'
included. Any may be deleted.

# SEE ALSO

*taskpmu*(1), _interrupts.md_
