taskpmu-region(3)

; SPDX-License-Identifier: LGPL-2.1-or-later

# NAME

taskpmu-region - count named regions of a program, and read a thread's own counters

# SYNOPSIS

```
#include <taskpmu/region.h>

void taskpmu_region_begin(const char *name);
void taskpmu_region_end(void);
TASKPMU_REGION(name);

int taskpmu_meter_open(struct taskpmu_meter **meter, const char *events,
                       char *err, size_t size);
int taskpmu_meter_read(const struct taskpmu_meter *meter,
                       struct taskpmu_sample *sample);
struct taskpmu *taskpmu_meter_handle(const struct taskpmu_meter *meter);
void taskpmu_meter_close(struct taskpmu_meter *meter);

int taskpmu_regions_open(struct taskpmu_regions **regions,
                         const struct taskpmu_info *set, unsigned int flags);
int taskpmu_regions_attach(struct taskpmu_regions *regions);
int taskpmu_regions_export(struct taskpmu_regions *regions);
int taskpmu_regions_read(const struct taskpmu_regions *regions,
        int (*visit)(const struct taskpmu_region *region, void *arg),
        void *arg);
uint64_t taskpmu_regions_faults(const struct taskpmu_regions *regions,
                                enum taskpmu_region_fault fault);
void taskpmu_regions_close(struct taskpmu_regions *regions);
```

Compile and link with *pkg-config --cflags --libs taskpmu*.

# DESCRIPTION

## Markers

*taskpmu_region_begin*() begins a region in the calling thread, and
*taskpmu_region_end*() ends the innermost one. _name_ is copied; regions with
equal names are one region. *TASKPMU_REGION*() begins a region that ends with the
enclosing block, also when a C++ exception leaves it.

Markers count under *taskpmu stat --by region*, or once the process is attached
to a collection. Otherwise, and without the module, they return at once. They
never fail and preserve _errno_. _regions.md_ says what their rows hold.

Other languages call *taskpmu_region_enter*() and *taskpmu_region_leave*(), which
the header describes. A region named *TASKPMU_REGION_UNCOUNTED* has no row, and its
work is in no other region's.

## The self-read

*taskpmu_meter_open*() starts a counter set, or joins the one that runs. _events_
is a list as for *taskpmu stat -e*. With NULL, the meter has the events of the
running set, or else the default ones. On failure, _err_ receives the cause and
the fix. *taskpmu_meter_handle*() gives the meter's connection for the calls of
*libtaskpmu*(3).

*taskpmu_meter_read*() gives the calling thread's totals in one system call.
One meter serves all threads, forked children and signal handlers. Nothing is
subtracted, so the difference of two samples includes one read.

[[ *Member*
:[ *Meaning*
|  _time_ns_
:  time on a CPU, without interrupts
|  _switches_, _interrupts_, _faults_
:  how many the thread had
|  _count_[n]
:  event n, or TASKPMU_NONE
|  _gap_
:  bit n: _count_[n] is not exact
|  _partial_
:  bit n: the thread ran on a CPU that lacks event n

## Collections

A collection receives the counts of markers. *taskpmu_regions_open*() makes one
for _set_, which comes from *taskpmu_joined*(). With the flag
*TASKPMU_REGIONS_FUNCTIONS* it receives the functions of code compiled with
*-finstrument-functions* instead, as a file and an address.

*taskpmu_regions_attach*() directs the markers of this process and its later
forks into the collection, for the rest of their lives.
*taskpmu_regions_export*() does so for the programs that this process executes.

*taskpmu_regions_read*() calls _visit_ for each region of each thread, until
_visit_ returns other than 0. It may be called at any time, but the counts of a
thread that is inside a region are incomplete. *taskpmu_regions_faults*() tells
how often markers were unmatched, or could not count.

A region counts only its own thread. _left_out_ is the number of tasks that it
started and does not count. _had_company_ is set if its thread had started tasks
before, since the set began, and other threads ran while it was open.
_exclusive_error_ and _inclusive_error_ tell how far the variation in the markers'
cost may have moved each count.

# RETURN VALUE

Functions that return _int_ return 0 or a negative error number. Besides those
of *libtaskpmu*(3):

*EBUSY*
	*taskpmu_regions_attach*(): the process already has a collection.

*EBADMSG*
	*taskpmu_regions_read*(): a program wrote over the collection.

*ENOBUFS*
	The module has no record for the thread.

*EPERM*
	The thread may not be counted. Without CAP_PERFMON, the set must be shared.

*ESRCH*
	*taskpmu_meter_read*(): the set has ended.

# ENVIRONMENT

*TASKPMU_REGIONS*
	Set by *taskpmu_regions_export*(), and read when a program starts.
	Set-user-ID programs ignore it.

# EXAMPLE

A program that prints its own regions:

```
#include <inttypes.h>
#include <stdio.h>
#include <taskpmu/region.h>

static int print(const struct taskpmu_region *region, void *arg)
{
	printf("%s: %" PRIu64 "\\n", region->name, region->inclusive.count[0]);
	return 0;
}

int main(void)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];
	struct taskpmu_regions *regions;
	struct taskpmu_meter *meter;

	if (taskpmu_meter_open(&meter, "instructions", why, sizeof(why))) {
		fprintf(stderr, "%s\\n", why);
		return 1;
	}
	if (taskpmu_regions_open(&regions,
			taskpmu_joined(taskpmu_meter_handle(meter)), 0) ||
	    taskpmu_regions_attach(regions))
		return 1;

	taskpmu_region_begin("greeting");
	puts("hello");
	taskpmu_region_end();

	return taskpmu_regions_read(regions, print, NULL) != 0;
}
```

# SEE ALSO

*taskpmu-stat*(1), *libtaskpmu*(3)
