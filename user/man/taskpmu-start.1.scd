taskpmu-start(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-start - keep counting every task

# SYNOPSIS

*taskpmu start* [_option_]...

# DESCRIPTION

Starts a _kept set_, which runs until *taskpmu-stop*(1) and retains the rows of
tasks that exit. Its events become the default of other commands, which may count
further ones beside it. The totals begin at zero, even if others count already. If
the events are kept already, the totals go on.

# OPTIONS

*-e*, *-m*, *--wait*
	As in *taskpmu-stat*(1). The events must fit the counters together.

*-C*, *--cpus* _list_
	Count only on these CPUs. Ordinary users must give the same list.

*--share*
	Let ordinary users count their own tasks, also on a set that already runs.

*--allow* _list_
	With *--share*, up to 64 user-mode events that ordinary users may count
	besides the kept ones. These take a counter only while someone counts them.
	It may be repeated. A later *start --share --allow* replaces the list.

# SEE ALSO

*taskpmu-dump*(1), _sharing.md_
