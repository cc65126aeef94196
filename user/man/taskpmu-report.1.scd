taskpmu-report(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-report - rank rows by cycles lost, and name each bottleneck

# SYNOPSIS

*taskpmu report* [_option_]... _file_|_dir_

# DESCRIPTION

Ranks the functions, regions or tasks of a run by the cycles that they lose. Each
row gets its share of the run, its bottleneck (front end, back end, bad
speculation, memory, TLB or interrupts) and the evidence. Where only cycles and
instructions were counted, the bottleneck is *unknown*. Where no loss is known,
rows are ranked by what was counted, such as instructions or time.

The column BASIS says how the loss is known: from *top-down* counts, from counts
of *stalls*, *counted* in interrupts, or as an *estimate* that charges each miss
a fixed number of cycles.

_file_ is anything that *taskpmu-import*(1) reads. _dir_ is a dataset or a folder
of such files, whose runs are shown side by side and then one by one. It needs
neither the module nor any privilege.

# OPTIONS

*--by* _what_
	As in *taskpmu*(1). The default is *function* if the file has functions,
	else *region* if it has regions, else *thread*.

*--penalty* _name_=_number_
	Change what an estimate assumes. The defaults, in cycles for each miss, are
	branch=15, llc=150, l2=30, l1=10, tlb=30, icache=10 and itlb=30. ipc=4 is
	the IPC of code that loses nothing.

*--tag* _key_=_value_
	Only the runs of a dataset that have this tag.

*--dump* _n_|*last*, *--from* _format_
	As in *taskpmu-import*(1).

*-f*, *--format* *table*|*csv*|*json*
	CSV and JSON hold every row, and its loss to each cause.

*--html* _file_
	Also write a self-contained page: the ranking, a stacked bar for each row,
	interrupts by source, a timeline for intervals, and runs side by side.

*-o*, *-x*, *--rows*
	As in *taskpmu*(1).

# EXIT STATUS

0 for success. 2 for wrong usage, and for a file that cannot be read or has
nothing to rank by.

# EXAMPLES

	taskpmu stat -m topdown -f json -o run.json -- ./server

	taskpmu report run.json --by name --html run.html

	taskpmu report callgrind.out.4242 --penalty llc=200

# SEE ALSO

*taskpmu*(1), *taskpmu-import*(1), *taskpmu-stat*(1), *taskpmu-record*(1)
