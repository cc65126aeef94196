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
handlers are tasks.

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
differs: there, no modifier means both.

# FILES

The reference pages that the manual names, such as _schema.md_, are in
_share/doc/taskpmu/docs_ under the installation's prefix. Begin with these:

_schema.md_
	The columns, the flags of a row that is not exact, and the formats.

_exact.md_
	What is charged to whom, and what no flag can show.

_interrupts.md_
	The balance, and what an interrupt leaks into a task.

# NOTES

The module has run only under emulation, so run *taskpmu doctor* before relying
on a machine's numbers.

# SEE ALSO

*taskpmu*(1), *taskpmu-stat*(1), *taskpmu-doctor*(1), *libtaskpmu*(3),
*perf_event_open*(2)
