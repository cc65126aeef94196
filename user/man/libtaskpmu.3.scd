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

The client of the taskpmu module. A handle starts or joins the counter set,
chooses tasks, and reads their rows. The headers document every structure.

Functions that can fail return 0 or a negative errno. The library never prints or
exits. One thread at a time may use a handle. Later versions may append members
to the structures that the library allocates.

To count parts of the calling program, see *taskpmu-region*(3).

## Handles

*taskpmu_new*(), *taskpmu_free*(_handle_)
	The first request connects, and loads the module. The set ends with its
	last handle, also if the program is killed, unless it is kept.

*taskpmu_error*(_handle_), *taskpmu_error_fix*(_handle_)
	The cause of the latest failure, and what to do about it.

## The counter set

*taskpmu_events_parse*(_machine_, _list_, _events_, _max_, _count_, _err_, _size_)
	Turns names into events. A NULL _machine_ is this one.
	_<taskpmu/events.h>_ also describes machines, their events and their metrics.

*taskpmu_start*(_handle_, _events_, _nr_events_, _cpus_, _nr_cpus_, _flags_)
	Starts a set, or joins a running one that has these events and CPUs. With
	no events it takes those of the running set. The flags are
	TASKPMU_START_JOIN, TASKPMU_START_KEEP and TASKPMU_START_SHARE.

*taskpmu_joined*(_handle_)
	That set. The order of its events is the order of every row's counts.

*taskpmu_status*(_handle_, _info_), *taskpmu_stop*(_handle_)
	As *taskpmu-status*(1) and *taskpmu-stop*(1).

## Rows

*taskpmu_watch*(_handle_, _scope_, _pid_)
	Chooses the tasks that dumps cover: TASKPMU_SCOPE_ALL, TASKPMU_SCOPE_PROCESS,
	TASKPMU_SCOPE_THREAD, or TASKPMU_SCOPE_COMMAND for a child that has yet to
	exec. Their final rows are queued when they exit.

*taskpmu_fd*(_handle_), *taskpmu_drain*(_handle_)
	Drain when the descriptor is readable. Otherwise the queue may fill, and
	later tasks are summed in a row of kind TASKPMU_KIND_DROPPED.

*taskpmu_dump*(_handle_, _flags_, _snapshot_), *taskpmu_snapshot_free*(_snapshot_)
	One consistent cut of the totals. After *waitpid*(2), TASKPMU_DUMP_SETTLE
	waits for the child's final row. TASKPMU_DUMP_NO_IPI disturbs no CPU.
	TASKPMU_DUMP_SINCE_KEEP leaves out what the set counted before it was kept.

*taskpmu_get*(_handle_, _tid_, _row_), *taskpmu_row_free*(_row_)
	One thread's totals, exact even while it runs.

*taskpmu_window*(_earlier_, _later_, _window_)
	What happened between two consecutive dumps, as a new snapshot. A task that
	was withheld from the earlier one has a gap.

*taskpmu_balance*(_snapshot_, _cpu_, _event_, _counter_, _buckets_)
	What a counter counted, and what the rows sum to. Their difference is the
	residual. Only with TASKPMU_ALL_CPUS as _cpu_ does it check the tasks' rows.

A count is exact unless its bit is set in the tally's _gap_ or _partial_, or the
row is TASKPMU_ROW_STALE.

# ERRORS

*ENODEV*
	The module is not installed, or the kernel refused to load it.

*EPROTO*
	The module is too old for the request. A newer module always works.

*EPERM*
	The caller lacks CAP_PERFMON, and the set is not shared or the task is not
	theirs.

*EBUSY*
	A set with other events or CPUs runs.

*ENOENT*, *ENOSPC*
	No CPU has an event, or no counter is free for it.

*ESRCH*
	There is no such task, or no set to join.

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

*taskpmu*(1), *taskpmu-region*(3), *taskpmu*(7), _<linux/taskpmu.h>_
