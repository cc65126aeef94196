taskpmu(7)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu - concepts of exact per-task performance counting

# DESCRIPTION

A CPU's performance counters count whatever runs on it. The *taskpmu* module
reads them at every context switch, and at the entry and exit of every
interrupt, and adds the difference to whatever just ran. Nothing is sampled,
multiplexed or scaled: a value is exact, flagged, or NA.

## Buckets

Every count lands in exactly one bucket:

- a *task*, which is one thread, however briefly it lives and on whichever CPUs;
- an *irq*: one interrupt line, x86 vector or kind of IPI, on one CPU;
- a *softirq* of one type, the *nmi* handlers, or *idle*, on one CPU;
- *overflow*, for tasks that found the module's records or queues full.

An interrupt inside another is charged to the inner one alone. Threaded
handlers are tasks. Buckets also have time, so a machine with no PMU still gives
time, switches and interrupts for each task.

## The counter set

The events being counted form the _counter set_. There is one at a time, and
loading the module claims no counter. A set starts on request and ends with its
last user, unless *taskpmu start* keeps it. A client whose events are all in the
running set joins it; any other is told who holds the counters.

Counters are reserved through perf, so perf and the NMI watchdog keep working
with those that are left. Events that do not fit together are refused, or with
*--passes* counted in one run for each group.

## Modes

An event counts user mode unless it ends in *:k* (kernel) or *:uk* (both). perf
differs: there, no modifier means both. The columns of *instructions*,
*instructions:k* and *instructions:uk* are INSTR, INSTR_K and INSTR_UK.

## Scope

A command is counted from its *execve*(2), with all its descendants. With a
command, *-p* or *-t*, the interrupt rows hold the interrupts that hit those
tasks, and the total is the tasks alone. perf would add the two. With *-a* every
bucket appears, and the total is all of them.

## The balance

Over all CPUs, each counter's own total must equal the sum of the rows. The
difference is the _residual_, which *taskpmu stat -a* reports. It shows a count
that was lost or doubled, but not one that went to the wrong row.

## What exact does not cover

The code that enters and leaves an interrupt lies outside the module's hooks,
and stays in the interrupted task's kernel-mode counts, as do the hooks
themselves. On x86, hardware adds one user instruction for each interrupt and
page fault. *--correct* removes a calibrated estimate of these.

An interrupt also changes caches and predictors, and the misses that follow are
the task's. Cycles and misses vary from run to run however well they are
counted; *-r* shows which events do not. *taskpmu doctor* grades the events of
the machine that it runs on.

## Permission

Counting needs CAP_PERFMON or CAP_SYS_ADMIN. If root shares a kept set, other
users may read the user-mode events of their own tasks.

# FLAGS

A row with no flag is exact. A sum has the flags of all its parts.

*partial*
	Part of the work was not counted, so the true counts are higher.

*gap*
	A counter stopped or jumped, and that stretch is missing. Or the task was
	hidden from the reader, and the row holds its work since then.

*stale*
	Read with *--no-ipi*, so the latest work may be missing.

*overflow*
	Holds tasks that found no record of their own.

*corrected*
	*--correct* moved the calibrated cost of interrupts out of tasks.

*drift*
	With *--passes*, the task did different work in different passes.

*window*
	The row's events were counted in different windows of time.

*estimate*
	Holds a value that is estimated, not counted.

*scaled*, *sampled*
	Imported from perf, which multiplexed or sampled it.

*failed*
	The command ended with an error or a signal, in any run or pass.

# NOTES

The module has been tested under emulation, with Linux's own arm64, Intel and AMD
drivers. It has not yet run on hardware, so run *taskpmu doctor* before
relying on a machine's numbers.

# SEE ALSO

*taskpmu*(1), *taskpmu-stat*(1), *taskpmu-doctor*(1), *libtaskpmu*(3),
*perf_event_open*(2)
