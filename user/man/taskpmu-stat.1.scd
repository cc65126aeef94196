taskpmu-stat(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-stat - count a command, running tasks or the whole machine

# SYNOPSIS

*taskpmu stat* [_OPTION_]... [*--*] _COMMAND_ [_ARGUMENT_]...

*taskpmu stat* [_OPTION_]... *-a* | *-p* _PID_ | *-t* _TID_ [*--* _COMMAND_]

# DESCRIPTION

Prints one exact row for each thread, and separate rows for the interrupts that
hit those threads. A command is counted from its exec until it ends, with all
its descendants. Those that outlive it are counted until then, and are *live*.

With *-a*, *-p* or *-t*, a command only sets the duration. Without one, counting
ends at Ctrl-C, or when the chosen tasks have ended.

The output options are in *taskpmu*(1).

# WHAT TO COUNT

*-e*, *--events* _LIST_
	Events, separated by commas; see *taskpmu-list*(1). The default is the
	events of the set that *taskpmu-start*(1) began, or else *cycles*,
	*instructions*, *cycles:k* and *instructions:k*. Where fewer counters are
	free, it loses *cycles:k*, *instructions:k* and *cycles*, in that order,
	with a note. Without a PMU it still gives time, switches and interrupts.

*-m*, *--metrics* _SETS_
	Metric sets: *standard*, *cache*, *tlb*, *branch*, *stalls*, *bandwidth*,
	*topdown*. Each may end in *:k* or *:uk*, as an event does.

*-a*, *--all*
	Every task that ran, every interrupt, and idle, followed by the residual.

*-p*, *--pid* _LIST_
	Running processes, and the tasks that they create from now on. A note names
	children that run already, and so are left out.

*--children*
	With *-p*, also the descendants that run already.

*-t*, *--tid* _LIST_
	Running threads.

*-C*, *--cpus* _LIST_
	Count only on these CPUs, such as *0,2-3*. It implies *-a* unless *-p* or
	*-t* is given. FAULTS is then NA.

*--no-ipi*
	Read without interrupting other CPUs, so as to leave isolated ones alone.
	Running tasks and per-CPU rows are flagged *stale*: they lack what
	happened since their CPU last switched tasks. There is no residual.
	Starting a set does interrupt every CPU, so begin it earlier with
	*taskpmu-start*(1).

*--correct*
	Move what interrupts leak into tasks' counts to the interrupt rows; see
	*taskpmu-calibrate*(1). Rows are flagged *corrected*.

# INTERVALS, REPEATS AND PASSES

*-I*, *--interval* _MS_
	Report every _MS_ milliseconds. The column T_NS is the interval's end. The
	intervals sum exactly to the total. A reading that comes late spans several,
	and a note says how many were skipped. It excludes *-r* and *--passes*.

*-r*, *--repeat* _N_
	Run the command _N_ times, holding the counters throughout. Tasks are
	matched by their place in the fork tree, and processes by their first
	thread's. Each count is the median, or the lower of two middle values,
	with columns for its range. Ratios are computed from the medians. The
	total is the median of the runs' totals, which need not be the sum of the
	rows. Events whose total never changed are called identical. A run that
	fails stays in the medians. *-f runs* gives each run its own line instead.

	Every run and pass gets the same input. A file is read from the same
	offset. A pipe or socket, also one named as /dev/fd/_N_, is kept in TMPDIR
	as the command reads it, and is otherwise not consumed. Reading a terminal
	fails with EBADF.

*--passes*
	Events that do not fit the counters together are refused, unless this is
	given. Then each group of *taskpmu-plan*(1) is counted in turn. If
	another client takes the counters between two passes, *stat* waits up to
	30 s, and then reports the finished ones with status 1.

	A command runs once for each group, and rows are joined by their place in
	the fork tree. Every pass counts instructions. A task whose instructions
	differ is flagged *drift*, and INSTR_DRIFT is the most less the least. A
	task that some pass lacks is also *partial*. Time, switches, interrupts and
	faults are those of the first pass. Interrupts differ in every pass, so
	their rows are flagged *window*.

	With *-a*, *-p* or *-t*, the groups take consecutive windows. Rows are
	flagged *window*, and the column WINDOW says which. With *--by total* there
	is one row, and each ratio comes from a single window.

*--window* _MS_
	The length of each window when no command sets it. The default is 1000.

# SIGNALS

After SIGINT, SIGQUIT, SIGTERM or SIGHUP, *stat* waits for the command and then
reports. It passes on the signals that the terminal did not send to both. A
second signal within two seconds reports at once, and leaves the command running.

If the reader of *-I*'s output goes away, the command and its descendants get
SIGTERM. If counting itself fails, *stat* says so and waits for the command.

# EXIT STATUS

The command's: 126 if it cannot be executed, 127 if it is not found, and 128 plus
the number of a signal that ended it. Of several runs, the first that is not 0.
Any status but 0 flags every row *failed*. If the command was not started or the
result was not written, the status is as in *taskpmu*(1).

# EXAMPLES

```
taskpmu stat --by process -- make -j8
taskpmu stat -m standard --passes -f csv -o counts.csv -- ./simulate
taskpmu stat -a --by cpu -I 1000 -- sleep 10
eval "$(taskpmu stat -f shell --trials 1000 -- ./simulate)"
```

# SEE ALSO

*taskpmu*(1), *taskpmu-record*(1), *taskpmu-top*(1), *taskpmu*(7)
