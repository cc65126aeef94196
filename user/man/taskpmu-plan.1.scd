taskpmu-plan(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-plan - split events into the fewest groups that fit the counters

# SYNOPSIS

*taskpmu plan* [_option_]...

# DESCRIPTION

Prints the groups that *taskpmu stat --passes* would count, the counters and
registers that each event may use, and why no fewer groups will do. If there are
several, each also counts instructions. The plan says so if it must split the
events of one formula, or if dozens of events cut its search short.

With root or CAP_PERFMON, it takes the free counters for a moment and tries every
group on every CPU. So it sees the counters that others hold, and restrictions that
no table knows. Otherwise, with *--cpu*, and while another's *--passes* has reserved
the counters, the plan comes from the CPU tables.

Lines that begin with *Held* name the module's users. An event that they count on all
CPUs needs no further counter.

# OPTIONS

*-e*, *-m*
	As in *taskpmu-stat*(1).

*--cpu* _model_
	Plan for another machine. *taskpmu list --cpus* names the models.

*--held* _list_
	Leave counters for these events, such as the *cycles* of another machine's
	NMI watchdog.

*--lists*
	Print only the groups, one a line, each as a list for *-e*.

# EXIT STATUS

1 if an event is unknown or fits in no group.

# SEE ALSO

*taskpmu*(1), _events.md_
