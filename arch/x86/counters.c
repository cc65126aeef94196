// SPDX-License-Identifier: GPL-2.0-only
/* Which events rdpmc lets us read. */
#include "arch.h"

#include <asm/cpufeature.h>
#include <asm/perf_event.h>

/* Where cores differ, each has at least so many. */
#define NR_GENERAL_EVERYWHERE	6
#define NR_FIXED_EVERYWHERE	3

u64 taskpmu_arch_clock_hz(void)
{
	return (u64)tsc_khz * 1000;
}

/* perf tells only KVM, and CPUID has a new leaf for it every few years. */
unsigned int taskpmu_arch_nr_counters(const struct cpumask *cpus)
{
	return 0;
}

/* Slots and the metrics are cleared on every read, and are fractions. */
static bool is_topdown(u64 config)
{
	config &= INTEL_ARCH_EVENT_MASK;
	return !(config & ARCH_PERFMON_EVENTSEL_EVENT) &&
	       (config == INTEL_TD_SLOTS || config >= INTEL_TD_METRIC_RETIRING);
}

bool taskpmu_arch_prepare(struct perf_event_attr *attr)
{
	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL || attr->type == PERF_TYPE_HARDWARE ||
	    attr->type == PERF_TYPE_HW_CACHE)
		return true;

	/*
	 * The VLBR event has no counter. An aborted transaction winds a
	 * checkpointed counter back, and AnyThread counts the sibling's task too.
	 */
	return !is_topdown(attr->config) &&
	       (attr->config & INTEL_ARCH_EVENT_MASK) != INTEL_FIXED_VLBR_EVENT &&
	       !(attr->config & (HSW_IN_TX_CHECKPOINTED | ARCH_PERFMON_EVENTSEL_ANY));
}

/* No register tells which raw events exist. */
bool taskpmu_arch_has(const struct perf_event *event)
{
	return true;
}

bool taskpmu_arch_slow_fold(void)
{
	return false;
}

bool taskpmu_arch_direct(const struct perf_event *event)
{
	const char *name = event->pmu->name;

	/* A paravirtualized Xen guest reads counters through the hypervisor. */
	return name && str_has_prefix(name, "cpu") && !cpu_feature_enabled(X86_FEATURE_XENPV);
}

bool taskpmu_arch_user_clock(void)
{
	return !(__read_cr4() & X86_CR4_TSD);
}

int taskpmu_arch_user_counter(const struct hw_perf_event *hw)
{
	int number = taskpmu_arch_index(hw);
	int limit = number & INTEL_PMC_FIXED_RDPMC_BASE ?
		    INTEL_PMC_FIXED_RDPMC_BASE + NR_FIXED_EVERYWHERE : NR_GENERAL_EVERYWHERE;

	if (boot_cpu_has(X86_FEATURE_HYBRID_CPU) && number >= limit)
		return -1;
	return __read_cr4() & X86_CR4_PCE ? number : -1;
}
