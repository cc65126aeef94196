/* SPDX-License-Identifier: GPL-2.0-only */
/* How user code calls a function on arm64. */
#ifndef TASKPMU_FRAME_H
#define TASKPMU_FRAME_H

#include <linux/ptrace.h>

/* What a call pushes, and a return pops. */
#define TASKPMU_ARCH_CALL_BYTES 0

/* At a function's first or last instruction, where it is not signed. */
static inline unsigned long taskpmu_arch_return_address(struct pt_regs *regs)
{
	return procedure_link_pointer(regs);
}

#endif
