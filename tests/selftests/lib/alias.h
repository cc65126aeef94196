/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * As many different events with known counts as a test needs. An alias is r0 with a
 * config2 that the PMU ignores, so it takes a counter of its own.
 */
#ifndef ALIAS_H
#define ALIAS_H

#include "life.h"

/* Bits of a list of events, in this order. The first is r0:k itself; those of user mode stay 0. */
#define ALIAS(n)      (1U << (n))
#define USER_ALIAS(n) (1U << (16 + (n)))
/* The first @n. */
#define ALIASES(n) (ALIAS(n) - 1)

/* Bits of a list of CPUs. */
#define ON_CPU(n) (1U << (n))
#define ON_ALL	  0U

/* Returns their number. Alias n is named "kN" or "uN". */
size_t alias_events(uint32_t aliases, struct taskpmu_event *events);
size_t alias_cpus(uint32_t cpus, unsigned int *list);
/* taskpmu_start() */
int alias_try(struct taskpmu *handle, uint32_t aliases, uint32_t cpus, unsigned int flags);
/* The same with a new handle. A failure ends the test. */
struct taskpmu *alias_join(uint32_t aliases, uint32_t cpus, unsigned int flags);

/* How many more such events perf can pin on @cpu. */
int alias_free_counters(int cpu);

#endif
