taskpmu-report(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-report - rank rows by cycles lost, and name each bottleneck

# SYNOPSIS

*taskpmu report* [_option_]... _file_|_dir_

# DESCRIPTION

_file_ is anything that *taskpmu-import*(1) reads. _dir_ is a dataset or a folder
of such files, whose runs are shown side by side and then one by one.

# OPTIONS

*--by* _what_
	The default is *function* if the file has functions, else *region* if it
	has regions, else *thread*.

*--penalty* _name_=_number_
	Change one of the penalties in _report.md_, or *ipc*.

*--tag*
	As in *taskpmu-export*(1).

*--dump*, *--from*
	As in *taskpmu-import*(1).

*-f*, *-o*, *-x*, *--rows*, *--html*
	See *taskpmu*(1).

# EXIT STATUS

2 for a file that cannot be read or has nothing to rank by.

# SEE ALSO

*taskpmu*(1), _report.md_
