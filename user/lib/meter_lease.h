/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The leases of meters: each thread has one for each meter that it reads. */
#ifndef LIB_METER_LEASE_H
#define LIB_METER_LEASE_H

#include <stddef.h>

#include "lease.h"

#pragma GCC visibility push(hidden)

#define MAX_LEASED_METERS 32

/* A meter's part. */
struct meter_leases {
	struct lessor lessor;
	uint64_t serial; /* never reused; 0 without leases */
	/* Its seat in every thread, while it is open. */
	unsigned int number;
	size_t offset;
};

struct meter_seat {
	struct taskpmu_lease lease;
	uint64_t serial;  /* of the meter that @lease is for */
	uint64_t refused; /* or of the one for which the thread could get no access */
};

/* The kernel zeroes it in a child, however that was forked. */
struct meter_thread {
	struct meter_thread *next, **link; /* in the process's list, unless @link is NULL */
	struct lease_access access;
	struct meter_seat seats[MAX_LEASED_METERS];
};

/* Only a pointer: a library that is loaded late gets little of this fast kind of storage. */
extern __thread struct meter_thread *taskpmu_meter_self __attribute__((tls_model("initial-exec")));

enum lease_obstacle taskpmu_meter_leases_open(struct meter_leases *leases, int device,
					      const uint32_t *index, unsigned int nr_events);
/* With the last meter, all threads give up their access. */
void taskpmu_meter_leases_close(struct meter_leases *leases);
/* Prepares the calling thread's lease. Safe in a signal handler, and preserves errno. */
enum lease_obstacle taskpmu_meter_take_seat(const struct meter_leases *leases);

#pragma GCC visibility pop

ALWAYS_INLINE struct meter_seat *meter_seat(struct meter_thread *thread,
					    const struct meter_leases *leases)
{
	return (struct meter_seat *)((char *)thread + leases->offset);
}

/* The calling thread's lease, which may have ended; or NULL if it has taken no seat. */
ALWAYS_INLINE struct taskpmu_lease *meter_lease(const struct meter_leases *leases)
{
	struct meter_thread *thread = taskpmu_meter_self;

	if (!thread || meter_seat(thread, leases)->serial != leases->serial)
		return NULL;
	return &meter_seat(thread, leases)->lease;
}

#endif
