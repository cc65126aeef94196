taskpmu-record(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-record - count a command and add the run to a dataset

# SYNOPSIS

*taskpmu record -d* _dir_ *--name* _workload_ [_option_]... [*--*] _command_...

# DESCRIPTION

Counts as *taskpmu-stat*(1) does, and stores the run whole or not at all. Any number
may be recorded at once, if their events fit the counters or they *--wait*. A command that fails, is
killed or cannot be executed is recorded as failed. If the disk fills up, the error
says where the counts went.

# OPTIONS

*-d*, *--dataset* _dir_
	The dataset's folder. It is created and checked before the command starts.

*--name* _workload_
	What the run measures, as any text.

*--tag* _key_=_value_
	What tells this run from the workload's others. May repeat with other keys.
	A key is letters, digits, underscores, hyphens and dots; a value is any text.

*-r*, *--repeat* _n_
	Run the command _n_ times, and add each run as it ends.

*-f*, *-o*, *-x*
	Also print the result.

All other options of *stat* apply. *--by* and *-I* decide which rows are stored;
the default, a row per thread, can be merged later, though not by cgroup or user.

# EXIT STATUS

As for *stat*, and 1 if the command succeeded but the run could not be stored.

# SEE ALSO

*taskpmu-export*(1), _datasets.md_
