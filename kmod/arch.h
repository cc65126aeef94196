/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What an architecture provides. Its counters.h has the inline part:
 *
 * u64 taskpmu_arch_clock(void)
 *	Read this CPU's clock. This holds the one barrier of a batch of reads.
 * u64 taskpmu_arch_clock_stable(void)
 *	The same clock, slower, but right whatever the errata or the hypervisor do.
 * void taskpmu_arch_barrier(void)
 *	Keep later counter reads behind earlier ones.
 * int taskpmu_arch_index(const struct hw_perf_event *hw)
 *	Where perf has put an event that is not stopped.
 * int taskpmu_arch_state(const struct perf_event *event, u64 *prev)
 *	Load hw.prev_count, and return hw.state, loaded no earlier.
 * u64 taskpmu_arch_read(int index)
 *	Read that counter.
 * bool taskpmu_arch_hit_kernel(void)
 *	Whether the hard interrupt that we are in came in kernel mode, and so has added
 *	no user instruction. Always false where none ever does.
 * TASKPMU_ARCH_NMI
 *	NMIs are a fact of life here, so the fast read has to cope with them.
 * TASKPMU_ARCH_MAX_STEP
 *	A larger advance between two reads is checked against perf.
 * TASKPMU_ARCH_MAX_TICKS
 *	A larger advance of the clock is left to the stable read.
 * TASKPMU_ARCH_NR_VECTORS
 *	How many system vectors end at 255; a power of two, or 0.
 */
#ifndef TASKPMU_ARCH_H
#define TASKPMU_ARCH_H

#include "compat.h"

#include <linux/perf_event.h>
#include <uapi/linux/taskpmu.h>

#include "counters.h"
#include "probe.h"

/* So many may be attached at once. */
#define TASKPMU_MAX_SETS 16

/* 0 if unknown. */
u64 taskpmu_arch_clock_hz(void);

/* How many counters each of @cpus has; 0 if unknown, or if they are of several kinds. */
unsigned int taskpmu_arch_nr_counters(const struct cpumask *cpus);

/* Adjust @attr for this CPU. False if it is not a plain counter here. */
bool taskpmu_arch_prepare(struct perf_event_attr *attr);

/* Whether taskpmu_arch_read() understands the PMU of @event. */
bool taskpmu_arch_direct(const struct perf_event *event);

/* False if perf has accepted @event although this CPU lacks it. */
bool taskpmu_arch_has(const struct perf_event *event);

/*
 * Whether the fast paths are wrong on this CPU: NMIs arrive although
 * TASKPMU_ARCH_NMI is false, or only the stable clock can be trusted.
 */
bool taskpmu_arch_slow_fold(void);

/* Whether user code on this CPU may now read taskpmu_arch_clock()'s register. */
bool taskpmu_arch_user_clock(void);
/*
 * The number by which it may now read the counter of a running, direct event; or -1,
 * also if a CPU to which the thread can move may lack that counter.
 */
int taskpmu_arch_user_counter(const struct hw_perf_event *hw);

/* What the architecture reports. Each gets the data of the probes. */
struct taskpmu_arch_hooks {
	void (*vector_entry)(void *data, int vector);
	void (*vector_exit)(void *data, int vector);
	/* The line that is being handled turns out to be an IPI. */
	void (*ipi)(void *data, const char *name);
	/* An NMI may be left several times: each charges it up to then. */
	void (*nmi_begin)(void *data);
	void (*nmi_end)(void *data);
};

/* Add the architecture's own probes, and hook what has no tracepoint. Fails with probes->err. */
int taskpmu_arch_attach(struct taskpmu_probes *probes, const struct taskpmu_arch_hooks *hooks);
/* After a successful attach. The caller then detaches the probes. */
void taskpmu_arch_detach(struct taskpmu_probes *probes);

/* In words, the interrupts that nothing hooks, or "". */
const char *taskpmu_arch_untraced(void);

/* The name of a system vector, and whether it is an IPI. */
const char *taskpmu_arch_vector(unsigned int vector, bool *ipi);

#endif
