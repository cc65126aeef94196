taskpmu-doctor(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-doctor - check that this machine counts rightly

# SYNOPSIS

*taskpmu doctor* [_option_]...

# DESCRIPTION

Checks the setup, with a fix for each problem, and grades each event on loops of
known length. Beside others it uses the free counters, and skips the check *cost*.
An ordinary user has the kept events graded, or allowed ones with *-e*.

# OPTIONS

*-e*, *--events* _list_
	Grade these user-mode events instead of the schema's. May be repeated.

*--long*
	Also count a loop of over 2^32 instructions, where a 32-bit counter wraps.

*-f*, *-o*, *-x*
	See *taskpmu*(1). JSON has every run's count, and suits a bug report.

# EXIT STATUS

1 if a check fails. Warnings, and the lack of a PMU, leave it 0.

# SEE ALSO

*taskpmu*(1), _doctor.md_
