/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An Intel or AMD core PMU for TCG; docs/emulator.md is the manual. */
#ifndef I386_TCG_PMU_H
#define I386_TCG_PMU_H

/* Counters are numbered as in Intel's global registers, with the fixed ones from bit 32. */
#define PMU_MAX_GENERAL 8
#define PMU_MAX_FIXED	4
#define PMU_FIRST_FIXED 32

enum { PMU_KERNEL, PMU_USER, PMU_MODES };

/* What really happens, and so what events are derived from. */
enum { PMU_INSNS, PMU_BRANCHES, PMU_LOADS, PMU_STORES, PMU_INCREMENTS, PMU_SOURCES };

typedef struct X86PmuOptions {
	uint8_t version; /* Intel's architectural version, or AMD's PerfMon version */
	uint8_t general;
	uint8_t fixed;
	bool hybrid;	 /* odd CPUs are E-cores */
	bool narrow;	 /* a write sets 32 bits of a counter */
	uint32_t filter; /* an event that never counts */
} X86PmuOptions;

typedef struct X86Pmu {
	/* Generated code adds to @retired, and calls pmu_update() from @deadline instructions on. */
	uint64_t retired[PMU_MODES][PMU_SOURCES];
	uint64_t deadline[PMU_MODES];

	uint64_t counted[PMU_MODES][PMU_SOURCES]; /* the part of @retired that is in @value */
	uint64_t value[PMU_FIRST_FIXED + PMU_MAX_FIXED];
	uint64_t select[PMU_MAX_GENERAL];
	uint64_t fixed_control, global_control, global_status;
	uint64_t offcore[2], latency, frontend;
} X86Pmu;

/* These take the register's number from ECX, and return false if it is not the PMU's. */
bool x86_pmu_rdpmc(CPUArchState *env);
bool x86_pmu_rdmsr(CPUArchState *env);
bool x86_pmu_wrmsr(CPUArchState *env, uint64_t value);

void x86_pmu_cpuid(CPUArchState *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);

#endif
