// SPDX-License-Identifier: GPL-2.0-only
/* What the benchmark measures: which load, with which events, under which contenders. */
#include "bench.h"

#define DEFAULT_EVENTS "cycles:u,instructions:u,cycles:k,instructions:k"
#define TWO_EVENTS     "instructions:u,instructions:k"
#define SIX_EVENTS     DEFAULT_EVENTS ",cycles:uk,instructions:uk"
#define KERNEL_EVENTS  "cycles:k,instructions:k,cycles:uk,instructions:uk"
#ifdef __aarch64__
/* QEMU has three events. The PMU ignores config2, which gets the last a counter of its own. */
#define USER_EVENTS "cycles:u,instructions:u,r0:u,cpu/event=0x11,config2=1/u"
#else
#define USER_EVENTS "cycles:u,instructions:u,branches:u,branch-misses:u"
#endif

#define BASIC	(BIT(NOBODY) | BIT(FLOOR) | BIT(TASKPMU))
#define RIVALS	(BIT(BPF) | BIT(PERF_STAT) | BIT(PERF_RECORD))
#define OTHERS	(BIT(NOBODY) | BIT(FLOOR) | BIT(BYSTANDER))
#define READS	(BIT(NOBODY) | BIT(TASKPMU) | BIT(METER) | BIT(PERF_READ))
#define MARKS	(BIT(NOBODY) | BIT(OUTER_REGION) | BIT(REGION))
#define CGROUPS (BIT(NOBODY) | BIT(STAT_CGROUPS) | BIT(PERF_CGROUPS))
#define WHOLE	(CGROUPS | OTHERS | RIVALS | BIT(STAT) | BIT(NO_SET))

const struct bench_case cases[] = {
	{ "switch", "Per context switch", load_switch, DEFAULT_EVENTS,
	  BASIC | RIVALS | BIT(MACHINE) | BIT(NO_SET), .tasks = 2 },
	{ "uncounted", "Per context switch of uncounted tasks", load_switch, DEFAULT_EVENTS, OTHERS,
	  .tasks = 2 },
	{ "uncounted", "Per interrupt of an uncounted task", load_interrupt, DEFAULT_EVENTS,
	  OTHERS },
	{ "events", "Per context switch, 2 events", load_switch, TWO_EVENTS, BASIC | RIVALS,
	  .tasks = 2 },
	{ "events", "Per context switch, 6 events", load_switch, SIX_EVENTS, BASIC | RIVALS,
	  .tasks = 2, .summary = SLOPE },
	{ "irq", "Per interrupt", load_interrupt, DEFAULT_EVENTS,
	  BASIC | BIT(MACHINE) | BIT(NO_SET) },
	{ "irq", "Per interrupt, 4 kernel-mode events", load_interrupt, KERNEL_EVENTS, BASIC },
	{ "irq", "Per interrupt, user-mode events only", load_interrupt, USER_EVENTS, BASIC },
	{ "irq-switch", "Per interrupt that a switch follows", load_interrupt_switch,
	  DEFAULT_EVENTS, BASIC | BIT(MACHINE), .tasks = 2 },
	{ "irq-switch", "Per interrupt that a switch follows, 4 kernel-mode events",
	  load_interrupt_switch, KERNEL_EVENTS, BASIC, .tasks = 2 },
	{ "irq-switch", "Per interrupt that a switch follows, user-mode events only",
	  load_interrupt_switch, USER_EVENTS, BASIC, .tasks = 2 },
	{ "fork", "Per fork, exit and wait", load_fork, DEFAULT_EVENTS,
	  BASIC | RIVALS | BIT(UNWATCHED) | BIT(DELIVERED) | BIT(NO_SET) },
	{ "read", "Per self-read", load_read, DEFAULT_EVENTS, READS },
	{ "user-read", "Per self-read, user-mode events", load_read, USER_EVENTS,
	  READS | BIT(PERF_MAPPED), .user_access = true },
	{ "user-read", "Per self-read and two switches, user-mode events", load_switch_read,
	  USER_EVENTS, READS | BIT(PERF_MAPPED), .tasks = 2, .user_access = true },
	{ "region", "Per empty region", load_read, DEFAULT_EVENTS, MARKS | BIT(IDLE_REGION) },
	{ "user-region", "Per empty region, user-mode events", load_read, USER_EVENTS, MARKS,
	  .user_access = true },
	{ "csv", "Per row of dump -f csv, among 10,000 tasks", load_csv, DEFAULT_EVENTS, BIT(KEPT),
	  .tasks = 10000 },
	{ "scale", "Per context switch among 10 tasks", load_switch, DEFAULT_EVENTS,
	  BASIC | BIT(BPF), .tasks = 10 },
	{ "scale", "Per context switch among 10,000 tasks", load_switch, DEFAULT_EVENTS,
	  BASIC | BIT(BPF), .tasks = 10000, .summary = GROWTH },
	{ "cgroups", "Per context switch within one of 100 cgroups", load_switch, DEFAULT_EVENTS,
	  CGROUPS, .tasks = 2, .cgroups = 1 },
	{ "cgroups", "Per context switch among 100 cgroups", load_switch, DEFAULT_EVENTS, CGROUPS,
	  .tasks = NR_CGROUPS, .cgroups = NR_CGROUPS },
	{ "pipe", "Per round trip of a byte between two cgroups", load_pipe, DEFAULT_EVENTS, WHOLE,
	  .cgroups = 2, .summary = SLOWDOWN },
	{ "build", "Per parallel build", load_build, DEFAULT_EVENTS, WHOLE, .cgroups = 1,
	  .summary = SLOWDOWN },
};

const size_t nr_cases = ARRAY_SIZE(cases);
