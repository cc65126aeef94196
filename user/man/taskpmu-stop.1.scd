taskpmu-stop(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-stop - end what taskpmu start began

# SYNOPSIS

*taskpmu stop*

# DESCRIPTION

Ends the keeping and sharing of the counter set, and discards the rows of exited
tasks: run *taskpmu-dump*(1) first to save them. Ordinary users' counts end at once,
with an error, while privileged ones go on with their events. It fails if no set is kept.

# SEE ALSO

*taskpmu*(1)
