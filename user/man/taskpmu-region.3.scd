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
```

Compile and link with *pkg-config --cflags --libs taskpmu*.

# DESCRIPTION

These _markers_ begin a region in the calling thread, and end the innermost one.
*TASKPMU_REGION*() begins one that ends with the enclosing block. _name_ is copied,
and regions with equal names are one region. _regions.md_ says what their rows hold.

Markers count under *taskpmu stat --by region*, or once the process is attached
to a collection. Otherwise, and without the module, they return at once. They
never fail and preserve _errno_.

The header documents the rest, with its errors:

*taskpmu_meter_open*(), *taskpmu_meter_read*()
	The _self-read_: the calling thread's totals. Nothing is subtracted, so the
	difference of two samples includes one read.

*taskpmu_meter_leased*()
	Whether most reads need no system call, or else why not. Such a read takes a
	constant number of user-mode instructions, unless an interrupt hits the read
	itself.

*taskpmu_meter_take*(), *taskpmu_meter_window*()
	The same read, and the difference of two with only the flags that arose
	between them. A sample's own flags are for the thread's whole life.

*taskpmu_regions_open*(), *taskpmu_regions_attach*(), *taskpmu_regions_read*()
	A _collection_ receives the counts of markers, for the rest of a process's
	life. It may be read at any time, but a thread that is inside a region has
	incomplete counts.

*taskpmu_region_enter*(), *taskpmu_region_leave*()
	The markers, for other languages.

# ENVIRONMENT

*TASKPMU_REGIONS*
	Set by *taskpmu_regions_export*(), and read when a program starts.
	Set-user-ID programs ignore it.

*TASKPMU_SELF_READ*
	If it is *ioctl*, every read is a system call, and no perf event is opened.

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
