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
#include <linux/tracepoint.h>
#include <uapi/linux/taskpmu.h>

#include "counters.h"

/* 0 if unknown. */
u64 taskpmu_arch_clock_hz(void);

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
bool taskpmu_arch_careful(void);

struct taskpmu_hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
	bool attached;
};

/* Probes are registered as void *, so let the compiler check the prototype. */
#define TASKPMU_HOOK(tracepoint, fn)                                                      \
	{                                                                                 \
		.name = #tracepoint,                                                      \
		.probe = __builtin_choose_expr(                                           \
			sizeof(check_trace_callback_type_##tracepoint(fn), 1), fn, NULL), \
	}

/* Further tracepoints, up to an entry without a name. */
extern struct taskpmu_hook taskpmu_arch_hooks[];

/* Hook what has no tracepoint. @data is for the callbacks below. */
int taskpmu_arch_attach(void *data);
void taskpmu_arch_detach(void);

/* In words, the interrupts that nothing hooks, or "". */
const char *taskpmu_arch_untraced(void);

/* The name of a system vector, and whether it is an IPI. */
const char *taskpmu_arch_vector(unsigned int vector, bool *ipi);

/* What the architecture's hooks may call, with the data of their probe. */
void taskpmu_hooks_vector_entry(void *data, int vector);
void taskpmu_hooks_vector_exit(void *data, int vector);
/* The line that is being handled turns out to be an IPI. */
void taskpmu_hooks_ipi(void *data, const char *name);
/* An NMI may be left several times: each charges it up to then. */
void taskpmu_hooks_nmi_entry(void *data);
void taskpmu_hooks_nmi_exit(void *data);

#endif
