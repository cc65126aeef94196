/* SPDX-License-Identifier: GPL-2.0-only */
/* How user code calls a function on x86-64. */
#ifndef TASKPMU_FRAME_H
#define TASKPMU_FRAME_H

#include <linux/ptrace.h>
#include <linux/uaccess.h>

/* What a call pushes, and a return pops. */
#define TASKPMU_ARCH_CALL_BYTES 8

/* At a function's first or last instruction; 0 if unknown. May sleep. */
static inline unsigned long taskpmu_arch_return_address(struct pt_regs *regs)
{
	unsigned long address;

	return get_user(address, (unsigned long __user *)regs->sp) ? 0 : address;
}

#endif
