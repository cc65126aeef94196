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
every context switch. This command reads them: one exact row for each thread,
and rows of their own for interrupts and idle. *taskpmu*(7) explains the
concepts.

Counting needs root or CAP_PERFMON, unless root has shared a counter set with
*taskpmu start*. Commands that only read files need neither, nor the module.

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
	*table* is for reading. *csv* and *json* hold every row; *json* also
	describes the machine and the events. *shell* is the total as assignments
	for *eval*, *perf* is the total as *perf stat -x* writes it, and *runs* is
	one line of CSV per run.

*-o*, *--output* _file_
	Write to _file_, or to standard output for *-*. It is checked before
	anything is counted, and replaced only by a whole result. If writing
	fails, the result is saved elsewhere and the error says where.

	Without *-o* the counts go to standard output, and a counted command's
	output goes to standard error. Only for *table* with a command is it the
	other way round.

*-x*, *--separator* _character_
	The separator of *csv*, *perf* and *runs*; *\\t* is a tab. Without *-f* it
	selects *perf*.

*--by* _what_
	One row per *thread* (the default), *process*, *name*, *cpu*, *region* or
	*function*, or one *total*.

*--trials* _n_
	The divisor of MISS_PER_TRIAL and CYCLES_PER_TRIAL, such as *1e8*.

*--rows* _n_|*all*
	How many of the largest rows *table* names; it sums the rest. The default
	is 25.

*--all-columns*
	Add what the interrupts that hit each task consumed, by class.

# EXIT STATUS

0 for success, 2 for wrong usage and 1 for other failures. With a counted
command, its status: 126 or 127 if it could not be executed, and 128 plus the
signal's number if it was killed. The pages of *import*, *compare*, *report* and
*doctor* give their own.

# ENVIRONMENT

*COLUMNS*
	The width of *table*, in place of the terminal's.

*NO_COLOR*
	If set, no bold type in *table* and no colour in *top*.

*LC_ALL*, *LC_CTYPE*, *LANG*
	Whether the terminal takes UTF-8. Numbers never follow the locale.

*TMPDIR*
	Where a result is saved if it cannot be written, and where piped input is
	kept for repeats and passes.

# EXAMPLES

Every process of a build:

	taskpmu stat --by process -- make -j8

Every thread, for a spreadsheet:

	taskpmu stat -f csv -o counts.csv -- ./simulate

The totals as shell variables:

	eval "$(taskpmu stat -f shell --trials 1000 -- ./simulate)"

# SEE ALSO

*taskpmu*(7), *libtaskpmu*(3), *taskpmu-region*(3), *perf-stat*(1)
