taskpmu-top(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-top - watch the exact rates of tasks and interrupts

# SYNOPSIS

*taskpmu top* [_option_]...

# DESCRIPTION

Shows what each task, however short-lived, counted per second in the latest
interval. Interrupts and idle are summed over the CPUs. TIME% is a share of one CPU,
and a *!* marks a row whose flag the bottom line names. For a file or a pipe, use
*taskpmu stat -a -I 1000*.

# OPTIONS

*-I*, *--interval* _ms_
	The delay between updates, 50 or more. The default is 1000.

*--by* *thread*|*process*|*name*|*cgroup*|*user*
	The default is *process*.

*--sort* _column_, *--filter* _text_
	Start with this order, by default *TIME*, or this filter.

*-e*, *-m*, *-p*, *--children*, *-t*, *-G*, *-u*, *-C*, *--wait*, *--no-ipi*, *--correct*
	As in *taskpmu-stat*(1). The events must fit the counters together. With
	*-p* or *-t*, *top* ends when those tasks do.

# KEYS

*Left*, *Right*, *<*, *>*
	Sort by the next column, which comes into view. *r* reverses the order.

*/*
	Show only rows whose name or kind contains the text, in any letter case,
	or whose pid it is. *Enter* keeps the filter and *Esc* clears it. The
	*total* ignores it.

*t*, *n*
	Switch from processes to threads or names, and back.

*g*, *u*
	Switch to cgroups or users, and back. The counts start anew.

*i*
	Hide or show interrupts and idle.

*c*
	Switch between rates and counts since *top* began. There, every 4096 exited
	tasks are summed in one row.

*Up*, *Down*, *PgUp*, *PgDn*, *Home*, *End*
	Scroll.

*+*, *-*
	Double or halve the delay.

*Space*
	Hold or release the screen. Counting goes on.

*?*, *q*
	Show the keys, flags and notes; quit.

# SEE ALSO

*taskpmu*(1)
