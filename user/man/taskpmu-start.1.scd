taskpmu-start(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-start - keep counting every task

# SYNOPSIS

*taskpmu start* [_option_]...

# DESCRIPTION

Starts a _kept set_, which runs until *taskpmu-stop*(1) and retains the rows of
tasks that exit. If a set with these events runs already, that one is kept, and
the totals still begin at zero. If it is kept already, they go on.

# OPTIONS

*-e*, *-m*
	As in *taskpmu-stat*(1). The events must fit the counters together.

*-C*, *--cpus* _list_
	Count only on these CPUs. Commands that join must give the same list.

*--share*
	Let ordinary users count their own tasks, also on a set that already runs.

# SEE ALSO

*taskpmu-dump*(1), _sharing.md_
