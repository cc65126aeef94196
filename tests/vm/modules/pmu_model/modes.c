// SPDX-License-Identifier: GPL-2.0-only
/*
 * Split the TSC into user and kernel mode. Under -icount it counts instructions,
 * so an exact split makes an exact instruction counter.
 *
 * Entries are easy: the CPU's IDT and syscall address point to entry.S. The
 * kernel's exits have no hook at a fixed distance from user mode, so each task
 * is sent to an address that it cannot execute. The page fault comes straight
 * back to entry.S, which starts the user clock and returns to the right place.
 */
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/user-return-notifier.h>
#include <asm/desc.h>
#include <asm/msr.h>
#include <asm/trapnr.h>

#include "entry.h"
#include "model.h"

#define DETOUR ((unsigned long)model_gates)

static unsigned int overcount, skew, noise;
module_param(overcount, uint, 0644);
MODULE_PARM_DESC(overcount, "Extra user instructions per interrupt and page fault");
module_param(skew, uint, 0644);
MODULE_PARM_DESC(skew, "Extra user instructions per 1000");
module_param(noise, uint, 0644);
MODULE_PARM_DESC(noise, "Up to this many extra user instructions per kernel entry");

struct modes {
	u64 user; /* TSC ticks in user mode */
	u64 miscounted;
	unsigned long ip; /* of the task that is on the detour */
	struct user_return_notifier notifier;
	struct desc_ptr kernel_idt;
	u8 stack[MODEL_STACK_SIZE] __aligned(16);
};

static DEFINE_PER_CPU(struct modes, modes);
/* The TSC at the start of user mode; 0 in kernel mode. */
DEFINE_PER_CPU(u64, model_user_since);
DEFINE_PER_CPU(unsigned long, model_user_sp);
DEFINE_PER_CPU(void *, model_stack_top);

unsigned long model_kernel_gates[IDT_ENTRIES], model_kernel_syscall;
static gate_desc idt[IDT_ENTRIES] __aligned(PAGE_SIZE);

/*
 * Runs before the kernel's own entry code, so it must call nothing. Returns true
 * if entry.S should go back to user mode at once.
 */
notrace __no_sanitize_address bool model_user_left(u64 now, long vector, unsigned long *ip)
{
	struct modes *m = raw_cpu_ptr(&modes);
	u64 since = raw_cpu_read(model_user_since);

	if (*ip == DETOUR) {
		*ip = m->ip;
		if (vector == X86_TRAP_PF)
			return true;
	} else if (since) {
		now -= vector == MODEL_SYSCALL ? MODEL_SYSCALL_LEAD : MODEL_GATE_LEAD;
		raw_cpu_write(model_user_since, 0);
		m->user += now - since;
		m->miscounted += (now - since) * skew / 1000 + hash_64(now, 32) % (noise + 1ULL);
	}
	if (vector == X86_TRAP_PF || vector >= FIRST_EXTERNAL_VECTOR)
		m->miscounted += overcount;
	return false;
}

static void user_return(struct user_return_notifier *notifier)
{
	struct modes *m = container_of(notifier, struct modes, notifier);
	struct pt_regs *regs = task_pt_regs(current);
	u64 since = this_cpu_xchg(model_user_since, 0);

	/* The few gates that are not ours leave the clock running. */
	if (since)
		m->user += rdtsc() - since;
	model_poll();
	if (user_64bit_mode(regs) && regs->ip != DETOUR) {
		m->ip = regs->ip;
		regs->ip = DETOUR;
	}
}

/* The instructions that this CPU has run in @which of MODEL_USER and MODEL_KERNEL. */
u64 model_instructions(u32 which)
{
	struct modes *m = this_cpu_ptr(&modes);
	u64 since = __this_cpu_read(model_user_since);
	u64 now = rdtsc();
	u64 user = m->user + (since ? now - since : 0);

	return (which & MODEL_USER ? user + m->miscounted : 0) +
	       (which & MODEL_KERNEL ? now - user : 0);
}

/* Gates with a stack of their own can interrupt entry.S, so they stay the kernel's. */
static void build_idt(const gate_desc *kernel)
{
	unsigned long gate;
	int vector;

	for (vector = 0; vector < IDT_ENTRIES; vector++) {
		idt[vector] = kernel[vector];
		if (kernel[vector].bits.ist)
			continue;
		model_kernel_gates[vector] = gate_offset(&kernel[vector]);
		gate = (unsigned long)model_gates + vector * MODEL_GATE_SIZE;
		idt[vector].offset_low = gate;
		idt[vector].offset_middle = gate >> 16;
		idt[vector].offset_high = gate >> 32;
	}
}

static void set_syscall(unsigned long address)
{
	asm volatile("wrmsr" : : "c"(MSR_LSTAR), "a"((u32)address), "d"((u32)(address >> 32)));
}

static unsigned long get_syscall(void)
{
	u32 low, high;

	asm volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(MSR_LSTAR));
	return (u64)high << 32 | low;
}

/* CPU hotplug calls this for one CPU at a time. */
void model_modes_hook(void)
{
	struct desc_ptr ours = { .size = sizeof(idt) - 1, .address = (unsigned long)idt };
	struct modes *m = this_cpu_ptr(&modes);

	store_idt(&m->kernel_idt);
	if (!model_kernel_syscall) {
		model_kernel_syscall = get_syscall();
		build_idt((const gate_desc *)m->kernel_idt.address);
	}
	__this_cpu_write(model_stack_top, m->stack + sizeof(m->stack));
	native_load_idt(&ours);
	set_syscall((unsigned long)model_syscall);
	m->notifier.on_user_return = user_return;
	user_return_notifier_register(&m->notifier);
}

void model_modes_unhook(void)
{
	struct modes *m = this_cpu_ptr(&modes);

	user_return_notifier_unregister(&m->notifier);
	set_syscall(model_kernel_syscall);
	native_load_idt(&m->kernel_idt);
}
