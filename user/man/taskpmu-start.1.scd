taskpmu-start(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-start - keep counting every task

# SYNOPSIS

*taskpmu start* [*-e* _LIST_] [*-m* _SETS_] [*-C* _LIST_] [*--share*]

# DESCRIPTION

Starts a counter set that runs until *taskpmu-stop*(1), and retains the rows of
tasks that exit. *taskpmu-dump*(1) prints its totals.

One set runs at a time. Other commands join it if it has their events and CPUs,
and take its events as their default. If a set that has the requested events
runs already, that one is kept, and the totals still begin at zero. If it is
kept already, they go on.

It needs root or CAP_PERFMON.

# OPTIONS

*-e*, *--events* _LIST_
	The events, as for *taskpmu-stat*(1). They must fit the counters together.

*-m*, *--metrics* _SETS_
	The events of these metric sets.

*-C*, *--cpus* _LIST_
	Count only on these CPUs. Commands that join must give the same list.

*--share*
	Let ordinary users count their own tasks, with the events that count user
	mode alone. They see no other user's tasks and no setuid program.

# EXAMPLE

```
taskpmu start --share -e cycles,instructions,cache-misses
```

# SEE ALSO

*taskpmu*(1), *taskpmu-status*(1)
