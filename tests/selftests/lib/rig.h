/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the exactness tests share: a set that watches the whole machine, sums over
 * its rows, and the controls of the test modules. A failure here ends the test.
 */
#ifndef RIG_H
#define RIG_H

#include <stdbool.h>
#include <stdint.h>

#include <taskpmu/taskpmu.h>

/* Event 0 is the oracle. The others make the module mix user and kernel events. */
#ifdef __aarch64__
/* Without --icount, counting cycles lets QEMU clear counters at random: see docs/testing.md. */
#define RIG_EVENTS "r0:k,r0:u,r0:uk"
#define RIG_X86	   false
#else
#define RIG_EVENTS "r0:k,cycles:u,cycles:k"
#define RIG_X86	   true
#endif

/* Include kselftest_harness.h first: its 30 seconds are too short for a busy host. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 500

/* Start a set, and open its first window. */
struct taskpmu *rig_start(const char *events);
/* As rig_start(), but it may fail, and opens no window. */
int rig_try(struct taskpmu *handle, const char *events);
/* What happened since the start or the previous call. It lasts until the next call. */
const struct taskpmu_snapshot *rig_window(void);

#define rig_for_each_row(row, window)                               \
	for (struct taskpmu_row *const *at_ = (window)->rows, *row; \
	     at_ < (window)->rows + (window)->nr_rows && (row = *at_); at_++)

/* The row of a thread. */
const struct taskpmu_row *rig_task(const struct taskpmu_snapshot *window, pid_t tid);

struct rig_sum {
	uint64_t rows, calls, count, time_ns;
	bool gap, partial;
};

/* Sum an event over the rows of @kind whose names match the shell pattern @name. */
struct rig_sum rig_sum(const struct taskpmu_snapshot *window, enum taskpmu_kind kind,
		       const char *name, unsigned int event);
/* Whether the residual is 0 for each event and CPU. Says where it is not. */
bool rig_balanced(const struct taskpmu_snapshot *window);
/* Whether no row has a gap in @event. Says which ones do. */
bool rig_gapless(const struct taskpmu_snapshot *window, unsigned int event);
/* Whether no tally has a flag of any kind. Says which ones do. */
bool rig_unflagged(const struct taskpmu_snapshot *window);

/* Add to r0:k in this thread. Needs sw_incr.ko. */
void rig_increment(uint64_t amount);
void rig_pin(int cpu);
int rig_nr_cpus(void);
void rig_set_online(int cpu, bool online);
/*
 * Run @count loops of different lengths at once. Whether each counted its length
 * times @rate, for every event whose rate is not 0.
 */
bool rig_loops_exact(const char *events, const unsigned int *rate, int count, uint64_t shortest);
/* Tasks take turns, each adding about @amount to r0:k. Whether their rows in @window hold that. */
bool rig_turns_exact(int turns, uint64_t amount, const struct taskpmu_snapshot **window);
pid_t rig_fork(void);
/* Reap a child, which must have succeeded. */
void rig_reap(pid_t child);

void rig_shell(const char *format, ...) __attribute__((format(printf, 1, 2)));
void rig_write(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether the guest's --pmu matches a shell pattern. */
bool rig_has_pmu(const char *pattern);
/* Load the PMU model afresh, with sw_incr.ko and taskpmu.ko. */
void rig_model_load(const char *parameters);
void rig_model_set(const char *parameter, long value);
uint64_t rig_model_get(const char *parameter);

#endif
