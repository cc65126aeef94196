taskpmu-export(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-export - print a dataset's runs as one table

# SYNOPSIS

*taskpmu export* [_option_]... _dir_...

# DESCRIPTION

Prints the runs that *taskpmu-record*(1) stored anywhere under each _dir_, oldest
first. A run that is there twice counts once.

# OPTIONS

*--name* _workload_
	Only this workload's runs.

*--tag* _key_=_value_
	Only runs with this tag. Different keys must all match; a key that is
	given twice matches either value.

*-f*, *--format* *csv*|*json*|*runs*|*table*
	The default is *csv*. *json* also describes each run. *runs* has no field
	for flags or tags, so it leaves out failed runs, with a warning. *table*
	shows the machine only with *--all-columns*.

*--by*, *--trials*, *-o*, *-x*, *--all-columns*
	See *taskpmu*(1). Rows are merged only within a run, and ratios use its own
	formulas and, by default, trials.

# EXIT STATUS

1 if no run matches, or one is damaged or in a later version of the format.

# SEE ALSO

*taskpmu*(1), _datasets.md_
