taskpmu-compare(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-compare - compare exact counts with sampled or simulated ones

# SYNOPSIS

*taskpmu compare* [_option_]... _exact_ _other_

*taskpmu compare --sample* _period_[,_period_]... [_option_]... *--* _command_...

# DESCRIPTION

The first form compares each metric that both sides have. A side is a file that
*taskpmu-import*(1) reads, a folder of them, a dataset or its export.

The second runs _command_ once for each _period_, until it fails, under both
*perf record* and the module. The readable table goes to standard error.

# OPTIONS

*--tolerance* [_metric_=]_percent_
	The largest error that passes, for one metric or for all the others, time
	and switches too. A metric is a key such as *INSTR*, or an event such as
	*instructions*. It may be repeated. With *--sample* it applies to the total.

*--by* _what_
	Compare row by row. The default is *total*. Cgroups, also those of
	*perf stat -G*, and users match by name. *--sample* takes only *thread*
	(its default), *process*, *name* or *total*.

*-f*, *-o*, *-x*, *--rows*, *--html*
	See *taskpmu*(1).

## For files

*--only* _metric_[,_metric_]...
	Compare just these.

*--full-system*
	The plain keys of _other_ include kernel mode.

*--strict*
	Exit with 1 after any warning, such as for a failed command, a file that may
	be cut short, a workload or task that one side lacks, or an event that only
	_exact_ counted. A CSV shows a failure only by the flag *failed*.

*--meanings*
	List what each key counts on each CPU family and simulator, and exit.

*--tag*
	As in *taskpmu-export*(1).

*--dump*, *--from*
	As in *taskpmu-import*(1), for _other_.

## For a command

*--sample* _period_[,_period_]...
	Take one sample for every _period_ events, such as *1e6*.

*-e*, *--event* _event_
	What to sample. The default is *cycles:uk*, or without a PMU *task-clock*,
	which is in nanoseconds.

# ENVIRONMENT

*PERF* names the perf to run, 5.10 or later. The samples are kept in *TMPDIR*.

# EXIT STATUS

1 if something is outside its tolerance, or if one is given and a workload of both
sides went unchecked. 2 for wrong usage, an unreadable file, sides with nothing in
common, a named metric that a workload lacks, or a command or perf that fails.

# SEE ALSO

*taskpmu*(1), *taskpmu-diff*(1), _compare.md_
