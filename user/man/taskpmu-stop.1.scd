taskpmu-stop(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-stop - end what taskpmu start began

# SYNOPSIS

*taskpmu stop*

# DESCRIPTION

Ends the keeping and sharing of the counter set, and discards the rows of exited
tasks: run *taskpmu-dump*(1) first to save them. Ordinary users' counts end with
an error. Privileged ones go on, and the counters are freed after the last.

# EXIT STATUS

0, or 1 if no set runs that *taskpmu-start*(1) began.

# SEE ALSO

*taskpmu*(1), *taskpmu-status*(1)
