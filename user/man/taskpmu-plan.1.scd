taskpmu-plan(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-plan - split events into the fewest groups that fit the counters

# SYNOPSIS

*taskpmu plan* [*-e* _list_] [*-m* _sets_] [*--cpu* _model_] [*--held* _list_] [*--lists*]

# DESCRIPTION

Prints the groups that *taskpmu stat --passes* would count, the counters and
shared registers that each event may use, and why no fewer groups will do. The
events of one ratio stay in one group where they can. If there are several
groups, each also counts instructions.

With root or CAP_PERFMON, the plan is measured and then confirmed by a trial on
every CPU, so it allows for counters that others hold. The trial takes the free
counters for a moment, and needs no module. Otherwise the plan comes from the
CPU tables.

# OPTIONS

*-e*, *--events* _list_
	Events, as in *taskpmu-list*(1). Those in braces stay in one group. May be
	repeated.

*-m*, *--metrics* _sets_
	Metric sets, each optionally with *:k* or *:uk*. May be repeated.

*--cpu* _model_
	Plan for another machine. *taskpmu list --cpus* names the models.

*--held* _list_
	Leave counters for these events, such as the *cycles* of another machine's
	NMI watchdog.

*--lists*
	Print only the groups, one a line, each as a list for *-e*.

*-h*, *--help*
	Show a summary.

# EXIT STATUS

0 if there is a plan; 1 if an event is unknown or fits in no group; 2 for bad
usage.

# EXAMPLES

```
taskpmu plan -m standard
taskpmu plan --cpu skylake --held cycles -m cache,topdown
taskpmu plan -e '{L2_LOADS,L2_MISSES},branches,branch-misses'
```

# SEE ALSO

*taskpmu*(1), *taskpmu-list*(1), *taskpmu-stat*(1), *taskpmu-doctor*(1)
