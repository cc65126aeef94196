// SPDX-License-Identifier: GPL-2.0-only
/* Which events PMUv3 lets us read, and how wide. */
#include "arch.h"

#include <linux/bitfield.h>
#include <linux/of.h>
#include <asm/cpufeature.h>

/* The driver's "long" and "rdpmc" format fields. */
#define CONFIG1_LONG	  BIT_ULL(0)
#define CONFIG1_USER_READ BIT_ULL(1)

#define PMCR_N		  GENMASK(15, 11)
#define CYCLE_INDEX	  31
#define INSTRUCTION_INDEX 32
/* Where cores differ, each has at least so many. */
#define NR_EVERYWHERE	  6

/* With UEN, the counters of others read as 0. */
#define USERENR_CR	BIT(2)
#define USERENR_ER	BIT(3)
#define USERENR_UEN	BIT(4)
#define VERSION_V3P9	9

/* The events that PMCEID lists. */
#define NR_COMMON      0x40
#define FIRST_EXTENDED 0x4000

/* Where firmware sets CNTFRQ wrongly, the device tree has the rate. */
u64 taskpmu_arch_clock_hz(void)
{
	u32 hz = arch_timer_get_cntfrq();
	struct device_node *node;

	node = of_find_compatible_node(NULL, NULL, "arm,armv8-timer") ?:
	       of_find_compatible_node(NULL, NULL, "arm,armv7-timer");
	of_property_read_u32(node, "clock-frequency", &hz);
	of_node_put(node);
	return hz;
}

bool taskpmu_arch_slow_fold(void)
{
	return system_uses_irq_prio_masking() || has_erratum_handler(read_cntvct_el0);
}

static unsigned int pmu_version(void)
{
	return cpuid_feature_extract_unsigned_field(read_sysreg(id_aa64dfr0_el1),
						    ID_AA64DFR0_EL1_PMUVer_SHIFT);
}

static bool is_pmuv3(void)
{
	return pmu_version() != ID_AA64DFR0_EL1_PMUVer_NI &&
	       pmu_version() != ID_AA64DFR0_EL1_PMUVer_IMP_DEF;
}

struct census {
	u32 midr;
	unsigned int nr_counters;
	bool mixed;
};

static void count_here(void *data)
{
	struct census *census = data;

	census->mixed |= !is_pmuv3() || (census->midr && census->midr != read_cpuid_id());
	census->midr = read_cpuid_id();
	/* With those for cycles and for instructions. */
	if (!census->mixed)
		census->nr_counters = FIELD_GET(PMCR_N, read_sysreg(pmcr_el0)) + 2;
}

unsigned int taskpmu_arch_nr_counters(const struct cpumask *cpus)
{
	struct census census = {};
	int cpu;

	for_each_cpu(cpu, cpus)
		smp_call_function_single(cpu, count_here, &census, true);
	return census.mixed ? 0 : census.nr_counters;
}

bool taskpmu_arch_prepare(struct perf_event_attr *attr)
{
	if (!is_pmuv3())
		return true;

	/* Before PMUv3p5 a long event would chain two counters. */
	attr->config1 &= ~(CONFIG1_LONG | CONFIG1_USER_READ);
	if (pmu_version() >= ID_AA64DFR0_EL1_PMUVer_V3P5)
		attr->config1 |= CONFIG1_LONG;
	return true;
}

/* Reading a counter that does not exist would be an undefined instruction. */
static bool counter_exists(int index)
{
	int nr = FIELD_GET(PMCR_N, read_sysreg(pmcr_el0));

	if (TASKPMU_CYCLES_FIRST)
		return index >= 0 && index <= nr;
	return (index >= 0 && index < nr) || index == CYCLE_INDEX || index == INSTRUCTION_INDEX;
}

static bool is_on_pmuv3(const struct perf_event *event)
{
	const char *name = event->pmu->name;

	return is_pmuv3() && name &&
	       (str_has_prefix(name, "armv8_") || str_has_prefix(name, "armv9_"));
}

/* The driver takes any raw code, and a common event that the core lacks counts 0. */
bool taskpmu_arch_has(const struct perf_event *event)
{
	const struct arm_pmu *pmu = to_arm_pmu(event->pmu);
	u16 code = event->attr.config;

	if (!is_on_pmuv3(event) || event->attr.type == PERF_TYPE_HARDWARE ||
	    event->attr.type == PERF_TYPE_HW_CACHE)
		return true;
	if (code < NR_COMMON)
		return test_bit(code, pmu->pmceid_bitmap);
	if (code >= FIRST_EXTENDED && code < FIRST_EXTENDED + NR_COMMON)
		return test_bit(code - FIRST_EXTENDED, pmu->pmceid_ext_bitmap);
	return true;
}

bool taskpmu_arch_direct(const struct perf_event *event)
{
	return is_on_pmuv3(event) && counter_exists(event->hw.idx);
}

bool taskpmu_arch_user_clock(void)
{
	return arch_timer_get_cntkctl() & ARCH_TIMER_USR_VCT_ACCESS_EN;
}

int taskpmu_arch_user_counter(const struct hw_perf_event *hw)
{
	u64 access = read_sysreg(pmuserenr_el0);
	int number = hw->idx;

	if (TASKPMU_CYCLES_FIRST)
		number = number ? number - 1 : CYCLE_INDEX;
	if (access & USERENR_UEN && pmu_version() >= VERSION_V3P9)
		return -1;
	if (number == CYCLE_INDEX)
		return access & USERENR_CR ? number : -1;
	return access & USERENR_ER && number < NR_EVERYWHERE ? number : -1;
}
