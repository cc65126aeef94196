taskpmu-dump(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-dump - print the totals since taskpmu start

# SYNOPSIS

*taskpmu dump* [_option_]...

# DESCRIPTION

Prints one snapshot of live and exited tasks, interrupts and idle, counted since
*taskpmu-start*(1). Counting goes on. It takes the output options of *taskpmu*(1),
and *-G*, *-u*, *--no-ipi* and *--correct* of *taskpmu-stat*(1). *-G* also takes a
cgroup that has been removed.

The module retains only the newest exited tasks, but keeps totals of all. For root,
*--by cgroup*, *user*, *name*, *total* and *cpu* read those, so they stay exact and
cheap. That holds for *-G* by cgroup or total, and for *-u* by user or total, but not
for *--correct* by name or total. Any other dump sums the retained tasks, and is
flagged once some are missing.

# PROMETHEUS

*-f prometheus* writes Prometheus's text format, with *--by cgroup* (the default),
*user*, *name* or *cpu*. Counters never go back while the set is kept. So work
stays under the name that its task had at the time, and these are refused: an
ordinary user, *--no-ipi*, *--correct*, *-u* without *--by user*, and *-G* without
*--by cgroup* or a path from _/_.

Each of these follows the grouping, as in *taskpmu_cgroup_events_total*:

*events_total*, *run_seconds_total*, *switches_total*, *page_faults_total*
	The tasks' own work. The label *event* is a column of _schema.md_, such as
	INSTR or CYCLES_K. What is NA has no series.

*interrupts_total*, *interrupt_events_total*, *interrupt_seconds_total*
	The interrupts that hit them, by *class*: *irq*, *softirq* or *nmi*. An event
	of user mode is left out while it is 0.

*flag*, *flag_stamp*
	1 for each *flag* of the row, and a number that changes with each new cause
	for *gap* or *partial*.

*taskpmu_start_time_seconds* is when the totals began; it also moves when the clock
is set or the machine suspends. *taskpmu_residual_events* is what the counters
counted less the rows. Both have the label *by*. Prometheus rounds counts above
2^53.

A row has the label *cgroup*, *name* or *cpu*, or *uid* and *user*. As in CSV,
control characters, invalid bytes and a backslash before *xNN* become
*\\xNN*. The idle task has *kind="idle"*.

*--rows* limits the rows, to 1,000 by default. The oldest, or the first CPUs, keep
their series. The rest are summed in *kind="overflow"*, with what the module had
no room for. That sum can fall once if you change the limit or the filter.

# THE TIMER

Once enabled, *taskpmu-prometheus.timer* writes _taskpmu-BY.prom_ every 15 seconds
for node_exporter's textfile collector. All users can read it. It is removed when
a dump fails, and when the timer or *taskpmu.service* stops. The settings are in
_/etc/default/taskpmu_:

*TASKPMU_TEXTFILE_DIR*
	The folder, by default _/var/lib/prometheus/node-exporter_.

*TASKPMU_TEXTFILE_BY*
	The groupings, such as *"cgroup cpu"*; by default *cgroup*.

*TASKPMU_TEXTFILE_OPTIONS*
	More options for each dump.

# SEE ALSO

*taskpmu-stop*(1), _guide-fleet.md_, _limits.md_
