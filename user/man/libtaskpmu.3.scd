libtaskpmu(3)

; SPDX-License-Identifier: LGPL-2.1-or-later

# NAME

libtaskpmu - read exact per-task performance counts

# SYNOPSIS

```
#include <taskpmu/taskpmu.h>

cc program.c $(pkg-config --cflags --libs taskpmu)
```

# DESCRIPTION

The client of the taskpmu module. The header documents each function and structure,
and _<taskpmu/events.h>_ those for events, machines and metrics. A program takes
these steps:

. *taskpmu_new*() makes a handle, which one thread at a time may use.
. *taskpmu_start*() adds its events to the counter set, which it starts if need be.
  If no counter is free, *taskpmu_holders*() says who has them, and
  *taskpmu_start_wait*() queues.
. *taskpmu_watch*() chooses tasks. Call *taskpmu_drain*() whenever *taskpmu_fd*()
  is readable, or the queue of their final rows may fill.
. *taskpmu_dump*() takes a snapshot, and *taskpmu_window*() subtracts one from the
  next. *taskpmu_get*() reads one thread.

A count is exact unless its bit is set in the tally's _gap_ or _partial_, or the
row is TASKPMU_ROW_STALE. A window has only the flags that arose in it.

With TASKPMU_START_SPLIT, a task has a row for each cgroup and user that it ran as.
*taskpmu_dump_groups*() gives a kept set's totals by cgroup, user or name. Work
may be in the wrong one of these if the snapshot's _nr_unsplit_ is not 0.

The first event name that only perf knows runs *perf* from a short-lived thread, and
waits for it, so the program gets a SIGCHLD. perf has the real user ID, none of the
environment or open files, and can open no event. A set-user-ID program ignores *PATH* and the
variables of *taskpmu-list*(1).

# ERRORS

The library never prints or exits. Functions return 0 or a negative errno, which
*taskpmu_error*() and *taskpmu_error_fix*() explain. _<linux/taskpmu.h>_ lists
the module's errors, and the library also returns these:

*ENODEV*
	The module is not installed, or the kernel refused to load it.

*EPROTO*
	The module is too old for the request. A newer module always works.

# EXAMPLE

Prints the instructions of every task that runs during one second.

```
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <taskpmu/taskpmu.h>

int main(void)
{
    struct taskpmu_snapshot *before, *after, *second;
    char why[TASKPMU_EVENT_ERROR_SIZE];
    struct taskpmu *pmu = taskpmu_new();
    struct taskpmu_event event;
    size_t count = 0;

    if (taskpmu_events_parse(NULL, "instructions", &event, 1, &count,
                             why, sizeof(why)))
        return fprintf(stderr, "%s\\n", why), 1;
    if (!pmu)
        return 1;
    if (taskpmu_start(pmu, &event, 1, NULL, 0, 0) ||
        taskpmu_watch(pmu, TASKPMU_SCOPE_ALL, 0) ||
        taskpmu_dump(pmu, 0, &before) || sleep(1) ||
        taskpmu_dump(pmu, 0, &after))
        return fprintf(stderr, "%s\\n", taskpmu_error(pmu)), 1;
    if (taskpmu_window(before, after, &second))
        return 1;
    for (size_t i = 0; i < second->nr_rows; i++) {
        const struct taskpmu_row *row = second->rows[i];

        if (row->kind == TASKPMU_KIND_TASK && row->own.count[0])
            printf("%d %" PRIu64 "\\n", row->tid, row->own.count[0]);
    }
    taskpmu_snapshot_free(second);
    taskpmu_snapshot_free(after);
    taskpmu_snapshot_free(before);
    taskpmu_free(pmu);
    return 0;
}
```

# SEE ALSO

*taskpmu-function*(3), *taskpmu-region*(3), *taskpmu*(7)
