taskpmu-stat(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-stat - count a command, running tasks or the whole machine

# SYNOPSIS

*taskpmu stat* [_option_]... [*--*] _command_...

*taskpmu stat* [_option_]... *-a* | *-p* _pid_ | *-t* _tid_ | *-G* _path_ | *-u* _user_ [*--* _command_...]

# DESCRIPTION

Prints a row for each thread, and separate rows for the interrupts that hit them.
A command is counted with all its descendants until it ends. Those that outlive it
are *live*.

With *-a*, *-p*, *-t*, *-G* or *-u*, a command only sets the duration. Without one,
counting ends at Ctrl-C, or when the tasks of *-p* or *-t* have ended.

The output options are in *taskpmu*(1). For perf's own flags and defaults, see
*taskpmu-perf*(1).

# WHAT TO COUNT

*-e*, *--events* _list_
	Events, separated by commas; see *taskpmu-list*(1). The default is those of
	the kept set, or else *cycles*, *instructions*, *cycles:k* and
	*instructions:k*. Short of counters, it loses *cycles:k*, *instructions:k*
	and *cycles*, in that order, with a note. Time, switches, interrupts and
	faults are always counted, even without a PMU.

	perf's *task-clock*, *cpu-clock*, *context-switches* (*cs*), *page-faults*
	(*faults*) and *cpu-migrations* (*migrations*) take no counter. They stand
	for TIME_NS, SWITCHES, FAULTS and MIGRATIONS. A CPU's, core's or socket's row
	has the last three only if they are named.

*-m*, *--metrics* _sets_
	Metric sets: *standard*, *cache*, *tlb*, *branch*, *stalls*, *bandwidth*,
	*topdown*; or single metrics of these. Each may end in *:k* or *:uk*. *-e* and *-m* may be repeated.

*-a*, *--all*
	Every task that ran, every interrupt, and idle.

*-p*, *--pid* _list_
	Running processes, and the tasks that they create from now on. A note names
	the children that are left out.

*--children*
	With *-p*, also the descendants that run already.

*-t*, *--tid* _list_
	Running threads.

*-G*, *--cgroup* _list_
	What runs in these v2 cgroups and below them. Each is a path such as
	*/system.slice*, a folder under /sys/fs/cgroup, or a systemd unit such as
	*db.service* or *db*. Of several units with one name, it is the one nearest
	to the root.

*-u*, *--user* _list_
	What runs with these real user IDs, given as names or numbers; with *-G*,
	only in those cgroups. Both may be repeated, and give an ordinary user only
	their own tasks. Interrupts get one row for each class, and *--by cpu* is
	refused.

*-C*, *--cpus* _list_
	Count only on these CPUs, such as *0,2-3*. It implies *-a* unless tasks
	are chosen. FAULTS and MIGRATIONS are then NA, except by CPU.

*--function* _name_[@_library_]
	Count only this function, in the command or the tasks of *-p* or *-t*, with
	probes and no rebuild. _name_ may be a glob or a C++ name, and may be
	repeated. There is a row for each function; *--by thread* gives one for each
	in each thread. It needs CAP_SYS_ADMIN, and excludes *-I* and windows. See
	_regions.md_.

*--wait*[=_seconds_]
	If others hold the counters, queue for them, by default without a limit. The
	command and its clock start afterwards. Events that could never fit beside
	the kept ones are refused at once, and the default set loses only those.

*--no-ipi*
	Read without interrupting other CPUs, such as isolated ones. Running tasks
	and per-CPU rows are flagged *stale*, and there is no residual. Starting a
	set does interrupt every CPU, so do that earlier with *taskpmu-start*(1).

*--correct*
	Move what interrupts leak into tasks' counts to the interrupt rows. It runs
	*taskpmu-calibrate*(1) first if no calibration is stored. Others' events
	change the leak. A note says so if they differ at a reading; those that came
	and went between two go unnoticed.

# INTERVALS, REPEATS AND PASSES

*-I*, *--interval* _ms_
	Report every _ms_ milliseconds. The intervals sum exactly to the total. A
	late reading spans several, with a note. It excludes *-r* and *--passes*.

*--interval-count* _n_
	End after _n_ reports, as *--timeout* does.

*-r*, *--repeat* _n_
	Run the command _n_ times, holding the counters throughout. Each count is
	the median of all runs, failed ones too, or the lower of two middle values.
	Ratios are computed from the medians. The total is the median of the runs'
	totals, not the sum of the rows.

*--warmup* _n_
	First run the command _n_ times, and neither report nor store those runs.
	If one fails, *stat* ends with its status.

*--stable*[=_variables_]
	Make a deterministic program count the same user-mode instructions in every
	run. It gets no address randomisation, and a stack that is padded to a fixed
	depth. Its environment keeps only PATH, HOME, TMPDIR, LANG, LC\_\*, LD\_\* and
	_variables_, a list of names or globs. On x86 it implies *--correct*, which
	leaves the overcount in regions and functions.

*--pre* _command_, *--post* _command_
	Have /bin/sh run these before and after each run, pass and warm-up. They are
	not counted and get no input. If one fails, *stat* reports the runs so far.

*--passes*
	Count each group of *taskpmu-plan*(1) in turn. Otherwise events that do not
	fit together are refused. The free counters are reserved from the first pass
	to the last. If perf takes one meanwhile, *stat* reports the finished passes
	with status 1, or with *--wait* waits for it.

	A command runs once for each group. A task whose instructions differ is
	flagged *drift*, and one that some pass lacks also *partial*. Time,
	switches, interrupts and faults are the first pass's. Interrupts differ in
	every pass, so their rows are flagged *window*.

	For running tasks, the groups take consecutive windows, and rows are
	flagged *window*. *--by total* gives one row, in which each ratio comes from
	a single window.

*--window* _ms_
	The length of each window when no command sets it. The default is 1000.

Across runs and passes, tasks are matched by their place in the fork tree, and
processes by their first thread's. Each run gets the same input: a file is read from
the same offset, and a pipe or socket, also as /dev/fd/_N_, is kept in TMPDIR as far
as the command reads it. Reading a terminal fails with EBADF.

# WINDOWS

Only what runs inside a window is counted, and the elapsed time is that of the
windows; user and system time are the whole run's. Each edge is one snapshot of all CPUs, so windows add up exactly. A task
that ran only outside them has a row of zeros. If none opens, all rows are flagged
*partial*. Every run and pass of a command has its own windows. Regions and functions
are refused, since a call that spans an edge cannot be divided.

*-D*, *--delay* _ms_
	Open the first window after _ms_ milliseconds, or with *-1* when *--control*
	says so. *-I* and *--timeout* run from the end of the delay, or with *-1*
	from the start.

*--timeout* _ms_
	End the count after _ms_ milliseconds. The command and its descendants then
	get SIGTERM, *stat* waits for the command, and the status is 0. Other tasks
	are never signalled. With *--passes* it limits each pass.

*--control* *fifo:*_control_[*,*_ack_] | *fd:*_control_[*,*_ack_]
	Obey the lines *enable*, *disable* and *ping* from a FIFO that exists, or an
	inherited descriptor, as *perf-stat*(1) does. Once the edge is passed, _ack_
	gets the five bytes *ack\\n\\0*. Only a program that waits for them knows on
	which side its work falls. Other commands are acknowledged and ignored, with
	a note.

```
mkfifo ctl ack
taskpmu stat -D -1 --control fifo:ctl,ack -- sh -c '
    ./load; echo enable >ctl; read -r _ <ack; ./solve'
```

# SIGNALS

After SIGINT, SIGQUIT, SIGTERM or SIGHUP, *stat* waits for the command and then
reports. It passes on the signals that the terminal did not send to both. A
second signal within two seconds reports at once, and leaves the command running.

If the reader of *-I*'s output goes away, the command and its descendants get
SIGTERM. If counting itself fails, *stat* says so and waits for the command.

# EXIT STATUS

The command's: 126 if it cannot be executed, 127 if it is not found, and 128 plus
the number of a signal that ended it. Of several runs, the first that is not 0.
If the command was not started or the result not written, as in *taskpmu*(1);
128 plus its number if a signal ended *--wait*.

# SEE ALSO

*taskpmu*(1), _guide-per-task.md_
