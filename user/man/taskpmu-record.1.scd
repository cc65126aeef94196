taskpmu-record(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-record - count a command and add the run to a dataset

# SYNOPSIS

*taskpmu record -d* _dir_ *--name* _workload_ [_option_]... [*--*] _command_ [_argument_]...

# DESCRIPTION

Counts as *taskpmu-stat*(1) does, and stores the rows with a description of the
machine, the command and the events. A run appears whole or not at all, and
several may be recorded at once. A command that fails is recorded as failed.

Datasets merge by copying one folder into another.

# OPTIONS

*-d*, *--dataset* _dir_
	The dataset's folder. It is created and checked before the command starts.

*--name* _workload_
	What the run measures.

*--tag* _key_=_value_
	What tells this run from the workload's others, such as an input or a
	compiler flag. May repeat with other keys. A key is letters, digits,
	underscores, hyphens and dots.

*-r*, *--repeat* _n_
	Run the command _n_ times, and add each run as it ends.

*-f*, *-o*, *-x*
	Also print the result, as *stat* would.

All other options of *taskpmu-stat*(1) apply. *--by* and *-I* decide which rows
are stored.

# EXIT STATUS

The command's; with *-r*, the first that is not 0. If that is 0 but the run
could not be stored, 1.

# FILES

_dir_/_workload_/_run_/counts.csv
	The rows.

_dir_/_workload_/_run_/run.json
	The format's version, the tags, the CPU, microcode, kernel, governor and
	SMT setting, the command, and the events' encodings and passes.

# EXAMPLES

	taskpmu record -d results --name xz --tag level=9 -- xz -9 -k input

	taskpmu record -d results --name sim -m standard --passes -r 5 -- ./simulate

# SEE ALSO

*taskpmu*(1), *taskpmu-export*(1), *taskpmu-stat*(1)
