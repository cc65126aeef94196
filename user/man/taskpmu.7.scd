taskpmu(7)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu - concepts of exact per-task performance counting

# DESCRIPTION

A CPU's performance counters count whatever runs on it. The *taskpmu* module
reads them at every context switch, and at the entry and exit of every interrupt,
and adds the difference to whatever just ran: a thread, an interrupt or idle.
Nothing is sampled, multiplexed or scaled: a value is exact, flagged, or NA.

The events being counted form the _counter set_. There is one at a time, and
loading the module claims no counter. A set starts on request and ends with its
last user, even a killed one, unless *taskpmu start* keeps it. A client whose events
are all in the running set joins it; any other is told who holds the counters.

The module has run only under emulation, so run *taskpmu doctor* before relying
on a machine's numbers.

# FILES

The pages that this manual names are in _share/doc/taskpmu/docs_ under the
installation's prefix. Begin with _exact.md_ and _schema.md_.

# SEE ALSO

*taskpmu*(1), *libtaskpmu*(3), *perf_event_open*(2)
