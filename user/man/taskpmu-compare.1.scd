taskpmu-compare(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-compare - compare exact counts with sampled or simulated ones

# SYNOPSIS

*taskpmu compare* [_option_]... _exact_ _other_

*taskpmu compare --sample* _period_[,_period_]... [_option_]... *--* _command_...

# DESCRIPTION

The first form prints both totals, their difference and the error, for each
metric that both sides have. Each side is a file that *taskpmu-import*(1) reads, a
dataset, a table from *taskpmu-export*(1), or a folder of files.

The second form runs _command_ once for each _period_, under *perf record* and
under the module at the same time, and compares each thread's counts. The
readable table goes to standard error. If the command fails, later periods are
skipped.

_compare.md_ describes the columns, and how rows, metrics and workloads are matched.

# OPTIONS

*--tolerance* [_metric_=]_percent_
	The largest error that passes, for one metric or for all the others, time
	and switches too. It may be repeated. With *--sample* it applies to the
	total.

*--by* _what_
	Compare row by row: *thread*, *process*, *name*, *cpu*, *region* or
	*function*. The default is *total*. *--sample* takes *thread* (its
	default), *process*, *name* or *total*.

*-f*, *--format* *table*|*csv*|*json*
	The format of the result.

*--html* _file_
	Also write a self-contained page with the tables and plots.

*-o*, *-x*, *--rows*
	As in *taskpmu*(1).

## For files

*--only* _metric_[,_metric_]...
	Compare just these.

*--full-system*
	The plain keys of _other_ include kernel mode, as those of a simulator that
	runs an operating system do.

*--strict*
	Exit with 1 after any warning, as a gate should. There is one for a
	command that failed, a file that may be cut short, a workload or task that
	one side lacks, and an event that only _exact_ counted. A CSV without the
	flag *failed* cannot show a failure.

*--meanings*
	List what each key counts on each CPU family and simulator, and exit.

*--tag* _key_=_value_
	Only the runs of a dataset that have this tag.

*--dump* _n_|*last*, *--from* _format_
	As in *taskpmu-import*(1), for _other_.

## For a command

*--sample* _period_[,_period_]...
	Take one sample for every _period_ events. 1e6 is a million.

*-e*, *--event* _event_
	What to sample. The default is *cycles:uk*. *task-clock* is in nanoseconds,
	and is the default on a machine without a PMU.

# ENVIRONMENT

*PERF*
	The perf to run, 5.10 or later. The default is *perf*.

*TMPDIR*
	Where the samples are kept during the run.

# EXIT STATUS

0 if everything is within its tolerance, or has none. 1 if something is outside,
or if a tolerance is given and a workload of both sides went unchecked.
2 for wrong usage, a file that cannot be read, sides with nothing in common, a
metric that is named but that a workload lacks, and a command or perf that fails.

# EXAMPLES

	taskpmu compare exact.csv m5out --tolerance INSTR=0.1 --tolerance 10

	taskpmu compare --sample 1e5,1e6,1e7 -- make -j8

# SEE ALSO

*taskpmu*(1), *taskpmu-import*(1), *taskpmu-record*(1), *perf-record*(1)
