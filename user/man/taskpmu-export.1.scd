taskpmu-export(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-export - print a dataset's runs as one table

# SYNOPSIS

*taskpmu export* [_option_]... _dir_...

# DESCRIPTION

Prints the runs that *taskpmu-record*(1) stored anywhere under each _dir_, oldest
first. A run that is there twice counts once. _datasets.md_ describes the columns.

# OPTIONS

*--name* _workload_
	Only this workload's runs.

*--tag* _key_=_value_
	Only runs with this tag. Different keys must all match; a key that is
	given twice matches either value.

*-f*, *--format* *csv*|*json*|*runs*
	The default is *csv*. *json* also holds each run's description. *runs* has
	no field for flags or tags, so it leaves out failed runs, with a warning.

*--by* _what_
	Merge rows within each run, never across runs. Ratios use that run's own
	trials and formulas.

*--trials* _n_
	Use _n_ in place of each run's number of trials.

*-o*, *-x*, *--all-columns*
	As in *taskpmu*(1).

# EXIT STATUS

1 if no run matches, or if one is damaged or in a later version of the format;
the message names it.

# EXAMPLES

	taskpmu export laptop server --tag cflags=-O2 -f runs

# SEE ALSO

*taskpmu*(1), *taskpmu-record*(1), *taskpmu-report*(1)
