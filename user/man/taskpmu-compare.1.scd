taskpmu-compare(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-compare - compare exact counts with sampled or simulated ones

# SYNOPSIS

*taskpmu compare* [_option_]... _exact_ _other_

*taskpmu compare --sample* _period_[,_period_]... [_option_]... *--* _command_...

# DESCRIPTION

The first form prints, for each metric that both sides have, both values, their
difference and the error relative to _exact_. It warns if they were counted in
different modes, if one key means different things in their CPUs or simulators,
or if one is scaled or otherwise flagged. It needs neither the
module nor any privilege.

Each side is a file that *taskpmu-import*(1) reads, a dataset, or a folder of
files. Suites are matched by workload, which in a folder is the name of the file
without its suffixes, or of the folder around stats.txt or sim.out. Several runs
of a workload give their median. Each metric then also gets its mean absolute
error, its worst case and its correlation.

The second form runs _command_ once for each _period_, under *perf record* and
under the module at the same time. For each thread it prints the exact count,
the sampled estimate, the error, the error to be expected from that many
samples, and the interrupt work that sampling charges to the thread. A summary
gives the error against the period, and the threads that got no sample.

# OPTIONS

*--tolerance* [_metric_=]_percent_
	The largest error that passes, for one metric or for all the others. May be
	given many times. With *--sample* it applies to the total.

*--by* _what_
	Compare row by row: *cpu* by number, and *name*, *region* or *function* by
	name. *thread* and *process* go by tid and pid within one run, and by name
	and place in the fork tree across runs. The default is *total*.
	With *--sample*: *thread* (the default), *process*, *name* or *total*.

*-f*, *--format* *table*|*csv*|*json*
	The CSV starts with SCOPE, METRIC, EXACT, OTHER, DIFF, DIFF_PCT and NOTE.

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
	Exit with 1 after any warning, such as a workload that one side lacks or a
	command that failed.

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
metric that is named but not compared, and a command or perf that fails.

# EXAMPLES

	taskpmu compare exact.csv m5out --tolerance INSTR=0.1 --tolerance 10

	taskpmu compare measured simulated --strict --html validation.html

	taskpmu compare --sample 1e5,1e6,1e7 -- make -j8

# SEE ALSO

*taskpmu*(1), *taskpmu-import*(1), *taskpmu-record*(1), *perf-record*(1)
