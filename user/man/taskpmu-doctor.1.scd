taskpmu-doctor(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-doctor - check that this machine counts rightly

# SYNOPSIS

*taskpmu doctor* [*-e* _list_] [*--long*] [*-f* *table*|*json*]

# DESCRIPTION

Checks the setup, and gives a fix for each problem. It then counts loops of known
length and grades each event, which needs root, CAP_PERFMON or a shared set.
_doctor.md_ describes the checks, the grades and the JSON.

If a counter set is running, doctor joins it, grades that set's events, and leaves
out the check *cost*. Otherwise it runs sets of its own, and meanwhile others
cannot start one.

# OPTIONS

*-e*, *--events* _list_
	Grade these user-mode events instead of the schema's. May be repeated.

*--long*
	Also count a loop of over 2^32 instructions, where a 32-bit counter wraps.

*-f*, *--format* _format_
	*table*, or *json*, which has every run's count and suits a bug report.

# EXIT STATUS

1 if a check fails. Warnings, and the lack of a PMU, leave it 0.

# SEE ALSO

*taskpmu*(1), *taskpmu-calibrate*(1), *taskpmu-list*(1), *taskpmu-status*(1)
