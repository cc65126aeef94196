taskpmu-start(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-start - keep counting every task

# SYNOPSIS

*taskpmu start* [*-e* _LIST_] [*-m* _SETS_] [*-C* _LIST_] [*--share*]

# DESCRIPTION

Starts a counter set that runs until *taskpmu-stop*(1), and retains the rows of
tasks that exit. *taskpmu-dump*(1) prints its totals.

Other commands take its events as their default. If a set that has the requested
events runs already, that one is kept, and the totals still begin at zero. If it
is kept already, they go on.

# OPTIONS

*-e*, *--events* _LIST_; *-m*, *--metrics* _SETS_
	As in *taskpmu-stat*(1). The events must fit the counters together.

*-C*, *--cpus* _LIST_
	Count only on these CPUs. Commands that join must give the same list.

*--share*
	Let ordinary users count their own tasks, with the events that count user
	mode alone; see _sharing.md_. This also shares a set that already runs.

# SEE ALSO

*taskpmu*(1), *taskpmu-status*(1)
