/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Markers begin and end regions and functions. Each reads the thread's counters as
 * it is entered and again as it returns, so its bookkeeping is charged to nobody,
 * however long it takes. What runs from the second read to the next marker's first is
 * a *stretch*. The markers' part of it takes one of a few ways, whose costs are
 * measured once and subtracted.
 *
 * Markers run in signal handlers, in allocators and after fork(), so they take no
 * lock of their own and get their memory from mmap().
 */
#ifndef LIB_MARKER_H
#define LIB_MARKER_H

#include "arena.h"
#include "lease.h"

#pragma GCC visibility push(hidden)

enum mark { MARK_BEGIN, MARK_END, MARK_EXIT };

enum marker_way {
	WAY_CALL,  /* both reads are system calls */
	WAY_LEASE, /* neither is */
	WAY_ENDED, /* the lease ended in the stretch, so the read in is a system call */
	WAY_CUT,   /* the same, but it ended in the middle of that read */
	NR_WAYS
};

/*
 * A region's stretches hold the way out of its beginning and the way into its end,
 * once: that is @inside an empty region. For each region in it they also hold the way
 * into that one's beginning and out of its end: that is @between two regions. So
 * regions that are marked in different ways can be nested.
 */
struct marker_cost {
	const struct marker_cost *next;
	void (*probe)(void);
	enum marker_way way; /* in which it was measured */
	int64_t inside[MAX_VALUES], between[MAX_VALUES];
	uint64_t spread[MAX_VALUES]; /* how far either varies, but for outliers */
};

struct marker_frame {
	struct arena_record *record; /* NULL if it is uncounted, or there was no memory */
	const void *function;
	const struct marker_cost *cost;
	bool uncounted;
	uint32_t gap, partial; /* of this call alone */

	/* At its beginning. */
	uint32_t forks;
	uint64_t stretches;
	int64_t others_ns; /* at least what other threads have run, or INT64_MAX */
	int64_t start[MAX_VALUES];
} __attribute__((aligned(256)));

/* A thread's hash table of what it has put into the arena. */
struct marker_index {
	struct marker_slot *slots;
	size_t capacity;
	size_t count;
};

/* What the latest lookup at some address found. The record has the spread of @cost. */
struct marker_recent {
	const char *key; /* the function, or the record's copy of the name */
	const struct marker_cost *cost;
	struct arena_record *record;
} __attribute__((aligned(32)));

/* In WAY_LEASE nothing has happened but time and events, and the rest is not set. */
struct marker_stretch {
	int64_t values[MAX_VALUES];
	enum marker_way way;
	bool failed; /* then only @way is valid */
	uint32_t hidden, gap, partial;
};

#define NR_LAPS	  4
#define NR_RECENT 64

struct marker_reader {
	struct marker_stretch stretch; /* up to the latest read in */

	/* The latest read out, unless @word is NULL: then there is no lease, and it is @out. */
	const uint64_t *word;
	uint64_t out_clock, raw[TASKPMU_MAX_EVENTS];
	uint64_t token_before, token_after; /* the lease's, but in a rehearsal of its end */
	uintptr_t selectors[TASKPMU_MAX_EVENTS];
	struct taskpmu_lease lease, offer;
	unsigned int pause;
	bool leasing;
	enum marker_way rehearsed;
	struct lease_access access;

	bool in_failed, out_failed;
	struct taskpmu_self_flags in, out; /* @in is the latest by system call, so its forks hold */
	uint64_t laps[NR_LAPS];		   /* how long the latest reads of @out took */
	unsigned int lap;
};

struct marker_thread {
	struct marker_reader reader;
	bool busy;
	int *errno_at;

	struct marker_frame *frames;
	size_t depth, capacity;
	size_t unstacked;		/* further depth, for which there was no memory */
	int64_t clock[MAX_VALUES];	/* the sum of all that was charged */
	uint64_t stretches;		/* and their number */
	const struct marker_cost *cost; /* of the latest beginning */
	struct marker_index index;
	struct marker_recent recent[NR_RECENT];
	uint64_t generation;
	struct marker_trial *trial; /* only in the stand-in that measures a cost */
};

/* marker.c */
extern struct arena *taskpmu_marker_arena;
extern __thread struct marker_thread *taskpmu_marker_self
	__attribute__((tls_model("initial-exec")));

int taskpmu_marker_attach(int fd);

/* marker_read.c */

/* Without the device each read fails, which the rows then show. */
void taskpmu_marker_open_device(const struct arena *arena);
/* Whether this thread can now have leases. */
bool taskpmu_marker_open_access(struct marker_reader *reader);
/* In a new thread or child, whose counters start from 0, and which has no access. */
void taskpmu_marker_restart(struct marker_reader *reader);
void taskpmu_marker_read_in(struct marker_reader *reader) __attribute__((noinline));
void taskpmu_marker_read_out(struct marker_reader *reader) __attribute__((noinline));

/* marker_cost.c */

/* NULL without memory. */
const struct marker_cost *taskpmu_marker_cost(void (*probe)(void));
/* For a thread with access: the costs of all ways, for one probe. NULL if some are unknown. */
const struct marker_cost *taskpmu_marker_ways(void);
void taskpmu_marker_sample(struct marker_thread *thread, enum mark mark);
void taskpmu_marker_function_probe(void);

/* marker_index.c: these return NULL without memory. */
void *taskpmu_marker_map(size_t size);
struct arena_record *taskpmu_marker_find_region(struct marker_index *index, const char *name);
struct arena_record *taskpmu_marker_find_function(struct marker_index *index, const void *function);
void taskpmu_marker_forget(struct marker_index *index);

#pragma GCC visibility pop

/* Whether the thread has not forked, or done anything else of note, since its last system call. */
ALWAYS_INLINE bool marker_is_leased(const struct marker_reader *reader)
{
	return reader->word && lease_holds(reader->word, reader->lease.token);
}

static inline const char *marker_name_of(const struct arena_record *record)
{
	return ((struct arena_name *)((char *)taskpmu_marker_arena + record->name))->text;
}

void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);

#endif
