taskpmu-top(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-top - watch the exact rates of tasks and interrupts

# SYNOPSIS

*taskpmu top* [_option_]...

# DESCRIPTION

Shows what each task, each interrupt and idle counted in the latest interval,
per second. A task that was born and died within the interval has its row too.
Interrupts and idle are summed over the CPUs.

TIME% is a share of one CPU. INTS is the interrupts that hit a task, or an
interrupt's calls. The *total* row ignores the filter. A *!* marks a row that is
not exact, and the bottom line names its flag. Columns that do
not fit come into view as the sort moves to them.

For a file or a pipe, use *taskpmu stat -a -I 1000*.

# OPTIONS

*-I*, *--interval* _ms_
	The delay between updates, 50 or more. The default is 1000.

*--by* *thread*|*process*|*name*
	What a row of tasks is. The default is *process*.

*--sort* _column_
	Start sorted by _column_, such as *INSTR*, *IPC* or *NAME*. The default is
	*TIME*.

*--filter* _text_
	Start with this filter.

*-e*, *-m*, *-p*, *--children*, *-t*, *-C*, *--no-ipi*, *--correct*
	As in *taskpmu-stat*(1). The events must fit the counters together. With
	*-p* or *-t*, *top* ends when those tasks do.

# KEYS

*Left*, *Right*, *<*, *>*
	Sort by the next column. *r* reverses the order.

*/*
	Show only rows whose name or kind contains the text, in any letter case,
	or whose pid it is. *Enter* keeps the filter and *Esc* clears it.

*t*, *n*
	Switch between threads and processes, or between names and processes.

*i*
	Hide or show interrupts and idle.

*c*
	Switch between rates and counts since *top* began. Whenever 4096 exited
	tasks have gathered there, they are summed in one row.

*Up*, *Down*, *PgUp*, *PgDn*, *Home*, *End*
	Scroll.

*+*, *-*
	Double or halve the delay.

*Space*
	Hold the screen, or let it go on. Counting does not stop.

*?*, *q*
	Show the keys, flags and notes; quit.

# EXAMPLES

	taskpmu top -m cache --sort L1_MISSES

	taskpmu top -p 4242 --by thread -I 200

# SEE ALSO

*taskpmu*(1), *taskpmu-stat*(1), *top*(1)
