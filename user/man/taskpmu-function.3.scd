taskpmu-function(3)

; SPDX-License-Identifier: LGPL-2.1-or-later

# NAME

taskpmu-function - count the functions of a program that is not rebuilt

# SYNOPSIS

```
#include <taskpmu/function.h>
```

# DESCRIPTION

These calls are what *taskpmu stat --function* uses. They need *CAP_SYS_ADMIN* and a
kernel with uprobes. The header documents each, with its errors.

*taskpmu_functions_open*(), *taskpmu_functions_close*()
	Hold probes in the tasks that a handle watches. Watch them all first.

*taskpmu_functions_add*()
	Probe one function, given by the file offsets of its first instruction and
	its exits. The file cannot be written until the probes are closed.

*taskpmu_functions_read*(), *taskpmu_functions_faults*()
	A *struct taskpmu_region* for each function and thread, less the probes'
	measured cost, and the causes of its flags.

# SEE ALSO

*taskpmu-stat*(1), *libtaskpmu*(3), *taskpmu-region*(3)
