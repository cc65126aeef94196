// SPDX-License-Identifier: GPL-2.0-only
/* Which events PMUv3 lets us read, and how wide. */
#include "arch.h"

#include <linux/bitfield.h>
#include <asm/arch_timer.h>
#include <asm/cpufeature.h>

/* The driver's "long" and "rdpmc" format fields. */
#define CONFIG1_LONG	  BIT_ULL(0)
#define CONFIG1_USER_READ BIT_ULL(1)

#define PMCR_N		  GENMASK(15, 11)
#define CYCLE_INDEX	  31
#define INSTRUCTION_INDEX 32

u64 taskpmu_arch_clock_hz(void)
{
	return arch_timer_get_cntfrq();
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

bool taskpmu_arch_direct(const struct perf_event *event)
{
	const char *name = event->pmu->name;

	return is_pmuv3() && name &&
	       (str_has_prefix(name, "armv8_") || str_has_prefix(name, "armv9_")) &&
	       counter_exists(event->hw.idx);
}
