taskpmu-diff(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-diff - show what changed between two versions, and fail on a rise

# SYNOPSIS

*taskpmu diff* [_option_]... _old_ _new_

*taskpmu diff* [_option_]... _dataset_ _key_*=*_old_ _key_*=*_new_

# DESCRIPTION

Compares the totals of two versions, and then each process, region or function,
the largest change first.

A side that names a folder, or a file that is no program, is read as in
*taskpmu-compare*(1). Anything else is a command. The second form takes the runs
with one tag of a dataset or its export as _old_, and those with another as _new_.

Commands take turns, five times each. They get the same input, and their standard
output is discarded. If either has a pipe, a variable or other shell syntax, /bin/sh
runs both, and is counted too. Only its status is seen, so a failure early in a
pipeline passes; use *bash -o pipefail -c*. With *--stable*, an unset variable fails.

Each count is the median of a side's runs. The result names the metrics that were
identical in every run, and gives the range of the others. A change is _inside the
noise_ if the sides' ranges meet.

# OPTIONS

*--max-increase* [_metric_=]_percent_
	The largest rise of the median that passes, inside the noise or not. Any
	fall passes. A metric is an event such as *instructions*, or a key such as
	*INSTR*. Without one, the limit is for all other events, but not for time,
	faults or ratios. It may be repeated. Unless *-e* or *-m* is given, the
	events that it names are counted.

	Limits hold for each workload's total. With *--by* or *--function* they also
	hold for each row that both sides have.

*--by* _what_
	The rows. The default is *process*, or what the saved runs were counted by.
	Processes match by name and parent; a command may have another name in _new_.

*--only* _metric_[,_metric_]...
	Compare just these, and list the rows for each.

*--strict*
	Exit with 1 after any warning.

*--name* _workload_, *--tag*
	Choose among saved runs, as in *taskpmu-export*(1).

*-f*, *--format* _format_
	*table*, *csv*, *json* or *markdown*. That fits a comment on a pull request,
	and includes the warnings.

*-o*, *-x*, *--rows*
	See *taskpmu*(1).

*--stable*, *-r*, *--warmup*, *--pre*, *--post*, *-e*, *-m*
	These and the other options of *taskpmu-stat*(1), but for its intervals, apply
	to both commands. Save a baseline with the same ones.

# EXIT STATUS

1 if a count rose above its limit. 2 for wrong usage, an unreadable file, or a
command that failed, also in a saved run. Also 2 if a limit could not be checked:
the count is missing, or is flagged other than *corrected* or *drift*, the sides
count different things, or _new_ lacks a workload or region of _old_.

# SEE ALSO

*taskpmu*(1), _guide-ci.md_, _compare.md_
