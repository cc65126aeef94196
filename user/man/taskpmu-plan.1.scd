taskpmu-plan(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-plan - split events into the fewest groups that fit the counters

# SYNOPSIS

*taskpmu plan* [*-e* _list_] [*-m* _sets_] [*--cpu* _model_] [*--held* _list_] [*--lists*]

# DESCRIPTION

Prints the groups that *taskpmu stat --passes* would count, the counters and
shared registers that each event may use, and why no fewer groups will do. If
the search is cut short, which takes dozens of events, the plan says so. The
events of one formula stay in one group; where they cannot, the plan and the
results name it. If there are several groups, each also counts instructions.

With root or CAP_PERFMON, a trial measures how many free counters each event can
use, and then runs every group on every CPU. So it sees the counters that others
hold, and restrictions that no table knows. It takes the free counters for a
moment. Otherwise, and with *--cpu*, the plan comes from the CPU tables.

# OPTIONS

*-e*, *--events* _list_; *-m*, *--metrics* _sets_
	As in *taskpmu-stat*(1). Both may be repeated.

*--cpu* _model_
	Plan for another machine. *taskpmu list --cpus* names the models.

*--held* _list_
	Leave counters for these events, such as the *cycles* of another machine's
	NMI watchdog.

*--lists*
	Print only the groups, one a line, each as a list for *-e*.

# EXIT STATUS

1 if an event is unknown or fits in no group.

# EXAMPLES

```
taskpmu plan --cpu skylake --held cycles -m cache,topdown
taskpmu plan -e '{L2_LOADS,L2_MISSES},branches,branch-misses'
```

# SEE ALSO

*taskpmu*(1), *taskpmu-list*(1), *taskpmu-stat*(1), *taskpmu-doctor*(1)
