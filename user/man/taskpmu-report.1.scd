taskpmu-report(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-report - rank rows by cycles lost, and name each bottleneck

# SYNOPSIS

*taskpmu report* [_option_]... _file_|_dir_

# DESCRIPTION

Ranks the functions, regions or tasks of a run by the cycles that they lose.
_report.md_ describes the columns, and what counts as lost.

_file_ is anything that *taskpmu-import*(1) reads. _dir_ is a dataset or a folder
of such files, whose runs are shown side by side and then one by one.

# OPTIONS

*--by* _what_
	As in *taskpmu*(1). The default is *function* if the file has functions,
	else *region* if it has regions, else *thread*.

*--penalty* _name_=_number_
	Change one of the penalties in _report.md_, or *ipc*, which is the IPC of
	code that loses nothing.

*--tag* _key_=_value_
	Only the runs of a dataset that have this tag.

*--dump* _n_|*last*, *--from* _format_
	As in *taskpmu-import*(1).

*-f*, *--format* *table*|*csv*|*json*
	CSV and JSON hold every row, and its loss to each cause.

*--html* _file_
	Also write a page with no script and no outside resource. It has the
	ranking, a stacked bar for each row, interrupts by source, a timeline for
	intervals, and runs side by side. Pointing at a bar shows its value.

*-o*, *-x*, *--rows*
	As in *taskpmu*(1).

# EXIT STATUS

2 for a file that cannot be read or has nothing to rank by.

# EXAMPLE

	taskpmu report callgrind.out.4242 --penalty llc=200

# SEE ALSO

*taskpmu*(1), *taskpmu-import*(1), *taskpmu-stat*(1), *taskpmu-record*(1)
