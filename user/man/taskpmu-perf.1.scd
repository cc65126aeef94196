taskpmu-perf(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-perf - count with the flags, defaults and formats of perf stat

# SYNOPSIS

*taskpmu perf stat* [_option_]... [[*--*] _command_...]

# DESCRIPTION

Put *taskpmu* before *perf stat* in a script. The lines are those of perf 6.12, but
no count is scaled, and a task's counts leave out the interrupts that hit it.
Without a command or a target, it counts the machine until Ctrl-C.

*-D*, *--timeout*, *--interval-count*, *--control*, *--pre*, *--post* and *--passes*
are as in *taskpmu-stat*(1). A flag of perf's that is not on this page is refused.
_perf.md_ lists what else differs.

# WHAT TO COUNT

*-e*, *--event* _list_
	Events and {groups}, which are printed as typed, or under their *name=*. They
	count both modes unless they end in *:u* or *:k*. For an ordinary user, hardware
	events count user mode, and their names get *:u*. The modifiers *G*, *I* and *R* are
	refused, and perf's others change nothing. The software events are those of
	*taskpmu-stat*(1), *duration_time*, *user_time* and *system_time*.

	The default is *task-clock* (for CPUs, *cpu-clock*), *context-switches*,
	*cpu-migrations*, *page-faults*, *cycles*, stalled cycles where perf has
	them, *instructions*, *branches* and *branch-misses*.

*-d*, *--detailed*
	Add loads and misses of the L1 data and last-level caches; twice, of the L1
	instruction cache and the TLBs; three times, prefetches. Most CPUs then
	need *--passes*.

*-M*, *--metrics* _list_
	*IPC*, *CPI*, *TopdownL1* or *PipelineL1*, their parts such as
	*tma_retiring*, or the sets and metrics of *taskpmu list --sets*.

*--topdown*
	Level 1, as a line of names and a line of values. With *-e* or *-d* it is
	*-M TopdownL1*.

*-a*, *--all-cpus*, *-C*, *--cpu* _list_
	All that the machine or these CPUs do, with interrupts and idle.

*-p*, *--pid* _list_, *-t*, *--tid* _list_
	Running processes or threads.

*-G*, *--cgroup* _list_
	With *-a* or *-C*: count the first event in the first v2 cgroup and below it,
	the second in the second, and so on. A lone cgroup is for all events before
	it. An event without one counts everything.

*-r*, *--repeat* _n_
	Run the command _n_ times, and give each mean with its standard error.

*-I*, *--interval-print* _ms_
	Print the counts of every _ms_ milliseconds.

# OUTPUT

Text goes to standard error, and its numbers follow the locale. Those of *-x* and
*-j* never do.

*-x*, *--field-separator* _text_
	Write the fields
	_value_,_unit_,_event_,[_cgroup_,][_error_%,]_runtime_,100.00,_metric_,_unit_,
	after the time and place if there are any. In the name of a thread or a
	cgroup, the separator becomes an underscore.

*-j*, *--json-output*
	Write the same as one object on each line.

*-o*, *--output* _file_, *--append*
	Write to _file_, which is emptied first unless *--append* is given.

*--log-fd* _n_
	Write to an inherited descriptor.

*-A*, *--no-aggr*
	With *-a* or *-C*, lines for each CPU. *--no-merge* is the same.

*--per-core*, *--per-socket*, *--per-die*, *--per-cluster*, *--per-node*, *--per-cache*[=_level_]
	The same for each group of CPUs, with their number.

*--per-thread*
	With *-p*, *-t* or *-a*, lines for each thread, also for those born meanwhile.

*<not supported>* stands for an event that cannot be counted here, and *<not counted>*
for one of which nothing ran.

A count's flags, which _schema.md_ explains, follow its metric's unit, as in *insn per
cycle [flagged=partial+gap]*. No field or line is added, and *taskpmu-import*(1) reads
them back. The reasons go to standard error, unless that is a file or pipe which
also gets the counts.

# EXIT STATUS

As for *taskpmu-stat*(1).

# SEE ALSO

*taskpmu*(1), *perf-stat*(1), _perf.md_
