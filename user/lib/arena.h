/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The memory of a collection. Markers write it (marker*.c), and the collector,
 * usually in another process, reads it (regions.c). Being shared, it outlives a
 * crash, _exit() or exec. The two sides may be different builds of the library, so
 * this layout may only grow as arena_extra did; all else needs a new ARENA_VERSION.
 */
#ifndef LIB_ARENA_H
#define LIB_ARENA_H

#include <taskpmu/region.h>

#define ARENA_VERSION 1

/*
 * "VERSION:FD:PID:INODE". Where a parent has closed the descriptor, the memory is
 * still at /proc/PID/fd/FD.
 */
#define ARENA_VARIABLE "TASKPMU_REGIONS"

#define ARENA_FAULTS 8

/* A thread's counters as one vector. */
enum { VALUE_TIME, VALUE_SWITCHES, VALUE_INTERRUPTS, VALUE_FAULTS, VALUE_EVENTS };

#define MAX_VALUES (VALUE_EVENTS + TASKPMU_MAX_EVENTS)

/* In @flags: event n counts kernel mode. Markers that do not know of it ignore it. */
#define ARENA_KERNEL_EVENT(n) (0x10000U << (n))
/* Likewise: some CPUs lack an event. */
#define ARENA_MISSING_EVENT 0x8000U

/* Offsets count bytes from the start of this header; 0 is none. */
struct arena {
	uint32_t flags; /* TASKPMU_REGIONS_* and ARENA_KERNEL_EVENT() */
	uint32_t nr_events;
	uint32_t index[TASKPMU_MAX_EVENTS];
	uint64_t set_id;
	uint64_t size;

	/* Changed atomically. */
	uint64_t used;
	uint64_t newest; /* a record; it is complete before it is linked in */
	uint64_t faults[ARENA_FAULTS];
};

/* A region's name, or the file that holds a function. */
struct arena_name {
	uint64_t inode;
	uint64_t mtime_ns;
	char text[];
};

/* Only its own thread writes a record, so counting needs no atomic operation. */
struct arena_record {
	uint64_t older;
	uint64_t name;
	uint64_t address;
	int32_t pid;
	int32_t tid;
	uint64_t calls;
	uint32_t open_calls;
	uint32_t gap;
	uint32_t partial;
	uint32_t hidden; /* events that the thread may not read; also ARENA_HAS_EXTRA */
	/*
	 * The exclusive values, then the inclusive ones. On hardware the markers' cost
	 * varies, so a value can be a little below zero.
	 */
	int64_t values[];
};

/* In @hidden, where a collector that does not know of it ignores it. */
#define ARENA_HAS_EXTRA 0x80000000U

/* It follows a record's values. */
struct arena_extra {
	uint64_t stretches;	      /* from one marker to the next, in the exclusive values */
	uint64_t inclusive_stretches; /* the same, in the inclusive ones */
	uint64_t forks;		      /* tasks started while it was open */
	uint64_t followers;	      /* those in which it went on; they add to this atomically */
	uint64_t had_company;	      /* other threads ran beside one that has started some */
	uint64_t spread[];	      /* of each value in the cost of one stretch */
};

static inline bool arena_is_user_only(const struct arena *arena)
{
	return arena->flags < ARENA_KERNEL_EVENT(0);
}

static inline size_t arena_extra_size(unsigned int nr_events)
{
	return sizeof(struct arena_extra) + (VALUE_EVENTS + nr_events) * sizeof(uint64_t);
}

static inline size_t arena_record_size(unsigned int nr_events)
{
	return sizeof(struct arena_record) + 2 * (VALUE_EVENTS + nr_events) * sizeof(int64_t);
}

#endif
