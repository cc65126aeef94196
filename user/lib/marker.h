/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Markers begin and end regions and functions. Each reads the thread's counters as
 * it is entered and again as it returns, so its bookkeeping is charged to nobody,
 * however long it takes. The way from the second read to the next marker's first is
 * always the same; its cost is measured once and subtracted. What runs between the
 * two is a *stretch*.
 *
 * Markers run in signal handlers, in allocators and after fork(), so they take no
 * lock of their own and get their memory from mmap().
 */
#ifndef LIB_MARKER_H
#define LIB_MARKER_H

#include "arena.h"

#pragma GCC visibility push(hidden)

enum mark { MARK_BEGIN, MARK_END, MARK_EXIT };

/*
 * A region's stretches hold the way out of its beginning and the way into its end,
 * once: that is @inside an empty region. For each region in it they also hold the way
 * into that one's beginning and out of its end: that is @between two regions. So
 * regions that are marked in different ways can be nested.
 */
struct marker_cost {
	const struct marker_cost *next;
	void (*probe)(void);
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
};

/* A thread's hash table of what it has put into the arena. */
struct marker_index {
	struct marker_slot *slots;
	size_t capacity;
	size_t count;
};

#define NR_LAPS 4

struct marker_thread {
	bool busy;
	bool in_failed, out_failed;
	struct taskpmu_self_flags in, out;
	uint64_t laps[NR_LAPS]; /* how long the latest reads of @out took */
	unsigned int lap;

	struct marker_frame *frames;
	size_t depth, capacity;
	size_t unstacked;	   /* further depth, for which there was no memory */
	int64_t clock[MAX_VALUES]; /* the sum of all that was charged */
	uint64_t stretches;	   /* and their number */
	struct marker_index index;
	uint64_t generation;
	struct marker_trial *trial; /* only in the stand-in that measures a cost */
};

/* marker.c */
extern struct arena *taskpmu_marker_arena;
extern __thread struct marker_thread *taskpmu_marker_self
	__attribute__((tls_model("initial-exec")));

int taskpmu_marker_attach(int fd);
/* Fills @values with the advance from @out to @in. Returns the values that are unusable. */
uint32_t taskpmu_marker_advance(const struct marker_thread *thread, int64_t *values);

/* marker_cost.c: NULL without memory. */
const struct marker_cost *taskpmu_marker_cost(void (*probe)(void));
void taskpmu_marker_sample(struct marker_thread *thread, enum mark mark);
void taskpmu_marker_function_probe(void);

/* marker_index.c: these return NULL without memory. */
void *taskpmu_marker_map(size_t size);
struct arena_record *taskpmu_marker_find_region(struct marker_index *index, const char *name);
struct arena_record *taskpmu_marker_find_function(struct marker_index *index, const void *function);
void taskpmu_marker_forget(struct marker_index *index);

#pragma GCC visibility pop

void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);

#endif
