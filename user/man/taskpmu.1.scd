taskpmu(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu - exact performance counts for every task, with interrupts set apart

# SYNOPSIS

*taskpmu* _command_ [_option_]...++
*taskpmu help* [_command_]++
*taskpmu --version*

# DESCRIPTION

The *taskpmu* kernel module saves and restores the CPU's performance counters at
every context switch, and this command reads them. *taskpmu*(7) explains the
concepts, and names the pages that hold the details.

Counting needs root or CAP_PERFMON, unless root has shared a counter set. *list*,
*plan*, *import*, *export*, *report*, and *compare* on files need neither, nor
the module. Every command takes *-h* or *--help*.

# COMMANDS

*taskpmu-stat*(1)
	Count a command, a process or the whole machine.

*taskpmu-top*(1)
	Watch tasks and interrupts live.

*taskpmu-start*(1), *taskpmu-dump*(1), *taskpmu-status*(1), *taskpmu-stop*(1)
	Keep counting every task, print the totals, show who counts, and end it.

*taskpmu-list*(1), *taskpmu-plan*(1)
	List this machine's events, and show which fit the counters together.

*taskpmu-record*(1), *taskpmu-export*(1)
	Add a run to a dataset, and print a dataset as one table.

*taskpmu-import*(1), *taskpmu-compare*(1), *taskpmu-report*(1)
	Read perf's and simulators' output, compare it with exact counts, and
	name bottlenecks.

*taskpmu-calibrate*(1), *taskpmu-doctor*(1)
	Measure what an interrupt leaks into a task, and check that this machine
	counts rightly.

# OUTPUT OPTIONS

The commands that print counts share these.

*-f*, *--format* _format_
	*table* is for reading, and its layout may change. *csv* and *json* hold
	every row; *json* also describes the machine and the events. *shell* is
	the total as assignments for *eval*, *perf* is the total as *perf stat -x*
	writes it, and *runs* is one line of CSV per run.

*-o*, *--output* _file_
	Write to _file_, or to standard output for *-*. It is checked before
	anything is counted, and replaced only by a whole result. With *-I* it
	therefore appears at the end; redirect standard output to follow it live.
	Links, pipes and devices are written through. If writing fails, the
	result is saved in TMPDIR or _/tmp_, or else printed on standard error,
	and the error says where.

	Without *-o* the counts go to standard output, and a counted command's
	output goes to standard error. For *table* with a command it is the other
	way round.

*-x*, *--separator* _character_
	The separator of *csv*, *perf* and *runs*; *\\t* is a tab. Without *-f* it
	selects *perf*.

*--by* _what_
	One row per *thread* (the default), *process*, *name*, *region* or
	*function*, or per *cpu* of the whole machine, or one *total*.

*--trials* _n_
	The divisor of MISS_PER_TRIAL and CYCLES_PER_TRIAL, such as *1e8*.

*--rows* _n_|*all*
	How many of the largest rows *table* names; it sums the rest. The default
	is 25.

*--all-columns*
	Add what the interrupts that hit each task consumed, by class. JSON
	always has these columns.

# EXIT STATUS

0 for success, 2 for wrong usage and 1 for other failures, unless a command's
page says otherwise.

# ENVIRONMENT

*COLUMNS*
	The width of *table*, in place of the terminal's.

*NO_COLOR*
	If set, no bold type in *table* and no colour in *top*.

*LC_ALL*, *LC_CTYPE*, *LANG*
	Whether the terminal takes UTF-8. Numbers never follow the locale.

# SEE ALSO

*taskpmu*(7), *libtaskpmu*(3), *taskpmu-region*(3), *perf-stat*(1)
