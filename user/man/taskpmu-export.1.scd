taskpmu-export(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-export - print a dataset's runs as one table

# SYNOPSIS

*taskpmu export* [_option_]... _dir_...

# DESCRIPTION

Prints the runs that *taskpmu-record*(1) stored anywhere under each _dir_, oldest
first. A run that is there twice counts once. After the counts come the columns
WORKLOAD, RUN, STARTED, CPU_MODEL, KERNEL, WALL_NS, EXIT_STATUS, TRIALS, and one
that starts with TAG\_ for each tag. The rows of a failed command have the flag
*failed*.

It needs neither the module nor any privilege.

# OPTIONS

*--name* _workload_
	Only this workload's runs.

*--tag* _key_=_value_
	Only runs with this tag. Different keys must all match; a key that is
	given twice matches either value.

*-f*, *--format* *csv*|*json*|*runs*
	The default is *csv*. *json* also holds each run's description. *runs* has
	no field for flags, so it leaves out failed runs, with a warning.

*--by* _what_
	Merge rows within each run, never across runs.

*--trials* _n_
	Use _n_ in place of each run's number of trials.

*-o*, *-x*, *--all-columns*
	As in *taskpmu*(1).

# EXIT STATUS

0 for success and 2 for wrong usage. 1 if no run matches, or if one is damaged
or in a later version of the format; the message names it.

# EXAMPLES

	taskpmu export results --by total > results.csv

	taskpmu export laptop server --tag cflags=-O2 -f runs

# SEE ALSO

*taskpmu*(1), *taskpmu-record*(1), *taskpmu-report*(1)
