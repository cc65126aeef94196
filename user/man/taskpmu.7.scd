taskpmu(7)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu - concepts of exact per-task performance counting

# DESCRIPTION

A CPU's performance counters count whatever runs on it. The *taskpmu* module
reads them at every context switch, and at the entry and exit of every interrupt,
and adds the difference to whatever just ran: a thread, an interrupt or idle.
Nothing is sampled, multiplexed or scaled: a value is exact, flagged, or NA.

The events being counted on one list of CPUs form a _counter set_. Loading the module
claims no counter. A client's events are added while counters are free, and released
with their last user, even a killed one, unless *taskpmu start* keeps them. Equal
events share a counter. A client whose events do not fit is told who holds the
counters, and may queue for them.

The module has run only under emulation, so run *taskpmu doctor* before relying
on a machine's numbers.

# FILES

The pages that this manual names are in _share/doc/taskpmu/docs_ under the
installation's prefix. Begin with _exact.md_ and _schema.md_.

# SEE ALSO

*taskpmu*(1), *libtaskpmu*(3), *perf_event_open*(2)
