/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's buckets: a tally per interrupt source. */
#ifndef TASKPMU_BUCKET_H
#define TASKPMU_BUCKET_H

#include <linux/interrupt.h>

#include "arch.h"
#include "usage.h"

#define TASKPMU_NR_LINES 256

/* Places in a CPU's array of buckets. */
enum {
	TASKPMU_BUCKET_LINE = 0,
	TASKPMU_BUCKET_VECTOR = TASKPMU_NR_LINES,
	TASKPMU_BUCKET_SOFTIRQ = TASKPMU_BUCKET_VECTOR + TASKPMU_ARCH_NR_VECTORS,
	TASKPMU_BUCKET_OTHER = TASKPMU_BUCKET_SOFTIRQ + NR_SOFTIRQS,
	TASKPMU_BUCKET_NMI,
	/* Never charged: the bottom of the stack of open buckets. */
	TASKPMU_BUCKET_NONE,
	TASKPMU_NR_BUCKETS
};

/* Only its CPU writes to a bucket, with interrupts off. */
struct taskpmu_bucket {
	struct taskpmu_bucket *outer; /* while it is open: what it interrupted */
	/*
	 * Not 0 if the next interrupt may take the fast path: a line's key, or
	 * 1 + the number of the vector or softirq.
	 */
	unsigned long fast_key;
	/* Of its tally in a record, and among a watch's for one CPU. */
	u32 hit_offset, watch_offset;
	struct taskpmu_tally total;

	struct taskpmu_bucket *next_used;
	const char *last_name; /* only compared, to skip known names */
	unsigned int id;
	u16 index;
	u8 kind, class;
	bool used;
	u8 recursion;
	struct taskpmu_tally snapshot;
	char name[TASKPMU_ROW_NAME_SIZE];
};

struct taskpmu_buckets {
	struct taskpmu_bucket at[TASKPMU_NR_BUCKETS];
	struct taskpmu_bucket *used;
};

/* Other CPUs may walk the list too: it only grows, at its head. */
#define taskpmu_for_each_bucket(bucket, buckets)				\
	for (bucket = smp_load_acquire(&(buckets)->used); /* see above */	\
	     bucket; bucket = bucket->next_used)

/* Where a source's bucket is, or for a line, where it is likely to be. */
static __always_inline struct taskpmu_bucket *
taskpmu_bucket_line_home(struct taskpmu_buckets *buckets, unsigned int irq)
{
	return &buckets->at[TASKPMU_BUCKET_LINE + irq % TASKPMU_NR_LINES];
}

static __always_inline struct taskpmu_bucket *
taskpmu_bucket_vector_home(struct taskpmu_buckets *buckets, unsigned int vector)
{
	return &buckets->at[TASKPMU_BUCKET_VECTOR + (vector & (TASKPMU_ARCH_NR_VECTORS - 1))];
}

static __always_inline struct taskpmu_bucket *
taskpmu_bucket_softirq_home(struct taskpmu_buckets *buckets, unsigned int nr)
{
	return &buckets->at[TASKPMU_BUCKET_SOFTIRQ + nr];
}

/* These find a source's bucket, and set it up on first use. */
struct taskpmu_bucket *taskpmu_bucket_line(struct taskpmu_buckets *buckets, unsigned int irq,
					   const char *name);
struct taskpmu_bucket *taskpmu_bucket_vector(struct taskpmu_buckets *buckets, unsigned int vector);
struct taskpmu_bucket *taskpmu_bucket_softirq(struct taskpmu_buckets *buckets, unsigned int nr);
struct taskpmu_bucket *taskpmu_bucket_nmi(struct taskpmu_buckets *buckets);

void taskpmu_bucket_make_ipi(struct taskpmu_bucket *bucket, const char *name);

#endif
