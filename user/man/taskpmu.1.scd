taskpmu(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu - exact performance counts for every task, with interrupts set apart

# SYNOPSIS

*taskpmu* _command_ [_option_]...++
*taskpmu help* [_command_]++
*taskpmu --version*

# COMMANDS

Each has a page, such as *taskpmu-stat*(1), and takes *-h* or *--help*. Counting
needs root, CAP_PERFMON or a shared set, and loads the module.

*stat*, *top*
	Count a command, a process or the machine, or watch them live.

*perf*
	Count with the flags and formats of *perf stat*.

*start*, *dump*, *status*, *stop*
	Keep counting every task, print the totals, show who counts, and end it.

*record*
	Count a command into a dataset.

*calibrate*, *doctor*
	Measure what interrupts leak into tasks, and test this machine.

These need neither privilege nor the module, unless they run a command:

*list*, *plan*
	List events, and show which fit the counters together.

*import*, *export*
	Print perf's or a simulator's file, or a dataset, as one table.

*compare*, *diff*, *report*
	Compare tools or versions, and name bottlenecks.

# OUTPUT OPTIONS

Every command that prints a result takes the first three.

*-f*, *--format* _format_
	*table* is for reading, and its layout may change. *csv* and *json* hold
	every row. For counts there are also *shell*, the total as assignments for
	*eval*; *perf*, the total as *perf stat -x* writes it; and *runs*, one line
	of CSV per run. *taskpmu-dump*(1) adds *prometheus*, and
	*taskpmu-diff*(1) *markdown*.

*-o*, *--output* _file_
	Write to _file_, or to standard output for *-*. It is checked before
	anything is counted, and replaced only by a whole result, so redirect standard
	output to follow *-I* live. Links, pipes and devices are written through. If
	writing fails, the result is saved in TMPDIR or _/tmp_, or else printed on
	standard error.

	Without *-o* the counts go to standard output, and a counted command's
	output goes to standard error. For *table* it is the other way round, if
	there is a command.

*-x*, *--separator* _character_
	The separator of *csv*, *perf* and *runs*; *\\t* is a tab. Without *-f* it
	selects *perf* where that is offered, and otherwise *csv*.

*--by* _what_
	One row per *thread* (the default), *process*, *name*, *cgroup*, *user*,
	*region* or *function*, or per *cpu*, *core* or *socket* of the whole machine,
	or one *total*. A file has cgroups, users, cores or sockets only if it was
	counted by them. *region-thread* and *function-thread* keep each thread's
	apart.

*--trials* _n_
	The divisor of MISS_PER_TRIAL and CYCLES_PER_TRIAL, such as *1e8*.

*--rows* _n_|*all*
	How many of the largest rows *table* names; it sums the rest. The default
	is 25. Only *all* lists the interrupts in which every event counted 0.

*--all-columns*
	Add what the interrupts that hit each task consumed, as JSON always does.

*--html* _file_
	For *compare* and *report*: also write a page of tables and charts, with no
	script and no outside resource.

# EXIT STATUS

0 for success, 2 for wrong usage and 1 for other failures, unless a command's
page says otherwise.

# ENVIRONMENT

*COLUMNS* sets the width of *table*, and *NO_COLOR* turns off bold type and colour.
The locale says only whether the terminal takes UTF-8; numbers never follow it.

# SEE ALSO

*taskpmu*(7), *libtaskpmu*(3), _schema.md_
