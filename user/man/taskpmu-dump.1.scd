taskpmu-dump(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-dump - print the totals since taskpmu start

# SYNOPSIS

*taskpmu dump* [_OPTION_]...

# DESCRIPTION

Prints every live task, every exited one, the interrupts and idle, counted since
*taskpmu-start*(1). The rows are one consistent cut, and counting goes on. Exited
tasks beyond the module's *max_exited* are summed in an *overflow* row.

It takes the output options of *taskpmu*(1), and *--no-ipi* and *--correct* of
*taskpmu-stat*(1).

# SEE ALSO

*taskpmu*(1), *taskpmu-stop*(1), *taskpmu*(7)
