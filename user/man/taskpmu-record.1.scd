taskpmu-record(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-record - count a command and add the run to a dataset

# SYNOPSIS

*taskpmu record -d* _dir_ *--name* _workload_ [_option_]... [*--*] _command_ [_argument_]...

# DESCRIPTION

Counts as *taskpmu-stat*(1) does, and stores the run in the format of
_datasets.md_. A run appears whole or not at all. Any number may be recorded at
once, if they have the same events. A command that fails, is killed or cannot be
executed is recorded as failed. If the disk fills up, the counts are saved
elsewhere or printed, and the error says where.

# OPTIONS

*-d*, *--dataset* _dir_
	The dataset's folder. It is created and checked before the command starts.

*--name* _workload_
	What the run measures, as any text.

*--tag* _key_=_value_
	What tells this run from the workload's others, such as an input or a
	compiler flag. May repeat with other keys. A key is letters, digits,
	underscores, hyphens and dots, and a value is any text.

*-r*, *--repeat* _n_
	Run the command _n_ times, and add each run as it ends.

*-f*, *-o*, *-x*
	Also print the result, as *stat* would.

All other options of *taskpmu-stat*(1) apply. *--by* and *-I* decide which rows
are stored. The default, a row per thread, can be merged later.

# EXIT STATUS

The command's; with *-r*, the first that is not 0. If that is 0 but the run
could not be stored, 1.

# EXAMPLE

	taskpmu record -d results --name xz --tag level=9 -r 5 -- xz -9 -c input

# SEE ALSO

*taskpmu*(1), *taskpmu-export*(1), *taskpmu-stat*(1)
