taskpmu-dump(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-dump - print the totals since taskpmu start

# SYNOPSIS

*taskpmu dump* [_option_]...

# DESCRIPTION

Prints one snapshot of live and exited tasks, interrupts and idle, counted since
*taskpmu-start*(1). Counting goes on. It takes the output options of *taskpmu*(1),
and *--no-ipi* and *--correct* of *taskpmu-stat*(1).

# SEE ALSO

*taskpmu-stop*(1), _limits.md_
