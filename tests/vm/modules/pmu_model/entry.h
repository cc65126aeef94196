/* SPDX-License-Identifier: GPL-2.0-only */
/* What entry.S and modes.c share. */
#ifndef PMU_MODEL_ENTRY_H
#define PMU_MODEL_ENTRY_H

#define MODEL_GATE_SIZE	 16
#define MODEL_SYSCALL	 -1
#define MODEL_STACK_SIZE 1024

/* The instructions of entry.S up to its rdtsc, that one included. */
#define MODEL_GATE_LEAD	   7
#define MODEL_SYSCALL_LEAD 6

#ifndef __ASSEMBLER__
#include <linux/percpu.h>

extern const char model_gates[], model_syscall[];
extern unsigned long model_kernel_gates[], model_kernel_syscall;

DECLARE_PER_CPU(u64, model_user_since);
DECLARE_PER_CPU(unsigned long, model_user_sp);
DECLARE_PER_CPU(void *, model_stack_top);

bool model_user_left(u64 now, long vector, unsigned long *ip);
#endif

#endif
