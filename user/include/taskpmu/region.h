/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Counting from inside a program: a thread's own counters, and named regions.
 * taskpmu-region(3) has examples. Functions that can fail return 0 or a negative
 * errno.
 */
#ifndef TASKPMU_REGION_H
#define TASKPMU_REGION_H

#include <taskpmu/taskpmu.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What one thread consumed. Callers allocate this structure, so its size never changes. */
struct taskpmu_sample {
	uint64_t time_ns;
	uint64_t switches;
	uint64_t interrupts;
	uint64_t faults;
	uint32_t gap;	  /* bit n: count[n] is not exact; also TASKPMU_GAP_TIME */
	uint32_t partial; /* bit n: a CPU on which the thread ran lacks event n */
	uint64_t count[TASKPMU_MAX_EVENTS]; /* TASKPMU_NONE where nothing was counted */
};

/* A use of the counter set, through which any thread reads its own counters. */
struct taskpmu_meter;

/**
 * taskpmu_meter_open() - use the main counter set, or start one
 * @meter: receives the meter
 * @events: a list as for taskpmu_events_parse(), in the order of every count[];
 *	NULL for those of the running set, or else the default ones
 * @err: receives the cause of a failure and its fix; may be NULL
 * @size: the size of @err
 *
 * Events that the set lacks are added to it. If it is for chosen CPUs only, a privileged
 * caller gets them in the set for all CPUs instead.
 */
int taskpmu_meter_open(struct taskpmu_meter **meter, const char *events, char *err, size_t size);
void taskpmu_meter_close(struct taskpmu_meter *meter);
/* Its connection, which it owns. taskpmu_joined() on that gives the events. */
struct taskpmu *taskpmu_meter_handle(const struct taskpmu_meter *meter);

/*
 * The calling thread's totals since the set or the thread began, mostly without
 * a system call, or else in one. Safe in any thread, forked child or signal handler. Returns 0, -ENOBUFS
 * if the module had no record for the thread, -EPERM once it may not be counted,
 * or -ESRCH if the set has ended.
 */
int taskpmu_meter_read(const struct taskpmu_meter *meter, struct taskpmu_sample *sample);
/*
 * Whether most reads need no system call, as found when the meter was opened. If not, @cause
 * and @fix receive constants that say why and what to do. They may be NULL, and *@fix empty.
 */
bool taskpmu_meter_leased(const struct taskpmu_meter *meter, const char **cause, const char **fix);

/* A sample, with what tells when its flags arose. Its size never changes either. */
struct taskpmu_reading {
	struct taskpmu_sample sample;
	struct taskpmu_causes causes;
};

/* Like taskpmu_meter_read(), for taskpmu_meter_window(). */
int taskpmu_meter_take(const struct taskpmu_meter *meter, struct taskpmu_reading *reading);
/* What a thread did between two of its readings, with only the flags that arose then. */
void taskpmu_meter_window(const struct taskpmu_reading *earlier,
			  const struct taskpmu_reading *later, struct taskpmu_sample *window);
/* The module's own form: every event of the set, at its index, and not only the meter's. */
int taskpmu_meter_read_raw(const struct taskpmu_meter *meter, struct taskpmu_self_flags *raw);

/*
 * The entry points behind taskpmu_region_begin() and _end(), for other languages.
 * @probe, which may be NULL, is called a few times to measure what the markers
 * cost. It must begin a region, and begin and end two more inside it before it ends
 * the first, in the way that the caller does.
 */
void taskpmu_region_enter(const char *name, void (*probe)(void));
void taskpmu_region_leave(void);

/* A region of this name has no row, and its work is in no other's, not even inclusively. */
#define TASKPMU_REGION_UNCOUNTED "\177uncounted"

#define TASKPMU_MARKER(...) __attribute__((__unused__, __no_instrument_function__, __VA_ARGS__))
#if __GNUC__ >= 8
#define TASKPMU_OPAQUE TASKPMU_MARKER(__noipa__)
#else
#define TASKPMU_OPAQUE TASKPMU_MARKER(__noinline__)
#endif

/* The probe is compiled and linked with the caller, so its calls cost the same. */
static TASKPMU_OPAQUE void taskpmu_region_probe(void);

/* Begins a region in this thread, inside those that are open. @name is copied. */
static TASKPMU_OPAQUE void taskpmu_region_begin(const char *name)
{
	taskpmu_region_enter(name, taskpmu_region_probe);
}

/* Ends this thread's innermost region. */
static inline TASKPMU_MARKER(__always_inline__) void taskpmu_region_end(void)
{
	taskpmu_region_leave();
	/* As a tail call, it would put the caller's epilogue into the region. */
	__asm__ __volatile__("");
}

static void taskpmu_region_probe(void)
{
	taskpmu_region_begin("outer");
	taskpmu_region_begin("first");
	taskpmu_region_end();
	taskpmu_region_begin("second");
	taskpmu_region_end();
	taskpmu_region_end();
}

static inline TASKPMU_MARKER(__always_inline__) void taskpmu_region_cleanup(char *scope)
{
	(void)scope;
	taskpmu_region_end();
}

#define TASKPMU_PASTE_(a, b) a##b
#define TASKPMU_PASTE(a, b)  TASKPMU_PASTE_(a, b)

/* A region to the end of the enclosing block, also if a C++ exception leaves it. */
#define TASKPMU_REGION(name)                                                      \
	char TASKPMU_PASTE(taskpmu_scope_, __COUNTER__)                           \
		__attribute__((__unused__, __cleanup__(taskpmu_region_cleanup))); \
	taskpmu_region_begin(name)

/* A collection: memory into which threads and processes count their regions. */
struct taskpmu_regions;

/* Collect the functions of code built with -finstrument-functions instead. */
#define TASKPMU_REGIONS_FUNCTIONS 0x1U

/* @set is from taskpmu_joined(), and must run for as long as regions are counted. */
int taskpmu_regions_open(struct taskpmu_regions **regions, const struct taskpmu_info *set,
			 unsigned int flags);
void taskpmu_regions_close(struct taskpmu_regions *regions);

/*
 * From now on, this process and its forks count into @regions. Returns -EBUSY if
 * it already counts into a collection, as under "taskpmu stat --by region".
 */
int taskpmu_regions_attach(struct taskpmu_regions *regions);
/* The programs that this process executes count into @regions. Sets the environment. */
int taskpmu_regions_export(struct taskpmu_regions *regions);

/* One region or function in one thread. Later versions may append members. */
struct taskpmu_region {
	const char *name; /* for a function, the path of its ELF file, or "" */
	uint64_t address; /* a function's, as linked */
	uint64_t inode;	  /* of that file, when the function ran */
	uint64_t mtime_ns;
	int32_t pid;
	int32_t tid;
	uint64_t calls;
	uint64_t open_calls;		 /* calls that have not ended, and are not fully counted */
	struct taskpmu_sample exclusive; /* without the regions inside it */
	struct taskpmu_sample inclusive; /* a recursive call is counted once */
	/*
	 * How far the time and the counts of the two may be off, because the markers'
	 * cost varies. Their other members are 0.
	 */
	struct taskpmu_sample exclusive_error, inclusive_error;
	uint64_t left_out; /* threads and processes that it started, and does not count */
	/* Its thread had started others before, and other threads ran while it was open. */
	bool had_company;
};

/*
 * Calls @visit for each region in order of first use, until it returns other than
 * 0, which is then returned. Returns -EBADMSG if a program wrote over the memory.
 */
int taskpmu_regions_read(const struct taskpmu_regions *regions,
			 int (*visit)(const struct taskpmu_region *region, void *arg), void *arg);

/* What went wrong with markers. They cannot report it themselves. */
enum taskpmu_region_fault {
	TASKPMU_REGION_NO_MEMORY, /* calls that have no row */
	TASKPMU_REGION_NO_READ,	  /* counters could not be read; the rows have gaps */
	TASKPMU_REGION_NO_BEGIN,  /* ends without a beginning */
	TASKPMU_REGION_NO_END,	  /* regions that were ended by their thread's exit */
	TASKPMU_REGION_IN_MARKER, /* calls from a signal handler that interrupted a marker */
	TASKPMU_REGION_SKIPPED,	  /* functions that were left without returning */
};

uint64_t taskpmu_regions_faults(const struct taskpmu_regions *regions,
				enum taskpmu_region_fault fault);

#ifdef __cplusplus
}
#endif

#endif /* TASKPMU_REGION_H */
