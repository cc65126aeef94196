/* SPDX-License-Identifier: GPL-2.0-only */
/* Clients, users and limits, for tests of life cycles. A failure here ends the test. */
#ifndef LIFE_H
#define LIFE_H

#include <err.h>

#include "rig.h"

/* The long runs need more than rig.h allows. A test's "timeout:" line still applies. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 3000

/* Event 0 is the oracle. On several CPUs, counting cycles makes QEMU corrupt it. */
#define LIFE_EVENTS "r0:k,r0:u,r0:uk"

#define ROOT  0
#define USER  1000
#define OTHER 1001

/* For children and threads, where the harness's assertions do not reach. */
#define REQUIRE(condition) \
	((condition) ? (void)0 : errx(1, "%s:%d: failed: %s", __FILE__, __LINE__, #condition))

/* @brief, or @full in a guest that was booted with LONG=1. */
long life_size(long brief, long full);

/* End the set of an earlier test, and restore the limits. */
void life_reset(void);
void life_limit(const char *parameter, unsigned int value);
/* It lasts until the next call. */
const struct taskpmu_info *life_status(void);

struct taskpmu *life_join(const char *events);
/* Start a set that outlives its users; @flags may add TASKPMU_START_SHARE. Returns its error. */
int life_keep(const char *events, unsigned int flags);
struct taskpmu *life_watch(const char *events, enum taskpmu_scope scope, pid_t pid);
struct taskpmu_snapshot *life_dump(struct taskpmu *handle);
/* What happened since *@last, which becomes the new dump. */
struct taskpmu_snapshot *life_window(struct taskpmu *handle, struct taskpmu_snapshot **last);
struct taskpmu_snapshot *life_groups(struct taskpmu *handle, enum taskpmu_by by);

/* The first task row of @tid, or the first row of @kind, or NULL. */
const struct taskpmu_row *life_task(const struct taskpmu_snapshot *dump, pid_t tid);
const struct taskpmu_row *life_kind(const struct taskpmu_snapshot *dump, enum taskpmu_kind kind);
/* A thread's count, or TASKPMU_NONE if that is flagged. */
uint64_t life_count(const struct taskpmu_snapshot *dump, pid_t tid, unsigned int event);

/* Make requests as @uid and the group of that number, and be free to change again. */
void life_act_as(uid_t uid);
/* Become an ordinary, dumpable process of @uid, for good. */
void life_become(uid_t uid);

/* A child of @uid that stops, and after SIGCONT executes @program with one argument. */
pid_t life_spawn(uid_t uid, const char *program, const char *argument);
/* A child that stops, and after SIGCONT adds @amount to r0:k. */
pid_t life_incrementer(uint64_t amount);
/* Let such a child run, and reap it. Returns @child. */
pid_t life_finish(pid_t child);
/* Wait until a child has stopped itself. Returns @child. */
pid_t life_await_stop(pid_t child);
/* Continue a child until it stops again. */
void life_step(pid_t child);
void life_kill(pid_t child);
/* The cheapest task: it shares our memory and files, and is reaped once @work has returned 0. */
void life_brief(int (*work)(void *), void *argument);

/* The seed is $SEED, or 1, and is printed. Each @stream of it has a sequence of its own. */
void life_seed(unsigned int stream);
uint64_t life_random(void);
uint32_t life_below(uint32_t limit);

/* Zeroed memory that children share. */
void *life_shared(size_t size);
/* The number after @key on a line of @path. */
long life_figure(const char *path, const char *key);
/* The kernel's slab, vmalloc and per-CPU memory, once deferred frees are done. */
long life_kernel_kb(void);
/* Whether this is the debug kernel, on which that figure means little. */
bool life_has_checkers(void);

#endif
