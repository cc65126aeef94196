// SPDX-License-Identifier: GPL-2.0-or-later
/* The PMU's registers, and what its events count. */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "cpu.h"
#include "exec/helper-proto.h"
#include "hw/i386/apic_internal.h"

#define WIDTH 48
#define MASK  MAKE_64BIT_MASK(0, WIDTH)

#define SELECT_USER	 BIT_ULL(16)
#define SELECT_KERNEL	 BIT_ULL(17)
#define SELECT_INTERRUPT BIT_ULL(20)
#define SELECT_ENABLE	 BIT_ULL(22)

#define INTEL_COUNTER	   0x0c1
#define INTEL_SELECT	   0x186
#define INTEL_OFFCORE	   0x1a6
#define INTEL_FIXED	   0x309
#define INTEL_METRICS	   0x329
#define INTEL_CAPABILITIES 0x345
#define INTEL_FIXED_CTRL   0x38d
#define INTEL_STATUS	   0x38e
#define INTEL_CONTROL	   0x38f
#define INTEL_STATUS_CLEAR 0x390
#define INTEL_LATENCY	   0x3f6
#define INTEL_FRONTEND	   0x3f7
#define INTEL_WIDE_COUNTER 0x4c1
#define AMD_PAIRS	   0xc0010200 /* a select register, then its counter */
#define AMD_STATUS	   0xc0000300
#define AMD_CONTROL	   0xc0000301
#define AMD_STATUS_CLEAR   0xc0000302
/* Our own, as arm64's PMSWINC_EL0: a write adds its value to the event r0. */
#define INCREMENT 0x74706d75

/* Retiring, bad speculation, front end and back end, in 255ths of the slots. */
#define TOPDOWN_METRICS 0x664d1933

/* Kinds of core. */
enum { BIG = 1, SMALL = 2, ZEN = 4, INTEL = BIG | SMALL };

#define ONE 256

struct event {
	int cores;
	uint32_t code; /* as in perf's raw events, with AMD's bits 35:32 at 19:16 */
	int source;
	unsigned int rate; /* for each of the source's events, with ONE as 1 */
};

static const struct event events[] = {
	{ INTEL | ZEN, 0x00c0, PMU_INSNS, ONE },
	{ INTEL, 0x00c4, PMU_BRANCHES, ONE },
	{ ZEN, 0x00c2, PMU_BRANCHES, ONE },
	{ INTEL, 0x81d0, PMU_LOADS, ONE },
	{ INTEL, 0x82d0, PMU_STORES, ONE },
	{ ZEN, 0x0129, PMU_LOADS, ONE },
	{ ZEN, 0x0229, PMU_STORES, ONE },
	{ ZEN, 0x0040, PMU_LOADS, ONE },
	{ INTEL | ZEN, 0x0000, PMU_INCREMENTS, ONE },
	{ SMALL, 0x01fe, PMU_INCREMENTS, ONE },
	{ BIG, 0x02fe, PMU_INCREMENTS, ONE },
	{ SMALL, 0x02fe, PMU_INCREMENTS, 0 },
	{ BIG, 0x01fe, PMU_INCREMENTS, 0 },

	/* Cycles, and the slots of top-down in shares that add up. */
	{ INTEL, 0x003c, PMU_INSNS, 2 * ONE },
	{ INTEL, 0x013c, PMU_INSNS, 3 * ONE },
	{ BIG, 0x01a4, PMU_INSNS, 10 * ONE },
	{ BIG, 0x02a4, PMU_INSNS, 4 * ONE },
	{ BIG, 0x019c, PMU_INSNS, 3 * ONE },
	{ BIG, 0x02c2, PMU_INSNS, 2 * ONE },
	{ BIG, 0x010e, PMU_INSNS, 5 * ONE / 2 },
	{ SMALL, 0x0071, PMU_INSNS, 3 * ONE },
	{ SMALL, 0x0074, PMU_INSNS, 4 * ONE },
	{ SMALL, 0x00c2, PMU_INSNS, 2 * ONE },
	{ ZEN, 0x0076, PMU_INSNS, 2 * ONE },
	{ ZEN, 0x101a0, PMU_INSNS, 2 * ONE },
	{ ZEN, 0x11ea0, PMU_INSNS, 5 * ONE },
	{ ZEN, 0x160a0, PMU_INSNS, ONE },
	{ ZEN, 0x00c1, PMU_INSNS, 3 * ONE },
	{ ZEN, 0x07aa, PMU_INSNS, 4 * ONE },
	/* The upper half of a pair of counters. */
	{ ZEN, 0xf00ff, PMU_INSNS, 0 },
};

static const uint32_t fixed_codes[PMU_MAX_FIXED] = { 0x00c0, 0x003c, 0x013c, 0x01a4 };

static const X86PmuOptions *options(CPUX86State *env)
{
	return &env_archcpu(env)->pmu_options;
}

static int core(CPUX86State *env)
{
	if (IS_AMD_CPU(env))
		return ZEN;
	return options(env)->hybrid && env_cpu(env)->cpu_index % 2 ? SMALL : BIG;
}

/* An E-core has two general counters and one fixed counter fewer. CPUID tells what all have. */
static unsigned int nr_general(CPUX86State *env)
{
	return options(env)->general - (core(env) == SMALL ? 2 : 0);
}

static unsigned int nr_fixed(CPUX86State *env)
{
	return options(env)->fixed - (core(env) == SMALL);
}

static struct event find_event(CPUX86State *env, uint64_t select)
{
	uint32_t code = (select & 0xffff) | (core(env) == ZEN ? extract64(select, 32, 4) << 16 : 0);
	uint64_t identity = code;

	if (code == options(env)->filter)
		return (struct event){ .rate = 0 };
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (events[i].cores & core(env) && events[i].code == code)
			return events[i];

	/* The driver moves an offcore event between two codes, and its register defines it. */
	if (core(env) != ZEN && (code == 0x01b7 || code == 0x012a))
		identity = env->pmu.offcore[0];
	else if (core(env) != ZEN && (code == 0x01bb || code == 0x02b7 || code == 0x012b))
		identity = env->pmu.offcore[1];
	return (struct event){ .source = PMU_INSNS, .rate = 1 + identity % 31 };
}

/* Counter @n's select register, made up for a fixed counter; 0 unless it is counting. */
static uint64_t running(CPUX86State *env, unsigned int n)
{
	uint64_t control;

	if (options(env)->version > 1 && !(env->pmu.global_control & BIT_ULL(n)))
		return 0;
	if (n < PMU_FIRST_FIXED)
		return env->pmu.select[n] & SELECT_ENABLE ? env->pmu.select[n] : 0;

	n -= PMU_FIRST_FIXED;
	control = extract64(env->pmu.fixed_control, 4 * n, 4);
	if (!(control & 3))
		return 0;
	return fixed_codes[n] | (control & 1 ? SELECT_KERNEL : 0) |
	       (control & 2 ? SELECT_USER : 0) | (control & 8 ? SELECT_INTERRUPT : 0);
}

static void interrupt(CPUX86State *env)
{
	uint32_t *entry = &APIC_COMMON(env_archcpu(env)->apic_state)->lvt[APIC_LVT_PERFORM];
	CPUState *cpu = env_cpu(env);
	bool can_do_io = cpu->neg.can_do_io;

	BQL_LOCK_GUARD();
	if (*entry & APIC_LVT_MASKED)
		return;
	if (core(env) != ZEN)
		*entry |= APIC_LVT_MASKED;
	/* icount allows an interrupt only from an instruction that may do I/O. */
	cpu->neg.can_do_io = true;
	cpu_interrupt(cpu, CPU_INTERRUPT_NMI);
	cpu->neg.can_do_io = can_do_io;
}

static uint64_t scale(uint64_t total, unsigned int rate)
{
	return total / ONE * rate + total % ONE * rate / ONE;
}

/* Add what has retired to counter @n. Return whether that asks for an interrupt. */
static bool advance(CPUX86State *env, unsigned int n, uint64_t *quiet)
{
	uint64_t select = running(env, n), value = env->pmu.value[n];
	X86Pmu *pmu = &env->pmu;
	struct event event;

	if (!select)
		return false;
	event = find_event(env, select);
	for (int mode = 0; mode < PMU_MODES; mode++)
		if (select & (mode == PMU_USER ? SELECT_USER : SELECT_KERNEL))
			value += scale(pmu->retired[mode][event.source], event.rate) -
				 scale(pmu->counted[mode][event.source], event.rate);
	pmu->value[n] = value & MASK;

	/* Each mode may use half of what is left. An increment brings its own update. */
	if (event.rate && event.source != PMU_INCREMENTS)
		*quiet = MIN(*quiet, (MASK - pmu->value[n]) * ONE / event.rate / PMU_MODES);
	if (value <= MASK)
		return false;
	pmu->global_status |= BIT_ULL(n);
	return select & SELECT_INTERRUPT;
}

void helper_pmu_update(CPUX86State *env)
{
	uint64_t quiet = MASK; /* instructions in which no counter can wrap */
	X86Pmu *pmu = &env->pmu;
	bool overflow = false;

	for (unsigned int n = 0; n < nr_general(env); n++)
		overflow |= advance(env, n, &quiet);
	for (unsigned int n = 0; n < nr_fixed(env); n++)
		overflow |= advance(env, PMU_FIRST_FIXED + n, &quiet);

	memcpy(pmu->counted, pmu->retired, sizeof(pmu->counted));
	for (int mode = 0; mode < PMU_MODES; mode++)
		pmu->deadline[mode] = pmu->retired[mode][PMU_INSNS] + quiet + 1;
	if (overflow)
		interrupt(env);
}

/* Where the register is kept, or NULL. */
static uint64_t *find_register(CPUX86State *env, uint32_t msr)
{
	X86Pmu *pmu = &env->pmu;

	if (core(env) == ZEN) {
		if (msr - AMD_PAIRS < 2 * nr_general(env))
			return (msr % 2 ? pmu->value : pmu->select) + (msr - AMD_PAIRS) / 2;
		if (msr == AMD_STATUS)
			return &pmu->global_status;
		return msr == AMD_CONTROL ? &pmu->global_control : NULL;
	}

	if (msr - INTEL_COUNTER < nr_general(env))
		return &pmu->value[msr - INTEL_COUNTER];
	if (msr - INTEL_WIDE_COUNTER < nr_general(env))
		return &pmu->value[msr - INTEL_WIDE_COUNTER];
	if (msr - INTEL_SELECT < nr_general(env))
		return &pmu->select[msr - INTEL_SELECT];
	if (msr - INTEL_FIXED < nr_fixed(env))
		return &pmu->value[PMU_FIRST_FIXED + msr - INTEL_FIXED];

	switch (msr) {
	case INTEL_OFFCORE ... INTEL_OFFCORE + 1:
		return &pmu->offcore[msr - INTEL_OFFCORE];
	case INTEL_FIXED_CTRL:
		return &pmu->fixed_control;
	case INTEL_STATUS:
		return &pmu->global_status;
	case INTEL_CONTROL:
		return &pmu->global_control;
	case INTEL_LATENCY:
		return &pmu->latency;
	case INTEL_FRONTEND:
		return &pmu->frontend;
	}
	return NULL;
}

static bool has_metrics(CPUX86State *env)
{
	return nr_fixed(env) == PMU_MAX_FIXED;
}

static bool result(CPUX86State *env, uint64_t value)
{
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	return true;
}

bool x86_pmu_rdpmc(CPUX86State *env)
{
	uint32_t index = env->regs[R_ECX];

	helper_pmu_update(env);
	if (index < nr_general(env))
		return result(env, env->pmu.value[index]);
	if (index - BIT(30) < nr_fixed(env))
		return result(env, env->pmu.value[PMU_FIRST_FIXED + index - BIT(30)]);
	return index == BIT(29) && has_metrics(env) && result(env, TOPDOWN_METRICS);
}

bool x86_pmu_rdmsr(CPUX86State *env)
{
	uint32_t msr = env->regs[R_ECX];
	uint64_t *kept = find_register(env, msr);

	if (msr == INTEL_CAPABILITIES) /* full-width writes, and PERF_METRICS */
		return result(env, !options(env)->narrow << 13 | has_metrics(env) << 15);
	if (msr == INTEL_METRICS)
		return result(env, TOPDOWN_METRICS);
	if (!kept)
		return false;
	helper_pmu_update(env);
	return result(env, *kept);
}

bool x86_pmu_wrmsr(CPUX86State *env, uint64_t value)
{
	uint32_t msr = env->regs[R_ECX];
	uint64_t *kept = find_register(env, msr);
	X86Pmu *pmu = &env->pmu;

	if (msr == INCREMENT) {
		pmu->retired[PMU_KERNEL][PMU_INCREMENTS] += value;
	} else if (msr == INTEL_STATUS_CLEAR || msr == AMD_STATUS_CLEAR) {
		helper_pmu_update(env);
		pmu->global_status &= ~value;
	} else if (kept) {
		helper_pmu_update(env);
		if (msr - INTEL_COUNTER < PMU_MAX_GENERAL)
			value = (int32_t)value;
		if (kept >= pmu->value && kept < pmu->value + ARRAY_SIZE(pmu->value))
			value &= MASK;
		*kept = value;
	} else {
		return false;
	}
	helper_pmu_update(env);
	return true;
}

void x86_pmu_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	const X86PmuOptions *pmu = options(env);
	unsigned int fixed = pmu->fixed - pmu->hybrid;
	uint32_t leaf = env->regs[R_EAX];

	if (core(env) == ZEN) {
		if (leaf == 0x80000001)
			*ecx |= CPUID_EXT3_PERFCORE;
		if (leaf == 0x80000022 && pmu->version > 1) {
			*eax = 1;
			*ebx = pmu->general;
		}
		return;
	}

	switch (leaf) {
	case 0x01:
		*ecx |= CPUID_EXT_PDCM;
		break;
	case 0x07:
		if (pmu->hybrid && !(uint32_t)env->regs[R_ECX])
			*edx |= BIT(15);
		break;
	case 0x0a:
		/* The eighth architectural event is top-down's slots. */
		*eax = pmu->version | (pmu->general - 2 * pmu->hybrid) << 8 | WIDTH << 16 |
		       (pmu->version < 5 ? 7 : 8) << 24;
		*ebx = 0;
		*ecx = pmu->version < 5 ? 0 : BIT(fixed) - 1;
		*edx = fixed | WIDTH << 5 | (pmu->version < 5 ? 0 : BIT(15));
		break;
	case 0x1a:
		*eax = (core(env) == SMALL ? 0x20 : 0x40) << 24 | 1;
		break;
	}
}
